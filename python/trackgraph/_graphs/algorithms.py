"""Breadth-first search, shortest paths, components and PageRank."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from trackgraph._bridge import checks, engine
from trackgraph._graphs.graph import Graph, as_graph
from trackgraph._graphs.partition import EdgePartition
from trackgraph._graphs.results import Components, Paths, Ranks
from trackgraph._interop.arrays import ArrayLike, as_optional
from trackgraph._interop.host import host_array
from trackgraph._interop.labels import labelled


def _is_float64(dtype: DTypeLike) -> bool:
    try:
        return {"float32": False, "float64": True}[str(np.dtype(dtype))]
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"dtype is {dtype!r}, but must be float32 or float64") from None


def _by_position(graph: Graph, name: str, values: Any) -> Any:
    """Return a value for each position, if they come as a mapping or a Series by id."""
    if not (by_id := labelled(values)):
        return values
    try:
        chosen = graph._vertices.positions(name, by_id[0])
    except ValueError:
        if isinstance(values, Mapping) or values.index.name or len(values) != graph.num_vertices:
            raise
        warnings.warn(
            f"the index of {name} does not hold vertex ids, so it is taken by position",
            stacklevel=3,
        )
        return values
    return np.bincount(chosen, host_array(name, by_id[1]), graph.num_vertices)


def bfs(
    graph: Graph | EdgePartition,
    source: Any,
    *,
    max_depth: int | None = None,
    predecessors: bool = False,
    device: str = "auto",
) -> Paths:
    """Count the hops from a source, as int32, with -1 where it does not reach.

    Parameters
    ----------
    graph : Graph
    source : vertex id
    max_depth : int, optional
        Leave vertices beyond this many hops unreached.
    predecessors : bool
        Also give a tree of shortest paths, which is the same on every run and device.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where to run, by default where the graph lives. The result lives there in any case.

    Examples
    --------
    >>> g = tg.Graph.from_edges([0, 1, 3], [1, 2, 2])
    >>> paths = tg.bfs(g, 0, predecessors=True)
    >>> paths.distance.tolist(), paths.path_to(2)
    ([0, 1, 2, -1], [0, 1, 2])
    """
    graph = as_graph(graph)
    start = graph._vertices.position("source", source)
    depth = checks.UNLIMITED if max_depth is None else max_depth
    options = {"max_depth": depth, "predecessors": predecessors}
    reply = engine.bfs(device, graph=graph._handle, source=start, options=options)
    return Paths(graph._vertices, start, reply)


def sssp(
    graph: Graph | EdgePartition, source: Any, *, predecessors: bool = False, device: str = "auto"
) -> Paths:
    """Find the distances from a source, with infinity where it does not reach.

    They are float32 for float32 weights. Otherwise they are float64, and exact for integer weights.
    No weights means 1, and a negative or NaN weight is an error. The options are those of `bfs`.

    Examples
    --------
    >>> g = tg.Graph.from_edges(["a", "a", "b"], ["b", "c", "c"], [1, 5, 2])
    >>> tg.sssp(g, "a")["c"]
    3.0
    """
    graph = as_graph(graph)
    start = graph._vertices.position("source", source)
    reply = engine.sssp(
        device, graph=graph._handle, source=start, options={"predecessors": predecessors}
    )
    return Paths(graph._vertices, start, reply)


def connected_components(graph: Graph | EdgePartition, *, device: str = "auto") -> Components:
    """Find the weak components. A label is the smallest position in its component.

    Examples
    --------
    >>> components = tg.connected_components(tg.Graph.from_edges([1, 4], [0, 3]))
    >>> components.labels.tolist(), components.count, components.sizes.tolist()
    ([0, 0, 2, 3, 3], 3, [2, 1, 2])
    """
    graph = as_graph(graph)
    reply = engine.connected_components(device, graph=graph._handle)
    return Components(graph._vertices, reply)


def pagerank(
    graph: Graph | EdgePartition,
    *,
    alpha: float = 0.85,
    tol: float = 1e-6,
    max_iter: int = 100,
    weighted: bool = False,
    personalization: ArrayLike | Mapping[Any, float] | None = None,
    dtype: DTypeLike = "float32",
    device: str = "auto",
) -> Ranks:
    """Rank the vertices as NetworkX defines it, spreading dangling rank like a restart.

    Parameters
    ----------
    graph : Graph
    alpha : float
        The chance of following an edge rather than restarting.
    tol : float
        Stop once the summed absolute change is below this. 0 runs exactly `max_iter` iterations.
    max_iter : int
        Reaching it before a positive `tol` gives a RuntimeWarning.
    weighted : bool
        Follow edges in proportion to their weights.
    personalization : array by position, or mapping or Series by id, optional
        Each vertex's weight as a place to restart.
    dtype : {"float32", "float64"}
        The type of the ranks.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where to run, by default where the graph lives.

    Examples
    --------
    >>> ranks = tg.pagerank(tg.Graph.from_edges([0, 1], [2, 2]))
    >>> round(ranks[2], 3), ranks.converged
    (0.574, True)
    """
    graph, tol = as_graph(graph), checks.real("tol", tol)
    max_iter = checks.integer("max_iter", max_iter)
    personalization = _by_position(graph, "personalization", personalization)
    options = {
        "alpha": alpha,
        # Go takes three zeros for its defaults. Without iterations, the tolerance has no effect.
        "tolerance": tol or float(max_iter == 0),
        "max_iterations": max_iter,
        "weighted": weighted,
        "personalization": as_optional("personalization", personalization),
        "float64": _is_float64(dtype),
    }
    ranks = Ranks(graph._vertices, engine.pagerank(device, graph=graph._handle, options=options))
    if tol > 0 and not ranks.converged:
        message = f"PageRank did not reach tol={tol} in max_iter={max_iter} iterations"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return ranks
