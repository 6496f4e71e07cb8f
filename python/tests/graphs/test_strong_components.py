import networkx as nx
import numpy as np
import pytest

import trackgraph as tg
from graphs.awkward import (
    REAL_GRAPHS,
    awkward_graph,
    every_graph,
    simple_networkx,
)
from graphs.paging import STRATEGIES, limit_for, skewed_graph
from support import host


def expected_labels(graph):
    labels = np.zeros(graph.num_vertices, int)
    for members in nx.strongly_connected_components(simple_networkx(graph).to_directed()):
        labels[list(members)] = min(members)
    return labels.tolist()


def check(graph):
    found, expected = tg.strongly_connected_components(graph), expected_labels(graph)
    assert (host(found.labels).tolist(), found.count) == (expected, len(set(expected)))
    return found


@every_graph
def test_awkward_graphs(device, shape, form, directed):
    assert check(awkward_graph(device, shape, form, directed)).device == device


@pytest.mark.gpu
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_way_of_paging(strategy):
    graph = skewed_graph(3, True, vertices=1500, edges=6000)
    assert check(graph._within("cuda", limit_for(graph, 0.1), strategy)).transfers.bytes > 0


@pytest.mark.large
@pytest.mark.parametrize("name", REAL_GRAPHS)
def test_real_graphs(device, data, name):
    found = check(tg.read_graph(data / "graphs" / name).to(device))
    assert "votes" not in name or found.count == 5816


@pytest.mark.large
def test_a_long_chain_of_cycles(device):
    first = 3 * np.arange(100_000)
    ends = (
        np.r_[first, first + 1, first + 2, first[:-1]],
        np.r_[first + 1, first + 2, first, first[1:]],
    )
    found = tg.strongly_connected_components(tg.Graph.from_edges(*ends).to(device))
    assert np.array_equal(host(found.labels), first.repeat(3))
