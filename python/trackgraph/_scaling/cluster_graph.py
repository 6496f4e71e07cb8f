"""A graph whose edges are spread over the workers of a Dask cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import checks
from trackgraph._graphs.partition import EdgePartition
from trackgraph._graphs.vertices import as_labels
from trackgraph._interop.arrays import ArrayLike
from trackgraph._interop.host import host_array
from trackgraph._results.summary import Summarised


class ClusterGraph(Summarised):
    """Edge partitions that stay on Dask workers, which answer for them and send back only counts.

    The workers free them when this object is gone.

    Parameters
    ----------
    partitions : iterable of EdgePartition or of Future
        All parts of one graph, from `Graph.partition`. They are dealt out so that the workers hold
        similar numbers of edges. A future's partition stays on the worker that made it, and Dask
        makes it again if that worker dies.
    client : distributed.Client
        The cluster.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where the workers keep them. "auto" and "cuda" give each worker a GPU of its machine.
    """

    __slots__ = ("_client", "_shares")

    def __init__(self, partitions: Iterable[Any], client: Any, *, device: str = "auto") -> None:
        from trackgraph._scaling import cluster

        cluster.check(client)
        device, dask = checks.device(device), cluster.dask()
        local, shares = [], []
        for i, partition in enumerate(partitions):
            if isinstance(partition, dask.Future):
                shares.append([partition])
            elif isinstance(partition, EdgePartition):
                local.append(partition)
            else:
                raise TypeError(
                    f"partitions[{i}] must be an EdgePartition or a Future of one, "
                    f"not {type(partition).__name__}"
                )
        if not local and not shares:
            raise ValueError("partitions is empty")
        shares += cluster.deal(client, local, EdgePartition.number_of_edges)
        self._client = client
        self._shares = [client.submit(_settle, share, device, pure=False) for share in shares]
        self.number_of_edges()  # A worker's error belongs to this call.

    def degrees(
        self, vertices: ArrayLike | None = None, *, direction: Literal["out", "in"] = "out"
    ) -> NDArray[np.int64]:
        """Return what `Graph.degrees` does, on the host."""
        degrees: NDArray[np.int64] = self._sum(_degrees, _portable(vertices), direction)
        return degrees

    def number_of_edges(
        self, vertices: ArrayLike | None = None, *, direction: Literal["out", "in"] = "out"
    ) -> int:
        """Return what `Graph.number_of_edges` does."""
        return int(self._sum(_number_of_edges, _portable(vertices), direction))

    def _sum(self, question: Callable[..., Any], *arguments: Any) -> Any:
        from concurrent.futures import CancelledError

        submit = self._client.submit
        try:
            answers = [submit(question, share, *arguments, pure=False) for share in self._shares]
            # One answer at a time, since each may be as long as there are vertices.
            return sum(answer.result() for answer in answers)
        except CancelledError as error:
            raise RuntimeError(
                "some partitions were lost with their worker; make the ClusterGraph again"
            ) from error

    def __reduce__(self) -> Any:
        raise TypeError("a ClusterGraph stays on its workers; copy or pickle the partitions")

    def _facts(self) -> dict[str, object]:
        holders = {w for workers in self._client.who_has(self._shares).values() for w in workers}
        return {"edges": self.number_of_edges(), "workers": len(holders)}


def _portable(vertices: ArrayLike | None) -> Any:
    """Return vertices in a form that can be sent to a worker."""
    if vertices is None or isinstance(vertices, (range, list, tuple, np.ndarray)):
        return vertices
    labels = as_labels("vertices", vertices)
    return host_array("vertices", vertices) if labels is None else labels


def _settle(share: list[EdgePartition], device: str) -> list[EdgePartition]:
    from trackgraph._scaling import cluster

    device = cluster.own_device(device)
    return [partition.to("cpu" if device == "auto" else device) for partition in share]


def _degrees(share: list[EdgePartition], vertices: Any, direction: Any) -> Any:
    return sum(np.asarray(partition.degrees(vertices, direction=direction)) for partition in share)


def _number_of_edges(share: list[EdgePartition], vertices: Any, direction: Any) -> int:
    return sum(partition.number_of_edges(vertices, direction=direction) for partition in share)
