"""`read_tracks` and `write_tracks`, and the tables of tracks that they serve."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._bridge import checks
from trackgraph._bridge.gpu_array import on_host
from trackgraph._bridge.memory import afford
from trackgraph._formats import trackml
from trackgraph._formats.acorn import track_lines
from trackgraph._formats.acts import track_tables
from trackgraph._formats.acts.track_tables import PROTO_TRACK_COLUMNS
from trackgraph._formats.tables import acts_columns, columnar, file_io, root_files, row_blocks
from trackgraph._formats.tables.column_names import ACTS_TRACK_COLUMNS
from trackgraph._formats.tables.event_index import EventTable
from trackgraph._formats.tables.input_table import InputTable, expected_names
from trackgraph._formats.tables.options import TextOptions
from trackgraph._formats.tables.root_tables import TreeTable
from trackgraph._formats.tables.row_blocks import Block
from trackgraph._interop.arrays import ArrayLike
from trackgraph._interop.ids import find_ids
from trackgraph._interop.keywords import Options, takes
from trackgraph._tracking.event import Event, as_event
from trackgraph._tracking.hit_ids import with_ids
from trackgraph._tracking.tracks import ReferTo, Tracks, as_tracks, mark_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

Format = Literal["parquet", "root", "acorn", "acts", "submission"]

_FORMAT_BY_ENDING = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".root": "root",
    ".txt": "acorn",
    ".csv": "acts",
}
_CHOOSE_FORMAT = "choose format='parquet', 'root', 'acorn', 'acts' or 'submission'"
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
# A branch has no metadata, so the title of our tree says this of its branch hits.
_TITLE_OF_INDICES = "Tracks, whose hits are row indices"
_FAR_LONGER = 10  # times
_NO_TRACK = -1  # as in Tracks.labels, and in the labels of scikit-learn's clusterings


class _Request(NamedTuple):
    """What the user has said about a file of tracks."""

    format: str | None
    event: int | str | None
    unassigned: int | None
    options: Options


@takes(TextOptions)
def read_tracks(
    path: str | os.PathLike[str] | Any,
    *,
    format: Format | None = None,
    event: int | str | None = None,
    unassigned: int | None = None,
    tracks_refer_to: ReferTo | None = None,
    **options: Unpack[TextOptions],
) -> Tracks:
    """Read tracks from a file or a table.

    It reads what `write_tracks` wrote, acorn's track files, and ACTS's tracks and proto tracks. It
    also reads any table that has the column track_id, with hit_id or hit_index.

    The file shows whether the tracks hold ids or row indices, and `Tracks.refer_to` tells you
    which. `evaluate`, `fit_tracks` and the plots look ids up in an event's ``hit_ids``.

    Parameters
    ----------
    path : path or table
        The file, a ROOT tree such as ``"run.root:tracks"``, or a table in memory such
        as `Tracks.to_pandas` gives.
    format : {"parquet", "root", "acorn", "acts", "submission"}, optional
        The file's format, as for `write_tracks`. By default it is detected from the contents, or
        from the name if there is no header.
    event : int or str, optional
        Which event to read, if the table has a column of event numbers.
    unassigned : int, optional
        The track_id that marks the hits on no track. The id -1 always does, and in a TrackML
        submission so does 0. If it is not clear whether 0 is a track, an error asks for this.
    tracks_refer_to : {"rows", "ids"}, optional
        Whether the tracks hold row indices or ids. This overrides what the file says.
    separator, decimal, skip_lines, encoding
        How to read delimited text, where that cannot be detected. See `read_graph`.

    Returns
    -------
    Tracks

    Examples
    --------
    >>> tg.write_tracks("tracks.txt", [[11, 12, 13], [21, 22]])
    >>> tg.read_tracks("tracks.txt").to_list()
    [[11, 12, 13], [21, 22]]
    >>> tg.read_tracks({"hit_id": [11, 21, 30, 12], "track_id": [5, 0, -1, 5]}).to_list()
    [[11, 12], [21]]
    """
    if event is not None and not isinstance(event, str):
        event = checks.integer("event", event)
    unassigned = None if unassigned is None else checks.integer("unassigned", unassigned)
    request = _Request(_checked_format(format), event, unassigned, options)
    if isinstance(path, (str, bytes, os.PathLike)):
        found = _from_file(file_io.as_path("path", path), request)
    elif format in (None, "acts", "submission"):
        found = _from_block(row_blocks.read("path", path, (), options), request)
    else:
        raise ValueError(f"format is {format!r}, but for a table it can be 'acts' or 'submission'")
    return as_tracks("tracks", found, tracks_refer_to)


def _checked_format(format: Format | None) -> Format | None:
    if format not in (None, *get_args(Format)):
        raise ValueError(f"format is {format!r}; {_CHOOSE_FORMAT}")
    return format


def _from_file(path: Path, request: _Request) -> Tracks:
    """Read tracks in the given format, or in the one that the file's contents show."""
    given, event, _, options = request
    expected = expected_names(_VOCABULARY, {})
    if root_files.is_tree(path):
        return _from_tree(path, request)
    if path.is_dir():
        return _from_block(row_blocks.read("path", path, expected, options), request)
    pieces = []  # They are kept, since a pipe cannot be read twice.
    for piece in file_io.pieces(path):
        afford(path, len(piece))
        pieces.append(piece)
    # These two readings of the file are lazy, so only the one that is used is parsed.
    table = row_blocks.of_bytes(path, iter(pieces), expected, options)
    lines = row_blocks.of_text(path, iter(pieces), options, ragged=True)
    opening = pieces[0] if pieces else b""
    if given not in ("acorn", None) or opening.startswith(columnar.MAGIC):
        return _from_block(row_blocks.concatenated(table), request)
    if track_lines.is_table(path, first := next(lines)) and not given:
        return _from_block(row_blocks.concatenated(table), request)

    tracks = track_lines.from_lines(row_blocks.concatenated([first, *lines]), options)
    if track_lines.holds_indices(opening):
        tracks = tracks._declared("rows")
    elif not given and _could_be_rows(tracks):
        if (block := row_blocks.concatenated(table)).names is not None:
            return _from_block(block, request)
        raise ValueError(
            f"{path}: each line may be a track, or a row of a table without a header; "
            "add a header, or choose format='acorn', 'acts' or 'submission'"
        )
    if event is not None:
        raise ValueError(f"{path}: acorn's files have no column of events, so leave out event=")
    return tracks


