"""ACTS's tracks, as its Parquet output holds them, and as proto-tracks."""

from __future__ import annotations

import numpy as np

from trackgraph._bridge.gpu_array import on_host
from trackgraph._formats.tables.input_table import InputTable
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import NO_MEASUREMENT, checked_indices, located
from trackgraph._tracking.tracks import Tracks

PROTO_TRACK_COLUMNS = ("trackId", "measurementId", "x", "y", "z")
PARQUET_TRACKS = dict.fromkeys(("hit_ids", "measurement_ids", "majority_particle_id"), ())


def parquet_tracks(table: InputTable) -> Tracks:
    """Return one event's tracks from the Parquet output.

    Despite their name, its hit_ids are row indices among the event's simulated hits. ACTS leaves
    them out if it does not have those hits, and the tracks then hold the ids of measurements.
    """
    if "hit_ids" in table or "measurement_ids" not in table:
        return Tracks.from_offsets(*table.lists("hit_ids"), refer_to="rows")
    return Tracks.from_offsets(*table.lists("measurement_ids"), refer_to="ids")


def proto_tracks(tracks: Tracks, event: Event) -> str:
    """Return the text of a prototracks file. A strip space point gives a row to each side."""
    x, y, z = event._host("x", "y", "z")
    ids, indices = on_host(tracks.hit_ids), checked_indices(located(event, tracks), len(x))
    seconds = event.columns.get("measurement_id_2")
    seconds = np.full(len(x), NO_MEASUREMENT, np.uint64) if seconds is None else seconds
    # NumPy's strings are the shortest that read back as the same number.
    others = [axis[indices].astype(str) for axis in (x, y, z)]
    header: tuple[str, ...] = PROTO_TRACK_COLUMNS
    if tracks.refer_to == "rows":  # One more column then says that these are no ids.
        others, header = [*others, indices.astype(str)], (*header, "hit_index")

    lines, columns = [",".join(header)], (tracks._track_ids(), ids, seconds[indices], *others)
    for track, first, second, *rest in zip(*(c.tolist() for c in columns), strict=True):
        measurements = [first] if second == NO_MEASUREMENT else [first, second]
        lines += [f"{track},{measurement},{','.join(rest)}" for measurement in measurements]
    return "\n".join([*lines, ""])
