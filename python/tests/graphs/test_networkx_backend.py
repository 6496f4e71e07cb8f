import inspect
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from _trackgraph_networkx import FUNCTIONS
from trackgraph._networkx import choice, paths, structure
from trackgraph._networkx.backend import backend

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")

THEIR_TESTS = [
    "centrality.tests.test_betweenness_centrality",
    "centrality.tests.test_closeness_centrality",
    "community.tests.test_leiden",
    "community.tests.test_quality",
    "components",
    "link_analysis",
    "shortest_paths",
    "tests.test_cluster",
    "tests.test_core",
    "tests.test_cycles",
    "tests.test_dag",
    "traversal",
]


def python(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def test_networkxs_own_tests_pass(in_scratch_folder):
    modules = [f"networkx.algorithms.{name}" for name in THEIR_TESTS]
    settings = {"NETWORKX_TEST_BACKEND": "trackgraph", "NETWORKX_FALLBACK_TO_NX": "True"}
    assert " 5 xfailed" in python(
        "-m", "pytest", "-q", "-p", "no:cacheprovider", "--pyargs", *modules, **settings
    )


def test_the_priority_variable_sends_only_large_graphs_here():
    program = """
import sys, networkx as nx
assert "numpy" not in sys.modules and "trackgraph" not in sys.modules
for size in (10, 5000):
    graph = nx.path_graph(size)
    print(nx.number_connected_components(graph))
    print("trackgraph" in graph.__networkx_cache__.get("backends", {}))
print(nx.single_source_bellman_ford_path_length(nx.DiGraph([(0, 1, {"weight": -1})]), 0)[1])
"""
    assert python("-c", program, NETWORKX_BACKEND_PRIORITY="trackgraph").split() == [
        "1",
        "False",
        "1",
        "True",
        "-1",
    ]


def test_every_function_is_claimed():
    modules = {paths.__name__, structure.__name__}
    written = [
        name
        for name, member in (vars(paths) | vars(structure)).items()
        if inspect.isfunction(member) and member.__module__ in modules and name[0] != "_"
    ]
    assert sorted(written) == list(FUNCTIONS)


def odd_graph(kind):
    """Return a graph with nodes of mixed types, loops, and weights that leave no ties."""
    rng, graph = np.random.default_rng(1), kind()
    nodes = [*range(20, 0, -1), "a", ("b", 1), frozenset([3]), 2.5, "alone"]
    graph.add_nodes_from(nodes)
    for a, b in rng.integers(0, 24, (70, 2)):
        graph.add_edge(nodes[a], nodes[b], weight=rng.random(), km=int(rng.integers(1, 10**6)))
    return graph


def comparable(value):
    if inspect.isgenerator(value) or isinstance(value, (list, tuple)):
        parts = list(value)
        are_sets = parts and isinstance(parts[0], set)
        return set(map(frozenset, parts)) if are_sets else list(map(comparable, parts))
    if isinstance(value, dict):
        return {key: comparable(part) for key, part in value.items()}
    return round(value, 10) if isinstance(value, float) else value


def outcome(function, *arguments, **options):
    try:
        return comparable(function(*arguments, **options))
    except (nx.NetworkXException, KeyError) as error:
        return type(error)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "leiden_communities"])
def test_it_answers_as_networkx(name, kind):
    function, graph = getattr(nx, name, None) or getattr(nx.community, name), odd_graph(kind)
    parameters, tried = inspect.signature(function).parameters, 0
    if name == "core_number":
        graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    # Without weights there are several shortest paths, so only their lengths can be compared.
    has_ties = name.endswith("shortest_path") and "weight" not in parameters
    for weight, target in [("weight", "a"), ("km", "alone"), (None, 7), ("km", "missing")]:
        usual = {
            "source": ("b", 1),
            "sources": {3, "a"},
            "target": target,
            "n": target,
            "weight": weight,
        }
        usual |= {
            "communities": [set(list(graph)[:9]), set(list(graph)[9:])],
            "distance": 2 if "descendants" in name else weight,
        }
        options = {key: value for key, value in usual.items() if key in parameters}
        if backend.can_run(name, (graph,), options) is not True:
            continue
        found, expected = (
            outcome(function, graph, **options, backend=b) for b in ("trackgraph", "networkx")
        )
        if has_ties or (weight is None and "weight" in parameters and hasattr(paths, name)):
            found, expected = lengths_of(found), lengths_of(expected)
        assert found == expected
        tried += 1
    assert tried or (
        kind is not nx.Graph
        and name in ("triangles", "clustering", "average_clustering", "transitivity")
    )