def _from_tree(path: Path, request: _Request) -> Tracks:
    """Read a ROOT tree, or only the entries of one of its events."""
    vocabulary = {**track_tables.PARQUET_TRACKS, **_VOCABULARY}
    table = EventTable("path", path, vocabulary, request.options)
    if request.event is None and "event" not in table.header:
        block = TreeTable(path, vocabulary, request.options).whole()
    elif request.event is None and len(table.places) > 1:
        raise ValueError(f"{path} has {len(table.places)} events; choose one with event=")
    elif request.event is None or request.event in table.places:
        only = next(iter(table.places), 0)
        block = table.stored_rows_of(only if request.event is None else request.event)
    else:
        raise ValueError(f"{path}: there is no event {request.event!r}")
    tracks = _from_block(block, request._replace(event=None))
    is_marked = tracks.refer_to is None and root_files.open_tree(path).title == _TITLE_OF_INDICES
    return tracks._declared("rows") if is_marked else tracks


def _could_be_rows(lines: Tracks) -> bool:
    """Tell whether lines could be a table's rows: equally long, and repeating a track's number."""
    lengths = np.diff(on_host(lines.offsets))
    if len(lengths) < 2 or np.ptp(lengths) or lengths[0] > len(PROTO_TRACK_COLUMNS):
        return False
    columns = on_host(lines.hit_ids).reshape(len(lengths), -1).T
    return any(len(np.unique(column)) < len(column) for column in columns)


def _from_block(block: Block, request: _Request) -> Tracks:
    given, event, _, options = request
    table = _with_usual_names(block, given, options)
    if event is not None:
        if not len(rows := np.flatnonzero(table.labels("event") == event)):
            raise ValueError(
                f"{block.origin}: there is no event {event!r} in {table.name_of('event')}"
            )
        table = _with_usual_names(block.take(rows), given, options)
    table.refuse_several_events("choose one with event=")
    if table.block.has_row_for_each_event and "event" in table and len(table) == 1:
        tracks = InputTable(
            table.block.exploded(block.origin), track_tables.PARQUET_TRACKS, options
        )
        if "majority_particle_id" in tracks or "measurement_ids" in tracks:
            return track_tables.parquet_tracks(tracks)
    if block.is_per_event:
        table = _with_usual_names(table.block.exploded(block.origin), given, options)
    return _from_table(table, request)


