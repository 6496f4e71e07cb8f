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


def hubs_first():
    # A graph must be this large for PageRank to renumber it.
    ends = (140_000 * np.random.default_rng(0).random((2, 60_000)) ** 12).astype(int)
    graph = tg.Graph.from_edges(*map(upload, (*ends, ends[0] + 1)), keep_repeats=True)
    assert_ranks_sum_to_one(graph, 4)


def assert_ranks_sum_to_one(graph, iterations):
    for weighted in (False, True):
        ranks = tg.pagerank(graph, weighted=weighted, tol=0, max_iter=iterations).rank
        assert abs(ranks.to_numpy().sum() - 1) < 1e-4


PARTS = [hubs_first, *(partial(algorithms, seed) for seed in (1, 2, 3, 6, 7, 11))]