def lengths_of(value):
    if isinstance(value, dict):
        return {key: lengths_of(part) for key, part in value.items()}
    if not isinstance(value, list):
        return value
    holds_paths = any(isinstance(part, (dict, list)) and part != ["b", 1] for part in value)
    return list(map(lengths_of, value)) if holds_paths else len(value)


def test_types_and_samples_are_networkxs():
    graph = odd_graph(nx.Graph)
    lengths = nx.single_source_dijkstra_path_length(graph, 3, weight="km", backend="trackgraph")
    assert set(map(type, lengths.values())) == {int}
    assert list(lengths) == list(nx.single_source_dijkstra_path_length(graph, 3, weight="km"))
    estimate = nx.betweenness_centrality(graph, k=5, seed=4, backend="trackgraph")
    assert estimate == pytest.approx(nx.betweenness_centrality(graph, k=5, seed=4))
    assert nx.community.is_partition(
        graph, nx.community.leiden_communities(graph, backend="trackgraph")
    )


@pytest.mark.parametrize("weight", [-1, None, "far", np.nan, np.inf, 2**53, np.float32(1)])
def test_an_inexact_weight_is_declined(weight):
    graph = nx.DiGraph([(0, 1, {"weight": weight}), (1, 2, {"weight": 1})])
    with pytest.raises(NotImplementedError):
        nx.single_source_dijkstra_path_length(graph, 0, backend="trackgraph")


def test_weights_of_an_undirected_view_of_a_directed_graph_are_declined():
    view = nx.DiGraph([(0, 1, {"weight": 5}), (1, 0, {"weight": 1})]).to_undirected(as_view=True)
    for graph in (view, view.subgraph([0, 1])):
        with pytest.raises(NotImplementedError):
            nx.dijkstra_path_length(graph, 0, 1, backend="trackgraph")
        assert nx.shortest_path_length(graph, 0, 1, backend="trackgraph") == 1


def test_a_view_follows_the_graph_behind_it():
    graph = nx.path_graph(9)
    view = graph.subgraph(range(7))
    assert nx.number_connected_components(view, backend="trackgraph") == 1
    graph.remove_edge(2, 3)
    assert nx.number_connected_components(view, backend="trackgraph") == 2


def test_searches_that_reach_few_nodes_stay_with_networkx():
    pairs, path = (
        nx.Graph(zip(range(0, 4000, 2), range(1, 4000, 2), strict=True)),
        nx.path_graph(4000),
    )
    for name, arguments in {
        "all_pairs_shortest_path": (),
        "closeness_centrality": (),
        "node_connected_component": (7,),
        "multi_source_dijkstra": (np.array([7, 9]),),
    }.items():
        assert "few nodes" in backend.should_run(name, (pairs, *arguments), {})
        assert backend.should_run(name, (path, *arguments), {}) is True
    arrows = nx.path_graph(4000, nx.DiGraph)
    assert backend.should_run("descendants", (arrows, 0), {}) is True
    assert "few nodes" in backend.should_run("ancestors", (arrows, 0), {})


def test_a_call_that_stays_with_networkx_looks_at_no_weights(monkeypatch):
    graph = nx.path_graph(4000)
    graph[2000][2001]["weight"] = -1
    assert "negative" in backend.can_run("single_source_dijkstra", (graph, 0), {})
    monkeypatch.setattr(choice, "least_weight", None)
    assert backend.can_run("single_source_dijkstra", (graph, 0), {"cutoff": 1}) is True
    with pytest.raises(NotImplementedError):
        nx.all_pairs_dijkstra(graph, cutoff=1, backend="trackgraph")


def test_a_forked_worker_leaves_the_calls_to_networkx():
    program = """
import multiprocessing, networkx as nx
graph = nx.path_graph(3000)
assert nx.is_connected(graph) and graph.__networkx_cache__
def reach(source):
    return len(nx.single_source_shortest_path_length(graph, source))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(reach, [0]))
"""
    assert python("-c", program, NETWORKX_BACKEND_PRIORITY="trackgraph").split() == ["3000"]


def test_unusual_arguments():
    graph = nx.karate_club_graph()
    found = nx.community.leiden_communities(
        graph, seed=np.random.RandomState(1), backend="trackgraph"
    )
    assert nx.community.is_partition(graph, found)
    with pytest.raises(NotImplementedError):
        nx.pagerank(graph, personalization=pd.Series(np.ones(34)), backend="trackgraph")
    with pytest.raises(nx.NetworkXError):
        nx.descendants(graph, None, backend="trackgraph")
