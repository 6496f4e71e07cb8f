"""Tables of many events. One pass notes where each event lies, so that it can be read alone."""

from __future__ import annotations

import collections
import functools
import itertools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._formats import blocks, columnar, disk, naming
from trackgraph._formats.blocks import Block
from trackgraph._formats.options import EventOptions
from trackgraph._formats.sheet import Sheet, expected_names
from trackgraph._formats.vocabulary import Vocabulary

_ROWS_OF_BLOCK = 1 << 16  # in memory
_BLOCKS_KEPT = 3  # An event may begin in one block and end in another.
_BYTES_AHEAD = 128 << 20  # of the events that are read before they are asked for

# A part is the least that can be read by itself, such as a row group. It yields blocks, of which
# the first pass needs only the named column.
_Part = Callable[[str | None], Iterator[Block]]


class EventTable:
    """A file, a folder of Parquet files or a table in memory, with a column that names events."""

    def __init__(
        self, name: str, source: Any, vocabulary: Vocabulary, options: EventOptions
    ) -> None:
        self._options, self._expected = options, expected_names(vocabulary, options.columns)
        self.files: list[Path] = []
        if isinstance(source, Path):
            self.files = columnar.parts_of(source) if source.is_dir() else [source]
            self.origin = str(source)
            self._parts = [part for file in self.files for part in self._parts_of(source, file)]
        else:
            whole = blocks.read(name, source, (), options.text)
            self.origin, firsts = whole.origin, range(0, max(len(whole), 1), _ROWS_OF_BLOCK)
            slices = (whole.slice(first, first + _ROWS_OF_BLOCK) for first in firsts)
            self._parts = [functools.partial(_in_memory, block) for block in slices]
        if not self._parts:
            raise FileNotFoundError(f"{source} has no Parquet files")
        self.versions = {file: disk.version(file) for file in self.files}
        self._cursor = _Cursor(self._parts)
        self._ready: dict[int | str, Block] = {}
        self.header = Sheet(self._cursor.block(0, 0).take(np.arange(0)), vocabulary, options)

    @functools.cached_property
    def places(self) -> dict[int | str, list[tuple[int, int]]]:
        """The part and the block within it of each event's rows, in the order of their numbers."""
        places = collections.defaultdict(list)
        by_name = not isinstance(self._options.columns.get("event"), int)
        column = self.header.name_of("event") if by_name else None
        for part, read in enumerate(self._parts):
            for number, block in enumerate(read(column)):
                for event in np.unique(self._events_in(block)).tolist():
                    places[event].append((part, number))
        return {event: places[event] for event in sorted(places, key=_event_order)}

    def rows_of(self, event: int | str) -> Block:
        """Return an event's rows, which may be none. One row of lists becomes many rows."""
        if len(self.files) == 1 and disk.version(self.files[0]) != self.versions[self.files[0]]:
            raise ValueError(
                f"{self.origin} has changed since read_events was called; call it again"
            )
        ready = self._ready
        if event in self.places and event not in ready:
            ready = self._ready = self._gathered(self._with_followers(event))
        rows = ready.get(event, self.header.block)
        if rows.has_row_for_each_event:
            if len(rows) > 1:
                raise ValueError(f"{self.origin}: the event {event} has {len(rows)} rows of lists")
            return rows.exploded(f"{rows.origin}, event {event}")
        return rows

    @functools.cached_property
    def _is_in_order(self) -> bool:
        return all(a[-1] <= b[0] for a, b in itertools.pairwise(self.places.values()))

    def _gathered(self, events: Sequence[int | str]) -> dict[int | str, Block]:
        """Return the rows of some events, from one pass over the blocks that hold them."""
        parts, owners = [], []
        for place in sorted({place for event in events for place in self.places[event]}):
            block = self._cursor.block(*place)
            owner = _positions_among(events, self._events_in(block))
            parts.append(block.take(np.flatnonzero(owner >= 0)))
            owners.append(owner[owner >= 0])
        rows, owner = blocks.concatenated(parts), np.concatenate(owners)
        if len(events) == 1:
            return {events[0]: rows}
        groups = np.split(np.argsort(owner, kind="stable"), np.cumsum(np.bincount(owner))[:-1])
        return dict(zip(events, map(rows.take, groups), strict=True))

    def _with_followers(self, event: int | str) -> list[int | str]:
        """Return an event, and those that are worth reading in the same pass.

        Where the rows are in no order, each event takes a pass. So the longer the events have been
        asked for in turn, the more of them are read at once.
        """
        if self._is_in_order:
            return [event]
        events, ready = list(self.places), self._ready
        first = events.index(event)
        if not first or events[first - 1] not in ready:
            return [event]
        size = sum(column.nbytes for rows in ready.values() for column in rows.columns)
        return events[first : first + max(1, int(len(ready) * min(8, _BYTES_AHEAD / (size + 1))))]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_ready": {}}

    def _events_in(self, block: Block) -> Any:
        return Sheet(block, {}, self._options).labels("event") if len(block) else np.arange(0)

    def _parts_of(self, folder: Path, file: Path) -> list[_Part]:
        with file.open("rb") as opened:
            magic = opened.read(len(columnar.IPC_FILE))
        if not magic.startswith(columnar.PARQUET):
            is_ipc = magic.startswith(columnar.MAGIC)
            return [functools.partial(_whole_file, file, is_ipc, self._expected, self._options)]
        with columnar.open_parquet(file) as parquet:
            sizes = [parquet.metadata.row_group(i).num_rows for i in range(parquet.num_row_groups)]
        firsts = np.cumsum([0, *sizes]).tolist()
        groups: list[tuple[int | None, int]] = [
            (i, first) for i, first in enumerate(firsts[:-1]) if sizes[i]
        ]
        return [
            functools.partial(_row_group, folder, file, *group) for group in groups or [(None, 0)]
        ]


