"""What is particular to the files of ACTS."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from trackgraph._bridge.gpu_array import on_host
from trackgraph._formats import disk
from trackgraph._formats.options import EventOptions
from trackgraph._formats.sheet import Sheet, open_fixed
from trackgraph._interop.caller import warn
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import NO_MEASUREMENT, checked_indices, located, with_ids
from trackgraph._tracking.tracks import Tracks

SPACE_POINT_COLUMNS = (
    *("measurement_id_1", "measurement_id_2", "geometry_id_1", "geometry_id_2"),
    *("x", "y", "z", "t", "var_r", "var_z"),
)
# Before version 43.3 a space point had one measurement, and before version 25 no geometry id.
OLDER_SPACE_POINT_COLUMNS = (
    ("measurement_id", "geometry_id", "x", "y", "z", "var_r", "var_z"),
    ("measurement_id", "x", "y", "z", "var_r", "var_z"),
)
TRACK_COLUMNS = (
    *("track_id", "seed_id", "particleId", "nStates", "nMajorityHits", "nMeasurements"),
    *("nOutliers", "nHoles", "nSharedHits", "chi2", "ndf", "chi2/ndf", "pT", "eta", "phi"),
    *("truthMatchProbability", "good/duplicate/fake", "Measurements_ID"),
)
PROTO_TRACK_COLUMNS = ("trackId", "measurementId", "x", "y", "z")
PARQUET_TRACKS = dict.fromkeys(("hit_ids", "measurement_ids", "majority_particle_id"), ())
_WRITERS_LEAST_PT = 1.0  # GeV, the default of ptMin in CsvTrackWriter
NO_PARTICLE = 2**64 - 1  # in the Parquet output, where particle 0 is real


def noise_of(hits: Sheet) -> int | None:
    """Return the particle id of noise if a table is ACTS's Parquet output of hits."""
    return NO_PARTICLE if {"true_x", "surface_id"} <= {*(hits.block.names or ())} else None


def is_space_points(sheet: Sheet) -> bool:
    """Tell whether a table of hits is ACTS's."""
    return "measurement_id_2" in sheet or {"measurement_id", "var_r"} <= {*sheet.names}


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


def parquet_tracks(sheet: Sheet) -> Tracks:
    """Return one event's tracks from the Parquet output.

    Despite their name, its hit_ids are row indices among the event's simulated hits. ACTS leaves
    them out if it does not have those hits, and the tracks then hold the ids of measurements.
    """
    if "hit_ids" in sheet or "measurement_ids" not in sheet:
        return Tracks.from_offsets(*sheet.lists("hit_ids"), refer_to="rows")
    return Tracks.from_offsets(*sheet.lists("measurement_ids"), refer_to="ids")


def parameters_beside(tracks: Path) -> Path | None:
    """Return the file in which ACTS lists the parameters of all tracks, whatever their pT."""
    name = disk.plain_name(tracks)
    other = name.replace("-tracks_", "-track_parameters_")
    return None if other == name else disk.existing(tracks.with_name(other))


def left_out(sheet: Sheet, options: EventOptions) -> tuple[str, float] | None:
    """Say what shows that the CSV writer dropped tracks, and the least pT that it let through."""
    if "track_id" not in sheet or not {"nMajorityHits", "pT"} <= {*sheet.own_names}:
        return None
    count, evidence = int(sheet.labels("track_id").max(initial=-1)) + 1, "the gaps in track_id"
    if parameters := parameters_beside(Path(sheet.origin)):
        listed = len(open_fixed(parameters, ("trackId",), options))
        count, evidence = (listed, parameters.name) if listed >= count else (count, evidence)
    if count <= len(sheet):
        return None
    pt = Sheet(sheet.block, {"pT": ()}, options).reals("pT")
    least_pt = _WRITERS_LEAST_PT if (pt >= _WRITERS_LEAST_PT).all() else 0.0
    return f"{sheet.origin} has {len(sheet)} tracks, but by {evidence} there were {count}", least_pt


def proto_tracks(tracks: Tracks, event: Event) -> str:
    """Return the text of a prototracks file. A strip space point gives a row to each side."""
    x, y, z = event._host("x", "y", "z")
    tracks = with_ids(event, tracks)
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
