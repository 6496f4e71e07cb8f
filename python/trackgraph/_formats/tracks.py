"""Files of tracks: our Parquet, acorn's lines of hit ids, and ACTS's tables."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._bridge.gpu_array import on_host
from trackgraph._bridge.memory import afford
from trackgraph._formats import acts, blocks, columnar, disk, trackml
from trackgraph._formats.blocks import Block
from trackgraph._formats.options import EventOptions
from trackgraph._formats.sheet import Sheet, expected_names
from trackgraph._interop.ids import find_ids
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import with_ids
from trackgraph._tracking.tracks import Tracks, mark_of

_VOCABULARY = {
    "hit_ids": ("measurements", "measurements_id", "hits_id"),
    "hits": (),
    "track_id": ("track",),
    "hit_index": (),
    "hit_id": ("measurement_id",),
    "hit": (),
    "nOutliers": (),
}
# What the entries are in a table that has a row for each, by the name of their column.
_REFER_TO = {"hit_id": "ids", "hit_index": "rows", "hit": None}
# acorn's lines hold ids. For tracks that have none, this comment comes first.
_INDICES_MARK = b"trackgraph.entries=rows"
_INDICES_NOTE = b"# %s (row indices because the hits have no ids)\n" % _INDICES_MARK
_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".txt": "acorn", ".csv": "acts"}
_LINES_SEARCHED = 100  # for a header
_BYTES_SEARCHED = 1000  # for our note
_FAR_LONGER = 10  # times
_NO_TRACK = -1  # as in Tracks.labels, and in the labels of scikit-learn's clusterings


class Request(NamedTuple):
    """What the user has said about a file of tracks."""

    format: str | None
    event: int | str | None
    unassigned: int | None
    options: EventOptions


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


def read(path: Path, request: Request) -> Tracks:
    """Read tracks in the given format, or in the one that the file's contents show."""
    if request.format is not None:
        format_of(path, request.format)
    text, expected = request.options.text, expected_names(_VOCABULARY, {})
    if path.is_dir():
        return _from_block(blocks.read("path", path, expected, text), request)
    pieces = []  # They are kept, since a pipe cannot be read twice.
    for piece in disk.pieces(path):
        afford(path, len(piece))
        pieces.append(piece)
    table = blocks.of_bytes(path, iter(pieces), expected, text)  # Nothing is parsed yet.
    tracks = _as_lines(path, pieces, request.format, request.options)
    if tracks is None:
        return _from_block(blocks.concatenated(table), request)
    if pieces and _INDICES_MARK in pieces[0][:_BYTES_SEARCHED].replace(b"\0", b"").lower():
        tracks = tracks._declared("rows")
    elif not request.format and _could_be_rows(tracks):
        if (block := blocks.concatenated(table)).names is not None:
            return _from_block(block, request)
        raise ValueError(
            f"{path}: each line may be a track, or a row of a table without a header; "
            "add a header, or choose format='acorn', 'acts' or 'submission'"
        )
    if request.event is not None:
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


def of_table(table: Any, request: Request) -> Tracks:
    """Read tracks from a table in memory, as if it were a file."""
    if request.format not in (None, "acts", "submission"):
        raise ValueError(
            f"format is {request.format!r}, but for a table it can be 'acts' or 'submission'"
        )
    return _from_block(blocks.read("path", table, (), request.options.text), request)


def _from_block(block: Block, request: Request) -> Tracks:
    given, event, _, options = request
    sheet = _sheet(block, given, options)
    if event is not None:
        if not len(rows := np.flatnonzero(sheet.labels("event") == event)):
            raise ValueError(
                f"{block.origin}: there is no event {event!r} in {sheet.name_of('event')}"
            )
        sheet = _sheet(block.take(rows), given, options)
    sheet.refuse_several_events("choose one with event=")
    if sheet.block.has_row_for_each_event and "event" in sheet and len(sheet) == 1:
        tracks = Sheet(sheet.block.exploded(block.origin), acts.PARQUET_TRACKS, options)
        if "majority_particle_id" in tracks or "measurement_ids" in tracks:
            return acts.parquet_tracks(tracks)
    return _from_table(sheet, request)


def _sheet(block: Block, given: str | None, options: EventOptions) -> Sheet:
    sheet = Sheet(block, _VOCABULARY, options)
    sheet.assume(acts.TRACK_COLUMNS)
    if "prototracks" in Path(block.origin).name or given == "acts":
        sheet.assume(acts.PROTO_TRACK_COLUMNS)
    if given == "submission":
        sheet.assume(trackml.SUBMISSION_COLUMNS)
    return sheet


