import collections

import networkx as nx
import numpy as np
import pytest

import trackgraph as tg
from graphs.awkward import (
    awkward_graph,
    every_graph,
)
from support import host, placed


def listed(graph):
    return sorted(tuple(row.values()) for row in graph.edges().to_arrow().to_pylist())


@every_graph
def test_subgraph_and_reverse(device, shape, form, directed):
    graph = awkward_graph(device, shape, form, directed)
    home = "cpu" if "paged" in form else device
    mask = np.random.default_rng(0).random(graph.num_vertices) < 0.7
    ids = graph.vertex_ids[mask]
    expected = [edge for edge in listed(graph) if {*edge[:2]} <= {*ids}]
    for chosen in (placed(device, mask), ids[::-1]):
        part = graph.subgraph(chosen)
        assert (listed(part), part.vertex_ids.tolist()) == (expected, ids.tolist())
        assert (part.device, part.directed) == (home, directed)
    assert part.subgraph(ids[1::2]).vertex_ids.tolist() == ids[1::2].tolist()
    turned = sorted((b, a, w) for a, b, w in listed(graph)) if directed else listed(graph)
    assert (listed(graph.reverse()), graph.reverse().device) == (
        turned,
        home if directed else device,
    )


@every_graph
def test_to_undirected(device, shape, form, directed):
    graph = awkward_graph(device, shape, form, directed)
    home = "cpu" if "paged" in form else device
    weights = collections.defaultdict(list)
    for *ends, weight in listed(graph):
        weights[tuple(sorted(ends))].append(weight)
    for merge in (min, max, sum):
        merged = graph.to_undirected(merge.__name__)
        assert listed(merged) == sorted((*ends, merge(found)) for ends, found in weights.items())
        assert (merged.device, merged.directed, merged.num_vertices) == (
            home,
            False,
            graph.num_vertices,
        )
    assert graph.to_undirected("keep").number_of_edges() == graph.number_of_edges()


@every_graph
def test_ways_out_and_questions(device, shape, form, directed):
    graph = awkward_graph(device, shape, form, directed)
    other, ids = graph.to_networkx(), graph.vertex_ids.tolist()
    assert (list(other), sorted(other.edges(data="weight"))) == (ids, listed(graph))
    if ids:
        assert (graph.to_scipy() != nx.to_scipy_sparse_array(other)).nnz == 0
    for direction, view in (("out", other), ("in", other.reverse() if directed else other)):
        degree = (view.out_degree if directed else view.degree)(weight="weight")
        found = host(graph.degrees(weighted=True, direction=direction))
        assert found.tolist() == [degree[vertex] for vertex in ids]
        for vertex in ids[:3]:
            assert graph.neighbors(vertex, direction=direction).tolist() == sorted(view[vertex])
    pairs = [(a, b) for a in ids[:4] for b in ids[:4]]
    assert [graph.has_edge(*pair) for pair in pairs] == [other.has_edge(*pair) for pair in pairs]
    assert not graph.has_edge(-1, -1)


@pytest.mark.parametrize(
    ("repeats", "weights", "expected"),
    [
        ("min", [3, 5, 1], [3, 1]),
        ("max", [3, 5, 1], [5, 1]),
        ("sum", [3, 5, 1], [8, 1]),
        ("keep", [3, 5, 1], [3, 5, 1]),
        ("sum", None, [2, 1]),
        ("sum", [2**31 - 1, 2**31 - 1, 1], [2**32 - 2, 1]),
    ],
)
def test_repeats(device, repeats, weights, expected):
    arrays = [a and placed(device, np.array(a)) for a in ([0, 0, 1], [1, 1, 0], weights)]
    assert tg.Graph.from_edges(*arrays, repeats=repeats).edges()["weight"].tolist() == expected


