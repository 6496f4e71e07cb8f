"""Every paged kernel, with every strategy."""

from functools import partial

import trackgraph as tg
from graphs.paging import STRATEGIES, answers, assert_same, limit_for, skewed_graph

GRAPHS = [(False, "int32"), (True, "float32"), (False, "float64")]


def graph_and_limit(directed, weights):
    graph = skewed_graph(1, directed, weights, vertices=200, edges=2500)
    if weights == "float64":
        graph = graph.masked(graph.edges()["weight"] < 0.7)
    return graph, limit_for(graph, 0.3)


def algorithms(kind, strategy):
    graph, limit = graph_and_limit(*kind)
    assert_same(answers(graph._within("cuda", limit, strategy)), answers(graph))


def packed_targets():
    graph, limit = graph_and_limit(*GRAPHS[-1])
    # After some passes the targets travel packed.
    ranks = tg.pagerank(graph._within("cuda", limit, "stream"), tol=0, max_iter=9).rank
    assert abs(ranks.to_numpy().sum() - 1) < 1e-4


PARTS = [partial(algorithms, kind, strategy) for kind in GRAPHS for strategy in STRATEGIES[:4]]
PARTS += [packed_targets]
