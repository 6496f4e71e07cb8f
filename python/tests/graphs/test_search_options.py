import networkx as nx
import numpy as np
import pytest

import trackgraph as tg
from graphs.awkward import (
    arcs_of,
    awkward_graph,
    every_graph,
    simple_networkx,
)
from support import host


def distances(graph, sources, weight, direction="out"):
    simple = simple_networkx(graph)
    simple = simple.reverse() if direction == "in" and graph.directed else simple
    found = nx.multi_source_dijkstra_path_length(simple, sources, weight=weight)
    return np.array([found.get(vertex, np.inf) for vertex in range(graph.num_vertices)], float)


def as_floats(paths):
    found = host(paths.distance)
    return np.where(found < 0, np.inf, found)


@every_graph
@pytest.mark.parametrize(("search", "weight"), [(tg.bfs, None), (tg.sssp, "weight")])
def test_sources_targets_and_directions(device, shape, form, directed, search, weight):
    graph = awkward_graph(device, shape, form, directed)
    if not (n := graph.num_vertices):
        with pytest.raises(ValueError, match="sources"):
            search(graph, sources=[])
        return
    sources, ids, simple = [n // 2, n - 1, n // 2], graph.vertex_ids, simple_networkx(graph)
    for direction in ("out", "in"):
        expected = distances(graph, set(sources), weight, direction)
        paths = search(graph, sources=ids[sources], direction=direction, predecessors=True)
        np.testing.assert_array_equal(as_floats(paths), expected)
        reached = np.flatnonzero(expected < np.inf)
        target = reached[np.argsort(expected[reached])[len(reached) // 2]]
        path = graph.positions(paths.path_to(ids[target])).tolist()
        assert path[0] in sources
        path = path if direction == "out" else path[::-1]
        assert (nx.path_weight(simple, path, weight) if weight else len(path) - 1) == expected[
            target
        ]
        early = search(graph, sources=ids[sources], direction=direction, target=ids[target])
        np.testing.assert_array_equal(
            as_floats(early), np.where(expected <= expected[target], expected, np.inf)
        )


@pytest.mark.parametrize("cutoff", [0, 2.5, 7, np.inf])
def test_cutoff(device, cutoff):
    graph = awkward_graph(device, "sparse", "plain", False)
    expected, paths = (
        distances(graph, [3], "weight"),
        tg.sssp(graph, 3, cutoff=cutoff, predecessors=True),
    )
    expected[expected > cutoff] = np.inf
    np.testing.assert_array_equal(host(paths.distance), expected)
    assert np.array_equal(host(paths.predecessor) >= 0, (expected > 0) & (expected < np.inf))


def test_a_cutoff_is_rounded_as_the_weights_are(device):
    graph = tg.Graph.from_edges([0, 0], [1, 2], np.float32([0.1, 0.11])).to(device)
    assert np.isfinite(host(tg.sssp(graph, 0, cutoff=0.1).distance)).tolist() == [True, True, False]
    assert np.isfinite(host(tg.sssp(graph, 0, cutoff=1e300).distance)).all()


@pytest.mark.parametrize("form", ["plain", "paged"])
def test_start_and_dangling(device, form):
    graph = awkward_graph(device, "sparse", form, True)
    other = nx.MultiDiGraph()
    other.add_nodes_from(range(160))
    other.add_weighted_edges_from(zip(*(a.tolist() for a in arcs_of(graph)), strict=True))
    options = {"dangling": {3: 1, 9: 3}, "personalization": {1: 1, 2: 1, 150: 5}}
    expected = nx.pagerank(other, tol=1e-13, max_iter=500, **options)
    cold = tg.pagerank(graph, tol=1e-7, dtype="float64", max_iter=500, **options)
    np.testing.assert_allclose(host(cold.rank), list(expected.values()), atol=1e-6)
    assert (
        tg.pagerank(graph, start=cold, dtype="float64", **options).iterations == 1 < cold.iterations
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "source"),
        ({"source": 0, "sources": [1]}, "not both"),
        ({"source": 0, "target": 5}, "target is 5"),
        ({"source": 0, "direction": "both"}, "direction"),
        ({"source": 0, "cutoff": -1}, "cutoff"),
        ({"source": 0, "cutoff": np.nan}, "cutoff"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tg.sssp(tg.Graph.from_edges([0], [1]), **options)
