"""The algorithms on a graph whose vertices and edges are shared out among a cluster's workers.

Each worker owns a range of vertices, with their state and the arcs that lead to them. In a round it
receives every owner's message, which is a frontier or a value for each vertex. It sends those
along its arcs, and updates its own vertices. Functions that take `part` and `own` run on a worker.
"""

from __future__ import annotations

import operator
from functools import partial
from itertools import repeat
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import checks, engine
from trackgraph._bridge.gpu_array import on_host
from trackgraph._graphs.graph import Graph, as_graph
from trackgraph._graphs.owners import Owners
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

    def _owners(self, direction: int = 0) -> Owners:
        """Return the owners of the vertices. With direction 1, their arcs are reversed."""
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


def _joined(owners: Owners, by_owner: list[Any], field: str) -> NDArray[Any]:
    """Bring one field of the owners' last states to the client, as a value for each vertex."""
    return np.concatenate(owners.gather(owners.each(partial(_field, field), by_owner)))


def _field(name: str, part: Graph, own: slice, state: Any) -> Any:
    return getattr(state, name)


# Searches


class _Frontier(NamedTuple):
    """The vertices that an owner has just reached, or reached by a shorter path."""

    vertices: NDArray[Any]
    distances: NDArray[Any]
    limit: Any  # A search goes on only from vertices that are at most this far.


class _Search(NamedTuple):
    """The state of an owner's vertices."""

    distances: NDArray[Any]
    before: NDArray[np.int32] | None
    frontier: _Frontier


_FRONTIER = operator.attrgetter("frontier")


def _united(frontiers: list[_Frontier]) -> _Frontier:
    """Join the owners' frontiers, without the vertices beyond the lowest of their limits."""
    limit = min(frontier.limit for frontier in frontiers)
    vertices = np.concatenate([frontier.vertices for frontier in frontiers])
    distances = np.concatenate([frontier.distances for frontier in frontiers])
    return _Frontier(vertices[distances <= limit], distances[distances <= limit], limit)


def _is_exhausted(frontiers: list[_Frontier]) -> bool:
    limit = min(frontier.limit for frontier in frontiers)
    return not any((frontier.distances <= limit).any() for frontier in frontiers)


def _frontier(own: slice, distances: NDArray[Any], is_new: NDArray[Any], limit: Any) -> _Frontier:
    new = np.flatnonzero(is_new).astype(np.int32)
    return _Frontier(new + np.int32(own.start), distances[new], limit)


def _mask(own: slice, vertices: NDArray[Any]) -> NDArray[np.bool_]:
    """Tell for each of an owner's vertices whether it is among some."""
    mask = np.zeros(own.stop - own.start, bool)
    mask[vertices[(own.start <= vertices) & (vertices < own.stop)] - own.start] = True
    return mask


def _at_target(own: slice, values: NDArray[Any], target: int | None) -> Any:
    """Return the target's value, or None if there is no target or another worker owns it."""
    is_own = target is not None and own.start <= target < own.stop
    return values[target - own.start] if is_own else None


def bfs(graph: InParts, start: Any, options: dict[str, Any]) -> Any:
    """Go on from the reply of a search on the outline."""
    owners, target = graph._owners(options.get("direction", 0)), options.get("target")
    sources, predecessors = np.flatnonzero(start.distances == 0), options["predecessors"]
    limit = min(options["max_depth"], len(start.distances)) - 1
    first = owners.each(partial(_first_hops, sources, target, limit, predecessors))
    last = owners.iterate(first, partial(_hop, target), _is_exhausted, message=_FRONTIER)
    before = _joined(owners, last, "before") if predecessors else None
    return _reply(distances=_joined(owners, last, "distances"), predecessors=before)


def _first_hops(
    sources: Any, target: int | None, limit: int, predecessors: bool, part: Graph, own: slice
) -> _Search:
    is_source = _mask(own, sources)
    before = np.full(len(is_source), -1, np.int32) if predecessors else None
    return _after_hop(own, is_source.astype(np.int32) - 1, before, is_source, target, limit)


