"""Graphs from files. Go parses all but Parquet."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pyarrow as pa

from trackgraph._bridge import checks, engine
from trackgraph._formats.tables.options import TextOptions
from trackgraph._graphs.edge_lists import Repeats, repeats_of
from trackgraph._graphs.graph import Graph
from trackgraph._interop.keywords import takes

if TYPE_CHECKING:
    from typing_extensions import Unpack

Format = Literal[
    "edges", "graphalytics", "parquet", "mtx", "dimacs", "metis", "bcsr", "bwcsr", "bcsc"
]

_DETECT, _YES, _NO = range(3)  # graphio.Choice


@takes(TextOptions)
def read_graph(
    path: str | os.PathLike[str],
    *,
    directed: bool | None = None,
    format: Format | None = None,
    columns: Sequence[str | int] | None = None,
    header: bool | None = None,
    string_ids: bool | None = None,
    keep_repeats: bool = False,
    repeats: Repeats | None = None,
    **text: Unpack[TextOptions],
) -> Graph:
    r"""Read a graph from an edge list, or a Matrix Market, DIMACS, METIS or binary CSR file.

    Vertex ids stay as the file writes them. The options are for files that leave something open,
    and the error for such a file names the one to use.

    Parameters
    ----------
    path : str or path
        The file, perhaps compressed with gzip, bzip2 or zstd, or a folder of Parquet parts. For
        Graphalytics, the ``.v``, the ``.e`` or the ``.properties`` file.
    directed : bool, optional
        By default a graph is directed, unless its file says otherwise.
    format : str, optional
        "edges", "graphalytics", "parquet", "mtx", "dimacs", "metis", "bcsr", "bwcsr" or "bcsc".
        By default the file's first lines decide, and then its extension.
    columns : sequence of str or int, optional
        The names, or the positions from 0, of an edge list's source, target and any weight.
    header : bool, optional
        Whether an edge list's first line, comments aside, names the columns.
    separator : str, optional
        The character between an edge list's fields. ``" "`` is any run of spaces and tabs.
    decimal : {".", ","}, optional
        The decimal mark, where a number such as ``1,250`` leaves it open.
    skip_lines : int
        The number of lines to pass over at the top.
    string_ids : bool, optional
        Whether an edge list's vertex ids are strings and not integers.
    keep_repeats : bool
        The same as ``repeats="keep"``.
    encoding : str, optional
        The encoding of text that is not UTF-8 and has no byte-order mark, such as ``"cp1252"``.
    repeats : {"min", "sum", "max", "keep"}, optional
        How repeated edges merge, as in `Graph.from_edges`. By default binary CSR and the Parquet
        of `write_graph` keep them, and other files merge them into the lightest.

    Returns
    -------
    Graph
        On the host. A large ``.bcsr`` file is mapped, and must not change while the graph is used.

    Raises
    ------
    ValueError
        If the file is damaged or ambiguous, with its name, the line and the cause.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("roads.csv").write_text("from,to,length\n10,20,4\n20,30,1\n10,30,7\n")
    >>> g = tg.read_graph("roads.csv")
    >>> g.vertex_ids.tolist(), tg.sssp(g, 10).distance.tolist()
    ([10, 20, 30], [0.0, 4.0, 5.0])
    """
    from trackgraph._formats import edge_tables, stored_graphs
    from trackgraph._formats.tables import file_io as disk

    file = disk.as_path("path", path)
    if format is not None and format not in get_args(Format):
        raise ValueError(f"format is {format!r}, but must be one of {get_args(Format)}")
    direction, wanted = _choice("directed", directed), _columns(columns)
    keep_repeats = _choice("keep_repeats", keep_repeats) == _YES
    if keep_repeats or repeats is not None:
        repeats = get_args(Repeats)[repeats_of(repeats, keep_repeats)]
    text_options = {
        "header": _choice("header", header),
        **text,
        "string_ids": _choice("string_ids", string_ids),
    }
    file.stat()  # Python's own error for a missing file has errno and filename.
    if format == "parquet" or (format is None and edge_tables.is_columnar(file)):
        if given := [name for name, value in text_options.items() if value]:
            raise ValueError(f"{file}: {given[0]} does not apply to Parquet or Arrow files")
        if facts := stored_graphs.facts_of(file):
            building = stored_graphs.options_of(facts, directed, repeats)
            return stored_graphs.read(file, facts, wanted, building)
        ends, says_undirected = edge_tables.read(file, wanted, direction == _DETECT)
        with _naming(file):
            is_directed = direction != _NO and not says_undirected
            return Graph.from_edges(*ends, directed=is_directed, renumber=True, repeats=repeats)
    options = {"format": format or "", "directed": direction, **text_options}
    options |= {} if wanted is None else {"columns": wanted}
    return _parse(file, options, repeats)


def _parse(file: Path, options: dict[str, Any], repeats: Repeats | None) -> Graph:
    path = np.frombuffer(os.fsencode(file), np.uint8)
    parsed = engine.parse_graph("cpu", path=path, options=options)
    found, ids = parsed.contents, parsed.contents.vertex_ids
    if len(parsed.name_offsets):
        buffers = [None, pa.py_buffer(parsed.name_offsets), pa.py_buffer(parsed.name_text)]
        ids = pa.Array.from_buffers(pa.large_string(), len(parsed.name_offsets) - 1, buffers)
    with _naming(file):
        if found.offsets is not None:
            rows = found.offsets, found.target, found.weights
            graph = Graph.from_csr(*rows, directed=found.directed, copy=False)
            if repeats in (None, "keep"):
                return graph
            options = {"directed": graph.directed, "num_vertices": graph.num_vertices}
            return Graph.from_edges(*graph._edges_as_given(), repeats=repeats, **options)
        graph = Graph.from_edges(
            found.source,
            found.target,
            found.weights,
            directed=found.directed,
            num_vertices=None if ids is None else len(ids),
            renumber=ids is None,
            repeats=repeats,
        )
        return graph if ids is None else graph._labelled(ids)


@contextlib.contextmanager
def _naming(file: Path) -> Iterator[None]:
    """Report what is wrong with a file's arrays as wrong with the file."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise ValueError(f"{file}: {error}") from None


def _choice(name: str, value: Any) -> int:
    if value is None:
        return _DETECT
    return _YES if checks.flag(name, value) else _NO


def _columns(columns: Any) -> list[dict[str, Any]] | None:
    if columns is None:
        return None
    if not isinstance(columns, (list, tuple)):
        raise TypeError(f"columns must be a list or tuple of names or positions, not {columns!r}")
    if "" in columns:
        raise ValueError("columns has an empty name; give that column's position")
    return [
        {"name": c} if isinstance(c, str) else {"position": checks.integer(f"columns[{i}]", c)}
        for i, c in enumerate(columns)
    ]