def _with_usual_names(block: Block, given: str | None, options: Options) -> InputTable:
    table = InputTable(block, _VOCABULARY, options)
    table.assume(ACTS_TRACK_COLUMNS)
    if "prototracks" in Path(block.origin).name or given == "acts":
        table.assume(PROTO_TRACK_COLUMNS)
    if given == "submission":
        table.assume(trackml.SUBMISSION_COLUMNS)
    return table


def _from_table(table: InputTable, request: _Request) -> Tracks:
    indices = None
    if "hits" in table:
        # Releases before 0.3.0 did not mark this column, and also kept plain lists in it.
        indices = Tracks.from_offsets(*table.lists("hits"), refer_to=mark_of(table.column("hits")))
    if "hit_ids" in table:
        acts_columns.warn_of_outliers(table)
        refer_to = mark_of(table.column("hit_ids")) or "ids"
        tracks = Tracks.from_offsets(*table.lists("hit_ids"), refer_to=refer_to)
        tracks._left_out = acts_columns.left_out(table)
        if indices is None:
            return tracks
        if not np.array_equal(indices.offsets, tracks.offsets):
            raise ValueError(
                f"{table.origin}: the lists in hits and in hit_ids have different lengths"
            )
        return Tracks._of(tracks.offsets, indices.hits, tracks.hits, "both")
    if indices is not None:
        return indices
    if "track_id" in table and any(name in table for name in _REFER_TO):
        return _from_entries(table, request)
    raise ValueError(
        f"{table.origin}: there is no column hit_ids or Measurements_ID, nor track_id with "
        "hit_id or hit_index; for a file without a header, choose format='acorn', 'acts' or "
        "'submission'"
    )


def _from_entries(table: InputTable, request: _Request) -> Tracks:
    """Group rows by track, in the order in which the tracks first appear."""
    column = next(name for name in _REFER_TO if name in table)
    track, entries = table.integers("track_id"), table.integers(column)
    refer_to: Any = _REFER_TO[column]
    if table.own_names == [*PROTO_TRACK_COLUMNS, "hit_index"]:
        entries, refer_to = table.integers("hit_index"), "rows"
    on_track = (track != _NO_TRACK) & (track != _unassigned(table, track, request))
    track, entries = track[on_track], entries[on_track]
    first_rows = find_ids(track, track)
    offsets = np.concatenate([[0], np.cumsum(np.unique(first_rows, return_counts=True)[1])])
    order = np.argsort(first_rows, kind="stable")
    return Tracks.from_offsets(offsets, entries[order], refer_to=refer_to)


def _unassigned(table: InputTable, track: NDArray[Any], request: _Request) -> int:
    """Return the track_id of the hits that are on no track. Raise if 0 may or may not be it."""
    if request.unassigned is not None:
        return request.unassigned
    if request.format == "submission":
        return 0
    names = table.own_names
    is_submission = len(names) == 3 and names[::2] == ["event_id", "track_id"]
    if is_submission and trackml.ends_in_leftovers(track):
        return 0  # write_tracks wrote it.
    # Tracks.to_pandas and ACTS count their tracks from 0, and have no other rows.
    is_export = names[:1] in (["track_id"], ["trackId"]) and "event" not in table
    is_export = is_export and bool((track[1:] >= track[:-1]).all())
    tracks, lengths = np.unique(track, return_counts=True)
    if request.format or is_export or _NO_TRACK in tracks or 0 not in tracks:
        return _NO_TRACK
    (length,), others = lengths[tracks == 0], lengths[tracks != 0]
    if is_submission or length > _FAR_LONGER * (others.max() if len(others) else length):
        raise ValueError(
            f"{table.origin}: track 0 has {length} hits, which may be those that are on no track, "
            "as in a submission; pass unassigned=0 if they are, or unassigned=-1 if it is a track"
        )
    return _NO_TRACK


