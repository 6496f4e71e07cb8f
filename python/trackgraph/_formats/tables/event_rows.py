"""Two ways to fetch one event's rows from a table: from the table itself, or from a sorted copy."""

from __future__ import annotations

import collections
import dataclasses
import itertools
import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._formats.tables import row_blocks
from trackgraph._formats.tables.row_blocks import Block

_BLOCKS_KEPT = 3  # An event may begin in one block and end in another.
_BYTES_SORTED_AT_ONCE = 64 << 20


class Grouped(NamedTuple):
    """A block, and the indices of each event's rows in it."""

    block: Block
    rows: dict[int | str, NDArray[np.intp]]


class Cursor:
    """Reads on from where it stopped, so that going through a sorted table takes one pass."""

    def __init__(self, read_part: Callable[[int], Iterator[Grouped]]) -> None:
        self.rows_read = 0
        self._read_part, self._process = read_part, os.getpid()
        self._recent: dict[tuple[int, int], Grouped] = {}
        self._blocks: Iterator[Grouped] = iter(())
        self._next: tuple[int, int] | None = None

    def pieces(self, event: int | str, places: Sequence[tuple[int, int]]) -> Iterator[Block]:
        """Yield an event's rows from the blocks that hold it, given as (part, number) pairs."""
        for place in places:
            if place not in self._recent:
                self._advance(*place)
            block, rows = self._recent[place]
            yield block.take(rows[event])

    def _advance(self, part: int, number: int) -> None:
        # After an error we do not know how far the file was read.
        # After a fork, the parent shares the open file.
        place, self._next = self._next if self._process == os.getpid() else None, None
        if place is None or place[0] != part or place[1] > number:
            self._blocks, place, self._process = self._read_part(part), (part, 0), os.getpid()
        for passed, grouped in zip(range(place[1], number + 1), self._blocks, strict=False):
            if len(self._recent) == _BLOCKS_KEPT:
                del self._recent[next(iter(self._recent))]
            self._recent[part, passed] = grouped
            self.rows_read += len(grouped.block)
        self._next = part, number + 1


class SortedCopy:
    """A temporary file in which the rows of each event lie together, in a few Arrow batches."""

    def __init__(self, table: Iterable[Grouped]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  It lives as long as this object.
        weakref.finalize(self, self._file.close)
        self._batches: dict[int | str, list[tuple[Block, int, int]]] = collections.defaultdict(list)
        # Only blocks of one file and one dialect are joined, so errors still name the right file.
        kinds = itertools.groupby(
            table, lambda g: (g.block.origin, g.block.decimal_comma, g.block.replaced)
        )
        for _, alike in kinds:
            while stretch := _next_stretch(alike):
                self._append(stretch)
        self._file.flush()

    def pieces(self, event: int | str) -> Iterator[Block]:
        """Yield an event's rows, in the order that they have in the table."""
        for template, offset, size in self._batches[event]:
            raw = pa.py_buffer(os.pread(self._file.fileno(), size, offset))
            places, *columns = pa.ipc.open_stream(raw).read_next_batch().columns
            labels = None if template.row_labels is None else columns.pop().to_numpy()
            yield dataclasses.replace(
                template, columns=columns, places=places.to_numpy(), row_labels=labels
            )

    def _append(self, stretch: list[Grouped]) -> None:
        rows_by_event, first = collections.defaultdict(list), 0
        for block, groups in stretch:
            for event, rows in groups.items():
                rows_by_event[event].append(rows + first)
            first += len(block)
        whole = row_blocks.concatenated(block for block, _ in stretch)
        columns = [pa.array(np.asarray(whole.places, np.int64)), *whole.columns]
        columns += [] if whole.row_labels is None else [pa.array(whole.row_labels)]
        batch = pa.record_batch(columns, names=[""] * len(columns))
        template = dataclasses.replace(whole.take(np.arange(0)), columns=[], places=range(0))
        for event, pieces in rows_by_event.items():
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, batch.schema) as stream:
                stream.write(batch.take(np.concatenate(pieces)))
            self._batches[event].append((template, self._file.tell(), sink.tell()))
            self._file.write(sink.getvalue())


def _next_stretch(table: Iterator[Grouped]) -> list[Grouped]:
    """Take as many blocks as are sorted in memory at once."""
    stretch, size = [], 0
    while size < _BYTES_SORTED_AT_ONCE and (grouped := next(table, None)):
        stretch.append(grouped)
        size += sum(column.nbytes for column in grouped.block.columns)
    return stretch
