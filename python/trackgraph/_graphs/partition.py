"""Parts of a graph that can live on other devices and in other processes."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

from trackgraph._bridge import engine
from trackgraph._graphs.counting import Counting
from trackgraph._graphs.vertices import Vertices
from trackgraph._results import pickling


class EdgePartition(Counting):
    """The edges from one range of a graph's vertices to another, from `Graph.partition`.

    It gives degrees and edge counts for any vertex, and those of all partitions add up to the
    graph's. If most vertices have no edge in it, it takes no memory for them. It can be pickled,
    and is then loaded on the host.

    The algorithms treat it as a graph with all the vertices and only these edges. That graph is
    always directed, since the opposite direction of an edge may be in another partition.
    """

    __slots__ = ("_arcs", "_place", "_stored_rows", "_subgraph")
    _place: tuple[int, int]  # its index among the partitions of its graph, and their number
    _subgraph: Any  # The Graph of its arcs, once an algorithm has needed it.

    def __init__(self) -> None:
        raise TypeError("make partitions with Graph.partition")

    def _build(
        self,
        arcs: tuple[NDArray[Any], ...],
        vertices: Vertices,
        directed: bool,
        place: tuple[int, int],
        device: str,
    ) -> EdgePartition:
        block = {"source": arcs[0], "target": arcs[1], "num_vertices": vertices.size}
        block["undirected"] = not directed
        self._handle = engine.new_partition(device, block=block)
        facts = engine.partition_facts("cpu", partition=self._handle)
        self._edges, self._stored_rows, self._device = facts.edges, facts.stored_rows, facts.device
        if self._device == "cpu":
            self._handle.remake = lambda: engine.new_partition("cpu", block=block)
        self._arcs, self._vertices, self._directed = arcs, vertices, directed
        self._place, self._subgraph = place, None
        return self

    def to(self, device: str) -> EdgePartition:
        """Return a copy on a device."""
        copy = object.__new__(EdgePartition)
        return copy._build(self._arcs, self._vertices, self._directed, self._place, device)

    def __getstate__(self) -> dict[str, Any]:
        fields = {"arcs": self._arcs, "vertices": self._vertices[:2], "directed": self._directed}
        return {"format": pickling.FORMAT, "place": self._place} | fields

    def _restore(self, state: dict[str, Any]) -> None:
        place = state.get("place", (0, 1))  # Earlier releases did not store it.
        self._build(state["arcs"], Vertices(*state["vertices"]), state["directed"], place, "cpu")

    def _facts(self) -> dict[str, object]:
        return super()._facts() | {"stored rows": self._stored_rows}
