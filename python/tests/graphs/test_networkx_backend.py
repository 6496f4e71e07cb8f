import inspect
import io
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Iterator

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from _trackgraph_networkx import FUNCTIONS
from support import holdings
from trackgraph._networkx import choice, paths, structure
from trackgraph._networkx.backend import backend
from trackgraph._networkx.converted import NETWORKX, Converted

needs_networkx_3_4 = pytest.mark.skipif(NETWORKX != (3, 4), reason="needs NetworkX 3.4")
needs_networkx_3_7 = pytest.mark.skipif(NETWORKX < (3, 7), reason="needs NetworkX 3.7 or later")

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
    modules = [name for name in modules if NETWORKX >= (3, 5) or "leiden" not in name]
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
    print(sys.modules["trackgraph._networkx.converted"].is_kept(graph))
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
    written.remove("shortest")
    served = filter(re.compile("shortest_path|dijkstra|bellman_ford").search, FUNCTIONS)
    assert sorted([*written, *served]) == list(FUNCTIONS)


def odd_graph(kind):
    """Return a graph with nodes of mixed types, loops, and weights that leave no ties."""
    rng, graph = np.random.default_rng(1), kind()
    nodes = [*range(20, 0, -1), "a", ("b", 1), frozenset([3]), 2.5, "alone"]
    graph.add_nodes_from(nodes)
    for a, b in rng.integers(0, 24, (70, 2)):
        graph.add_edge(nodes[a], nodes[b], weight=rng.random(), km=int(rng.integers(1, 10**6)))
    return graph


def comparable(value):
    if isinstance(value, (Iterator, list, tuple)):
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
        if has_ties or (weight is None and "weight" in parameters and not hasattr(structure, name)):
            found, expected = lengths_of(found), lengths_of(expected)
        if name == "single_target_shortest_path_length" and isinstance(expected, list):
            # NetworkX 3.4 yields pairs, and promises no order among equally distant nodes.
            found, expected = sorted(found, key=repr), sorted(expected, key=repr)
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


def test_types_are_networkxs():
    graph = odd_graph(nx.Graph)
    lengths = nx.single_source_dijkstra_path_length(graph, 3, weight="km", backend="trackgraph")
    assert set(map(type, lengths.values())) == {int}
    assert list(lengths) == list(nx.single_source_dijkstra_path_length(graph, 3, weight="km"))


@pytest.mark.skipif(NETWORKX < (3, 5), reason="needs NetworkX 3.5 or later")
def test_random_draws_follow_the_seed():
    graph = odd_graph(nx.Graph)
    estimate = nx.betweenness_centrality(graph, k=5, seed=4, backend="trackgraph")
    assert estimate == pytest.approx(nx.betweenness_centrality(graph, k=5, seed=4))
    metric = {"metric": "modularity"} if NETWORKX >= (3, 7) else {}
    for seed in (None, np.random.RandomState(1)):
        found = nx.community.leiden_communities(graph, seed=seed, backend="trackgraph", **metric)
        assert nx.community.is_partition(graph, found)


@pytest.mark.parametrize("weight", [-1, None, "far", np.nan, np.inf, 2**53, 10**400, True])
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


def test_a_forked_worker_uses_the_graph_that_its_parent_converted():
    program = """
import multiprocessing, networkx as nx
graph = nx.path_graph(3000)
assert nx.is_connected(graph) and graph.__networkx_cache__
def reach(source):
    return len(nx.single_source_shortest_path_length(graph, source, backend="trackgraph"))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(reach, [0]))
"""
    assert python("-c", program, NETWORKX_BACKEND_PRIORITY="trackgraph").split() == ["3000"]


def test_unusual_arguments():
    graph = nx.karate_club_graph()
    with pytest.raises(NotImplementedError):
        nx.pagerank(graph, personalization=pd.Series(np.ones(34)), backend="trackgraph")
    with pytest.raises(nx.NetworkXError):
        nx.descendants(graph, None, backend="trackgraph")


def in_networkx(kind, rows):
    graph = kind()
    graph.add_weighted_edges_from(rows)
    return graph


