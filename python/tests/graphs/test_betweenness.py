import random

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
from support import host


class Draw(random.Random):
    """Makes NetworkX draw the given sources."""

    def sample(self, *_):
        return self.sources


def expected(graph, sources=None, normalized=True, weighted=False):
    draw = Draw()
    draw.sources = sources
    options = {"normalized": normalized, "weight": "weight" if weighted else None, "seed": draw}
    values = nx.betweenness_centrality(simple_networkx(graph), sources and len(sources), **options)
    return list(values.values())


def assert_close(found, values):
    np.testing.assert_allclose(host(found.centrality), values, rtol=1e-9, atol=1e-12)


@every_graph
def test_awkward_graphs(device, shape, form, directed):
    graph = awkward_graph(device, shape, form, directed)
    sources = (
        list(range(0, graph.num_vertices, graph.num_vertices // 4))
        if graph.num_vertices > 9
        else None
    )
    ids = sources and graph.vertex_ids[sources]
    for options in ({}, {"normalized": False}, {"weighted": True}):
        assert_close(
            tg.betweenness(graph, sources=ids, **options), expected(graph, sources, **options)
        )


@pytest.mark.parametrize("directed", [True, False])
def test_all_sources(device, directed):
    graph = awkward_graph(device, "ring of cliques", "plain", directed)
    assert_close(tg.betweenness(graph), expected(graph))
    assert_close(tg.betweenness(graph, samples=graph.num_vertices), expected(graph))


def test_a_seed_decides_the_samples(device):
    graph = awkward_graph("cpu", "skewed", "plain", False)
    first, other = (tg.betweenness(graph, samples=3, seed=seed).centrality for seed in (1, 2))
    assert_close(tg.betweenness(graph.to(device), samples=3, seed=1), first)
    assert not np.allclose(first, other)


@pytest.mark.large
@pytest.mark.parametrize("name", REAL_GRAPHS)
def test_real_graphs(device, data, name):
    graph = tg.read_graph(data / "graphs" / name).to(device)
    sources = list(range(0, graph.num_vertices, graph.num_vertices // 12))
    assert_close(tg.betweenness(graph, sources=graph.vertex_ids[sources]), expected(graph, sources))


@pytest.mark.large
def test_more_paths_than_a_float_can_count(device):
    tops = 3 * np.arange(1500)
    ends = np.r_[tops, tops, tops + 1, tops + 2], np.r_[tops + 1, tops + 2, tops + 3, tops + 3]
    diamonds = tg.Graph.from_edges(*ends).to(device)
    found = host(tg.betweenness(diamonds, sources=[0], normalized=False).centrality)
    beyond = 4500 - tops[1:]
    np.testing.assert_allclose(found[tops[1:]], beyond * 4500, rtol=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samples": 0}, "samples"),
        ({"samples": 9}, "samples"),
        ({"samples": 1, "sources": [0]}, "sources"),
        ({"sources": []}, "sources"),
        ({"sources": [7]}, r"sources\[0\] is 7"),
        ({"weighted": True}, "positive"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        tg.betweenness(tg.Graph.from_edges([0, 1], [1, 2], [0, 1]), **options)


def test_progress_is_shown_if_asked_for(capsys):
    graph = awkward_graph("cpu", "skewed", "plain", False)
    tg.betweenness(graph)
    assert capsys.readouterr().err == ""
    tg.betweenness(graph, progress=True)
    assert "betweenness: 100%" in capsys.readouterr().err
