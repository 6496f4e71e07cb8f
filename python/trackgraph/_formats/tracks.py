"""Files of tracks: our Parquet, acorn's lines of hit ids, and ACTS's tables."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from trackgraph._bridge.gpu_array import on_host
from trackgraph._bridge.memory import afford
from trackgraph._formats import acts, blocks, columnar, disk, trackml
from trackgraph._formats.blocks import Block
from trackgraph._formats.options import EventOptions, TextOptions
from trackgraph._formats.sheet import Sheet, expected_names
from trackgraph._interop.caller import warn
from trackgraph._interop.ids import find_ids
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import with_ids
from trackgraph._tracking.tracks import Tracks, tracks_of_ids

_VOCABULARY = {
    "hit_ids": ("measurements", "measurements_id"),
    "hits": (),
    "track_id": ("track",),
    "hit_id": ("measurement_id", "hit"),
    "nOutliers": (),
}
_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".txt": "acorn", ".csv": "acts"}
_LINES_SEARCHED = 100  # for a header
_FAR_LONGER = 10  # times
_NO_TRACK = -1  # as in Tracks.labels, and in the labels of scikit-learn's clusterings


def format_of(path: Path, given: str | None) -> str:
    """Return the format in which to write a file."""
    chosen = _FORMATS.get(disk.plain_suffix(path)) if given is None else given
    if chosen not in (*_FORMATS.values(), "submission"):
        cause = (
            f"{path} does not end in .parquet, .txt or .csv"
            if given is None
            else f"format is {given!r}"
        )
        raise ValueError(f"{cause}; choose format='parquet', 'acorn', 'acts' or 'submission'")
    return str(chosen)


def read(path: Path, given: str | None, event: int | str | None, text: TextOptions) -> Tracks:
    """Read tracks in the given format, or in the one that the file's contents and name suggest."""
    if given is not None:
        format_of(path, given)
    options, expected = EventOptions(text=text), expected_names(_VOCABULARY, {})
    if path.is_dir():
        return _from_block(blocks.read("path", path, expected, text), given, event, options)
    pieces = []  # They are kept, since a pipe cannot be read twice.
    for piece in disk.pieces(path):
        afford(path, len(piece))
        pieces.append(piece)
    table = blocks.of_bytes(path, iter(pieces), expected, text)  # Nothing is parsed yet.
    tracks = _as_lines(path, pieces, given, options)
    if tracks is None:
        return _from_block(blocks.concatenated(table), given, event, options)
    if not given and _look_like_rows(tracks):
        if (block := blocks.concatenated(table)).names is not None:
            return _from_block(block, given, event, options)
        _refuse_rows_without_header(path)
    if event is not None:
        raise ValueError(f"{path}: acorn's files have no column of events to choose by")
    return tracks


def _as_lines(
    path: Path, pieces: list[bytes], given: str | None, options: EventOptions
) -> Tracks | None:
    """Return a track for each line, unless the file is plainly a table."""
    if given not in ("acorn", None) or (pieces and pieces[0].startswith(columnar.MAGIC)):
        return None
    lines = blocks.of_text(path, iter(pieces), options.text, ragged=True)
    first = next(lines)
    if not given and _is_table(path, first):
        return None
    return _from_lines(blocks.concatenated([first, *lines]), options)


def of_table(table: Any, given: str | None, event: int | str | None, text: TextOptions) -> Tracks:
    """Read tracks from a table in memory, as if it were a file."""
    if given not in (None, "acts", "submission"):
        raise ValueError(f"format is {given!r}, but for a table it can be 'acts' or 'submission'")
    return _from_block(blocks.read("path", table, (), text), given, event, EventOptions(text=text))


def _from_block(
    block: Block, given: str | None, event: int | str | None, options: EventOptions
) -> Tracks:
    sheet = _sheet(block, given, options)
    if event is not None:
        if not len(rows := np.flatnonzero(sheet.labels("event") == event)):
            raise ValueError(
                f"{block.origin}: there is no event {event!r} in {sheet.name_of('event')}"
            )
        sheet = _sheet(block.take(rows), given, options)
    sheet.refuse_several_events("choose one with event=")
    if sheet.block.has_row_for_each_event and "event" in sheet and len(sheet) == 1:
        # ACTS's Parquet output. Its hit_ids are positions among the event's simulated hits.
        tracks = Sheet(sheet.block.exploded(block.origin), _VOCABULARY, options)
        if "majority_particle_id" in (tracks.block.names or ()):
            return Tracks.from_offsets(*tracks.lists("hit_ids"))
    return _from_table(sheet, given)


def _sheet(block: Block, given: str | None, options: EventOptions) -> Sheet:
    sheet = Sheet(block, _VOCABULARY, options)
    sheet.assume(acts.TRACK_COLUMNS)
    if "prototracks" in Path(block.origin).name or given == "acts":
        sheet.assume(acts.PROTO_TRACK_COLUMNS)
    if given == "submission":
        sheet.assume(trackml.SUBMISSION_COLUMNS)
    return sheet


