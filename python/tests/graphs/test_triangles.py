import networkx as nx
import numpy as np
import pytest

import trackgraph as tg
from graphs.awkward import (
    REAL_GRAPHS,
    awkward_graph,
    every_graph,
    graphalytics,
    simple_networkx,
)
from support import host


def check(graph):
    simple, found = simple_networkx(graph), tg.triangles(graph)
    undirected, arcs = simple.to_undirected(), simple.to_directed()
    counts = list(nx.triangles(undirected).values())
    assert (host(found.triangles).tolist(), found.total) == (counts, sum(counts) // 3)
    shares = []
    for around in map(set, undirected.adj.values()):
        among = sum(len(around.intersection(arcs[vertex])) for vertex in around)
        shares.append(among / max(len(around) * (len(around) - 1), 1))
    np.testing.assert_allclose(host(found.clustering), shares, rtol=1e-14)
    return found


@every_graph
def test_awkward_graphs(device, shape, form, directed):
    found = check(awkward_graph(device, shape, form, directed))
    assert found.device == ("cpu" if "paged" in form else device)
    assert found.to_arrow().column_names == ["vertex", "triangles", "clustering"]


@pytest.mark.parametrize("directed", [True, False])
def test_graphalytics(device, data, directed):
    for graph, expected, _ in graphalytics(data, "lcc", directed):
        np.testing.assert_allclose(
            host(tg.triangles(graph.to(device)).clustering), expected, atol=1e-6
        )


@pytest.mark.large
@pytest.mark.parametrize("name", REAL_GRAPHS)
def test_real_graphs(device, data, name):
    found = check(tg.read_graph(data / "graphs" / name).to(device))
    assert "votes" not in name or found.total == 608_389


@pytest.mark.large
def test_a_large_clique(device):
    found = tg.triangles(tg.Graph.from_edges(*np.triu_indices(2500, 1), directed=False).to(device))
    assert found.total == 2500 * 2499 * 2498 // 6
    assert (host(found.clustering) == 1).all()
