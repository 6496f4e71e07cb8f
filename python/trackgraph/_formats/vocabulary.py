"""The fields of tracking tables, with the other names under which their columns appear."""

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


@functools.lru_cache(maxsize=1024)
def normal_name(name: str) -> str:
    """Return what ``hit_id``, ``Hit ID`` and ``hitId`` have in common."""
    return re.sub(r"[\s_-]", "", name).lower()
