"""Core numbers."""

from __future__ import annotations

from trackgraph._bridge import engine
from trackgraph._bridge.gpu_array import Array
from trackgraph._graphs.by_vertex import ByVertex
from trackgraph._graphs.graph import Graph, as_graph
from trackgraph._graphs.partition import EdgePartition


class Cores(ByVertex):
    """The result of `core_numbers`. ``cores[id]`` is one vertex's core number.

    Attributes
    ----------
    device : str
        Where the call ran.
    transfers : Transfers or None
        How the edges reached the GPU, if they were paged.
    """

    __slots__ = ()
    _COLUMN = "core"

    @property
    def core(self) -> Array:
        """Each vertex's core number (int32)."""
        return self._values

    def _facts(self) -> dict[str, object]:
        largest = int(engine.reach("auto", distances=self._values).farthest)
        return {"vertices": len(self), "largest core": largest, "computed on": self.device}


def core_numbers(graph: Graph | EdgePartition, *, device: str = "auto") -> Cores:
    """Give each vertex the largest k such that it is in a subgraph with no degree below k.

    Loops, repeats and weights are ignored. In a directed graph the degree is in plus out.

    Examples
    --------
    >>> triangle_with_tail = tg.Graph.from_edges([0, 1, 2, 2], [1, 2, 0, 3], directed=False)
    >>> tg.core_numbers(triangle_with_tail).core.tolist()
    [2, 2, 2, 1]
    """
    graph = as_graph(graph)
    reply = engine.core_numbers(device, graph=graph._handle)
    return Cores(graph._vertices, reply.cores, reply)
