"""A graph whose edges are spread over the workers of a Dask cluster."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import checks, engine
from trackgraph._bridge.gpu_array import on_host
from trackgraph._formats.graphs import edge_tables, stored_graphs
from trackgraph._formats.tables import file_io
from trackgraph._graphs.counting import question
from trackgraph._graphs.edge_lists import Repeats, repeats_of
from trackgraph._graphs.graph import Graph, as_graph
from trackgraph._graphs.partition import EdgePartition
from trackgraph._graphs.rounds import InParts
from trackgraph._graphs.vertices import Vertices
from trackgraph._interop.arrays import ArrayLike
from trackgraph._results.summary import Summarised
from trackgraph._scaling import cluster, shuffle


class ClusterGraph(Summarised, InParts):
    """A graph whose edges stay on Dask workers, which free them when this object is gone.

    `bfs`, `sssp`, `connected_components` and `pagerank` accept it. Make one from files with
    `read_parquet`, or from the partitions of a `Graph`.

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

    __slots__ = ("_client", "_known_outline", "_shares")
    _known_outline: Graph | None

    def __init__(self, partitions: Iterable[Any], client: Any, *, device: str = "auto") -> None:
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
        self._client, self._known_outline = client, None
        self._shares = [client.submit(Share, share, device, pure=False) for share in shares]
        self.number_of_edges()  # A worker's error belongs to this call.

    @classmethod
    def read_parquet(
        cls,
        folder: str | os.PathLike[str],
        client: Any,
        *,
        directed: bool | None = None,
        columns: Sequence[str | int] | None = None,
        repeats: Repeats | None = None,
        device: str = "auto",
    ) -> ClusterGraph:
        """Build a graph from edge files, which the workers read and share out among themselves.

        Parameters
        ----------
        folder : str or path
            Parquet files, or one, with the columns ``source``, ``target`` and perhaps ``weight``,
            or their other names that `read_graph` knows. Ids are integers or strings. Every worker
            must see the files, for as long as the graph is used. If a worker is lost and the files
            have changed, later calls raise.
        client : distributed.Client
            The cluster. Each of its present workers gets one part.
        directed, columns, repeats
            As for `read_graph`.
        device : {"auto", "cpu", "cuda", "cuda:N"}
            Where the workers keep their parts. "auto" and "cuda" give each a GPU of its machine.
        """
        cluster.check(client)
        path, device = file_io.as_path("folder", folder).absolute(), checks.device(device)
        repeats_of(repeats)
        directed = None if directed is None else checks.flag("directed", directed)
        found = shuffle.survey(
            client, path, directed is not None, edge_tables.wanted_columns(columns)
        )
        options = {"directed": directed is not False, "repeats": repeats}
        if found.stored:
            options = stored_graphs.options_of(found.stored, directed, repeats)
        workers, ids = sorted(client.nthreads()), shuffle.vertex_ids(client, found)
        graph = object.__new__(cls)
        known = ids.result().to_numpy(zero_copy_only=False)
        are_positions = found.stored and found.stored["num_vertices"] is not None
        graph._known_outline = _outline_of(len(known), None if are_positions else known)
        graph._client = client
        parts = shuffle.edges_by_part(client, found, ids, workers)
        if (
            options["repeats"] is None
            and not options["directed"]
            and "weight" in found.schema.names
        ):
            # A part may have a mirror for each of its rows by chance, so all parts have to agree.
            verdicts = client.gather(client.map(shuffle.lists_both_directions, parts, pure=False))
            options["repeats"] = None if all(verdicts) else "keep"
        graph._shares = [
            client.submit(
                _built, edges, ids, options, device, workers=worker, allow_other_workers=True
            )
            for worker, edges in zip(workers, parts, strict=True)
        ]
        del parts  # The workers free the lists once their graphs are built.
        graph.number_of_edges()
        return graph

    @property
    def num_vertices(self) -> int:
        """The number of vertices."""
        return self._outline.num_vertices

    @property
    def vertex_ids(self) -> NDArray[Any]:
        """The id of each index, ascending."""
        return self._outline.vertex_ids

    def positions(self, ids: ArrayLike) -> NDArray[np.int32]:
        """Return the indices of vertex ids."""
        return self._outline.positions(ids)

    def degrees(
        self, vertices: ArrayLike | None = None, *, direction: Literal["out", "in"] = "out"
    ) -> NDArray[np.int64]:
        """Return what `Graph.degrees` does, on the host."""
        degrees: NDArray[np.int64] = self._sum(_degrees, self._chosen(vertices), direction)
        return degrees

    def number_of_edges(
        self, vertices: ArrayLike | None = None, *, direction: Literal["out", "in"] = "out"
    ) -> int:
        """Return what `Graph.number_of_edges` does."""
        return int(self._sum(_number_of_edges, self._chosen(vertices), direction))

    @property
    def _outline(self) -> Graph:
        if self._known_outline is None:
            self._known_outline = _outline_of(*next(self._each(_vertices))[0])
        return self._known_outline

    def _chosen(self, vertices: Any) -> Any:
        """Return a range or an array of indices, since the parts need not know the ids."""
        if vertices is None:
            return None
        if isinstance(vertices, range) and vertices.step == 1:
            return range(*self._outline._vertices.select(vertices)[1:])
        return self._outline._vertices.positions("vertices", vertices)

    def _sum(self, question: Callable[..., Any], *arguments: Any) -> Any:
        return sum(chain.from_iterable(self._each(question, *arguments)))

    def _ask(self, question: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        return chain.from_iterable(self._each(_on_graph, question, *arguments))

    def _each(self, question: Callable[..., Any], *arguments: Any) -> Iterator[list[Any]]:
        """Yield each share's answers, one at a time, since each may be a vector by vertex."""
        import dask.config

        submit = self._client.submit
        try:
            # Scattered data would be lost with its worker, and the result of a task is not.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
                asked = submit(tuple, (question, *arguments), pure=False)
            answers = deque(
                submit(Share.answer, share, asked, pure=False) for share in self._shares
            )
            while answers:
                yield answers.popleft().result()
        except CancelledError as error:
            raise RuntimeError(
                "some partitions were lost with their worker; make the ClusterGraph again"
            ) from error

    def __reduce__(self) -> Any:
        raise TypeError("a ClusterGraph stays on its workers; copy or pickle the partitions")

    def _facts(self) -> dict[str, object]:
        holders = {w for workers in self._client.who_has(self._shares).values() for w in workers}
        return {"edges": self.number_of_edges(), "workers": len(holders)}


class Share:
    """The parts that one worker holds, on its own device."""

    def __init__(self, parts: list[Graph | EdgePartition], device: str) -> None:
        self.parts, self.device, self._is_placed = parts, device, False

    def answer(self, asked: tuple[Any, ...]) -> list[Any]:
        """Call a function with each part and some arguments."""
        # Only a task can ask for its worker's GPU, and Dask unpickles a moved share outside any.
        if not self._is_placed:
            own = cluster.own_device(self.device)
            self.parts = [part.to("cpu" if own == "auto" else own) for part in self.parts]
            self._is_placed = True
        question, *arguments = asked
        return [question(part, *arguments) for part in self.parts]

    def __reduce__(self) -> Any:
        return Share, (self.parts, self.device)

    def __sizeof__(self) -> int:
        # Dask cannot see the engine's memory, and would move the edges to the question.
        return sum(8 * part.number_of_edges() + 16 * part.num_vertices for part in self.parts)


def _built(edges: list[Any], ids: Any, options: dict[str, Any], device: str) -> Share:
    part = Graph.from_edges(*edges, num_vertices=len(ids), keep_order=False, **options)
    return Share([part], device)


def _outline_of(size: int, ids: NDArray[Any] | None) -> Graph:
    return Graph.from_edges([], [], num_vertices=size)._labelled(ids)


def _vertices(part: Graph | EdgePartition) -> Any:
    return tuple(part._vertices)


def _on_graph(part: Graph | EdgePartition, question: Callable[..., Any], *arguments: Any) -> Any:
    return question(as_graph(part), *arguments)


def _counting(part: Graph | EdgePartition, positions: Any, direction: str) -> dict[str, Any]:
    return question(part._handle, Vertices(part.num_vertices, None), positions, direction)


def _degrees(part: Graph | EdgePartition, positions: Any, direction: str) -> Any:
    return on_host(engine.degrees("auto", **_counting(part, positions, direction)))


def _number_of_edges(part: Graph | EdgePartition, positions: Any, direction: Any) -> int:
    if positions is None:
        return part.number_of_edges(direction=direction)
    return int(engine.count_edges("auto", **_counting(part, positions, direction)))
