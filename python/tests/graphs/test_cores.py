import networkx as nx
import numpy as np
import pytest

import trackgraph as tg
from graphs.awkward import awkward_graph, every_graph, simple_networkx
from graphs.paging import STRATEGIES, limit_for, skewed_graph
from support import host


def expected_cores(graph):
    cores = nx.core_number(simple_networkx(graph))
    return [cores[position] for position in range(graph.num_vertices)]


@every_graph
def test_awkward_graphs(device, shape, form, directed):
    graph = awkward_graph(device, shape, form, directed)
    cores = tg.core_numbers(graph)
    assert (cores.core.dtype, cores.device) == (np.int32, device)
    assert host(cores.core).tolist() == expected_cores(graph)


@pytest.mark.gpu
@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("directed", [True, False])
def test_every_way_of_paging(strategy, directed):
    graph = skewed_graph(3, directed, vertices=300, edges=6000)
    cores = tg.core_numbers(graph._within("cuda", limit_for(graph, 0.1), strategy))
    assert host(cores.core).tolist() == expected_cores(graph)
    assert cores.transfers.bytes > 0


@pytest.mark.large
def test_threads_share_a_large_graph(device):
    ends = (20_000 * np.random.default_rng(0).random((2, 150_000)) ** 2).astype(int)
    graph = tg.Graph.from_edges(*ends).to(device)
    assert host(tg.core_numbers(graph).core).tolist() == expected_cores(graph)


def test_wikipedia_votes(device, data):
    graph = tg.read_graph(data / "graphs/snap/votes.txt", directed=False).to(device)
    assert host(tg.core_numbers(graph).core).max() == 53
