"""A graph whose edges are spread over the workers of a Dask cluster."""

from __future__ import annotations

import collections
import importlib
import itertools
import operator
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import checks
from trackgraph._bridge.gpu_array import on_host
from trackgraph._formats.graphs import edge_tables, stored_graphs
from trackgraph._formats.tables import file_io
from trackgraph._graphs.counting import direction_of
from trackgraph._graphs.edge_lists import Repeats, repeats_of
from trackgraph._graphs.graph import Graph
from trackgraph._graphs.owners import Owners, explaining_losses
from trackgraph._graphs.partition import EdgePartition
from trackgraph._graphs.rounds import InParts
from trackgraph._interop.arrays import ArrayLike
from trackgraph._results.summary import Summarised
from trackgraph._scaling import blocks, cluster, shuffle


class ClusterGraph(Summarised, InParts):
    """A graph whose edges are spread over the workers of a Dask cluster.

    `bfs`, `sssp`, `connected_components` and `pagerank` accept it. Make one from files with
    `read_parquet`, or from the partitions of a `Graph`.

    Each worker that the cluster has at that moment gets a range of the vertices, with the edges
    that lead to them. The ranges are chosen so that the workers have similar amounts of work. A
    worker uses as many threads as Dask gave it, unless you call `set_num_threads` there. The
    workers free the edges when this object is gone.

    Parameters
    ----------
    partitions : iterable of EdgePartition or of Future
        All parts of one graph, from `Graph.partition`. If a worker dies, Dask makes a future's
        partition again. It cannot do that for a partition that you give directly.
    client : distributed.Client
        The cluster.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where the workers keep the edges. "auto" and "cuda" give each worker a GPU of its machine.
    """

    __slots__ = (
        "_client",
        "_device",
        "_directed",
        "_layout",
        "_loops",
        "_reversed",
        "_vertices_alone",
    )
    _reversed: blocks.Layout | None  # It is made when a search first goes against the edges.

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
        with explaining_losses():
            _check_parts(client.gather(client.map(_signatures, shares, pure=False)))
            size, ids, directed = client.submit(_whole_graph, shares[0], pure=False).result()
        arcs = [client.submit(_arcs_of_partitions, share, pure=False) for share in shares]
        del shares
        self._share_out(client, arcs, (size, ids), directed, device)

    def _share_out(
        self, client: Any, arcs: list[Any], vertices: tuple[int, Any], directed: bool, device: str
    ) -> None:
        """Give the workers their blocks. This empties `arcs`, so that Dask can free them early."""
        size, ids = vertices
        self._client, self._directed, self._device, self._reversed = client, directed, device, None
        self._vertices_alone = Graph.from_edges([], [], num_vertices=size)._labelled(ids)
        self._layout = blocks.lay_out(client, arcs, size, device)
        arcs.clear()
        self._loops = self._owners().each(partial(_loops, directed))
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
            As for `read_graph`. If a column of numbers has an unknown name, such as ``amount``,
            you must say with `columns` whether it is the weight.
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
        known = ids.result().to_numpy(zero_copy_only=False)
        are_positions = found.stored and found.stored["num_vertices"] is not None
        parts = shuffle.edges_by_part(client, found, ids, workers)
        if (
            options["repeats"] is None
            and not options["directed"]
            and "weight" in found.schema.names
        ):
            # A part may have a mirror for each of its rows by chance, so all parts have to agree.
            verdicts = client.gather(client.map(shuffle.lists_both_directions, parts, pure=False))
            options["repeats"] = None if all(verdicts) else "keep"
        merge = partial(_arcs_of_edges, size=len(known), options=options)
        arcs = [
            client.submit(merge, edges, workers=worker, allow_other_workers=True, pure=False)
            for worker, edges in zip(workers, parts, strict=True)
        ]
        del parts, ids  # The workers free them once they are no longer needed.
        graph, vertices = object.__new__(cls), (len(known), None if are_positions else known)
        graph._share_out(client, arcs, vertices, bool(options["directed"]), device)
        return graph

    @property
    def num_vertices(self) -> int:
        """The number of vertices."""
        return self._outline.num_vertices

    @property
    def vertex_ids(self) -> NDArray[Any]:
        """The ids of all vertices in ascending order, which is by index."""
        return self._outline.vertex_ids

    def positions(self, ids: ArrayLike) -> NDArray[np.int32]:
        """Return the index of each of the given vertex ids."""
        return self._outline.positions(ids)

    def degrees(
        self, vertices: ArrayLike | None = None, *, direction: Literal["out", "in"] = "out"
    ) -> NDArray[np.int64]:
        """Return each vertex's number of edges, on the host. See `Graph.degrees`."""
        degrees: NDArray[np.int64] = self._counted(_degrees, vertices, direction)
        return degrees

    def number_of_edges(
        self, vertices: ArrayLike | None = None, *, direction: Literal["out", "in"] = "out"
    ) -> int:
        """Return the number of edges or, with `vertices`, the sum of their degrees."""
        degrees = int(self._counted(_summed_degrees, vertices, direction))
        return degrees if self._directed or vertices is not None else degrees // 2

    @property
    def _outline(self) -> Graph:
        return self._vertices_alone

    def _owners(self, direction: int = 0) -> Owners:
        if direction == 0 or not self._directed:
            return Owners(self._client, *self._layout)
        if self._reversed is None:
            arcs = self._owners().each(_reversed_arcs)
            self._reversed = blocks.lay_out(self._client, arcs, self.num_vertices, self._device)
        return Owners(self._client, *self._reversed)

    def _counted(self, count: Callable[..., Any], vertices: Any, direction: str) -> Any:
        """Add up what each block counts. Blocks know no ids, so they are given indices."""
        known, owners = self._outline._vertices, self._owners()
        if isinstance(vertices, range) and vertices.step == 1:
            vertices = range(*known.select(vertices)[1:])
        elif vertices is not None:
            vertices = known.positions("vertices", vertices)
        direction_of(direction)
        # An undirected graph has an arc each way, and those that leave are quicker to count.
        count = partial(count, vertices, direction if self._directed else "out")
        return owners.gather(owners.fold(operator.add, owners.each(count, self._loops)))

    def __reduce__(self) -> Any:
        raise TypeError("a ClusterGraph stays on its workers; copy or pickle the partitions")

    def _facts(self) -> dict[str, object]:
        edges, held = self.number_of_edges(), self._client.who_has(self._layout.blocks)
        return {"edges": edges, "workers": len({w for workers in held.values() for w in workers})}


