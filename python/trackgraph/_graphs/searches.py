"""Breadth-first search and shortest paths."""

from __future__ import annotations

from typing import Any, Literal

from trackgraph._bridge import checks, engine
from trackgraph._graphs import rounds
from trackgraph._graphs.counting import direction_of
from trackgraph._graphs.graph import Graph
from trackgraph._graphs.partition import EdgePartition
from trackgraph._graphs.results import Paths
from trackgraph._graphs.rounds import InParts
from trackgraph._interop.arrays import ArrayLike


def bfs(
    graph: Graph | EdgePartition | InParts,
    source: Any = None,
    *,
    max_depth: int | None = None,
    predecessors: bool = False,
    sources: ArrayLike | None = None,
    target: Any = None,
    direction: Literal["out", "in"] = "out",
    device: str = "auto",
) -> Paths:
    """Count the hops from a source, as int32, with -1 where it does not reach.

    Parameters
    ----------
    graph : Graph or ClusterGraph
    source : vertex id
    max_depth : int, optional
        Leave vertices beyond this many hops unreached.
    predecessors : bool
        Also give a tree of shortest paths, which is the same on every run and device.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where to run, by default where the graph lives. The result lives there in any case.
    sources : array of ids, or a mask, optional
        Instead of `source`, for the distance from the nearest of them.
    target : vertex id, optional
        Stop once its distance is known. Vertices that are farther stay unreached.
    direction : {"out", "in"}
        With "in" edges are followed backwards, which gives the distances to the source.

    Examples
    --------
    >>> g = tg.Graph.from_edges([0, 1, 3], [1, 2, 2])
    >>> paths = tg.bfs(g, 0, predecessors=True)
    >>> paths.distance.tolist(), paths.path_to(2)
    ([0, 1, 2, -1], [0, 1, 2])
    >>> tg.bfs(g, sources=[0, 3]).distance.tolist()
    [0, 1, 1, 0]
    """
    depth = checks.UNLIMITED if max_depth is None else max_depth
    options = {"max_depth": depth, "predecessors": predecessors}
    return _search("bfs", graph, source, sources, target, direction, options, device)


def sssp(
    graph: Graph | EdgePartition | InParts,
    source: Any = None,
    *,
    predecessors: bool = False,
    sources: ArrayLike | None = None,
    target: Any = None,
    direction: Literal["out", "in"] = "out",
    cutoff: float | None = None,
    device: str = "auto",
) -> Paths:
    """Find the distances from a source, with infinity where it does not reach.

    They are float32 for float32 weights. Otherwise they are float64, and exact for integer weights.
    Without weights every edge has the length 1. A negative or NaN weight is an error. Vertices that
    are farther than `cutoff` stay unreached. The other options are those of `bfs`.

    Examples
    --------
    >>> g = tg.Graph.from_edges(["a", "a", "b"], ["b", "c", "c"], [1, 5, 2])
    >>> tg.sssp(g, "a")["c"]
    3.0
    """
    options = {"predecessors": predecessors} | ({} if cutoff is None else {"cutoff": cutoff})
    return _search("sssp", graph, source, sources, target, direction, options, device)


def _search(
    search: str,
    given: Graph | EdgePartition | InParts,
    source: Any,
    sources: Any,
    target: Any,
    direction: str,
    options: dict[str, Any],
    device: str,
) -> Paths:
    graph = rounds.local(given, device)
    vertices = graph._vertices
    starts: Any
    if sources is None:
        starts = start = vertices.position("source", source)
    elif source is not None:
        raise TypeError("give source or sources, but not both")
    else:
        starts = options["sources"] = vertices.chosen_positions("sources", sources)
        start = 0
    if target is not None:
        options["target"] = vertices.position("target", target)
    if direction != "out":
        options["direction"] = direction_of(direction)
    reply = getattr(engine, search)(device, graph=graph._handle, source=start, options=options)
    if isinstance(given, InParts):
        reply = getattr(rounds, search)(given, reply, options)
    return Paths(vertices, starts, reply)