def _from_table(sheet: Sheet, request: Request) -> Tracks:
    indices = None
    if "hits" in sheet:
        # Releases before 0.3.0 did not mark this column, and also kept plain lists in it.
        indices = Tracks.from_offsets(*sheet.lists("hits"), refer_to=mark_of(sheet.column("hits")))
    if "hit_ids" in sheet:
        acts.warn_of_outliers(sheet)
        refer_to = mark_of(sheet.column("hit_ids")) or "ids"
        tracks = Tracks.from_offsets(*sheet.lists("hit_ids"), refer_to=refer_to)
        tracks._left_out = acts.left_out(sheet, request.options)
        if indices is None:
            return tracks
        if not np.array_equal(indices.offsets, tracks.offsets):
            raise ValueError(
                f"{sheet.origin}: the lists in hits and in hit_ids have different lengths"
            )
        return Tracks._of(tracks.offsets, indices.hits, tracks.hits, "both")
    if indices is not None:
        return indices
    if "track_id" in sheet and any(name in sheet for name in _REFER_TO):
        return _from_entries(sheet, request)
    raise ValueError(
        f"{sheet.origin}: there is no column hit_ids or Measurements_ID, nor track_id with "
        "hit_id or hit_index; for a file without a header, choose format='acorn', 'acts' or "
        "'submission'"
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
    return Tracks.from_offsets(*sheet.lists("a hit id"), refer_to="ids")


def _could_be_rows(lines: Tracks) -> bool:
    """Tell whether lines are equally long and repeat a number, as rows repeat their track's."""
    lengths = np.diff(on_host(lines.offsets))
    if len(lengths) < 2 or np.ptp(lengths) or lengths[0] > len(acts.PROTO_TRACK_COLUMNS):
        return False
    columns = on_host(lines.hit_ids).reshape(len(lengths), -1).T
    return any(len(np.unique(column)) < len(column) for column in columns)


def _is_title(line: list[str]) -> bool:
    return not line or (line[0][0].isalpha() and 2 * sum(map(str.isdigit, line)) <= len(line))


def _from_entries(sheet: Sheet, request: Request) -> Tracks:
    """Group rows by track, in the order in which the tracks first appear."""
    column = next(name for name in _REFER_TO if name in sheet)
    track, entries = sheet.integers("track_id"), sheet.integers(column)
    refer_to: Any = _REFER_TO[column]
    if sheet.own_names == [*acts.PROTO_TRACK_COLUMNS, "hit_index"]:
        entries, refer_to = sheet.integers("hit_index"), "rows"
    on_track = (track != _NO_TRACK) & (track != _unassigned(sheet, track, request))
    track, entries = track[on_track], entries[on_track]
    first_rows = find_ids(track, track)
    offsets = np.concatenate([[0], np.cumsum(np.unique(first_rows, return_counts=True)[1])])
    order = np.argsort(first_rows, kind="stable")
    return Tracks.from_offsets(offsets, entries[order], refer_to=refer_to)


def _unassigned(sheet: Sheet, track: NDArray[Any], request: Request) -> int:
    """Return the track_id of the hits that are on no track, unless it is open whether 0 is one."""
    if request.unassigned is not None:
        return request.unassigned
    if request.format == "submission":
        return 0
    names = sheet.own_names
    is_submission = len(names) == 3 and names[::2] == ["event_id", "track_id"]
    if is_submission and trackml.ends_in_leftovers(track):
        return 0  # write_tracks wrote it.
    # Tracks.to_pandas and ACTS count their tracks from 0, and have no other rows.
    is_export = names[:1] in (["track_id"], ["trackId"]) and "event" not in sheet
    tracks, lengths = np.unique(track, return_counts=True)
    if request.format or is_export or _NO_TRACK in tracks or 0 not in tracks:
        return _NO_TRACK
    (length,), others = lengths[tracks == 0], lengths[tracks != 0]
    if is_submission or length > _FAR_LONGER * (others.max() if len(others) else length):
        raise ValueError(
            f"{sheet.origin}: track 0 has {length} hits, which may be those that are on no track, "
            "as in a submission; pass unassigned=0 if they are, or unassigned=-1 if it is a track"
        )
    return _NO_TRACK


def encode(tracks: Tracks, kind: str, event: Event | None) -> bytes:
    """Return the contents of a file of tracks."""
    tracks = tracks if event is None else with_ids(event, tracks)
    if kind == "parquet":
        return columnar.encode(as_columns(tracks), {})
    if len(empty := np.flatnonzero(np.diff(on_host(tracks.offsets)) == 0)):
        raise ValueError(f"track {empty[0]} is empty, which only Parquet can hold")
    if kind == "acorn":
        lines = (" ".join(map(str, ids)) + "\n" for ids in tracks.to_arrow().to_pylist())
        return (_INDICES_NOTE if tracks.refer_to == "rows" else b"") + "".join(lines).encode()
    if event is None:
        raise ValueError("ACTS's proto-tracks hold each hit's x, y and z; give event=")
    return acts.proto_tracks(tracks, event).encode()


def as_columns(tracks: Tracks) -> dict[str, pa.Array]:
    """Return the columns of our Parquet file: hit_ids for ids, and hits for any other entries."""
    if tracks.refer_to == "both":
        return {"hit_ids": tracks.to_arrow(), "hits": tracks._declared("rows").to_arrow()}
    return {"hit_ids" if tracks.refer_to == "ids" else "hits": tracks.to_arrow()}
