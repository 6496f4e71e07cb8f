"""A NetworkX graph as the backend holds it."""

from __future__ import annotations

import math
import operator
import re
import weakref
from itertools import chain, pairwise
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from trackgraph._bridge.gpu_array import Array, on_host
from trackgraph._devices import devices
from trackgraph._graphs import networkx_edges
from trackgraph._graphs.graph import Graph

NETWORKX = tuple(map(int, re.findall(r"\d+", nx.__version__)[:2]))  # its version
INEXACT_WEIGHTS = "weights must be finite integers or floats, and not negative"
_EDGES_FOR_A_GPU = 1_000_000
_INTEGERS, _FLOATS = (int, np.integer), (float, np.float32)


class _Edges(NamedTuple):
    """A graph's edges with one attribute as their weight."""

    graph: Graph
    least_weight: float
    data: list[Any]  # NetworkX's own dictionary of attributes for each edge
    weights: list[Any]  # what those held when the graph was built


class _Kept:
    """What is kept of a NetworkX graph from one call to the next.

    NetworkX's own cache would go into the user's pickles, and would keep a weight that has since
    been changed in place. So this is kept apart, for as long as the graph lives. NetworkX empties
    its cache whenever nodes or edges change, and `token` is the entry whose loss shows that.
    """

    def __init__(self, original: Any, token: Any) -> None:
        self.token, self.nodes = token, np.fromiter(original, object, len(original))
        self.position = networkx_edges.numbered(list(original))
        self.edges: dict[Any, _Edges] = {}


_kept_by_id: dict[int, _Kept] = {}


def _token_of(original: Any) -> Any:
    return (getattr(original, "__networkx_cache__", None) or {}).get("backends")


def is_kept(original: Any) -> bool:
    """Tell whether an earlier conversion of a graph still has its nodes and edges."""
    kept = _kept_by_id.get(id(original))
    return kept is not None and kept.token is _token_of(original)


class Converted:
    """A graph during one call. Its indices follow NetworkX's order of nodes, as do its results.

    The edges are converted when they are first needed, once for each weight.
    """

    __networkx_backend__ = "trackgraph"

    def __init__(self, original: Any) -> None:
        token = _token_of(original)
        if token is not None:
            token.pop("trackgraph", None)  # NetworkX is about to put this object there.
        kept = _kept_by_id[id(original)] if is_kept(original) else _Kept(original, token)
        # A view is not told when the graph behind it changes.
        if token is not None and not is_view(original):
            if id(original) not in _kept_by_id:
                weakref.finalize(original, _kept_by_id.pop, id(original), None)
            _kept_by_id[id(original)] = kept
        self.original, self.nodes, self.position = original, kept.nodes, kept.position
        self._earlier = kept.edges
        self._current: dict[Any, _Edges] = {}

    def is_directed(self) -> bool:
        """Answer NetworkX's checks of a graph's kind."""
        return bool(self.original.is_directed())

    def is_multigraph(self) -> bool:
        """Answer NetworkX's checks of a graph's kind."""
        return bool(self.original.is_multigraph())

    def graph(self, weight: Any = None) -> Graph:
        """Return the edges with an attribute as their weight, or with none."""
        return self.edges(weight).graph

    def edges(self, weight: Any) -> _Edges:
        """Return the edges as they are now, which takes a look at every weight."""
        if weight not in self._current:
            edges = self._earlier.get(weight)
            if edges is None or not all(
                map(operator.is_, edges.weights, networkx_edges.weights_in(edges.data, weight))
            ):
                edges = self._earlier[weight] = self._convert(weight)
            self._current[weight] = edges
        return self._current[weight]

    def _convert(self, weight: Any) -> _Edges:
        *ends, data = networkx_edges.listed(self.original, self.position, weight is not None)
        weights = networkx_edges.weights_in(data, weight)
        if not (least := _least_of(weights)) >= 0:
            raise NotImplementedError(INEXACT_WEIGHTS)
        graph = Graph.from_edges(
            ends[0],
            ends[1],
            networkx_edges.given(weights),
            directed=self.is_directed(),
            num_vertices=len(self.nodes),
            repeats="keep",
            keep_order=False,
        )
        pays = graph.number_of_edges() >= _EDGES_FOR_A_GPU and len(devices()) > 1
        return _Edges(graph.to("cuda") if pays else graph, least, data, weights)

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
    values = operator.methodcaller("values")
    data = chain.from_iterable(values(row) for _, row in original.adjacency())
    if original.is_multigraph():
        data = chain.from_iterable(map(values, data))
    return _least_of(networkx_edges.weights_in(data, weight))


def _least_of(weights: list[Any]) -> float:
    kinds = set(map(type, weights))
    if bool in kinds or not all(issubclass(kind, _INTEGERS + _FLOATS) for kind in kinds):
        return math.nan
    try:
        values = np.array(weights, float)
    except OverflowError:
        return math.nan
    # Integers must add up exactly, and floats without overflowing.
    limit = float(np.finfo(np.float32).max) if np.float32 in kinds else math.inf
    limit = 2**53 if any(issubclass(kind, _INTEGERS) for kind in kinds) else limit
    with np.errstate(over="ignore", invalid="ignore"):
        return float(values.min(initial=1)) if abs(values.sum()) < limit else math.nan
