"""Which calls the backend takes: those that it answers exactly, and sooner than NetworkX."""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection, Mapping
from itertools import islice
from typing import Any

import networkx as nx

from trackgraph._networkx import structure
from trackgraph._networkx.converted import (
    INEXACT_WEIGHTS,
    NETWORKX,
    is_kept,
    is_view,
    least_weight,
    original_of,
)

Arguments = dict[str, Any]

# Below these numbers of nodes, converting costs more than it saves.
_FEW_NODES, _FEW_NODES_FOR_ALL_PAIRS = 2000, 200
# Our search takes time for every node of the graph. NetworkX's takes this many times as much, but
# only for those that it reaches.
_COST_OF_A_REACHED_NODE = 200
_SAMPLED_SOURCES = 8
_OF_SIMPLE_GRAPHS = ("triangles", "clustering", "average_clustering", "transitivity")


def _is_search(name: str) -> bool:
    return not hasattr(structure, name)


def weight_of(name: str, given: Arguments) -> Any:
    """Return the attribute that a call takes for the weight, or None."""
    return given.get("weight", None if _is_search(name) else given.get("distance"))


def shares_of(given: Arguments) -> list[Any]:
    """Return those of PageRank's values by node that were given."""
    found = map(given.get, ("personalization", "nstart", "dangling"))
    return [values for values in found if values is not None]


def _hides_directions(view: Any) -> bool:
    viewed = getattr(view, "_graph", None)
    if viewed is None:
        return False
    return (viewed.is_directed() and not view.is_directed()) or _hides_directions(viewed)


def objection(name: str, given: Arguments) -> str | None:
    """Return why the engine's answer would not be NetworkX's."""
    original, weight = original_of(given["G"]), weight_of(name, given)
    limit = given.get("cutoff", given.get("distance") if _is_search(name) else None)
    if name in _OF_SIMPLE_GRAPHS and (
        original.is_directed() or original.is_multigraph() or weight is not None
    ):
        return "clustering is only done for simple, undirected graphs without weights"
    if name == "leiden_communities" and (original.is_directed() or given["max_level"] is not None):
        return "Leiden is only done for undirected graphs, without max_level"
    if name == "leiden_communities" and given["metric"] != "modularity":
        return "Leiden is only done for modularity"
    if given.get("endpoints") or (
        given.get("k") is not None and not 1 < given["k"] <= len(original)
    ):
        return "betweenness is only done without endpoints, from two or more sources"
    if given.get("k") is not None and NETWORKX < (3, 5):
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
        for values in shares_of(given)
    ):
        return "the shares of PageRank must be finite and not negative"
    if not (
        0 <= given.get("alpha", 0) <= 1 and given.get("tol", 1) > 0 and given.get("max_iter", 1) > 0
    ):
        return "PageRank needs alpha from 0 to 1, and a positive tol and max_iter"
    if not 0 <= given.get("resolution", 0) < math.inf:
        return "the resolution must be finite and not negative"
    return None if weight is None else _objection_to_weights(name, given, weight)


def _objection_to_weights(name: str, given: Arguments, weight: Any) -> str | None:
    original = original_of(given["G"])
    if callable(weight):
        return "a weight must be an attribute, not a function"
    if _hides_directions(original):
        return "in an undirected view of a directed graph, an edge may have two weights"
    # This is asked before every call, even one that will stay with NetworkX and be far quicker than
    # a look at all weights. A call that comes here checks them in any case.
    if is_kept(original) or (
        len(original) >= _FEW_NODES_FOR_ALL_PAIRS and lack_of_gain(name, given)
    ):
        return None
    return objection_to_least_weight(name, least_weight(original, weight))


def objection_to_least_weight(name: str, least: float) -> str | None:
    """Return why a call cannot be made with weights that go so low."""
    if name == "betweenness_centrality" and least == 0:
        return "betweenness needs weights above 0"
    return None if least >= 0 else INEXACT_WEIGHTS


def lack_of_gain(name: str, given: Arguments) -> str | None:
    """Return why NetworkX will be faster."""
    original = original_of(given["G"])
    named = {key for key, value in given.items() if value is not None}
    if name == "leiden_communities":  # Before 3.7, NetworkX has none of its own.
        return None
    if "sp" in named:
        return "the lengths of the paths are known"
    has_ends = {"source", "target"} <= named
    if (
        {"cutoff", "nodes"} & named
        or name == "descendants_at_distance"
        or (has_ends and "weight" not in named)
    ):
        return "NetworkX looks at only a part of the graph"
    is_all_pairs = not named & {"source", "sources", "target", "u"} and (
        _is_search(name) or name.endswith("ness_centrality")
    )
    if (has_ends or is_view(original)) and not is_all_pairs and not is_kept(original):
        return "converting would take longer than this call"
    if len(original) < (_FEW_NODES_FOR_ALL_PAIRS if is_all_pairs else _FEW_NODES):
        return "the graph is small"
    is_search = _is_search(name) or name in ("closeness_centrality", "node_connected_component")
    if is_search and not _reaches_far(name, original, given):
        return "the search reaches few nodes"
    return None


def _reaches_far(name: str, graph: Any, given: Arguments) -> bool:
    """Begin the search, or some of those for all pairs, and tell whether it goes on for long."""
    named = [given[key] for key in ("source", "n", "u", "target") if given.get(key) is not None]
    sample = islice(graph, 0, None, len(graph) // _SAMPLED_SOURCES)
    sources = list(given.get("sources", named[:1] or sample))
    is_backwards = name in ("ancestors", "closeness_centrality") or (
        given.get("source") is None and given.get("target") is not None
    )
    enough = len(graph) // _COST_OF_A_REACHED_NODE
    return len(sources) > max(enough, 2 * _SAMPLED_SOURCES) or any(
        next(islice(nx.bfs_edges(graph, source, reverse=is_backwards), enough, None), None)
        for source in sources
        if source in graph
    )
