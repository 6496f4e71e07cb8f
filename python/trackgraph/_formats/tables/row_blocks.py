"""Reads tables from files and from memory in blocks of rows, without interpreting the columns."""

from __future__ import annotations

import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._bridge import engine
from trackgraph._bridge.memory import afford, naming_shortage
from trackgraph._formats.tables import columnar, file_io, root_files
from trackgraph._interop.arrow_types import as_arrow, is_lists, plain
from trackgraph._interop.keywords import Options
from trackgraph._interop.tables import columns_of, unnamed_index
from trackgraph._results.table import as_column

_SPLITTING_OPTIONS = ("separator", "skip_lines", "encoding")


@dataclasses.dataclass(frozen=True)
class Block:
    """Some rows of a table as plain Arrow columns, with their origin for error messages."""

    origin: str
    names: list[str] | None  # None if the table has no header
    columns: list[pa.Array]
    places: NDArray[np.int64] | range  # each row's line in a text, or its row in any other table
    is_text: bool = False
    decimal_comma: bool = False  # whether a number in the text had a decimal comma
    replaced: bool = False  # whether bytes that were not valid text had to be replaced
    row_labels: NDArray[Any] | None = None  # the unnamed index of a pandas frame
    is_per_event: bool = False  # whether the rows are known to be events, with lists in their cells
    is_exploded: bool = False  # whether these were one event's lists, whose number is now gone

    def __len__(self) -> int:
        return len(self.places)

    @property
    def names_of_single_values(self) -> list[str]:
        """The columns whose cells are not lists."""
        return [n for n, c in zip(self.names or (), self.columns, strict=False) if not is_lists(c)]

    @property
    def has_row_for_each_event(self) -> bool:
        """Whether all cells but the event's number are lists."""
        is_shaped_so = len(self.columns) > 2 and len(self.names_of_single_values) == 1
        return self.is_per_event or is_shaped_so

    def take(self, rows: NDArray[Any]) -> Block:
        """Return a copy of some rows."""
        columns = [column.take(rows) for column in self.columns]
        places = np.asarray(self.places)[rows]
        labels = None if self.row_labels is None else self.row_labels[rows]
        return dataclasses.replace(self, columns=columns, places=places, row_labels=labels)

    def slice(self, first: int, limit: int) -> Block:
        """Return a view of consecutive rows."""
        columns = [column[first:limit] for column in self.columns]
        places = self.places[first:limit]
        labels = None if self.row_labels is None else self.row_labels[first:limit]
        return dataclasses.replace(self, columns=columns, places=places, row_labels=labels)

    def exploded(self, origin: str) -> Block:
        """Turn one row of lists into a row for each entry. Other cells and nulls are left out."""
        named = zip(self.names or (), self.columns, strict=True)
        cells = [
            (name, column) for name, column in named if is_lists(column) and not column.null_count
        ]
        columns = [plain(column.flatten()) for _, column in cells]
        if len(lengths := set(map(len, columns))) > 1:
            example = {len(column): name for (name, _), column in zip(cells, columns, strict=True)}
            raise ValueError(
                f"{origin}: the lists of the event have the lengths {sorted(lengths)}, as in "
                f"{' and '.join(example[length] for length in sorted(lengths))}"
            )
        rows = range(max(lengths, default=0))
        return Block(origin, [name for name, _ in cells], columns, rows, is_exploded=True)


def concatenated(blocks: Iterable[Block]) -> Block:
    """Join the blocks of one table, of which there is at least one."""
    first, *others = parts = list(blocks)
    if not others:
        return first
    for block in others:
        if block.names != first.names:
            raise ValueError(
                f"{block.origin} has the columns {block.names}, "
                f"but {first.origin} has {first.names}"
            )
    parts = [block for block in parts if len(block)] or [first]
    afford(first.origin, sum(column.nbytes for block in parts for column in block.columns))
    by_column = zip(*(block.columns for block in parts), strict=True)
    try:
        columns = [_joined(pieces) for pieces in by_column]
    except pa.ArrowException as error:
        raise ValueError(f"{first.origin}: the parts of the table disagree ({error})") from None
    places = np.concatenate([np.asarray(block.places, np.int64) for block in parts])
    replaced = any(block.replaced for block in parts)
    labelled = [block.row_labels for block in parts if block.row_labels is not None]
    labels = np.concatenate(labelled) if len(labelled) == len(parts) else None
    return dataclasses.replace(
        first, columns=columns, places=places, replaced=replaced, row_labels=labels
    )


def _joined(pieces: Sequence[pa.Array]) -> pa.Array:
    """Join a column, whose type may have grown from one part to the next."""
    tables = [pa.table({"": piece}) for piece in pieces]
    return plain(pa.concat_tables(tables, promote_options="permissive")[0])


