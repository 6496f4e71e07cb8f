"""Runs every paged kernel with every strategy, for compute-sanitizer."""

import trackgraph as tg
from graphs.paging import STRATEGIES, answers, assert_same, limit_for, skewed_graph


def paging():
    for directed, weights in ((False, "int32"), (True, "float32"), (False, "float64")):
        graph = skewed_graph(1, directed, weights, vertices=200, edges=2500)
        if weights == "float64":
            graph = graph.masked(graph.edges()["weight"] < 0.7)
        limit, expected = limit_for(graph, 0.3), answers(graph)
        for strategy in STRATEGIES[:4]:
            assert_same(answers(graph._within("cuda", limit, strategy)), expected)
    # After some passes the targets travel packed.
    ranks = tg.pagerank(graph._within("cuda", limit, "stream"), tol=0, max_iter=9).rank
    assert abs(ranks.to_numpy().sum() - 1) < 1e-4


if __name__ == "__main__":
    paging()
    print("every answer matched the CPU's")