def _from_table(sheet: Sheet, given: str | None) -> Tracks:
    if "hit_ids" in sheet:
        acts.warn_of_outliers(sheet)
        offsets, ids = sheet.lists("hit_ids")
        hits = Tracks.from_offsets(*sheet.lists("hits")) if "hits" in sheet else None
        if hits is not None and not np.array_equal(hits.offsets, offsets):
            raise ValueError(
                f"{sheet.origin}: the lists in hits and in hit_ids have different lengths"
            )
        return tracks_of_ids(offsets, ids, None if hits is None else hits.hits)
    if "hits" in sheet:
        return Tracks.from_offsets(*sheet.lists("hits"))
    if "track_id" in sheet and "hit_id" in sheet:
        return _from_entries(sheet, given)
    raise ValueError(
        f"{sheet.origin}: there is no column hit_ids or Measurements_ID, nor trackId with "
        "measurementId; for a file without a header, choose format='acorn', 'acts' or 'submission'"
    )


def _opening(lines: Block) -> list[str]:
    cells = lines.columns[0][:_LINES_SEARCHED].cast(pa.large_binary()).to_pylist()
    return [cell.decode("ascii", "ignore") for cell in cells]


def _is_table(path: Path, lines: Block) -> bool:
    """Tell a table from acorn's lines, which hold nothing but ids."""
    opening = "\n".join(_opening(lines))
    is_acts = disk.plain_suffix(path) == ".csv" and ("prototracks" in path.name or "[" in opening)
    has_header = re.search(r"(track|measurements?|hit)[ _-]?id", opening, re.IGNORECASE)
    return bool(is_acts or has_header or (not opening and disk.plain_suffix(path) == ".csv"))


def _from_lines(lines: Block, options: EventOptions) -> Tracks:
    words = [re.findall(r'[^\s,;"]+', line) for line in _opening(lines)]
    titles = next((i for i, line in enumerate(words) if not _is_title(line)), len(words))
    if titles and titles == len(lines):
        raise ValueError(f"{lines.origin}: no line is a list of hit ids")
    sheet = Sheet(lines.slice(titles, len(lines)), {"a hit id": ()}, options)
    sheet.assume(["a hit id"])
    return tracks_of_ids(*sheet.lists("a hit id"))


def _look_like_rows(lines: Tracks) -> bool:
    """Tell whether lines are equally long and repeat a number, as rows repeat their track's."""
    lengths = np.diff(on_host(lines.offsets))
    if len(lengths) < 2 or np.ptp(lengths) or lengths[0] > len(acts.PROTO_TRACK_COLUMNS):
        return False
    columns = on_host(lines.hit_ids).reshape(len(lengths), -1).T
    return any(len(np.unique(column)) < len(column) for column in columns)


def _refuse_rows_without_header(path: Path) -> None:
    if disk.plain_suffix(path) in (".csv", ".tsv"):
        raise ValueError(
            f"{path}: each line may be a track, or a row of a table without a header; "
            "add a header, or choose format='acorn', 'acts' or 'submission'"
        )


def _is_title(line: list[str]) -> bool:
    return not line or (line[0][0].isalpha() and 2 * sum(map(str.isdigit, line)) <= len(line))


def _from_entries(sheet: Sheet, given: str | None) -> Tracks:
    """Group rows by track, in the order in which the tracks first appear."""
    track, ids = sheet.integers("track_id"), sheet.integers("hit_id")
    has_its_header = sheet.own_names == list(trackml.SUBMISSION_COLUMNS)
    on_track = track != _NO_TRACK
    if given == "submission" or (has_its_header and trackml.ends_in_leftovers(track)):
        on_track &= track != 0
    track, ids = track[on_track], ids[on_track]
    first_rows = find_ids(track, track)
    lengths = np.unique(first_rows, return_counts=True)[1]
    unassigned = np.count_nonzero(track == 0)
    if len(lengths) > 1 and unassigned > _FAR_LONGER * np.partition(lengths, -2)[-2]:
        warn(
            f"{sheet.origin}: track 0 has {unassigned} hits, far more than any other; "
            "if they are the hits that are on no track, pass format='submission'"
        )
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    return tracks_of_ids(offsets, ids[np.argsort(first_rows, kind="stable")])


def encode(tracks: Tracks, kind: str, event: Event | None) -> bytes:
    """Return the contents of a file of tracks."""
    if kind == "parquet":
        return columnar.encode(as_columns(tracks), {})
    if len(empty := np.flatnonzero(np.diff(on_host(tracks.offsets)) == 0)):
        raise ValueError(f"track {empty[0]} is empty, which only Parquet can hold")
    if kind == "acorn":
        if event is not None and tracks._hit_ids is None:
            tracks = with_ids(event, tracks)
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
