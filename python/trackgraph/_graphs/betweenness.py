"""Betweenness centrality."""

from __future__ import annotations

from trackgraph._bridge import checks, engine
from trackgraph._bridge.gpu_array import Array
from trackgraph._graphs.by_vertex import ByVertex
from trackgraph._graphs.graph import Graph, as_graph
from trackgraph._graphs.partition import EdgePartition
from trackgraph._interop.arrays import ArrayLike
from trackgraph._interop.progress import gauge


class Centrality(ByVertex):
    """The result of `betweenness`. ``centrality[id]`` is one vertex's value.

    Attributes
    ----------
    device : str
        Where the call ran.
    transfers : Transfers or None
        How the edges reached the GPU, if they were paged.
    """

    __slots__ = ()
    _COLUMN = "centrality"

    @property
    def centrality(self) -> Array:
        """Each vertex's centrality (float64)."""
        return self._values

    def _facts(self) -> dict[str, object]:
        highest = engine.reach("auto", distances=self._values).farthest
        return {"vertices": len(self), "highest": highest, "computed on": self.device}


def betweenness(
    graph: Graph | EdgePartition,
    *,
    sources: ArrayLike | None = None,
    samples: int | None = None,
    seed: int = 0,
    normalized: bool = True,
    weighted: bool = False,
    progress: bool | None = None,
    device: str = "auto",
) -> Centrality:
    """Measure how many shortest paths pass through each vertex, with NetworkX's scaling.

    It takes a search from every vertex, so on a large graph ask for an estimate.

    Parameters
    ----------
    graph : Graph
    sources : array of ids, or a mask, optional
        Estimate from the paths that start at these.
    samples : int, optional
        Estimate from this many sources, drawn at random.
    seed : int
        The seed for drawing them. It gives the same sources on every device.
    normalized : bool
        Give a share of all pairs of other vertices, and not a number of pairs.
    weighted : bool
        Take the weights, which must be positive, as lengths. This runs on the CPU.
    progress : bool, optional
        Show a bar. By default one appears after two seconds, if tqdm is installed.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where to run, by default where the graph lives.

    Examples
    --------
    >>> path = tg.Graph.from_edges(["a", "b", "c"], ["b", "c", "d"], directed=False)
    >>> tg.betweenness(path, normalized=False).centrality.tolist()
    [0.0, 2.0, 2.0, 0.0]
    """
    graph = as_graph(graph)
    starts = None if sources is None else graph._vertices.chosen_positions("sources", sources)
    options = {
        "sources": starts,
        "samples": 0 if samples is None else checks.at_least("samples", samples, 1),
        "seed": checks.at_least("seed", seed, 0),
        "unnormalized": not checks.flag("normalized", normalized),
        "weighted": weighted,
    }
    with gauge("betweenness", progress) as reading:
        reply = engine.betweenness(device, graph=graph._handle, options=options, gauge=reading)
    return Centrality(graph._vertices, reply.centrality, reply)
