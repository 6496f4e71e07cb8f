"""Truth matching with acorn's conventions, written to be read: slow, and plainly right.

acorn counts with one track label and one particle for each hit of the graph. It makes no exception
for the two catch-alls: hits on no track form one more track, and noise is one more particle.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from math import nan
from typing import Literal

NO_TRACK, NOISE = -1, 0


def particles_of_hits(hits: int, ends: Sequence[Sequence[int]], ids: Sequence[int]) -> list[int]:
    """Read truth off the 2 x T `track_edges`. A hit on none is noise, and the last mention wins."""
    owner = {hit: p for row in ends for hit, p in zip(row, ids, strict=True)}
    return [owner.get(hit, NOISE) for hit in range(hits)]


def labels_of_hits(hit_ids: Sequence[int], tracks: Sequence[Sequence[int]]) -> list[int]:
    """Give each hit to the first track that lists it."""
    first = {hit: t for t in reversed(range(len(tracks))) for hit in tracks[t]}
    return [first.get(hit, NO_TRACK) for hit in hit_ids]


def performance(
    labels: Sequence[int],
    particles: Sequence[int],
    targets: Collection[int] | None = None,
    *,
    style: Literal["ATLAS", "one_way", "two_way"] = "ATLAS",
    fraction: float = 0.5,
    min_track_length: int = 1,
    min_particle_length: int = 1,
) -> dict[str, float]:
    """Count one event. For several, add the counts and then divide.

    `targets` pass the cuts on particles, whose bounds are inclusive. Noise fails any cut on pT or
    another stored property, but is a target if there is no such cut (None).
    """
    needed = fraction + 1e-6 if fraction == 0.5 else fraction  # exactly half is not enough
    length, size = Counter(labels), Counter(particles)
    tracks = {t for t, n in length.items() if n >= min_track_length}
    wanted = {
        p for p in size if size[p] >= min_particle_length and (targets is None or p in targets)
    }
    matched: set[int] = set()  # to any particle, wanted or not
    found: Counter[int] = Counter()
    for (t, p), shared in Counter(zip(labels, particles, strict=True)).items():
        pure, complete = shared / length[t] >= needed, shared / size[p] >= needed
        both = pure and complete
        if t in tracks and {"ATLAS": pure, "one_way": pure, "two_way": both}[style]:
            matched.add(t)
        if t in tracks and {"ATLAS": pure, "one_way": complete, "two_way": both}[style]:
            found[p] += 1
    reconstructed = wanted & found.keys()
    duplicates = sum(found[p] - 1 for p in reconstructed)
    return {
        "n_particles": len(wanted),
        "n_reconstructed": len(reconstructed),
        "n_tracks": len(tracks),
        "n_matched": len(matched),
        "n_duplicates": duplicates,
        "efficiency": len(reconstructed) / len(wanted) if wanted else nan,
        "fake_rate": 1 - len(matched) / len(tracks) if tracks else nan,
        "duplicate_rate": duplicates / len(reconstructed) if reconstructed else nan,
    }
