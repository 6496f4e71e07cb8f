"""Files of tracks: our Parquet, acorn's lines of hit ids, and ACTS's tables."""

from __future__ import annotations

import itertools
import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._bridge.gpu_array import on_host
from trackgraph._bridge.memory import afford
from trackgraph._formats import acts, columnar, disk, text, words
from trackgraph._formats.sheet import Sheet, sheet_in
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import find_ids
from trackgraph._tracking.tracks import Tracks

_VOCABULARY = {
    "hit_ids": ("measurements", "measurements_id"),
    "hits": (),
    "track_id": (),
    "hit_id": ("measurement_id",),
    "nOutliers": (),
}
_MEMORY_PER_BYTE = 24  # of acorn's lines, each of whose ids becomes a string
_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".txt": "acorn", ".csv": "acts"}


def format_of(path: Path, given: str | None) -> str:
    """Return the format in which to write a file."""
    chosen = _FORMATS.get(disk.plain_suffix(path)) if given is None else given
    if chosen not in _FORMATS.values():
        cause = (
            f"{path} does not end in .parquet, .txt or .csv"
            if given is None
            else f"format is {given!r}"
        )
        raise ValueError(f"{cause}; choose format='parquet', 'acorn' or 'acts'")
    return str(chosen)


def tracks_of_ids(offsets: NDArray[Any], ids: NDArray[Any], hits: Any = None) -> Tracks:
    """Return tracks that know their entries to be ids."""
    checked = Tracks.from_offsets(offsets, ids)
    return Tracks._of(checked.offsets, ids if hits is None else hits, ids, None, "cpu")


def read(path: Path, given: str | None) -> Tracks:
    """Read tracks in the given format, or in the one that the file's contents and name suggest."""
    if given is not None:
        format_of(path, given)
    raw = disk.contents(path)
    if given == "acorn" or (given is None and _is_acorn(path, raw)):
        afford(path, _MEMORY_PER_BYTE * len(raw))
        return _from_lines(path, text.decode(raw))
    sheet = sheet_in(path, raw, _VOCABULARY, {})
    sheet.assume(acts.TRACK_COLUMNS)
    if "prototracks" in path.name or given == "acts":
        sheet.assume(acts.PROTO_TRACK_COLUMNS)
    if "hit_ids" in sheet:
        acts.warn_of_outliers(sheet)
        offsets, ids = sheet.lists("hit_ids")
        hits = Tracks.from_offsets(*sheet.lists("hits")) if "hits" in sheet else None
        if hits is not None and not np.array_equal(hits.offsets, offsets):
            raise ValueError(f"{path}: the lists in hits and in hit_ids have different lengths")
        return tracks_of_ids(offsets, ids, None if hits is None else hits.hits)
    if "hits" in sheet:
        return Tracks.from_offsets(*sheet.lists("hits"))
    if "track_id" in sheet and "hit_id" in sheet:
        return _from_entries(sheet)
    raise ValueError(
        f"{path}: there is no column hit_ids or Measurements_ID, nor trackId with measurementId; "
        "for a file without a header, choose format='acorn' or 'acts'"
    )


def _is_acorn(path: Path, raw: bytes) -> bool:
    opening = text.without_comments(text.decode(raw[: 1 << 16]))
    has_header = re.search(r"(track|measurements?|hit)[ _-]?id", opening, re.IGNORECASE)
    return not (has_header or columnar.is_columnar(raw) or disk.plain_suffix(path) == ".csv")


def _from_lines(path: Path, contents: str) -> Tracks:
    lines = text.numbered_lines(text.without_comments(contents).replace('"', ""))
    rows = {number: re.findall(r"[^\s,;]+", line) for number, line in lines}
    rows = dict(itertools.dropwhile(lambda row: _is_title(row[1]), rows.items()))
    offsets = np.cumsum([0, *map(len, rows.values())])

    def complain(entry: int, cause: str) -> ValueError:
        line = list(rows)[np.searchsorted(offsets, entry, "right") - 1]
        return ValueError(f"{path}, line {line}: a hit id {cause}")

    if not rows and text.without_comments(contents).strip():
        raise ValueError(f"{path}: no line is a list of hit ids")
    entries = pa.array(itertools.chain.from_iterable(rows.values()), pa.string())
    return tracks_of_ids(offsets, words.integers(entries, complain).to_numpy())


def _is_title(line: list[str]) -> bool:
    return not line or (line[0][0].isalpha() and 2 * sum(map(str.isdigit, line)) <= len(line))


def _from_entries(sheet: Sheet) -> Tracks:
    """Group rows by track, in the order in which the tracks first appear."""
    track, ids = sheet.integers("track_id"), sheet.integers("hit_id")
    first_rows = find_ids(track, track)
    lengths = np.unique(first_rows, return_counts=True)[1]
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    return tracks_of_ids(offsets, ids[np.argsort(first_rows, kind="stable")])


def encode(tracks: Tracks, kind: str, event: Event | None) -> bytes:
    """Return the contents of a file of tracks."""
    if kind == "parquet":
        return columnar.encode(as_columns(tracks), {})
    if len(empty := np.flatnonzero(np.diff(on_host(tracks.offsets)) == 0)):
        raise ValueError(f"track {empty[0]} is empty, which only Parquet can hold")
    if kind == "acorn":
        lines = (" ".join(map(str, ids)) + "\n" for ids in tracks.to_arrow().to_pylist())
        return "".join(lines).encode()
    if event is None:
        raise ValueError("ACTS's proto-tracks hold each hit's x, y and z; give event=")
    return acts.proto_tracks(tracks, event).encode()


def as_columns(tracks: Tracks) -> dict[str, pa.Array]:
    """Return the columns of our Parquet file. Tracks that were read as ids have no positions."""
    columns = {} if tracks._hit_ids is None else {"hit_ids": tracks.to_arrow()}
    if tracks.hits is not tracks._hit_ids:
        columns["hits"] = pa.ListArray.from_arrays(on_host(tracks.offsets), on_host(tracks.hits))
    return columns
