"""What ACTS's columns mean. These rules hold in any table, whatever its file is called."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from trackgraph._formats.tables import file_io
from trackgraph._formats.tables.input_table import InputTable, open_fixed
from trackgraph._interop.caller import warn

NO_PARTICLE = 2**64 - 1  # The id of noise in the Parquet output, where particle 0 is real.
_WRITERS_LEAST_PT = 1.0  # In GeV. It is the default of ptMin in CsvTrackWriter.


def noise_of(hits: InputTable) -> int | None:
    """Return the particle id of noise if a table is ACTS's Parquet output of hits."""
    return NO_PARTICLE if {"true_x", "surface_id"} <= {*(hits.block.names or ())} else None


def is_space_points(table: InputTable) -> bool:
    """Tell whether a table of hits is ACTS's."""
    return "measurement_id_2" in table or {"measurement_id", "var_r"} <= {*table.names}


def refuse_pairing(hits: InputTable, edges: InputTable) -> None:
    """Raise for ACTS's graph with ACTS's space points, whose orders differ."""
    is_graph = edges.name_of("source").lower() == "edge0" or not edges.has_header
    if is_graph and is_space_points(hits):
        raise ValueError(
            f"{edges.origin}: ACTS numbers a graph's nodes after sorting the space points by "
            f"module, so they are in general not the rows of {hits.origin}; put the hits in node "
            "order, and confirm it with edges_refer_to='rows'"
        )


def warn_of_outliers(table: InputTable) -> None:
    """Warn if tracks list measurements that ACTS's resolver would leave out."""
    if "nOutliers" in table and (count := np.count_nonzero(table.labels("nOutliers"))):
        warn(
            f"{table.origin}: {count} of {len(table)} tracks have outliers, which the file lists "
            "unmarked among the measurements. ACTS's resolver leaves them out, so its result "
            "can differ."
        )


def parameters_beside(tracks: Path) -> Path | None:
    """Return the file in which ACTS lists the parameters of all tracks, whatever their pT."""
    name = file_io.plain_name(tracks)
    other = name.replace("-tracks_", "-track_parameters_")
    return None if other == name else file_io.existing(tracks.with_name(other))


def left_out(table: InputTable) -> tuple[str, float] | None:
    """If ACTS's CSV writer dropped tracks, return the evidence and the writer's cut on pT."""
    if "track_id" not in table or not {"nMajorityHits", "pT"} <= {*table.own_names}:
        return None
    count, evidence = int(table.labels("track_id").max(initial=-1)) + 1, "the gaps in track_id"
    if parameters := parameters_beside(Path(table.origin)):
        listed = len(open_fixed(parameters, ("trackId",), table.options))
        count, evidence = (listed, parameters.name) if listed >= count else (count, evidence)
    if count <= len(table):
        return None
    pt = InputTable(table.block, {"pT": ()}, table.options).reals("pT")
    least_pt = _WRITERS_LEAST_PT if (pt >= _WRITERS_LEAST_PT).all() else 0.0
    return f"{table.origin} has {len(table)} tracks, but by {evidence} there were {count}", least_pt
