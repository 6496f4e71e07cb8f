"""Between NetworkX's graphs and arrays of edges."""

from __future__ import annotations

from itertools import chain, compress
from operator import methodcaller
from typing import Any

import numpy as np

from trackgraph._graphs.vertices import Vertices
from trackgraph._interop import extras


def numbered(nodes: list[Any]) -> dict[Any, int]:
    """Return each node's position."""
    return dict(zip(nodes, range(len(nodes)), strict=True))


def arrays(graph: Any, position: dict[Any, int], weight: Any) -> tuple[Any, Any, list[Any] | None]:
    """Return the positions of each edge's ends, and the weights if there are any."""
    if not (callable(weight) or graph.is_multigraph()):
        return _in_bulk(graph, position, weight)
    edges = list(graph.edges(data=True))
    weights = None
    if callable(weight):
        # In a multigraph NetworkX hands the function the data of all edges between two nodes.
        is_multi = graph.is_multigraph()
        found = [weight(u, v, graph[u][v] if is_multi else data) for u, v, data in edges]
        edges = [edge for edge, value in zip(edges, found, strict=True) if value is not None]
        weights = [value for value in found if value is not None]
    elif weight is not None and any(weight in data for *_, data in edges):
        weights = [data.get(weight, 1) for *_, data in edges]
    source, target = (np.array([position[edge[end]] for edge in edges], np.int32) for end in (0, 1))
    return source, target, weights


def _in_bulk(graph: Any, position: dict[Any, int], weight: Any) -> tuple[Any, Any, Any]:
    """Walk the adjacency dictionaries with iterators that are written in C."""
    rows = dict(graph.adjacency())
    lengths = np.fromiter(map(len, rows.values()), np.int64, len(rows))
    source = np.fromiter(map(position.__getitem__, rows), np.int32, len(rows)).repeat(lengths)
    neighbours = chain.from_iterable(rows.values())
    target = np.fromiter(map(position.__getitem__, neighbours), np.int32, len(source))
    # An undirected edge is listed at both of its ends, and is taken from the lower.
    is_taken = np.ones(len(source), bool) if graph.is_directed() else source <= target
    weights = None
    if weight is not None:
        data = chain.from_iterable(map(methodcaller("values"), rows.values()))
        absent = Absent(1)
        found = list(map(methodcaller("get", weight, absent), compress(data, is_taken.tolist())))
        if any(value is not absent for value in found):
            weights = found
    return source[is_taken], target[is_taken], weights


class Absent(int):
    """The weight of an edge that has none, which can be told from an equal one that was given."""


def graph(vertices: Vertices, edges: list[Any], directed: bool) -> Any:
    """Return the NetworkX graph of some source and target positions and any weights."""
    nx = extras.require("networkx", "networkx")
    source, target, *weights = edges
    pairs = np.sort(source.astype(np.int64) << 32 | target)
    has_repeats = bool((pairs[1:] == pairs[:-1]).any())
    built = getattr(nx, "Multi" * has_repeats + "Di" * directed + "Graph")()
    built.add_nodes_from(vertices.all_ids().tolist())
    columns = [vertices.ids_at(source), vertices.ids_at(target), *weights]
    add = built.add_weighted_edges_from if weights else built.add_edges_from
    add(zip(*(column.tolist() for column in columns), strict=True))
    return built
