"""What the graph algorithms return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._bridge.gpu_array import Array, on_host, section
from trackgraph._graphs.vertices import Vertices
from trackgraph._results.pickling import Pickled
from trackgraph._results.summary import Summarised
from trackgraph._results.table import Tabular, arrow_column


@dataclass(frozen=True)
class Transfers:
    """How a call on a paged graph got its edges.

    Attributes
    ----------
    resident_share : float
        The part of the edges that the GPU holds, from 0 to 1.
    bytes : int
        The size of the graph's data that crossed to the GPU during the call.
    iterations : int
        The algorithm's steps, for each of which edges are fetched anew.
    """

    resident_share: float
    bytes: int
    iterations: int


class _ByVertex(Summarised, Tabular, Pickled):
    """One value for each vertex. ``result[id]`` looks one up, and `to_arrow` gives a table."""

    __slots__ = ("_ids", "_values", "device", "transfers")
    __iter__ = None  # Lookup is by id, which Python would take for a sequence.

    def __init__(self, vertices: Vertices, values: Array, reply: Any) -> None:
        self._ids, self._values, self.device = vertices.ids, values, reply.device
        self.transfers = reply.transfers and Transfers(**reply.transfers._asdict())

    @property
    def _vertices(self) -> Vertices:
        return Vertices(len(self), self._ids)

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, vertex: Any) -> Any:
        position = self._vertices.position("vertex", vertex)
        return on_host(section(self._values, position, position + 1)).item()

    def _columns(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_arrow(self) -> pa.Table:
        """Return a table with a row for each vertex, in which vertices appear as their ids."""
        return pa.table({"vertex": arrow_column(self._vertices.all_ids())} | self._columns())


class Paths(_ByVertex):
    """The result of `bfs` or `sssp`. ``paths[id]`` is one vertex's distance.

    Attributes
    ----------
    predecessor : array of int32, or None
        If asked for, the position before each vertex, and -1 for the source and the unreached.
    device : str
        Where the search ran.
    transfers : Transfers or None
        How the edges reached the GPU, if they were paged.
    """

    __slots__ = ("_source", "predecessor")

    def __init__(self, vertices: Vertices, source: int, reply: Any) -> None:
        super().__init__(vertices, reply.distances, reply)
        self._source = source
        self.predecessor: Array | None = reply.predecessors

    @property
    def distance(self) -> Array:
        """Each position's hops (-1 if unreached), or its distance (infinity if unreached)."""
        return self._values

    def path_to(self, vertex: Any) -> list[Any]:
        """Return the ids on a shortest path from the source, or [] for an unreached vertex."""
        if self.predecessor is None:
            raise ValueError("path_to needs a search with predecessors=True")
        before = on_host(self.predecessor)
        path = [self._vertices.position("vertex", vertex)]
        while before[path[-1]] >= 0:
            path.append(before[path[-1]])
        if path[-1] != self._source:
            return []
        return list(self._vertices.ids_at(np.array(path[::-1])).tolist())

    def _columns(self) -> dict[str, Any]:
        columns = {"distance": on_host(self._values)}
        if self.predecessor is not None:
            before = on_host(self.predecessor)
            columns["predecessor"] = arrow_column(self._vertices.ids_at(before), mask=before < 0)
        return columns

    def _facts(self) -> dict[str, object]:
        distance = on_host(self._values)
        reached = distance[(distance >= 0) & (distance < np.inf)]
        facts = {"vertices": len(self), "reached": len(reached), "farthest": reached.max().item()}
        return facts | {"computed on": self.device}


class Components(_ByVertex):
    """The result of `connected_components`. ``components[id]`` is one vertex's label.

    Attributes
    ----------
    count : int
        The number of components.
    device : str
        Where the call ran.
    transfers : Transfers or None
        How the edges reached the GPU, if they were paged.
    """

    __slots__ = ("count",)

    def __init__(self, vertices: Vertices, reply: Any) -> None:
        super().__init__(vertices, reply.labels, reply)
        self.count: int = reply.count

    @property
    def labels(self) -> Array:
        """For each position, the smallest position in its component (int32)."""
        return self._values

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The size of each component, in the order of their labels, on the host."""
        sizes = np.bincount(on_host(self._values))
        return sizes[sizes > 0]

    def _columns(self) -> dict[str, Any]:
        return {"component": arrow_column(self._vertices.ids_at(on_host(self._values)))}

    def _facts(self) -> dict[str, object]:
        return {"vertices": len(self), "components": self.count, "computed on": self.device}


class Ranks(_ByVertex):
    """The result of `pagerank`. ``ranks[id]`` is one vertex's rank.

    Attributes
    ----------
    iterations : int
        How many were run.
    converged : bool
        Whether the change fell below ``tol``.
    device : str
        Where the call ran.
    transfers : Transfers or None
        How the edges reached the GPU, if they were paged.
    """

    __slots__ = ("converged", "iterations")

    def __init__(self, vertices: Vertices, reply: Any) -> None:
        super().__init__(vertices, reply.ranks, reply)
        self.iterations: int = reply.iterations
        self.converged: bool = reply.converged

    @property
    def rank(self) -> Array:
        """Each position's rank. They sum to 1."""
        return self._values

    def _columns(self) -> dict[str, Any]:
        return {"rank": on_host(self._values)}

    def _facts(self) -> dict[str, object]:
        facts = {"vertices": len(self), "iterations": self.iterations, "converged": self.converged}
        return {**facts, "computed on": self.device}