def write_tracks(
    path: str | os.PathLike[str],
    tracks: Tracks | ArrayLike,
    *,
    format: Format | None = None,
    event: Event | Iterable[Event] | None = None,
    tracks_refer_to: ReferTo | None = None,
) -> None:
    """Write tracks to a file.

    The file holds hit ids if the tracks or the event have them. Otherwise it holds row indices, and
    says so. Plain lists without an event are taken for ids in acorn's format and in a submission.

    The file is first written under a temporary name, so a failure leaves any old file whole. A pipe
    or a device is never replaced.

    Parameters
    ----------
    path : path
        The file, which is compressed if its name ends in ``.gz``, ``.bz2`` or ``.zst``.
    tracks : Tracks, Arrow list array, Awkward array or list of lists
        The tracks. For a submission of many events, a list of Tracks or a dict by event number.
    format : {"parquet", "root", "acorn", "acts", "submission"}, optional
        "parquet" has a row for each track, and "root" is a TTree with an entry for each. "acorn" is
        text with a line for each track. "acts" is ACTS's proto tracks as CSV, and "submission" is
        TrackML's ``event_id,hit_id,track_id``. By default, the endings ``.parquet``, ``.root``,
        ``.txt`` and ``.csv`` choose among the first four.
    event : Event, or one for each event of a submission, optional
        The event that the tracks belong to. It supplies the hits' ids, and the positions that proto
        tracks need. A submission takes the event's number from its name, and lists the hits that
        are on no track as track 0.
    tracks_refer_to : {"rows", "ids"}, optional
        As for `evaluate`.

    Examples
    --------
    >>> event = tg.simulate_event(particles=20)
    >>> tracks = tg.dwalk(event)
    >>> tg.write_tracks("event000000000-prototracks.csv", tracks, event=event)
    >>> tg.write_tracks("tracks.parquet", tracks)
    >>> tg.read_tracks("tracks.parquet").to_list() == tracks.to_list()
    True
    """
    file = file_io.as_path("path", path)
    if (tree := root_files.split(file)[1]) is not None:
        raise ValueError(f"{file}: tracks get a file of their own, so leave out :{tree}")
    if not (kind := _checked_format(format) or _FORMAT_BY_ENDING.get(file_io.plain_suffix(file))):
        raise ValueError(f"{file} does not end in .parquet, .root, .txt or .csv; {_CHOOSE_FORMAT}")
    if kind == "root" and file_io.plain_name(file) != file.name:
        raise ValueError(f"{file}: a ROOT file has its own compression, so let it end in .root")
    if kind == "submission":
        contents = trackml.submission(_each_event(tracks, event, tracks_refer_to))
    else:
        event = None if event is None else as_event("event", event)
        contents = _encode(as_tracks("tracks", tracks, tracks_refer_to), kind, event)
    file_io.replace_contents(file, contents)


def _each_event(
    tracks: Any, events: Any, refer_to: Any
) -> Iterator[tuple[int | None, Tracks, Event | None]]:
    """Yield the number, if it is given, the tracks and the hits of each event of a submission."""
    each: list[tuple[Any, Any]] = [(None, tracks)]
    if isinstance(tracks, Mapping):
        each = [(checks.integer("an event's number", key), part) for key, part in tracks.items()]
    elif isinstance(tracks, (list, tuple)) and any(isinstance(part, Tracks) for part in tracks):
        each = [(None, part) for part in tracks]
    if events is None or isinstance(events, Event):
        events = [events] * (len(each) if events is None else 1)
    if not hasattr(events, "__len__") or isinstance(events, (str, Mapping)):
        raise TypeError(
            f"event must be an Event or a sequence of them, not {type(events).__name__}"
        )
    if len(events) != len(each):
        raise ValueError(f"there are tracks of {len(each)} events, but event has {len(events)}")
    for (number, part), event in zip(each, events, strict=True):
        hits = None if event is None else as_event("event", event)
        yield number, as_tracks("tracks", part, refer_to), hits


def _encode(tracks: Tracks, kind: str, event: Event | None) -> bytes:
    """Return the contents of a file of tracks."""
    tracks = tracks if event is None else with_ids(event, tracks)
    if kind == "parquet":
        return columnar.encode(as_columns(tracks), {})
    if kind == "root":
        title = _TITLE_OF_INDICES if tracks.refer_to in ("rows", "both") else "Tracks"
        return root_files.encode("tracks", title, as_columns(tracks))
    if len(empty := np.flatnonzero(np.diff(on_host(tracks.offsets)) == 0)):
        raise ValueError(f"track {empty[0]} is empty, which only Parquet and ROOT can hold")
    if kind == "acorn":
        return track_lines.encode(tracks)
    if event is None:
        raise ValueError(
            "a .csv file gets ACTS's proto-tracks, which hold each hit's x, y and z; give event=, "
            "or for a plain table call tracks.to_pandas().to_csv"
        )
    return track_tables.proto_tracks(tracks, event).encode()


def as_columns(tracks: Tracks) -> dict[str, pa.Array]:
    """Return the columns of our Parquet file: hit_ids for ids, and hits for any other entries."""
    if tracks.refer_to == "both":
        return {"hit_ids": tracks.to_arrow(), "hits": tracks._declared("rows").to_arrow()}
    return {"hit_ids" if tracks.refer_to == "ids" else "hits": tracks.to_arrow()}
