"""The fields of tracking tables, and the names under which their columns appear."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

Vocabulary: TypeAlias = Mapping[str, Sequence[str]]

EVENT = {"event": ("event_id", "event_number", "event_nr", "evt", "evt_id")}
HITS = {
    "hit_id": ("hit_ids", "measurement_id_1", "id"),
    "x": ("hit_x",),
    "y": ("hit_y",),
    "z": ("hit_z",),
    "r": ("hit_r",),
    "phi": ("hit_phi",),
    "radius": (),
    "module": (),
    "particle_id": ("hit_particle_id",),
    "pt": (),
    "eta": (),
    "weight": (),
    "measurement_id_2": (),
}
EDGES = {
    "source": ("edge0", "src", "from", "source_id", "hit_id_1"),
    "target": ("edge1", "dst", "to", "target_id", "hit_id_2"),
    "score": ("scores", "edge_score", "edge_scores", "weight"),
    "truth": ("edge_truth",),
}
CANDIDATES = {
    "measurements": ("measurements_id", "hits_id"),
    "pvalue": (),
    "chi2": (),
    "ndf": (),
    "nOutliers": (),
    "track_id": (),
}
FIELDS = HITS | EDGES | CANDIDATES | EVENT

# These files have fixed columns, so they can be read without a header.
EDGE_COLUMNS = ("source", "target", "score")
TRACKML_HIT_COLUMNS = ("hit_id", "x", "y", "z", "volume_id", "layer_id", "module_id")
ACTS_SPACE_POINT_LAYOUTS = (
    (
        *("measurement_id_1", "measurement_id_2", "geometry_id_1", "geometry_id_2"),
        *("x", "y", "z", "t", "var_r", "var_z"),
    ),
    ("measurement_id", "geometry_id", "x", "y", "z", "var_r", "var_z"),  # before version 43.3
    ("measurement_id", "x", "y", "z", "var_r", "var_z"),  # before version 25
)
ACTS_TRACK_COLUMNS = (
    *("track_id", "seed_id", "particleId", "nStates", "nMajorityHits", "nMeasurements"),
    *("nOutliers", "nHoles", "nSharedHits", "chi2", "ndf", "chi2/ndf", "pT", "eta", "phi"),
    *("truthMatchProbability", "good/duplicate/fake", "Measurements_ID"),
)


@functools.lru_cache(maxsize=1024)
def normal_name(name: str) -> str:
    """Return a name without case or separators, so that ``Hit ID`` matches ``hit_id``."""
    return re.sub(r"[\s_-]", "", name).lower()
