"""Reading events, and reading and writing tracks."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from trackgraph._bridge import checks
from trackgraph._interop.arrays import ArrayLike
from trackgraph._tracking.event import Event, as_event
from trackgraph._tracking.tracks import ReferTo, Tracks, as_tracks


def read_event(
    source: str | os.PathLike[str] | Any,
    edges: str | os.PathLike[str] | Any | None = None,
    *,
    columns: Mapping[str, str | int | None] | None = None,
    edges_refer_to: Literal["rows", "ids"] | None = None,
    pt_unit: Literal["GeV", "MeV"] | None = None,
    truth: bool | None = None,
    noise: int | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    skip_lines: int = 0,
    encoding: str | None = None,
) -> Event:
    """Read an event from tables, or from the files of TrackML, acorn or ACTS.

    Parameters
    ----------
    source : path, table or PyTorch Geometric Data
        A table of hits, of edges or of track candidates: Parquet, Arrow IPC, delimited text, or a
        data frame. Or acorn's graph, as an object or as a ``.pyg`` file. ``NAME-hits.csv`` brings
        in ``NAME-edges.csv``, ``NAME-truth.csv`` and ``NAME-particles.csv`` where they exist, and
        so does ``NAME`` alone. ACTS's space points and tracks bring in the truth beside them.
    edges : path or table, optional
        The table of edges that goes with a table of hits.
    columns : mapping of str to str or int, optional
        The name or number of a field's column, where it is not a usual one. The fields are hit_id,
        x, y, z, r, phi, radius, particle_id, pt, eta and weight; source, target, score and
        truth; measurements, pvalue, chi2, ndf and track_id; and event. None says that there is no
        such column.
    edges_refer_to : {"rows", "ids"}, optional
        What the ends of edges are. It is needed only where they could be either.
    pt_unit : {"GeV", "MeV"}, optional
        The file's unit. It is needed where acorn's graph leaves a doubt, or a table has MeV.
    truth : bool, optional
        False leaves the truth that lies beside a file unread, and True demands it.
    noise : int, optional
        The particle id of noise in a table, as for `Event`.
    separator, decimal, skip_lines, encoding
        For delimited text that leaves them open, as in `read_graph`.

    Returns
    -------
    Event
        Its edges refer to rows.

    Examples
    --------
    >>> hits = {"hit_id": [11, 12, 13], "r": [30.0, 70.0, 110.0]}
    >>> edges = {"a": [11, 12], "b": [12, 13], "score": [0.9, 0.8]}
    >>> event = tg.read_event(hits, edges, columns={"source": "a", "target": "b"})
    >>> event.edge_index.tolist()
    [[0, 1], [1, 2]]
    """
    from trackgraph._formats import acts_layout, acts_parquet, blocks, disk, sources
    from trackgraph._formats.options import EventOptions

    options = EventOptions.of(
        columns,
        edges_refer_to,
        pt_unit,
        truth,
        separator,
        decimal,
        skip_lines,
        encoding,
        noise=noise,
    )
    if not blocks.is_path(source):
        return sources.with_truth(sources.read_one(source, edges, options), options, "the source")
    path = disk.as_path("source", source)
    if edges is None and (run := acts_layout.tables_of(path, None)):
        if len(found := sources.rows_of(acts_parquet.Run(run, options))) != 1:
            raise ValueError(f"{path} holds {len(found)} events; read it with read_events")
        return found[0].read()
    return sources.with_truth(sources.read_one(path, edges, options), options, path)


def read_tracks(
    path: str | os.PathLike[str] | Any,
    *,
    format: Literal["parquet", "acorn", "acts", "submission"] | None = None,
    event: int | str | None = None,
    unassigned: int | None = None,
    tracks_refer_to: ReferTo | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    skip_lines: int = 0,
    encoding: str | None = None,
) -> Tracks:
    """Read what `write_tracks` wrote, acorn's track files, or ACTS's tracks and proto-tracks.

    The file says whether the entries are ids or row indices, and `Tracks.refer_to` repeats that.
    `evaluate`, `fit_tracks` and the plots look ids up in an event's ``hit_ids``.

    Parameters
    ----------
    path : path or table
        The file, or a table in memory such as `Tracks.to_pandas` gives.
    format : {"parquet", "acorn", "acts", "submission"}, optional
        By default the contents decide, and for text without a header the name.
    event : int or str, optional
        Which event to read, if the table has a column of them.
    unassigned : int, optional
        The track_id of the hits that are on no track, besides -1. In a submission it is 0. Where
        track 0 could be either, an error asks for this.
    tracks_refer_to : {"rows", "ids"}, optional
        What the entries are, if the file does not say so rightly.
    separator, decimal, skip_lines, encoding
        For delimited text that leaves them open, as in `read_graph`.

    Examples
    --------
    >>> tg.write_tracks("tracks.txt", [[11, 12, 13], [21, 22]])
    >>> tg.read_tracks("tracks.txt").to_list()
    [[11, 12, 13], [21, 22]]
    >>> tg.read_tracks({"hit_id": [11, 21, 30, 12], "track_id": [5, 0, -1, 5]}).to_list()
    [[11, 12], [21]]
    """
    from trackgraph._formats import disk, tracks
    from trackgraph._formats.options import EventOptions, TextOptions

    text = TextOptions.of(separator, decimal, skip_lines, encoding)
    if event is not None and not isinstance(event, str):
        event = checks.integer("event", event)
    unassigned = None if unassigned is None else checks.integer("unassigned", unassigned)
    request = tracks.Request(format, event, unassigned, EventOptions(text=text))
    if isinstance(path, (str, bytes, os.PathLike)):
        found = tracks.read(disk.as_path("path", path), request)
    else:
        found = tracks.of_table(path, request)
    return as_tracks("tracks", found, tracks_refer_to)


def write_tracks(
    path: str | os.PathLike[str],
    tracks: Tracks | ArrayLike,
    *,
    format: Literal["parquet", "acorn", "acts", "submission"] | None = None,
    event: Event | Iterable[Event] | None = None,
    tracks_refer_to: ReferTo | None = None,
) -> None:
    """Write each track's hits. If that fails, any old file is left whole.

    The file holds ids if the tracks or the event have them. Otherwise it says that it holds row
    indices. Without an event, plain lists count as ids in the formats that are made for ids.

    Parameters
    ----------
    path : path
        The file, which is compressed if its name ends in ``.gz``, ``.bz2`` or ``.zst``.
    tracks : Tracks, Arrow list array, Awkward array or list of lists
        The tracks. For a submission of many events, a list of Tracks or a dict by event number.
    format : {"parquet", "acorn", "acts", "submission"}, optional
        A row for each track, acorn's line for each track, ACTS's proto-tracks, or TrackML's
        ``event_id,hit_id,track_id``. By default the ending chooses among the first three:
        ``.parquet``, ``.txt`` or ``.csv``.
    event : Event, or one for each event of a submission, optional
        It gives its ids to the tracks. Proto-tracks repeat the positions of its hits. A submission
        takes the number in its name, and lists its other hits as track 0.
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
    from trackgraph._formats import disk, trackml
    from trackgraph._formats.tracks import encode, format_of

    file = disk.as_path("path", path)
    if (kind := format_of(file, format)) == "submission":
        contents = trackml.submission(_each_event(tracks, event, tracks_refer_to))
    else:
        event = None if event is None else as_event("event", event)
        contents = encode(as_tracks("tracks", tracks, tracks_refer_to), kind, event)
    disk.replace_contents(file, contents)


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
        yield (
            number,
            as_tracks("tracks", part, refer_to),
            None if event is None else as_event("event", event),
        )
