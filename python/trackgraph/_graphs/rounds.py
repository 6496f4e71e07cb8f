"""The algorithms on a graph whose edges are held in parts, elsewhere.

In each round every part is asked one question about a frontier or a vector of vertex values, and
the answers are merged here. The functions that begin with ``_of_part`` run where a part is.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import checks, engine
from trackgraph._bridge.gpu_array import on_host
from trackgraph._graphs.graph import Graph, as_graph
from trackgraph._graphs.partition import EdgePartition

_NO_VERTEX = np.iinfo(np.int32).max
_AS_NEEDED = -(2**63)  # graph.AsNeeded


def limit_of(max_iter: int | None) -> int:
    """Return the engine's MaxIterations."""
    return _AS_NEEDED if max_iter is None else checks.at_least("max_iter", max_iter, 0)


class InParts:
    """A graph in parts, each of which has all vertices and some of the edges."""

    __slots__ = ()

    @property
    def _outline(self) -> Graph:
        """The vertices without edges. A call on it checks the options and gives the first state."""
        raise NotImplementedError

    def _ask(self, question: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        """Yield ``question(part, *arguments)`` for each part, in a fixed order."""
        raise NotImplementedError


def local(graph: Graph | EdgePartition | InParts, device: str) -> Graph:
    """Return what this process's engine is called on."""
    if not isinstance(graph, InParts):
        return as_graph(graph)
    if device != "auto":
        raise ValueError("device does not apply to a ClusterGraph, which runs where it was put")
    return graph._outline


def _reply(**fields: Any) -> Any:
    return SimpleNamespace(device="cluster", **fields)


def _lowest(answers: Iterator[Any], size: int, absent: Any) -> NDArray[Any]:
    """Merge answers that are pairs of distinct indices and their values."""
    lowest = np.full(size, absent)
    for positions, values in answers:
        lowest[positions] = np.minimum(lowest[positions], values)
    return lowest


def bfs(graph: InParts, start: Any, options: dict[str, Any]) -> Any:
    """Go on from the reply of a search on the outline."""
    hops, before = np.array(start.distances), np.full(len(start.distances), -1, np.int32)
    frontier, target = np.flatnonzero(hops == 0), options.get("target")
    asked = {"direction": options.get("direction", 0), "predecessors": options["predecessors"]}
    for depth in range(1, min(options["max_depth"], len(hops)) + 1):
        if not len(frontier) or (target is not None and hops[target] >= 0):
            break
        found = _lowest(graph._ask(_of_part_hop, frontier, asked), len(hops), _NO_VERTEX)
        frontier = np.flatnonzero((found != _NO_VERTEX) & (hops < 0))
        hops[frontier], before[frontier] = depth, found[frontier]
    return _reply(distances=hops, predecessors=before if options["predecessors"] else None)


def _of_part_hop(part: Graph, frontier: Any, options: dict[str, Any]) -> Any:
    options = options | {"sources": frontier, "max_depth": 1}
    reply = engine.bfs("auto", graph=part._handle, source=0, options=options)
    reached = np.flatnonzero(on_host(reply.distances) == 1).astype(np.int32)
    return reached, 0 if reply.predecessors is None else on_host(reply.predecessors)[reached]


def sssp(graph: InParts, start: Any, options: dict[str, Any]) -> Any:
    """Go on from the reply of a search on the outline, by Bellman and Ford's method."""
    kinds = list(graph._ask(_of_part_distance_type))
    distances = start.distances.astype(np.result_type(*(kind for kind, _ in kinds)))
    frontier = sources = np.flatnonzero(distances == 0)
    target, direction = options.get("target"), options.get("direction", 0)
    with np.errstate(over="ignore"):
        limit = distances.dtype.type(options.get("cutoff", np.inf))
    while len(frontier):
        offers = graph._ask(_of_part_relax, frontier, distances[frontier], direction)
        # A sum of two float32 that is rounded from float64 is their float32 sum.
        with np.errstate(over="ignore"):
            offered = _lowest(offers, len(distances), np.inf).astype(distances.dtype)
        is_nearer = offered < distances
        distances[is_nearer] = offered[is_nearer]
        limit = limit if target is None else min(limit, distances[target])
        frontier = np.flatnonzero(is_nearer & (distances <= limit))
    distances[distances > limit] = np.inf
    if (
        any(is_integer for _, is_integer in kinds)
        and (distances[distances < np.inf] >= 2**53).any()
    ):
        raise ValueError(
            "a distance reaches 2^53, where float64 stops being exact; give the weights as floats"
        )
    before = _tree(graph, distances, sources, direction) if options["predecessors"] else None
    return _reply(distances=distances, predecessors=before)


def _of_part_distance_type(part: Graph) -> Any:
    options = {"sources": np.zeros(1, np.int32), "cutoff": 0}
    reply = engine.sssp("auto", graph=part._handle, source=0, options=options)
    return reply.distances.dtype, part._integer_weights


def _of_part_relax(part: Graph, frontier: Any, distances: Any, direction: int) -> Any:
    sent = np.full(part.num_vertices, np.inf)
    sent[frontier] = distances
    options = {"direction": direction, "weighted": True}
    offers = on_host(engine.relax("auto", graph=part._handle, distances=sent, options=options))
    reached = np.flatnonzero(offers < np.inf).astype(np.int32)
    return reached, offers[reached]


def _tree(graph: InParts, distances: Any, sources: Any, direction: int) -> NDArray[np.int32]:
    """Choose predecessors by the rule of gocore/graph/sssp_tree.go."""
    before, is_attached = np.full(len(distances), -1, np.int32), np.zeros(len(distances), bool)
    is_attached[sources] = True
    parents = None
    while (is_open := ~is_attached & (distances < np.inf)).any():
        answers = graph._ask(_of_part_tight_arcs, distances, parents, direction)
        found = _lowest(answers, len(distances), _NO_VERTEX)
        is_new = is_open & (found != _NO_VERTEX)
        before[is_new] = found[is_new]
        parents = is_attached = is_attached | is_new
    return before


def _of_part_tight_arcs(part: Graph, distances: Any, parents: Any, direction: int) -> Any:
    """Find each vertex's lowest predecessor among some parents, or else among nearer vertices."""
    source, target, *weights = part._arcs_on_host()
    source, target = (target, source) if direction else (source, target)
    here, there = distances[source], distances[target]
    is_tight = here + (weights[0].astype(distances.dtype) if weights else 1) == there
    is_tight &= here < there if parents is None else parents[source]
    lowest = np.full(len(distances), _NO_VERTEX)
    np.minimum.at(lowest, target[is_tight], source[is_tight])
    reached = np.flatnonzero(lowest != _NO_VERTEX)
    return reached, lowest[reached]


def connected_components(graph: InParts) -> Any:
    """Join the components of the parts, in one round."""
    positions = labels = np.arange(graph._outline.num_vertices, dtype=np.int32)
    for found in graph._ask(_of_part_components):
        ends = np.concatenate([positions, positions]), np.concatenate([labels, found])
        labels = _of_part_components(Graph.from_edges(*ends, renumber=False, keep_order=False))
    return _reply(labels=labels, count=int((labels == positions).sum()))


def _of_part_components(part: Graph) -> Any:
    return on_host(engine.connected_components("auto", graph=part._handle).labels)


def pagerank(graph: InParts, options: dict[str, Any]) -> Any:
    """Iterate in float64, as gocore/graph/pagerank.go describes."""
    outline = graph._outline
    # The engine checks the options, and on a graph without edges one iteration is quick.
    briefly = {"max_iterations": 1, "tolerance": min(options["tolerance"], 0.0)}
    engine.pagerank("cpu", graph=outline._handle, options=options | briefly)
    limit = engine.pagerank_limit("cpu", options=options)

    def shares(name: str) -> Any:
        """Return the option's values, or equal ones, scaled to a sum of 1."""
        at_start = {"start": options[name], "float64": True}
        return engine.pagerank("cpu", graph=outline._handle, options=at_start).ranks

    def spread(values: Any, direction: int) -> Any:
        return sum(
            graph._ask(
                _of_part_spread, values, {"direction": direction, "weighted": options["weighted"]}
            )
        )

    ranks, restart, alpha = shares("start"), shares("personalization"), float(options["alpha"])
    dangling = restart if options["dangling"] is None else shares("dangling")
    leaving = spread(np.ones(len(ranks)), 1)
    if not np.isfinite(leaving).all():
        raise ValueError("the weights that leave a vertex must have a finite sum")
    iterations, converged = 0, len(ranks) == 0
    while not converged and iterations < limit.iterations:
        sent = np.divide(ranks, leaving, out=np.zeros(len(ranks)), where=leaving > 0)
        arrived = spread(sent, 0) + ranks[leaving == 0].sum() * dangling
        before, ranks = ranks, alpha * arrived + (1 - alpha) * restart
        iterations, converged = (
            iterations + 1,
            bool(np.abs(ranks - before).sum() < options["tolerance"]),
        )
    if not (converged := converged or limit.suffices) and options["tolerance"] > 0:
        raise ValueError(
            f"PageRank did not reach a tol of {options['tolerance']} in {iterations} iterations; "
            "raise max_iter, or pass tol=0 for the ranks after exactly that many"
        )
    ranks = ranks.astype(np.float64 if options["float64"] else np.float32)
    return _reply(ranks=ranks, iterations=iterations, converged=converged)


def _of_part_spread(part: Graph, values: Any, options: dict[str, Any]) -> Any:
    return on_host(engine.spread("auto", graph=part._handle, values=values, options=options))
