"""What is particular to the CSV files of ACTS."""

from __future__ import annotations

import numpy as np

from trackgraph._bridge.gpu_array import on_host
from trackgraph._formats.sheet import Sheet
from trackgraph._interop.caller import warn
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import NO_MEASUREMENT, checked_positions, located
from trackgraph._tracking.tracks import Tracks

SPACE_POINT_COLUMNS = (
    *("measurement_id_1", "measurement_id_2", "geometry_id_1", "geometry_id_2"),
    *("x", "y", "z", "t", "var_r", "var_z"),
)
TRACK_COLUMNS = (
    *("track_id", "seed_id", "particleId", "nStates", "nMajorityHits", "nMeasurements"),
    *("nOutliers", "nHoles", "nSharedHits", "chi2", "ndf", "chi2/ndf", "pT", "eta", "phi"),
    *("truthMatchProbability", "good/duplicate/fake", "Measurements_ID"),
)
PROTO_TRACK_COLUMNS = ("trackId", "measurementId", "x", "y", "z")
NO_PARTICLE = 2**64 - 1  # in the Parquet output, where particle 0 is real


def noise_of(hits: Sheet) -> int:
    """Return the particle id of noise in a table, which may be that of ACTS's Parquet output."""
    return NO_PARTICLE if {"true_x", "surface_id"} <= {*(hits.block.names or ())} else 0


def is_space_points(sheet: Sheet) -> bool:
    """Tell whether a table of hits is ACTS's."""
    return "measurement_id_2" in sheet


def refuse_pairing(hits: Sheet, edges: Sheet) -> None:
    """Raise for ACTS's graph with ACTS's space points, whose orders differ."""
    is_graph = edges.name_of("source").lower() == "edge0" or not edges.has_header
    if is_graph and is_space_points(hits):
        raise ValueError(
            f"{edges.origin}: ACTS numbers a graph's nodes after sorting the space points by "
            f"module, so they are in general not the rows of {hits.origin}; put the hits in node "
            "order, and confirm it with edges_refer_to='rows'"
        )


def warn_of_outliers(sheet: Sheet) -> None:
    """Warn if tracks list measurements that ACTS's resolver would leave out."""
    if "nOutliers" in sheet and (count := np.count_nonzero(sheet.labels("nOutliers"))):
        warn(
            f"{sheet.origin}: {count} of {len(sheet)} tracks have outliers, which the file lists "
            "unmarked among the measurements. ACTS's resolver leaves them out, so its result "
            "can differ."
        )


def proto_tracks(tracks: Tracks, event: Event) -> str:
    """Return the text of a prototracks file. A strip space point gives a row to each side."""
    x, y, z = event._host("x", "y", "z")
    tracks = located(event, tracks)
    positions = checked_positions(tracks, len(x))
    ids = on_host(tracks.hit_ids) if event.hit_ids is None else event._host("hit_ids")[0][positions]
    seconds = event.columns.get("measurement_id_2")
    seconds = (
        np.full(len(ids), NO_MEASUREMENT, np.uint64) if seconds is None else seconds[positions]
    )
    # NumPy's strings are the shortest that read back as the same number.
    columns = (
        tracks._entries()["track_id"],
        ids,
        seconds,
        *(a[positions].astype(str) for a in (x, y, z)),
    )

    lines = [",".join(PROTO_TRACK_COLUMNS)]
    for track, first, second, *place in zip(*(c.tolist() for c in columns), strict=True):
        measurements = [first] if second == NO_MEASUREMENT else [first, second]
        lines += [f"{track},{measurement},{','.join(place)}" for measurement in measurements]
    return "\n".join([*lines, ""])
