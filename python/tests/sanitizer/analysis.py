"""The kernels of the further graph analyses."""

from functools import partial

import numpy as np

import trackgraph as tg
from graphs.awkward import awkward_graph
from sanitizer.both import same_on_both
from trackgraph._bridge import engine

DEVICES = "cpu", "cuda"
GRAPHS = [("skewed", "masked", True), ("star", "plain", False), ("chain of cycles", "paged", True)]


def groups(graph):
    same_on_both(tg.strongly_connected_components, graph)
    same_on_both(tg.label_propagation, graph, max_iter=2, synchronous=True)
    same_on_both(tg.label_propagation, graph, max_iter=2)


def searches(graph):
    for search in (tg.bfs, tg.sssp):
        same_on_both(search, graph, sources=[0, 5], target=3, direction="in", predecessors=True)
    for step, name in ((engine.spread, "values"), (engine.relax, "distances")):
        given = {"graph": graph._handle, name: np.ones(graph.num_vertices)}
        assert np.array_equal(*(np.asarray(step(device, **given)) for device in DEVICES))


def betweenness(graph):
    first, second = (tg.betweenness(graph, samples=2, device=device) for device in DEVICES)
    assert np.allclose(first.to_arrow()["centrality"], second.to_arrow()["centrality"])
    assert len(second.top(3)) == 3


def derived_graphs(graph):
    components = tg.connected_components(graph)
    assert len({tg.modularity(graph, components, device=device) for device in DEVICES}) == 1
    part = graph.subgraph(components.largest()).to("cuda").reverse().to_undirected("sum")
    assert part.degrees(weighted=True).to_numpy().sum() > 0
    same_on_both(tg.triangles, part)


def leiden():
    pair = tg.Graph.from_edges([0, 1, 2, 2, 3], [1, 2, 0, 3, 4], [1, 2, 3, 1, 4], directed=False)
    same_on_both(tg.leiden, pair, weighted=True, progress=False)


def on_graph(check, kind):
    check(awkward_graph("cuda", *kind))


CHECKS = groups, searches, betweenness, derived_graphs
PARTS = [leiden, *(partial(on_graph, check, kind) for kind in GRAPHS for check in CHECKS)]