def _hop(
    target: int | None, part: Graph, own: slice, state: _Search, frontiers: list[_Frontier]
) -> _Search:
    frontier, before = _united(frontiers), state.before
    options = {"sources": frontier.vertices, "max_depth": 1, "predecessors": before is not None}
    reply = engine.bfs("auto", graph=part._handle, source=0, options=options)
    is_new = (on_host(reply.distances)[own] == 1) & (state.distances < 0)
    hops = np.where(is_new, frontier.distances[0] + np.int32(1), state.distances)
    if before is not None:
        before = np.where(is_new, on_host(reply.predecessors)[own], before)
    return _after_hop(own, hops, before, is_new, target, frontier.limit)


def _after_hop(
    own: slice, hops: Any, before: Any, is_new: Any, target: int | None, limit: int
) -> _Search:
    if _at_target(own, is_new, target):
        limit = -1
    return _Search(hops, before, _frontier(own, hops, is_new, limit))


def sssp(graph: InParts, start: Any, options: dict[str, Any]) -> Any:
    """Go on from the reply of a search on the outline, by Bellman and Ford's method."""
    owners = graph._owners()
    kinds = [kind for kind in owners.gather(owners.each(_distance_type)) if kind]
    dtype = np.result_type(*(dtype for dtype, _ in kinds)) if kinds else np.dtype(np.float64)
    with np.errstate(over="ignore"):
        limit = dtype.type(options.get("cutoff", np.inf))
    sources, target = np.flatnonzero(start.distances == 0), options.get("target")

    owners = graph._owners(options.get("direction", 0))
    first = owners.each(partial(_first_distances, sources, target, limit))
    last = owners.iterate(first, partial(_relax, target), _is_exhausted, message=_FRONTIER)
    limit = min(owners.gather(owners.each(_limit, last)))
    by_owner = owners.each(partial(_within, limit), last)
    distances = np.concatenate(owners.gather(by_owner))
    if any(is_whole for _, is_whole in kinds) and (distances[distances < np.inf] >= 2**53).any():
        raise ValueError(
            "a distance reaches 2^53, where float64 stops being exact; give the weights as floats"
        )
    before = _tree(owners, by_owner, sources) if options["predecessors"] else None
    return _reply(distances=distances, predecessors=before)


def _distance_type(part: Graph, own: slice) -> Any:
    """Check any weights, and return the type of distances and whether they are whole numbers."""
    if not part.number_of_edges():
        return None
    # This refuses a bad weight first. A search would name its edge by its number within the part.
    nothing = np.full(part.num_vertices, np.inf)
    engine.relax("auto", graph=part._handle, distances=nothing, options={"weighted": True})
    options = {"sources": np.zeros(1, np.int32), "cutoff": 0}
    reply = engine.sssp("auto", graph=part._handle, source=0, options=options)
    return reply.distances.dtype, part._integer_weights


def _first_distances(
    sources: Any, target: int | None, limit: Any, part: Graph, own: slice
) -> _Search:
    is_source = _mask(own, sources)
    distances = np.where(is_source, 0, np.inf).astype(limit.dtype)
    return _after_relaxing(own, distances, is_source, target, limit)


def _relax(
    target: int | None, part: Graph, own: slice, state: _Search, frontiers: list[_Frontier]
) -> _Search:
    frontier, sent = _united(frontiers), np.full(part.num_vertices, np.inf)
    sent[frontier.vertices] = frontier.distances
    offers = engine.relax("auto", graph=part._handle, distances=sent, options={"weighted": True})
    # A sum of two float32 that is rounded from float64 is their float32 sum.
    with np.errstate(over="ignore"):
        offered = on_host(offers)[own].astype(state.distances.dtype)
    distances = np.minimum(offered, state.distances)
    return _after_relaxing(own, distances, offered < state.distances, target, frontier.limit)


def _after_relaxing(
    own: slice, distances: Any, is_nearer: Any, target: int | None, limit: Any
) -> _Search:
    if (to_target := _at_target(own, distances, target)) is not None:
        limit = min(limit, to_target)
    return _Search(distances, None, _frontier(own, distances, is_nearer, limit))


def _limit(part: Graph, own: slice, state: _Search) -> Any:
    return state.frontier.limit