def _event_order(event: int | str) -> list[str | int]:
    return ["", event] if isinstance(event, int) else naming.natural_order(event)


def _positions_among(events: Sequence[int | str], labels: Any) -> NDArray[Any]:
    """Return the position of each row's event, or -1."""
    if len(events) == 1:
        return np.where(labels == events[0], 0, -1)
    positions = {event: i for i, event in enumerate(events)}
    distinct, of_rows = np.unique(labels, return_inverse=True)
    return np.take([positions.get(label, -1) for label in distinct.tolist()], of_rows)


def _in_memory(block: Block, column: str | None) -> Iterator[Block]:
    yield block


def _whole_file(
    file: Path, is_ipc: bool, expected: Sequence[str], options: EventOptions, column: str | None
) -> Iterator[Block]:
    if is_ipc:
        return blocks.of_batches(file, columnar.ipc_batches(file, pa.OSFile(str(file))))
    return blocks.of_bytes(file, disk.pieces(file), expected, options.text)


def _row_group(
    folder: Path, file: Path, group: int | None, first_row: int, column: str | None
) -> Iterator[Block]:
    with columnar.open_parquet(file) as parquet:
        batches = iter([parquet.schema_arrow.empty_table()])
        if group is not None:
            # ACTS puts up to a thousand events into a row group, which is too much to hold.
            metadata = parquet.metadata
            rows = max(
                1, disk.PIECE * metadata.num_rows // max(1, columnar.unpacked_size(metadata))
            )
            names = [column] if column in parquet.schema_arrow.names else None
            batches = parquet.iter_batches(rows, [group], names, use_threads=False)
        for block in blocks.of_batches(file, batches, first_row):
            yield blocks.with_keys(folder, file, block)


class _Cursor:
    """Reads on from where it stopped, so that going through the events in order takes one pass."""

    def __init__(self, parts: list[_Part]) -> None:
        self._parts, self._lock = parts, threading.Lock()
        self._recent: dict[tuple[int, int], Block] = {}
        self._blocks: Iterator[Block] = iter(())
        self._next: tuple[int, int] | None = None
        self._process = os.getpid()

    def block(self, part: int, number: int) -> Block:
        with self._lock:
            if (part, number) not in self._recent:
                self._advance(part, number)
            return self._recent[part, number]

    def _advance(self, part: int, number: int) -> None:
        # After an error the place is unknown, and after a fork the open file is not ours alone.
        place, self._next = self._next if self._process == os.getpid() else None, None
        if place is None or place[0] != part or place[1] > number:
            self._blocks, place, self._process = self._parts[part](None), (part, 0), os.getpid()
        for passed in range(place[1], number + 1):
            if len(self._recent) == _BLOCKS_KEPT:
                del self._recent[next(iter(self._recent))]
            if (block := next(self._blocks, None)) is None:
                raise ValueError(
                    "the table has changed since read_events was called; call it again"
                )
            self._recent[part, passed] = block
        self._next = part, number + 1

    def __reduce__(self) -> Any:
        return _Cursor, (self._parts,)
