"""Reading events, and reading and writing tracks."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import Any, Literal

from trackgraph._interop.arrays import ArrayLike
from trackgraph._tracking.event import Event, as_event
from trackgraph._tracking.tracks import Tracks, as_tracks


def read_event(
    source: str | os.PathLike[str] | Any,
    edges: str | os.PathLike[str] | Any | None = None,
    *,
    columns: Mapping[str, str | int] | None = None,
    edges_refer_to: Literal["rows", "ids"] | None = None,
) -> Event:
    """Read an event from tables, or from the files of TrackML, acorn or ACTS.

    Parameters
    ----------
    source : path, table or PyTorch Geometric Data
        A table of hits, of edges or of track candidates: Parquet, Arrow IPC, delimited text, or a
        data frame. Or acorn's graph, as an object or as a ``.pyg`` file. ``NAME-hits.csv`` brings
        in ``NAME-edges.csv``, ``NAME-truth.csv`` and ``NAME-particles.csv`` where they exist, and
        so does ``NAME`` alone.
    edges : path or table, optional
        The table of edges that goes with a table of hits.
    columns : mapping of str to str or int, optional
        The name or number of a field's column, where it is not a usual one. The fields are hit_id,
        x, y, z, r, phi, radius, particle_id, pt, eta and weight; source, target, score and
        truth; and measurements, pvalue, chi2 and ndf.
    edges_refer_to : {"rows", "ids"}, optional
        What the ends of edges are. It is needed only where they could be either.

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
    from trackgraph._formats import acorn, disk, tables

    chosen = tables.checked_options(columns, edges_refer_to)
    if is_path := isinstance(source, (str, os.PathLike)):
        source = disk.as_path("source", source)
    pyg = sys.modules.get("torch_geometric.data")
    if (
        disk.plain_suffix(source) in (".pyg", ".pt")
        if is_path
        else pyg and isinstance(source, pyg.Data)
    ):
        if edges is not None or chosen or edges_refer_to:
            raise ValueError("edges, columns and edges_refer_to are for tables, not acorn's graphs")
        return acorn.read(source) if is_path else acorn.from_graph(source)
    return tables.read(source, edges, chosen, edges_refer_to)


def read_tracks(
    path: str | os.PathLike[str], *, format: Literal["parquet", "acorn", "acts"] | None = None
) -> Tracks:
    """Read what `write_tracks` wrote, acorn's track files, or ACTS's tracks and proto-tracks.

    The entries are ids. `evaluate` and the plots look them up in an event's ``hit_ids``.

    Parameters
    ----------
    path : path
        The file.
    format : {"parquet", "acorn", "acts"}, optional
        By default the contents decide, and for text without a header the name.

    Examples
    --------
    >>> tg.write_tracks("tracks.txt", [[11, 12, 13], [21, 22]])
    >>> tg.read_tracks("tracks.txt").to_list()
    [[11, 12, 13], [21, 22]]
    """
    from trackgraph._formats import disk, tracks

    return tracks.read(disk.as_path("path", path), format)


def write_tracks(
    path: str | os.PathLike[str],
    tracks: Tracks | ArrayLike,
    *,
    format: Literal["parquet", "acorn", "acts"] | None = None,
    event: Event | None = None,
) -> None:
    """Write each track's hit ids. If that fails, any old file is left whole.

    Parameters
    ----------
    path : path
        The file, which is compressed if its name ends in ``.gz``.
    tracks : Tracks, Arrow list array, Awkward array or list of lists
        The tracks.
    format : {"parquet", "acorn", "acts"}, optional
        A row for each track, acorn's line for each track, or ACTS's proto-tracks. By default the
        ending decides: ``.parquet``, ``.txt`` or ``.csv``.
    event : Event, optional
        The positions of the hits, which ACTS's proto-tracks repeat.

    Examples
    --------
    >>> event = tg.simulate_event(particles=20)
    >>> tracks = tg.dwalk(event)
    >>> tg.write_tracks("event000000000-prototracks.csv", tracks, event=event)
    >>> tg.write_tracks("tracks.parquet", tracks)
    >>> tg.read_tracks("tracks.parquet").to_list() == tracks.to_list()
    True
    """
    from trackgraph._formats import disk
    from trackgraph._formats.tracks import encode, format_of

    file = disk.as_path("path", path)
    event = None if event is None else as_event("event", event)
    contents = encode(as_tracks("tracks", tracks), format_of(file, format), event)
    disk.replace_contents(file, contents)
