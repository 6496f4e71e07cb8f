"""What NetworkX's dispatcher calls."""

from __future__ import annotations

import inspect
import math
import numbers
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from typing import Any

import networkx as nx

from _trackgraph_networkx import FUNCTIONS
from trackgraph._networkx import paths, structure
from trackgraph._networkx.converted import Converted, least_weight

# Below these numbers of nodes, converting costs more than it saves.
_FEW_NODES, _FEW_NODES_FOR_ALL_PAIRS = 2000, 200
_OF_SIMPLE_GRAPHS = ("triangles", "clustering", "average_clustering", "transitivity")
_TIE = "it expects one of several equally short paths"
_UNPROMISED = {
    "TestStronglyConnected::test_condensation_mapping_and_members": "it expects one order",
    "TestMinimumCycleBasis::test_unweighted_diamond": _TIE,
    "TestMinimumCycleBasis::test_weighted_diamond": _TIE,
    "TestMinimumCycleBasis::test_petersen_graph": _TIE,
    "TestMinimumCycleBasis::test_gh6787_and_edge_attribute_names": _TIE,
}


@cache
def _implementation(name: str) -> tuple[Callable[..., Any], inspect.Signature]:
    function = getattr(paths, name, None) or getattr(structure, name)
    return function, inspect.signature(function)


def _arguments(name: str, args: Any, kwargs: Any) -> dict[str, Any]:
    bound = _implementation(name)[1].bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments


def _cached(graph: Any) -> Converted | None:
    """Return the conversion that NetworkX has kept, if there is one."""
    if isinstance(graph, Converted):
        return graph
    kept = (getattr(graph, "__networkx_cache__", None) or {}).get("backends", {})
    return next(iter(kept.get("trackgraph", {}).values()), None)


def _original(graph: Any) -> Any:
    return graph.original if isinstance(graph, Converted) else graph


def _shares(given: dict[str, Any]) -> list[Any]:
    """Return those of PageRank's values by node that were given."""
    found = map(given.get, ("personalization", "nstart", "dangling"))
    return [values for values in found if values is not None]


def _is_for_networkx(name: str, graph: Any, given: dict[str, Any]) -> bool:
    """Tell the calls that NetworkX answers at once, mostly with an error in its own words."""
    nodes = [given[key] for key in ("source", "target", "n", "u") if given.get(key) is not None]
    return (
        (len(graph) == 0 and name != "leiden_communities")
        or any(node not in graph for node in (*nodes, *given.get("sources", ())))
        or len(given.get("sources", [0])) == 0
        or given.get("method", "dijkstra") not in ("dijkstra", "bellman-ford")
        or any(
            not any(value for node, value in values.items() if node in graph)
            for values in _shares(given)
        )
        or (name == "core_number" and any(True for _ in nx.nodes_with_selfloops(graph)))
    )


def _hides_directions(view: Any) -> bool:
    viewed = getattr(view, "_graph", None)
    if viewed is None:
        return False
    return (viewed.is_directed() and not view.is_directed()) or _hides_directions(viewed)