def _within(limit: Any, part: Graph, own: slice, state: _Search) -> NDArray[Any]:
    return np.where(state.distances > limit, limit.dtype.type(np.inf), state.distances)


class _Tree(NamedTuple):
    """The predecessors of an owner's vertices."""

    before: NDArray[np.int32]
    attached: NDArray[Any]  # the vertices that have just joined the tree
    # The arcs of shortest paths into vertices that have not joined it. Their ends are equally far.
    source: NDArray[Any]
    target: NDArray[Any]  # counted from the start of the owner's range


def _tree(owners: Owners, distances: list[Any], sources: Any) -> NDArray[np.int32]:
    """Choose predecessors by the rule of gocore/graph/sssp_tree.go."""
    first = owners.each(partial(_attach_to_nearer, sources), repeat(distances))
    last = owners.iterate(first, _attach, _are_empty, message=operator.attrgetter("attached"))
    return _joined(owners, last, "before")


def _attach_to_nearer(sources: Any, part: Graph, own: slice, by_owner: list[Any]) -> _Tree:
    distances, is_source = np.concatenate(by_owner), _mask(own, sources)
    source, target, *weights = part._arcs_on_host()
    here, there, target = distances[source], distances[target], target - own.start
    with np.errstate(over="ignore"):
        is_tight = here + (weights[0].astype(distances.dtype) if weights else 1) == there
    is_tight &= (there < np.inf) & ~is_source[target]
    bare = _Tree(np.full(len(is_source), -1, np.int32), sources, source[is_tight], target[is_tight])
    tree = _grown(own, bare, (here < there)[is_tight])
    return tree._replace(attached=np.append(tree.attached, np.flatnonzero(is_source) + own.start))


def _attach(part: Graph, own: slice, tree: _Tree, attached: list[Any]) -> _Tree:
    return _grown(own, tree, np.isin(tree.source, np.concatenate(attached)))


def _grown(own: slice, tree: _Tree, is_usable: NDArray[Any]) -> _Tree:
    """Give each vertex that a usable arc leads to the lowest source of such an arc."""
    lowest = np.full(len(tree.before), _NO_VERTEX, np.int32)
    np.minimum.at(lowest, tree.target[is_usable], tree.source[is_usable])
    is_new = lowest != _NO_VERTEX
    before, is_left = np.where(is_new, lowest, tree.before), ~is_new[tree.target]
    attached = np.flatnonzero(is_new) + own.start
    return _Tree(before, attached, tree.source[is_left], tree.target[is_left])


def _are_empty(arrays: list[Any]) -> bool:
    return not any(map(len, arrays))


# Components


def connected_components(graph: InParts) -> Any:
    """Find the components of each part. The workers then join them, two at a time."""
    owners = graph._owners()
    labels = owners.gather(owners.fold(_joined_labels, owners.each(_labels)))
    return _reply(labels=labels, count=int((labels == np.arange(len(labels))).sum()))


def _labels(part: Graph, own: slice | None = None) -> Any:
    return on_host(engine.connected_components("auto", graph=part._handle).labels)


def _joined_labels(first: NDArray[Any], second: NDArray[Any]) -> Any:
    vertices = np.arange(len(first), dtype=np.int32)
    ends = np.concatenate([vertices, vertices]), np.concatenate([first, second])
    return _labels(Graph.from_edges(*ends, num_vertices=len(first), keep_order=False))


# PageRank


class _Walk(NamedTuple):
    """What stays the same for an owner's vertices. A single number stands for equal values."""

    leaving: NDArray[np.float64]  # the weight that leaves each vertex, or 1 if none does
    dead_ends: NDArray[Any]  # the vertices that no weight leaves
    restart: Any
    dangling: Any


class _Ranks(NamedTuple):
    """An owner's state after an iteration, which is also its message."""

    shares: NDArray[np.float64]  # each rank over `_Walk.leaving`
    stranded: float  # the summed rank of the dead ends
    change: float
    iterations: int