def test_a_vertex_table():
    table = {"source": ["b"], "target": ["d"]}
    graph = tg.Graph.from_table(table, vertices=["d", "a", "b"])
    assert (graph.vertex_ids.tolist(), listed(graph)) == (["a", "b", "d"], [("b", "d")])
    with pytest.raises(ValueError, match=r"target\[0\] is 'd', which is not a vertex"):
        tg.Graph.from_table(table, vertices=["a", "b"])
    with pytest.raises(ValueError, match="repeats is 'both'"):
        tg.Graph.from_table(table, repeats="both")


@pytest.mark.parametrize("dtype", ["int32", "int64", "uint64", "float64"])
def test_listed_vertices_are_found_where_the_edges_are(device, dtype):
    source, target = (placed(device, np.array(end, dtype)) for end in ([70, 5, 70], [5, 900, 5]))
    for vertices in (
        [900, 3, 70, 5, 3],
        {3, 5, 70, 900},
        placed(device, np.int32([900, 3, 70, 5])),
    ):
        graph = tg.Graph.from_edges(source, target, vertices=vertices, repeats="sum")
        assert graph.device.startswith(device)
        assert graph.vertex_ids.tolist() == [3, 5, 70, 900]
        assert listed(graph) == [(5, 900, 1), (70, 5, 2)]
    with pytest.raises(ValueError, match=r"target\[1\] is 900, which is not a vertex"):
        tg.Graph.from_edges(source, target, vertices=[5, 70, 1000])
    with pytest.raises(ValueError, match=r"source\[0\] is 70, which is not a vertex"):
        tg.Graph.from_edges(source, target, vertices=[])
    nothing = placed(device, np.array([], dtype))
    assert tg.Graph.from_edges(nothing, nothing, vertices=[8, -2]).vertex_ids.tolist() == [-2, 8]


def test_listed_vertices_of_another_kind():
    with pytest.raises(TypeError, match="the edges hold strings, but vertices holds integers"):
        tg.Graph.from_edges(["1"], ["2"], vertices=[1, 2])
    with pytest.raises(ValueError, match=r"source\[0\] is 9223372036854775808"):
        tg.Graph.from_edges(np.uint64([2**63]), np.uint64([1]), vertices=[1, -(2**63)])


def test_the_largest_and_the_highest(device):
    graph = tg.Graph.from_edges(list("axyy"), list("byzw")).to(device)
    components = tg.connected_components(graph)
    assert components.largest().tolist() == list("wxyz")
    assert components.top().to_arrow().to_pydict() == {"component": ["w", "a"], "size": [4, 2]}
    assert tg.bfs(graph, "x").top().to_arrow().to_pydict() == {
        "vertex": list("wzyx"),
        "distance": [2, 2, 1, 0],
    }
    ranks = tg.pagerank(awkward_graph(device, "skewed", "plain", True))
    assert (
        ranks.top(7)["vertex"].tolist() == np.argsort(-host(ranks.rank), kind="stable")[:7].tolist()
    )
    assert len(ranks.top(0)) == len(tg.connected_components(graph.subgraph([])).largest()) == 0


@pytest.mark.parametrize("count", [1, 90])
def test_few_and_many_strings_are_found_alike(count):
    names = np.array([f"é{i}" for i in range(100)], object)
    graph, asked = tg.Graph.from_edges(names[:-1], names[1:]), names[::-1][:count]
    assert graph.vertex_ids[graph.positions(asked)].tolist() == asked.tolist()
    with pytest.raises(ValueError, match=rf"ids\[{count}\] is 'e', which is not a vertex"):
        graph.positions([*asked, "e"])


def test_a_masked_view_has_an_edge_if_it_keeps_any_copy(device):
    random = np.random.default_rng(0)
    graph = tg.Graph.from_edges(*random.integers(0, 12, (2, 500)), repeats="keep").to(device)
    view = graph.masked(random.random(500) < 0.2)
    found = {(a, b) for a in range(12) for b in range(12) if view.has_edge(a, b)}
    assert found == set(zip(view.edges()["source"], view.edges()["target"], strict=True))
