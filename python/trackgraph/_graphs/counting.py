"""Degrees and edge counts, which graphs and their partitions answer alike."""

from __future__ import annotations

from typing import Any, Literal

from trackgraph._bridge import frame, native
from trackgraph._bridge.gpu_array import Array
from trackgraph._graphs.vertices import Vertices
from trackgraph._interop.arrays import ArrayLike
from trackgraph._results.summary import Summarised


class Counting(Summarised):
    """Something with edges on the Go side."""

    __slots__ = ("_device", "_directed", "_edges", "_handle", "_vertices")
    _handle: native.Handle
    _vertices: Vertices
    _edges: int
    _directed: bool
    _device: str

    @property
    def num_vertices(self) -> int:
        """The number of vertices."""
        return self._vertices.size

    @property
    def directed(self) -> bool:
        """Whether edges have a direction."""
        return self._directed

    @property
    def device(self) -> str:
        """Where the edges live, and with them the results."""
        return self._device

    def degrees(
        self, vertices: ArrayLike | range | None = None, *, direction: Literal["out", "in"] = "out"
    ) -> Array:
        """Return int64 degrees. In an undirected graph a loop adds 2.

        Parameters
        ----------
        vertices : range or array of ids, optional
            By default all, by position. An array may be on the GPU and may repeat ids.
        direction : {"out", "in"}
            Count the edges that leave a vertex, or those that enter it.
        """
        degrees: Array = self._count(vertices, direction, summed=False)[0][0]
        return degrees

    def number_of_edges(
        self, vertices: ArrayLike | range | None = None, *, direction: Literal["out", "in"] = "out"
    ) -> int:
        """Return the number of edges or, for a range or array of vertices, their summed degrees."""
        if vertices is None and direction in ("out", "in"):
            return self._edges
        return int(self._count(vertices, direction, summed=True)[1][0])

    def _count(self, vertices: Any, direction: str, summed: bool) -> tuple[list[Any], list[Any]]:
        if direction not in ("out", "in"):
            raise ValueError(f"direction is {direction!r}, but must be 'out' or 'in'")
        listed, first, limit = self._vertices.select(vertices)
        options = self._handle.number, first, limit, direction == "in", summed
        return frame.call("Degrees", "auto", [listed], 1, *options)

    def _facts(self) -> dict[str, object]:
        return {
            "vertices": self.num_vertices,
            "edges": self._edges,
            "directed": self._directed,
            "device": self._device,
        }