def pagerank(graph: InParts, options: dict[str, Any]) -> Any:
    """Iterate in float64, as gocore/graph/pagerank.go describes."""
    outline, tolerance = graph._outline, options["tolerance"]
    # The engine checks the options, and on a graph without edges one iteration is quick.
    briefly = {"max_iterations": 1, "tolerance": min(tolerance, 0.0)}
    engine.pagerank("cpu", graph=outline._handle, options=options | briefly)
    limit = engine.pagerank_limit("cpu", options=options)
    dtype = np.float64 if options["float64"] else np.float32
    if not outline.num_vertices:
        return _reply(ranks=np.zeros(0, dtype), iterations=0, converged=True)
    owners, weighted = graph._owners(), bool(options["weighted"])

    def by_owner(values: Any) -> list[Any]:
        """Return each owner's part of an option's values, which are scaled to a sum of 1."""
        if values is None:
            return [1 / outline.num_vertices] * len(owners.ranges)
        at_start = {"start": values, "float64": True}
        scaled = engine.pagerank("cpu", graph=outline._handle, options=at_start).ranks
        return [scaled[own] for own in owners.ranges]

    restart = by_owner(options["personalization"])
    dangling = restart if options["dangling"] is None else by_owner(options["dangling"])
    leaving = owners.fold(operator.add, owners.each(partial(_leaving, weighted)))
    walks = owners.each(_walk, repeat(leaving), restart, dangling)
    last = owners.iterate(
        owners.each(_first_ranks, walks, by_owner(options["start"])),
        partial(_iteration, float(options["alpha"]), weighted),
        partial(_has_settled, tolerance, limit.iterations),
        walks,
    )
    ranks, changes, (iterations, *_) = zip(
        *owners.gather(owners.each(partial(_last_ranks, dtype), last, walks)), strict=True
    )
    if not (converged := sum(changes) < tolerance or limit.suffices) and tolerance > 0:
        raise ValueError(
            f"PageRank did not reach a tol of {tolerance} in {iterations} iterations; "
            "raise max_iter, or pass tol=0 for the ranks after exactly that many"
        )
    return _reply(ranks=np.concatenate(ranks), iterations=iterations, converged=converged)


def _spread(part: Graph, values: Any, **options: Any) -> Any:
    return on_host(engine.spread("auto", graph=part._handle, values=values, options=options))


def _leaving(weighted: bool, part: Graph, own: slice) -> Any:
    return _spread(part, np.ones(part.num_vertices), direction=1, weighted=weighted)


def _walk(part: Graph, own: slice, leaving: Any, restart: Any, dangling: Any) -> _Walk:
    if not np.isfinite(leaving := leaving[own]).all():
        raise ValueError("the weights that leave a vertex must have a finite sum")
    return _Walk(np.where(leaving > 0, leaving, 1), np.flatnonzero(leaving == 0), restart, dangling)


def _as_message(ranks: NDArray[Any], walk: _Walk, change: float, iterations: int) -> _Ranks:
    return _Ranks(ranks / walk.leaving, float(ranks[walk.dead_ends].sum()), change, iterations)


def _first_ranks(part: Graph, own: slice, walk: _Walk, start: Any) -> _Ranks:
    return _as_message(np.broadcast_to(start, walk.leaving.shape), walk, np.inf, 0)


def _iteration(
    alpha: float,
    weighted: bool,
    part: Graph,
    own: slice,
    before: _Ranks,
    messages: list[_Ranks],
    walk: _Walk,
) -> _Ranks:
    shares = np.concatenate([message.shares for message in messages])
    stranded = sum(message.stranded for message in messages)
    ranks = alpha * _spread(part, shares, weighted=weighted)[own]
    ranks += alpha * stranded * walk.dangling + (1 - alpha) * walk.restart
    change = float(np.abs(ranks - before.shares * walk.leaving).sum())
    return _as_message(ranks, walk, change, before.iterations + 1)


def _has_settled(tolerance: float, most: int, messages: list[_Ranks]) -> bool:
    return messages[0].iterations >= most or sum(each.change for each in messages) < tolerance


def _last_ranks(dtype: Any, part: Graph, own: slice, last: _Ranks, walk: _Walk) -> Any:
    return (last.shares * walk.leaving).astype(dtype), last.change, last.iterations