def _arcs_of_edges(edges: list[Any], size: int, options: dict[str, Any]) -> list[Any]:
    """Apply the rules for repeated edges, and give an undirected edge an arc each way."""
    return Graph.from_edges(*edges, num_vertices=size, keep_order=False, **options)._arcs_on_host()


def _arcs_of_partitions(partitions: list[EdgePartition]) -> list[Any]:
    return shuffle.joined([partition._arcs for partition in partitions])


def _signatures(partitions: list[EdgePartition]) -> list[tuple[Any, tuple[int, int]]]:
    """Return what all partitions of one graph have in common, and the place of each."""
    tokenize = importlib.import_module("dask.base").tokenize
    # The partitions of one graph usually share their array of ids, which is hashed only once.
    arrays = {id(p._vertices.ids): p._vertices.ids for p in partitions}
    hashes = {address: tokenize(ids) for address, ids in arrays.items()}
    return [
        ((hashes[id(p._vertices.ids)], p.num_vertices, p.directed, len(p._arcs)), p._place)
        for p in partitions
    ]


def _check_parts(shares: list[list[tuple[Any, tuple[int, int]]]]) -> None:
    """Raise unless the partitions make up whole graphs that have the same vertices."""
    graphs, places = zip(*itertools.chain.from_iterable(shares), strict=True)
    if len(set(graphs)) > 1:
        raise ValueError("the partitions differ in their vertices, direction or weights")
    copies = collections.Counter[tuple[int, int]](places)
    for (index, count), found in copies.items():
        if copies[(other := (index + 1) % count), count] != found:
            raise ValueError(
                f"partition {index} of {count} is given {found} times, but partition {other} "
                f"{copies[other, count]} times; give each part of the graph once"
            )


def _whole_graph(partitions: list[EdgePartition]) -> tuple[Any, ...]:
    return *partitions[0]._vertices[:2], partitions[0].directed


def _reversed_arcs(part: Graph, own: slice) -> list[Any]:
    source, target, *weights = part._arcs_on_host()
    return [target, source, *weights]


def _loops(directed: bool, part: Graph, own: slice) -> NDArray[Any]:
    """Return the vertex of each undirected loop, in order. Its one arc adds 2 to a degree."""
    if directed:
        return np.zeros(0, np.int32)
    source, target = part._edges_on_host()[:2]
    return np.sort(source[source == target])


def _degrees(chosen: Any, direction: Any, part: Graph, own: slice, loops: Any) -> Any:
    degrees = on_host(part.degrees(chosen, direction=direction))
    if not len(loops):
        return degrees
    vertices = np.arange(part.num_vertices) if chosen is None else chosen
    return degrees + np.searchsorted(loops, vertices, "right") - np.searchsorted(loops, vertices)


def _summed_degrees(chosen: Any, direction: Any, part: Graph, own: slice, loops: Any) -> int:
    if chosen is None:
        return part.number_of_edges() + len(loops)
    return int(_degrees(chosen, direction, part, own, loops).sum())