def test_backend_sees_a_weight_that_was_changed_in_place():
    roads = in_networkx(nx.Graph, [(0, 1, 1), (1, 2, 1), (0, 2, 5)])
    assert nx.dijkstra_path(roads, 0, 2, backend="trackgraph") == [0, 1, 2]
    roads[0][1]["weight"] = 10
    assert nx.dijkstra_path(roads, 0, 2, backend="trackgraph") == [0, 2]


@pytest.mark.parametrize("number", [np.float32, np.int32])
def test_backend_takes_numpy_weights(number):
    roads = in_networkx(nx.Graph, [(0, 1, number(1)), (1, 2, number(2)), (0, 2, number(5))])
    lengths = nx.single_source_dijkstra_path_length(roads, 0, backend="trackgraph")
    assert lengths == {0: 0, 1: 1, 2: 3}


def test_graph_pickled_after_a_backend_call_loads_without_trackgraph():
    class WithoutTrackgraph(pickle.Unpickler):
        def find_class(self, module, name):
            assert "trackgraph" not in module, f"loading needs {module}"
            return super().find_class(module, name)

    ring = nx.cycle_graph(5)
    nx.pagerank(ring, backend="trackgraph")
    assert nx.utils.graphs_equal(WithoutTrackgraph(io.BytesIO(pickle.dumps(ring))).load(), ring)


@needs_networkx_3_7
def test_backend_closeness_takes_known_path_lengths():
    path = in_networkx(nx.Graph, [(0, 1, 1), (1, 2, 6), (2, 3, 2)])
    known = dict(nx.all_pairs_dijkstra_path_length(path))
    expected = nx.closeness_centrality(path, sp=known, backend="networkx")
    assert nx.closeness_centrality(path, sp=known, backend="trackgraph") == pytest.approx(expected)


@needs_networkx_3_7
def test_backend_leiden_follows_the_metric():
    def found(**options):
        barbell = nx.barbell_graph(4, 0)
        return sorted(map(sorted, nx.community.leiden_communities(barbell, seed=1, **options)))

    assert found(metric="modularity", backend="trackgraph") == [[0, 1, 2, 3], [4, 5, 6, 7]]
    with pytest.raises(NotImplementedError):  # The default metric is another one.
        found(backend="trackgraph")


@needs_networkx_3_7
def test_backend_modularity_without_edges_is_0():
    assert nx.community.modularity(nx.empty_graph(3), [{0}, {1, 2}], backend="trackgraph") == 0


@needs_networkx_3_4
def test_backend_returns_the_types_of_networkx_3_4():
    path = nx.path_graph(3)
    by_pair = nx.shortest_path(path, backend="trackgraph")
    to_target = nx.single_target_shortest_path_length(path, 0, backend="trackgraph")
    assert (isinstance(by_pair, dict), isinstance(to_target, Iterator)) == (True, True)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_every_change_to_a_graph_is_seen(kind):
    roads = kind([(0, 1), (1, 2), (0, 2)])
    data = next(data for *ends, data in roads.edges(data=True) if ends == [0, 2])
    for change in (
        lambda: data.update(weight=0.5),
        lambda: data.update(weight=7),
        lambda: roads.remove_edge(0, 1),
        data.clear,
        lambda: roads.add_edge(0, 3, weight=2),
    ):
        change()
        assert nx.single_source_dijkstra_path_length(
            roads, 0, backend="trackgraph"
        ) == nx.single_source_dijkstra_path_length(roads, 0)
    data["weight"] = -1
    with pytest.raises(NotImplementedError):
        nx.single_source_dijkstra_path_length(roads, 0, backend="trackgraph")


def test_a_conversion_is_used_again_and_ends_with_its_graph():
    before, ring = holdings(), nx.cycle_graph(5)
    nx.pagerank(ring, backend="trackgraph")
    first = Converted(ring).graph("weight")
    nx.pagerank(ring, backend="trackgraph")
    assert Converted(ring).graph("weight") is first
    assert b"trackgraph" not in pickle.dumps(ring)
    del ring, first
    assert holdings() == before
