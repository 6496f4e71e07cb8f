"""The graph."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import checks, engine, native
from trackgraph._bridge.gpu_array import Array, on_host
from trackgraph._bridge.inherit import make_inheritable
from trackgraph._graphs import edge_lists, masks, networkx_edges
from trackgraph._graphs.counting import Counting, direction_of
from trackgraph._graphs.edge_lists import Repeats
from trackgraph._graphs.partition import EdgePartition
from trackgraph._graphs.vertices import Vertices, is_series, ordered_ids
from trackgraph._interop import extras
from trackgraph._interop.arrays import ArrayLike, as_array, as_optional
from trackgraph._interop.host import host_array
from trackgraph._results import pickling
from trackgraph._results.table import Table


class Graph(Counting):
    """Vertices and the edges between them, on the host or on a GPU. A graph never changes.

    Make one with `from_table`, another of the ``from_`` methods, or `read_graph`.

    A vertex's id is what your data calls it, and its index is its place among the sorted ids.
    Arguments and tables use ids. The plain arrays of results are ordered by index, and hold
    indices. `vertex_ids` and `positions` convert between the two.

    Examples
    --------
    >>> g = tg.Graph.from_edges(["a", "b", "a"], ["b", "c", "c"])
    >>> g.vertex_ids.tolist(), g.degrees().tolist(), g.number_of_edges()
    (['a', 'b', 'c'], [2, 1, 0], 3)
    >>> g.masked([True, True, False]).degrees(["a"]).tolist()
    [1]
    """

    __slots__ = ("_edge_labels", "_integer_weights", "_paged", "_resident_share", "_weighted")
    _edge_labels: Any  # The named or reordered index of the edges' rows, masks.LOST or None.
    _weighted: bool
    _integer_weights: bool
    _paged: bool
    _resident_share: float

    def __init__(self, *arguments: object, **options: object) -> None:
        raise TypeError("make a Graph with Graph.from_table, Graph.from_edges or read_graph")

    @classmethod
    def _of(cls, handle: native.Handle, ids: NDArray[Any] | None, borrowed: object = None) -> Graph:
        handle.borrowed = borrowed
        graph, facts = object.__new__(cls), engine.graph_facts("cpu", graph=handle)
        if facts.device == "cpu":
            make_inheritable(handle, "inherit_graph")
        graph._handle, graph._vertices = handle, Vertices(facts.vertices, ids)
        graph._edges, graph._directed, graph._weighted = facts.edges, facts.directed, facts.weighted
        graph._device, graph._paged = facts.device, facts.paged
        graph._resident_share, graph._integer_weights = facts.resident_share, facts.integer_weights
        graph._edge_labels = None
        return graph

    def _with_edges(self, handle: native.Handle, borrowed: object = None) -> Graph:
        """Return a graph that has these vertices."""
        graph = self._of(handle, self._vertices.ids, borrowed)
        graph._vertices, graph._edge_labels = self._vertices, masks.without(self._edge_labels)
        return graph

    def _doubting(self, edge_order: bool, vertex_order: bool) -> Graph:
        """Make a new graph refuse Series that may follow the rows of the user's tables."""
        self._edge_labels = masks.LOST if edge_order else None
        self._vertices = self._vertices._replace(were_sorted=vertex_order)
        return self

    def _labelled(self, ids: Any) -> Graph:
        """Give a graph that was just built from indices its ascending ids."""
        self._vertices = Vertices(self.num_vertices, None if ids is None else np.asarray(ids))
        return self

    @classmethod
    def from_edges(
        cls,
        source: ArrayLike,
        target: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        directed: bool = True,
        num_vertices: int | None = None,
        renumber: bool | None = None,
        vertices: ArrayLike | None = None,
        repeats: Repeats | None = None,
        keep_order: bool = True,
    ) -> Graph:
        """Build a graph from arrays of the edges' ends. It lives where they do, perhaps on a GPU.

        Loops stay in the graph, and so do edges with the weight 0.

        Parameters
        ----------
        source, target : array of integers or of strings
            The ends of each edge. Integers are indices, unless `renumber` or `vertices` is given.
            Strings are always ids.
        weights : array, optional
            A number for each edge. Weights are stored as int32, float32 or float64. Integers that
            do not fit int32 become float64, which is exact up to 2**53.
        directed : bool
            For an undirected graph the list may have one direction of each edge, or both.
        num_vertices : int, optional
            The number of vertices. By default the highest index decides it.
        renumber : bool, optional
            With True, the integers are ids, and the vertices are those that occur. With False,
            they are indices, however many vertices then have no edge.
        vertices : array of ids, optional
            All the vertices, such as the ids of a vertex table, so that those without edges exist
            too. An edge to any other id is an error.
        repeats : {"keep", "min", "sum", "max"}, optional
            What becomes of an edge that is listed several times. By default, repeats with weights
            stay as parallel edges, and those without weights merge. Also by default, if an
            undirected list has every edge in both directions with equal weights, each such pair is
            one edge. A loop need not be listed twice for that.

            "keep" makes an edge of every row. The others merge all repeats, which in an undirected
            graph includes opposite edges. Without weights, "sum" counts the rows.
        keep_order : bool
            Keep the edges in the order of the list, with a merged edge where it first occurred.
            Unless the list is sorted, that takes 4 bytes for each edge, or 8 if it is undirected.
            With False the edges are sorted by source and target, also in graphs that are derived
            from this one.

        Raises
        ------
        ValueError
            If the ends look like ids and not indices: over half of the vertices, and over 1,000,
            would have no edge. Pass one of `num_vertices`, `renumber` and `vertices`.
        """
        options = {
            "undirected": not checks.truth("directed", directed),
            "repeats": edge_lists.repeats_of(repeats),
            "sort_edges": not checks.flag("keep_order", keep_order),
        }
        ends, weights, labels = edge_lists.aligned(source, target, weights)
        if vertices is None:
            built = edge_lists.build(ends, weights, num_vertices, renumber, options)
        elif num_vertices is None:
            built = edge_lists.build_among(vertices, ends, weights, options)
        else:
            raise ValueError("num_vertices cannot be combined with vertices")
        graph = cls._of(*built)
        is_row_by_row = keep_order and labels is not None and len(labels) == graph._edges
        graph._edge_labels = labels if is_row_by_row else masks.without(labels)
        if vertices is not None and is_series(vertices):
            places = graph._vertices.positions("vertices", vertices)
            were_sorted = bool((np.diff(places) < 0).any())
            graph._vertices = graph._vertices._replace(were_sorted=were_sorted)
        return graph

    @classmethod
    def from_csr(
        cls,
        offsets: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        directed: bool = True,
        copy: bool = True,
    ) -> Graph:
        """Build a graph from compressed sparse rows (CSR). Every entry is an edge.

        Parameters
        ----------
        offsets : array of integers
            One more than there are vertices. The edges of vertex ``i`` lead to
            ``targets[offsets[i]:offsets[i + 1]]``.
        targets : array of integers
            Vertex indices. A row may be unsorted, and may have repeats.
        weights : array, optional
            A number for each entry of `targets`.
        directed : bool
            For an undirected graph, the rows must list both directions of each edge.
        copy : bool
            With False, int32 targets are used in place, and you must not change the arrays
            afterwards.
        """
        rows = {
            "offsets": as_array("offsets", offsets),
            "targets": as_array("targets", targets),
            "weights": as_optional("weights", weights),
        }
        options = {"undirected": not checks.truth("directed", directed), "borrow": not copy}
        handle = engine.from_csr("auto", csr=rows, options=options)
        return cls._of(handle, None, None if copy else rows)

    @classmethod
    def from_table(
        cls,
        table: Any,
        *,
        source: str = "source",
        target: str = "target",
        weight: str | None = edge_lists.USUAL_WEIGHT,
        directed: bool = True,
        num_vertices: int | None = None,
        renumber: bool | None = None,
        vertices: ArrayLike | None = None,
        repeats: Repeats | None = None,
        keep_order: bool = True,
    ) -> Graph:
        """Build a graph from a table that has a row for each edge.

        Parameters
        ----------
        table : DataFrame, dict of columns, or Arrow or Awkward table
            A pandas index that has a name counts as a column.
        source, target : str
            The columns with the ids of each edge's ends.
        weight : str or None
            The column of weights. By default it is the one named "weight", if there is one. Pass
            None for a graph without weights.
        num_vertices, renumber, vertices
            As in `from_edges`. But by default, the vertices are the ids that occur.
        directed, repeats, keep_order
            As in `from_edges`.

        Examples
        --------
        >>> paid = {"source": [520, 17, 520], "target": [17, 999, 17], "weight": [5, 8, 70]}
        >>> g = tg.Graph.from_table(paid)
        >>> g.vertex_ids.tolist(), g.degrees(weighted=True).tolist()
        ([17, 520, 999], [8.0, 75.0, 0.0])
        """
        columns = edge_lists.columns(table, source, target, weight)
        with edge_lists.naming(columns):
            return cls.from_edges(
                *(column.values for column in columns),
                directed=directed,
                num_vertices=num_vertices,
                renumber=num_vertices is None if renumber is None else renumber,
                vertices=vertices,
                repeats=repeats,
                keep_order=keep_order,
            )

    @classmethod
    def from_scipy(
        cls, matrix: Any, *, directed: bool = True, repeats: Repeats | None = None
    ) -> Graph:
        """Build a graph from a square sparse matrix. Every stored entry is an edge, even a 0.

        Duplicate entries add up, as in SciPy. With ``directed=False``, the entries at (i, j) and
        (j, i) are repeats, and `repeats` is as in `from_edges`. So by default, a symmetric matrix
        gives one edge for each such pair.
        """
        if not extras.require("scipy.sparse", "scipy").issparse(matrix):
            raise TypeError(f"matrix must be a SciPy sparse matrix, not {type(matrix).__name__}")
        if matrix.shape != (matrix.shape[0],) * 2:
            raise ValueError(f"matrix has shape {matrix.shape}, but must be square")
        rows = matrix.tocsr(copy=True)  # In this form SciPy finds duplicates without a global sort.
        rows.sum_duplicates()
        entries = rows.tocoo(copy=False)
        arrays = entries.row, entries.col, entries.data
        size = matrix.shape[0]
        return cls.from_edges(*arrays, directed=directed, num_vertices=size, repeats=repeats)

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        *,
        weight: str | Callable[..., Any] | None = "weight",
        repeats: Repeats | None = None,
        keep_order: bool = True,
    ) -> Graph:
        """Build a graph from a NetworkX graph, whose nodes become the vertex ids.

        Parameters
        ----------
        graph : networkx.Graph, DiGraph, MultiGraph or MultiDiGraph
            The edges keep the order of ``graph.edges``.
        weight : str, function or None
            The edge attribute that holds the weights. If only some edges have it, the others
            weigh 1. A function is called as ``weight(u, v, data)``, and hides an edge by returning
            None.
        repeats, keep_order
            As in `from_edges`. So by default, a multigraph keeps its parallel edges if they have
            weights.
        """
        if not hasattr(graph, "is_multigraph"):
            raise TypeError(f"graph must be a NetworkX graph, not {type(graph).__name__}")
        ids = ordered_ids(list(graph))
        source, target, weights = networkx_edges.arrays(
            graph, networkx_edges.numbered(ids.tolist()), weight
        )
        if weights is None and len(source) and isinstance(weight, str) and weight != "weight":
            raise ValueError(
                f"no edge has the attribute {weight!r}; pass weight=None for no weights"
            )
        options = {"directed": graph.is_directed(), "repeats": repeats, "keep_order": keep_order}
        built = cls.from_edges(source, target, weights, num_vertices=len(ids), **options)
        return built._labelled(ids)

    @property
    def weighted(self) -> bool:
        """Whether the edges have weights."""
        return self._weighted

    @property
    def resident_share(self) -> float:
        """The share of the edges that is on the graph's device. It is 1 unless they are paged."""
        return float(self._resident_share)

    @property
    def vertex_ids(self) -> NDArray[Any]:
        """The ids of all vertices in ascending order, which is by index. They are on the host."""
        ids = self._vertices.all_ids().view()
        ids.flags.writeable = False
        return ids

    def positions(self, ids: ArrayLike) -> NDArray[np.int32]:
        """Return the index of each of the given vertex ids, as an array on the host."""
        return self._vertices.positions("ids", ids)

    def degrees(
        self,
        vertices: ArrayLike | range | None = None,
        *,
        direction: Literal["out", "in"] = "out",
        weighted: bool = False,
    ) -> Array:
        """Return each vertex's number of edges, as int64. An undirected loop counts twice.

        Parameters
        ----------
        vertices : range or array of ids, optional
            The vertices to answer for. An array may be on the GPU and may repeat ids. By default
            the answer has all vertices, by index.
        direction : {"out", "in"}
            Count the edges that leave a vertex, or those that enter it.
        weighted : bool
            Sum the edges' weights instead, as float64.
        """
        count = engine.weighted_degrees if checks.flag("weighted", weighted) else engine.degrees
        degrees: Array = count("auto", **self._question(vertices, direction))
        return degrees

    def edge_arrays(self) -> tuple[Array, Array, Array | None]:
        """Return the edges as arrays of source indices, target indices and weights.

        They are in the order of `edges`, and the third is None without weights. They are where the
        graph lives, or on the host if it is paged. So a mask for `masked` can be computed from them
        without leaving the GPU.
        """
        edges = engine.graph_edges("auto", graph=self._handle)
        return edges.source, edges.target, edges.weights

    def _edges_on_host(self) -> list[Any]:
        return [on_host(array) for array in self.edge_arrays() if array is not None]

    def _edges_as_given(self) -> list[Any]:
        """Like `_edges_on_host`, but integer weights that are held as floats are integers."""
        edges = self._edges_on_host()
        if self._integer_weights and edges[2].dtype.kind == "f" and edges[2].max(initial=0) < 2**63:
            edges[2] = edges[2].astype(np.int64)
        return edges

    def _arcs_on_host(self) -> list[Any]:
        """Like `_edges_as_given`, but with both directions of an undirected edge."""
        source, target, *weights = edges = self._edges_as_given()
        if self._directed:
            return edges
        turned, is_no_loop = (target, source, *weights), source != target
        return [np.concatenate([a, b[is_no_loop]]) for a, b in zip(edges, turned, strict=True)]

    def edges(self) -> Table:
        """Return a table on the host with each edge's source id, target id and any weight.

        The rows are in the order of the graph's input. An undirected edge appears once, with the
        lower id as its source.
        """
        source, target, *weights = self._edges_on_host()
        columns = self._vertices.ids_at(source), self._vertices.ids_at(target), *weights
        return Table._of(dict(zip(("source", "target", "weight"), columns, strict=False)))

    def masked(self, mask: ArrayLike, *, edges: ArrayLike | None = None) -> Graph:
        """Return a view that has all the vertices and only some of the edges.

        The view shares this graph's memory, and every algorithm accepts it. The mask is stored as a
        bit for each direction of an edge.

        Parameters
        ----------
        mask : array of booleans, or an Arrow boolean array
            Whether to keep each row of `edges()`. Those are the rows that the graph was built from,
            unless some merged.

            A pandas Series is matched by its labels if the graph was built from rows with the same
            named index, or if its index has the levels "source" and "target". If the graph was
            built from a sorted or shuffled frame, any other Series must come from that frame.
        edges : array of shape (2, E), or a pair of arrays, optional
            Your own edge list, if the mask has an entry for each of its rows. An edge stays if any
            copy of it is kept. Parallel edges can be told apart only if the list is in the graph's
            own order. For unsorted rows from `from_csr`, the CPU does this matching.
        """
        mask, edges = masks.aligned(mask, edges, self._edge_labels)
        given = masks.values(mask) | masks.ends(self._vertices, edges)
        handle = engine.mask_graph("auto", graph=self._handle, mask=given)
        view = self._with_edges(handle, self._handle.borrowed)
        if hasattr(self._edge_labels, "names") and edges is None:
            view._edge_labels = self._edge_labels[host_array("mask", mask).astype(bool)]
        return view

    def subgraph(self, vertices: ArrayLike) -> Graph:
        """Return the graph of some vertices and all the edges among them. They keep their ids.

        The new graph lives where this one does, or on the host if this one is paged. The same holds
        for `ego`, `reverse` and `to_undirected`.

        Parameters
        ----------
        vertices : array of ids, or a mask
            A mask has a boolean for each index, or is a Series of booleans that is indexed by id.

        Examples
        --------
        >>> g = tg.Graph.from_edges(["a", "b", "x"], ["b", "c", "y"])
        >>> g.subgraph(tg.connected_components(g).largest()).vertex_ids.tolist()
        ['a', 'b', 'c']
        """
        chosen = self._vertices.mask_or_positions("vertices", vertices)
        return self._part(engine.subgraph("auto", graph=self._handle, vertices=chosen))

    def ego(self, vertex: Any, hops: int = 1, *, direction: Literal["out", "in"] = "out") -> Graph:
        """Return the `subgraph` of the vertices that are at most `hops` edges from `vertex`.

        In a directed graph, those are the vertices that it reaches. With ``direction="in"``, they
        are the vertices that reach it.

        Examples
        --------
        >>> g = tg.Graph.from_edges(["a", "b", "c"], ["b", "c", "d"])
        >>> g.ego("b").vertex_ids.tolist(), g.ego("c", 2, direction="in").vertex_ids.tolist()
        (['b', 'c'], ['a', 'b', 'c'])
        """
        question = {
            "centre": self._vertices.position("vertex", vertex),
            "hops": checks.integer("hops", hops),
            "options": {"direction": direction_of(direction)},
        }
        return self._part(engine.ego("auto", graph=self._handle, **question))

    def _part(self, handle: native.Handle) -> Graph:
        """Return a subgraph that the engine has made, with this graph's ids."""
        # The engine answers with its own ids, if it has any, which need not be the user's.
        found, own = (engine.vertex_ids("cpu", graph=of) for of in (handle, self._handle))
        positions = found if own is None else np.searchsorted(own, found)
        part = self._of(handle, self._vertices.ids_at(positions))
        return part._doubting(self._edge_labels is not None, self._vertices.were_sorted)

    def reverse(self) -> Graph:
        """Return the graph with every edge turned round. An undirected graph is its own reverse."""
        if not self._directed:
            return self
        turned = self._with_edges(engine.reverse("auto", graph=self._handle))
        turned._edge_labels = self._edge_labels
        return turned

    def to_undirected(self, repeats: Repeats | None = None) -> Graph:
        """Return the graph without directions.

        All edges between the same two vertices become repeats, and `repeats` is as in `from_edges`.
        So by default no weight is lost. Without `repeats`, an undirected graph is returned as it
        is.
        """
        if repeats is None and not self._directed:
            return self
        merging = edge_lists.repeats_of(repeats)
        handle = engine.to_undirected("auto", graph=self._handle, repeats=merging)
        return self._with_edges(handle)

    def neighbors(self, vertex: Any, *, direction: Literal["out", "in"] = "out") -> NDArray[Any]:
        """Return the ids of a vertex's neighbours, each once and in ascending order.

        They are the vertices that its edges lead to or, with ``direction="in"``, come from.
        """
        question = {
            "position": self._vertices.position("vertex", vertex),
            "direction": direction_of(direction),
        }
        return self._vertices.ids_at(
            on_host(engine.neighbors("auto", graph=self._handle, **question))
        )

    def has_edge(self, source: Any, target: Any) -> bool:
        """Tell whether an edge leads from one id to another. An unknown id gives False."""
        try:
            first = self._vertices.position("source", source)
            second = self._vertices.position("target", target)
        except ValueError:
            return False
        return bool(engine.has_edge("auto", graph=self._handle, source=first, target=second))

    def to_scipy(self) -> Any:
        """Return the adjacency matrix as a ``csr_array``, with a row and a column for each index.

        Parallel edges add up, and an edge without a weight counts as 1.
        """
        source, target, *weights = self._arcs_on_host()
        data = weights[0] if weights else np.ones(len(source), np.int32)
        if data.dtype == np.int32:
            data = data.astype(np.int64)  # Sums of repeats must not overflow.
        shape = (self.num_vertices,) * 2
        return extras.require("scipy.sparse", "scipy").csr_array((data, (source, target)), shape)

    def to_networkx(self) -> Any:
        """Return a NetworkX graph whose nodes are the ids. It is a multigraph if edges repeat."""
        return networkx_edges.graph(self._vertices, self._edges_as_given(), self._directed)

    def to(self, device: str, *, memory_limit: int | None = None) -> Graph:
        """Return a copy of the graph on a device, or the graph itself if it is already there.

        A graph that does not fit a GPU is paged. It keeps as many edges there as it can, and reads
        the others from the host's copy, which it shares. All calls work as before. A graph on the
        host is paged in the same way for a call with ``device="cuda"``.

        Parameters
        ----------
        device : {"cpu", "cuda", "cuda:N"}
            Where the copy is to live.
        memory_limit : int, optional
            Page the graph within this many bytes of GPU memory. The limit covers the graph, its
            views, an algorithm's working memory and one call's results. By default, a graph is
            paged only if it would not fit nine tenths of the free memory, together with the working
            memory and any reversed copy of its edges.

        Raises
        ------
        MemoryError
            If the limit is too low for the numbers that algorithms keep for each vertex. The
            message gives the least limit that would do.
        """
        name = checks.device(device)
        if memory_limit is not None:
            return self._within(name, checks.integer("memory_limit", memory_limit))
        if name in ("auto", self._device) or f"{name}:0" == self._device:
            return self
        return self._moved(engine.move_graph(name, graph=self._handle))

    def _within(
        self, device: str, limit: int, strategy: str = "", share: float = 1, replace: bool = True
    ) -> Graph:
        """Page the graph. Tests and benchmarks force the rest, as in internal/force."""
        forced = {"strategy": strategy, "missing": 1.0 - share, "no_replacement": not replace}
        return self._moved(
            engine.page_graph(device, graph=self._handle, memory_limit=limit, forced=forced)
        )

    def _moved(self, handle: native.Handle) -> Graph:
        moved = self._with_edges(handle, self._handle.borrowed)
        # Only paging shares the host's rows. A copy must not keep them alive.
        if not (self._paged or (moved._paged and self._device == "cpu")):
            handle.borrowed = None
        moved._edge_labels = self._edge_labels
        return moved

    def partition(self, rows: int, columns: int = 1) -> list[EdgePartition]:
        """Split the adjacency matrix into a grid of `rows` by `columns` blocks.

        Each block has the edges from one range of indices to another, and the ranges are equally
        long. The blocks are returned row by row, on the host.
        """
        blocks = engine.split_graph("auto", graph=self._handle, rows=rows, columns=columns)
        ends, sizes = [blocks.source, blocks.target], blocks.sizes.tolist()
        ends += [blocks.weights] if self._weighted else []
        return [
            object.__new__(EdgePartition)._build(
                tuple(end[first:limit] for end in ends),
                self._vertices,
                self._directed,
                (i, len(sizes)),
                "cpu",
            )
            for i, (first, limit) in enumerate(
                itertools.pairwise([0, *itertools.accumulate(sizes)])
            )
        ]

    def __getstate__(self) -> dict[str, Any]:
        fields = {"edges": self._edges_as_given(), "vertices": self._vertices[:2]}
        fields["doubts"] = self._edge_labels is not None, self._vertices.were_sorted
        return {"format": pickling.FORMAT, "directed": self._directed} | fields

    def _restore(self, state: dict[str, Any]) -> None:
        size, ids = state["vertices"]
        options = {"directed": state["directed"], "num_vertices": size, "repeats": "keep"}
        built = Graph.from_edges(*state["edges"], **options)._labelled(ids)
        built._doubting(*state.get("doubts", (False, False)))
        for name in pickling.slots_of(Graph):
            setattr(self, name, getattr(built, name))

    def _facts(self) -> dict[str, object]:
        paging = {"edges on the GPU": f"{self._resident_share:.0%}"} if self._paged else {}
        return super()._facts() | {"weighted": self._weighted} | paging


def as_graph(graph: Graph | EdgePartition) -> Graph:
    """Return what an algorithm runs on. A partition stands for the subgraph of its arcs."""
    if isinstance(graph, Graph):
        return graph
    if not isinstance(graph, EdgePartition):
        raise TypeError(f"graph must be a trackgraph Graph, not {type(graph).__name__}")
    if graph._subgraph is None:
        size = graph.num_vertices
        built = Graph.from_edges(*graph._arcs, num_vertices=size, repeats="keep", keep_order=False)
        graph._subgraph = built._labelled(graph._vertices.ids).to(graph.device)
    subgraph: Graph = graph._subgraph
    return subgraph


def _restore(state: dict[str, Any]) -> Graph:
    """Rebuild a graph. The pickles of 0.1.0 call this function by its name."""
    graph = object.__new__(Graph)
    graph.__setstate__(state)
    return graph