def _objection(name: str, graph: Any, given: dict[str, Any]) -> str | None:
    """Return why the engine's answer would not be NetworkX's."""
    original, is_path = _original(graph), hasattr(paths, name)
    weight = given.get("weight", given.get("distance") if not is_path else None)
    limit = given.get("cutoff", given.get("distance") if is_path else None)
    shares = [values or {} for values in _shares(given)]
    if name in _OF_SIMPLE_GRAPHS and (
        original.is_directed() or original.is_multigraph() or weight is not None
    ):
        return "clustering is only done for simple, undirected graphs without weights"
    if name == "leiden_communities" and (original.is_directed() or given["max_level"] is not None):
        return "Leiden is only done for undirected graphs, without max_level"
    if given.get("endpoints") or (
        given.get("k") is not None and not 1 < given["k"] <= len(original)
    ):
        return "betweenness is only done without endpoints, from two or more sources"
    if given.get("k") is not None and nx.__version__.startswith("3.4"):
        return "before NetworkX 3.5, an estimate of betweenness was scaled otherwise"
    if limit is not None and not (
        isinstance(limit, numbers.Real)
        and float(limit) >= 0
        and ("weight" in given or limit % 1 == 0)
    ):
        return "a cutoff must not be negative, nor a fraction of a hop"
    if not isinstance(given.get("sources", ()), Collection):
        return "sources must be a collection"
    if not all(
        isinstance(values, Mapping) and all(0 <= v < math.inf for v in values.values())
        for values in shares
    ):
        return "the shares of PageRank must be finite and not negative"
    if not (
        0 <= given.get("alpha", 0) <= 1 and given.get("tol", 1) > 0 and given.get("max_iter", 1) > 0
    ):
        return "PageRank needs alpha from 0 to 1, and a positive tol and max_iter"
    if not 0 <= given.get("resolution", 0) < math.inf:
        return "the resolution must be finite and not negative"
    if callable(weight):
        return "a weight must be an attribute, not a function"
    if weight is None:
        return None
    if _hides_directions(original):
        return "in an undirected view of a directed graph, an edge may have two weights"
    cached = _cached(graph)
    least = cached.least_weight(weight) if cached else least_weight(original, weight)
    if not (least > 0 if name == "betweenness_centrality" else least >= 0):
        return "weights must be finite integers or floats, not negative, and for betweenness not 0"
    return None


def _run(name: str, *args: Any, **kwargs: Any) -> Any:
    given = _arguments(name, args, kwargs)
    original = given["G"].original
    if _is_for_networkx(name, original, given):
        theirs = getattr(nx, name, None) or getattr(nx.community, name)
        return theirs.orig_func(**given | {"G": original})
    return _implementation(name)[0](**given)


class _Backend:
    """Has an attribute for each function that it can run."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in FUNCTIONS:
            raise AttributeError(name)
        return partial(_run, name)

    def convert_from_nx(self, graph: Any, *_: Any, **__: Any) -> Converted:
        """Return a conversion that serves whichever attributes are asked for."""
        return Converted(graph)

    def convert_to_nx(self, result: Any, *, name: str | None = None) -> Any:
        """Return a result as it is, since it already has NetworkX's types."""
        return _original(result)

    def on_start_tests(self, items: list[Any]) -> None:
        """Mark those of NetworkX's tests that expect more than its documentation promises."""
        import pytest

        for item in items:
            if reason := _UNPROMISED.get("::".join(item.nodeid.split("::")[1:])):
                item.add_marker(pytest.mark.xfail(reason=reason))

    def can_run(self, name: str, args: Any, kwargs: Any) -> bool | str:
        """Return True, or why the answer would not be exact."""
        try:
            given = _arguments(name, args, kwargs)
            return _objection(name, given["G"], given) or True
        except TypeError as error:
            return str(error)

    def should_run(self, name: str, args: Any, kwargs: Any) -> bool | str:
        """Return True, or why NetworkX will be faster."""
        try:
            given = _arguments(name, args, kwargs)
        except TypeError as error:
            return str(error)
        named = {key for key, value in given.items() if value is not None}
        is_local = (
            bool({"cutoff", "nodes"} & named)
            or {"source", "target"} <= named
            or name == "descendants_at_distance"
        )
        if is_local and given.get("weight") is None:
            return "NetworkX looks at only a part of the graph"
        if is_local and not _cached(given["G"]):
            return "converting would take longer than this search"
        is_all_pairs = name.startswith("all_pairs") or name.endswith("ness_centrality")
        least = _FEW_NODES_FOR_ALL_PAIRS if is_all_pairs else _FEW_NODES
        return (
            name == "leiden_communities"
            or len(_original(given["G"])) >= least
            or "the graph is small"
        )


backend = _Backend()
