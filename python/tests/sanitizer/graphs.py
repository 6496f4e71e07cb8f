"""Launches every graph kernel on small inputs, for compute-sanitizer."""

import numpy as np
from run_tracking import same_on_both, upload

import trackgraph as tg
from graphs.test_graphs import random_edges


def graphs():
    for seed in (1, 2, 3, 6, 7, 11):
        *arrays, options = random_edges(seed)
        on_gpu = [a if a is None else upload(a) for a in arrays]
        assert tg.Graph.from_edges(*on_gpu, renumber=True).num_vertices == len(
            np.unique(arrays[:2])
        )
        whole = tg.Graph.from_edges(*on_gpu, **options)
        for graph in (whole, whole.masked(np.arange(whole.number_of_edges()) % 3 > 0)):
            same_on_both(tg.bfs, graph, int(arrays[0][0]), predecessors=True)
            same_on_both(tg.sssp, graph, int(arrays[0][0]), predecessors=True)
            same_on_both(tg.connected_components, graph)
            same_on_both(tg.core_numbers, graph)
            assert tg.connected_components(graph).sizes.sum() == graph.num_vertices
            assert len(tg.bfs(graph, 0, predecessors=True).path_to(0)) == 1
            for weighted in (False, True):
                ranks = tg.pagerank(graph, weighted=weighted, tol=0, max_iter=3).rank
                assert abs(ranks.to_numpy().sum() - 1) < 1e-4
            degrees = graph.degrees(direction="in").to_numpy()
            assert degrees.sum() == len(graph.edges()) * (2 - graph.directed)
    # A graph must be this large for PageRank to renumber it.
    ends = (140_000 * np.random.default_rng(0).random((2, 60_000)) ** 12).astype(int)
    graph = tg.Graph.from_edges(*map(upload, (*ends, ends[0] + 1)), keep_repeats=True)
    for weighted in (False, True):
        ranks = tg.pagerank(graph, weighted=weighted, tol=0, max_iter=4).rank
        assert abs(ranks.to_numpy().sum() - 1) < 1e-4


if __name__ == "__main__":
    graphs()
    print("every answer matched the CPU's")
