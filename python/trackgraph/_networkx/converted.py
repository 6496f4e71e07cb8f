"""A NetworkX graph as the backend holds it."""

from __future__ import annotations

import math
from itertools import chain, pairwise
from operator import methodcaller
from typing import Any

import numpy as np

from trackgraph._bridge.gpu_array import Array, on_host
from trackgraph._devices import devices
from trackgraph._graphs import networkx_edges
from trackgraph._graphs.graph import Graph

INEXACT_WEIGHTS = "weights must be finite integers or floats, and not negative"
_EDGES_FOR_A_GPU = 1_000_000
_EXACT_TYPES = {int, networkx_edges.Absent, float, np.float64, np.int64}


class Converted:
    """A graph whose positions follow NetworkX's order of nodes, and so do its results.

    The edges are converted when they are first needed, once for each weight.
    """

    __networkx_backend__ = "trackgraph"

    def __init__(self, original: Any) -> None:
        self.original, self.nodes = original, np.fromiter(original, object, len(original))
        self.position = networkx_edges.numbered(list(original))
        self._graphs: dict[Any, Graph] = {}
        self._least_weights: dict[Any, float] = {}

    def is_directed(self) -> bool:
        """Answer NetworkX's checks of a graph's kind."""
        return bool(self.original.is_directed())

    def is_multigraph(self) -> bool:
        """Answer NetworkX's checks of a graph's kind."""
        return bool(self.original.is_multigraph())

    def graph(self, weight: Any = None) -> Graph:
        """Return the edges with an attribute as their weight, or with none."""
        if weight not in self._graphs:
            source, target, weights = networkx_edges.arrays(self.original, self.position, weight)
            self._least_weights[weight] = _least_of(weights or [])
            if not self._least_weights[weight] >= 0:
                raise NotImplementedError(INEXACT_WEIGHTS)
            options: dict[str, Any] = {
                "directed": self.is_directed(),
                "keep_repeats": self.is_multigraph(),
            }
            graph = Graph.from_edges(
                source, target, weights, num_vertices=len(self.nodes), **options
            )
            pays = graph.number_of_edges() >= _EDGES_FOR_A_GPU and len(devices()) > 1
            self._graphs[weight] = graph.to("cuda") if pays else graph
        return self._graphs[weight]

    def least_weight(self, weight: Any) -> float:
        """Return `least_weight` of the original, and remember it."""
        if weight not in self._least_weights:
            self._least_weights[weight] = least_weight(self.original, weight)
        return self._least_weights[weight]

    def by_node(self, values: Array) -> dict[Any, Any]:
        """Return a dictionary of Python's numbers."""
        return dict(zip(self.position, on_host(values).tolist(), strict=True))

    def sets(self, labels: Array) -> list[set[Any]]:
        """Return the nodes that have each label, in the order of the labels."""
        own = on_host(labels)
        order = own.argsort(kind="stable")
        nodes, firsts = self.nodes[order].tolist(), np.flatnonzero(np.diff(own[order], prepend=-1))
        return [set(nodes[a:b]) for a, b in pairwise([*firsts.tolist(), len(nodes)])]


def original_of(graph: Any) -> Any:
    """Return NetworkX's own graph, whether or not it was converted."""
    return graph.original if isinstance(graph, Converted) else graph


def is_view(original: Any) -> bool:
    """Tell whether a graph shows another, as the result of ``G.subgraph`` does."""
    return hasattr(original, "_graph")


def least_weight(original: Any, weight: Any) -> float:
    """Return the least weight, or NaN if the engine could not sum them as Python does."""
    values = methodcaller("values")
    data = chain.from_iterable(values(row) for _, row in original.adjacency())
    if original.is_multigraph():
        data = chain.from_iterable(map(values, data))
    return _least_of(list(map(methodcaller("get", weight, 1), data)))


def _least_of(weights: list[Any]) -> float:
    kinds = set(map(type, weights))
    if not kinds <= _EXACT_TYPES:
        return math.nan
    limit = math.inf if kinds <= {float, np.float64} else 2**53
    return float(min(weights, default=1)) if abs(sum(weights)) < limit else math.nan
