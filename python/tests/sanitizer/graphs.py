"""The kernels that build graphs, and those of the first algorithms."""

from functools import partial

import numpy as np

import trackgraph as tg
from graphs.test_graphs import random_edges
from sanitizer.both import same_on_both, upload


def algorithms(seed):
    *arrays, options = random_edges(seed)
    on_gpu = [a if a is None else upload(a) for a in arrays]
    assert tg.Graph.from_edges(*on_gpu, renumber=True).num_vertices == len(np.unique(arrays[:2]))
    assert (
        tg.Graph.from_edges(*on_gpu, vertices=np.r_[arrays[0], arrays[1], -1]).vertex_ids[0] == -1
    )
    whole = tg.Graph.from_edges(*on_gpu, **options)
    for graph in (whole, whole.masked(np.arange(whole.number_of_edges()) % 3 > 0)):
        same_on_both(tg.bfs, graph, int(arrays[0][0]), predecessors=True)
        same_on_both(tg.sssp, graph, int(arrays[0][0]), predecessors=True)
        same_on_both(tg.connected_components, graph)
        same_on_both(tg.core_numbers, graph)
        assert tg.connected_components(graph).sizes.sum() == graph.num_vertices
        assert len(tg.bfs(graph, 0, predecessors=True).path_to(0)) == 1
        assert_ranks_sum_to_one(graph, 3)
        degrees = graph.degrees(direction="in").to_numpy()
        assert degrees.sum() == len(graph.edges()) * (2 - graph.directed)


def edge_order(directed):
    rng = np.random.default_rng(0)
    source, target, weights = rng.integers(0, 9, (3, 700))
    listing = np.r_[source, target], np.r_[target, source], np.tile(weights, 2)
    for arrays in ((source, target, weights), listing, listing[:2]):
        for keep_order in (True, False):
            options = {"directed": directed, "keep_order": keep_order}
            pair = [tg.Graph.from_edges(*map(put, arrays), **options) for put in (np.array, upload)]
            for _ in range(2):
                chosen = rng.random(pair[0].number_of_edges()) < 0.7
                own = pair[0].edge_arrays()[:2]
                pair = [graph.masked(chosen, edges=own).masked(chosen[chosen]) for graph in pair]
                pair = [
                    graph.masked(own[0][::-1] > 0, edges=[e[::-1] for e in own]) for graph in pair
                ]
                assert pair[0].edges().to_arrow() == pair[1].edges().to_arrow()
    assert (
        tg.Graph.from_edges(upload(np.arange(1100)), upload(np.arange(1100))).num_vertices == 1100
    )


def hubs_first():
    # A graph must be this large for PageRank to renumber it.
    ends = (140_000 * np.random.default_rng(0).random((2, 60_000)) ** 12).astype(int)
    graph = tg.Graph.from_edges(*map(upload, (*ends, ends[0] + 1)), renumber=False)
    assert_ranks_sum_to_one(graph, 4)


def assert_ranks_sum_to_one(graph, iterations):
    for weighted in (False, True):
        ranks = tg.pagerank(graph, weighted=weighted, tol=0, max_iter=iterations).rank
        assert abs(ranks.to_numpy().sum() - 1) < 1e-4


PARTS = [hubs_first, *(partial(algorithms, seed) for seed in (1, 2, 3, 6, 7, 11))]
PARTS += [partial(edge_order, directed) for directed in (True, False)]