def read(name: str, source: Any, expected: Sequence[str], options: Options) -> Block:
    """Return a whole table. The `expected` names help to find the header of a text."""
    if not isinstance(source, (str, os.PathLike)):
        if not hasattr(source, "__getitem__") and not hasattr(source, "__arrow_c_stream__"):
            raise TypeError(f"{name} must be a path or a table, not {type(source).__name__}")
        return of_table(f"the table {name}", source)
    path = file_io.as_path(name, source)
    if not path.is_dir():
        return concatenated(of_bytes(path, file_io.pieces(path), expected, options))
    if not (parts := columnar.parts_of(path)):
        raise ValueError(f"{path}: this folder has no Parquet parts; for events, use read_events")
    whole = concatenated(with_keys(path, part, read(name, part, (), options)) for part in parts)
    return dataclasses.replace(whole, origin=str(path), places=range(len(whole)))


def with_keys(folder: Path, part: Path, block: Block) -> Block:
    """Add the columns that a partitioned table keeps in its folders' names."""
    for key, value in columnar.keys_of(folder, part).items():
        if key not in (block.names or ()):
            column = plain(pa.repeat(int(value) if value.isdecimal() else value, len(block)))
            names, columns = [*(block.names or ()), key], [*block.columns, column]
            block = dataclasses.replace(block, names=names, columns=columns)
    return block


def of_table(origin: str, table: Any, first_row: int | None = None) -> Block:
    """Return a table that is in memory."""
    found = columns_of(origin, table, first_row)
    try:
        columns = [_as_arrow(str(column.name), column.values) for column in found]
    except (pa.ArrowException, OverflowError) as error:
        raise ValueError(f"{origin} is not a table: {error}") from None
    if len(lengths := set(map(len, columns))) > 1:
        raise ValueError(f"{origin} is not a table: its columns have the lengths {sorted(lengths)}")
    rows = range(first_row or 0, (first_row or 0) + max(lengths, default=0))
    labels = unnamed_index(table)
    return Block(origin, [str(column.name) for column in found], columns, rows, row_labels=labels)


def _as_arrow(name: str, values: Any) -> pa.Array:
    # Lists of one hit each would pass for a column of numbers.
    has_lists = isinstance(values, list) and values and all(isinstance(v, list) for v in values)
    if has_lists or hasattr(values, "isna"):  # pandas writes a missing value as NaN.
        return plain(pa.array(values))
    arrow = None if hasattr(values, "__cuda_array_interface__") else as_arrow(values)
    return plain(pa.array(as_column(name, values))) if arrow is None else arrow


def of_bytes(
    path: Path, pieces: Iterator[bytes], expected: Sequence[str], options: Options
) -> Iterator[Block]:
    """Yield the blocks of Parquet, Arrow IPC or delimited text. The first bytes tell which."""
    first = next(pieces, b"")
    pieces = itertools.chain([first], pieces)
    if first.startswith(root_files.MAGIC):
        raise ValueError(f"{path}: a ROOT file cannot be read from an archive or a pipe; unpack it")
    if not first.startswith(columnar.MAGIC):
        yield from of_text(path, pieces, options, expected=list(expected))
    elif (raw := file_io.joined(path, pieces)).startswith(columnar.PARQUET):
        yield of_table(str(path), columnar.read_parquet(path, columnar.open_parquet(path, raw)))
    else:
        yield from of_batches(path, columnar.ipc_batches(path, pa.BufferReader(raw)))


def of_batches(
    path: Path, batches: Iterator[pa.RecordBatch], first_row: int = 0
) -> Iterator[Block]:
    """Yield a block for each of a file's batches."""
    with columnar.blaming(path):
        for batch in batches:
            yield of_table(str(path), batch, first_row)
            first_row += len(batch)


def of_text(path: Path, pieces: Iterator[bytes], options: Options, **how: Any) -> Iterator[Block]:
    """Yield a block for each piece of a text. Go guesses its dialect, and cuts it into cells."""
    settings = {key: options[key] for key in _SPLITTING_OPTIONS if key in options} | how
    splitter = engine.new_splitter("cpu", name=str(path), options=settings)
    following = itertools.chain([next(pieces, b"")], pieces, [None])
    for piece, after in itertools.pairwise(following):
        data = np.frombuffer(piece or b"", np.uint8)
        with naming_shortage(path):
            rows = engine.split_text("cpu", splitter=splitter, data=data, is_last=after is None)
        buffers = [None, pa.py_buffer(rows.cells.offsets), pa.py_buffer(rows.cells.text)]
        cells = pa.Array.from_buffers(pa.large_string(), len(rows.cells.offsets) - 1, buffers)
        afford(path, 2 * cells.nbytes)
        columns = [cells.take(np.arange(i, len(cells), rows.width)) for i in range(rows.width)]
        names = rows.names or None
        yield Block(str(path), names, columns, rows.lines, True, rows.decimal_comma, rows.replaced)
