"""Truth matching with ACTS's conventions, written to be read: slow, and plainly right.

A track lists its measurements inside out, without outliers. `made_by` gives the particle of each
simulated hit in a measurement, in the order of the hits. Each entry counts in full, even a repeat.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from math import nan
from typing import Literal, NamedTuple


class Verdict(NamedTuple):
    kind: Literal["matched", "duplicate", "fake", "unknown"]
    particle: Hashable | None  # the majority particle, which a fake has too


def match(
    tracks: Sequence[Sequence[int]],
    made_by: Mapping[int, Sequence[Hashable]],
    *,
    ratio: float = 0.5,
    double: bool = True,
    chi2: Sequence[float] | None = None,
    known: Collection[Hashable] | None = None,
) -> list[Verdict]:
    """Judge each track. It is unknown if it has no particle, or its majority is not in `known`."""
    size = Counter(p for makers in made_by.values() for p in makers)
    verdicts = []
    passed: dict[Hashable, list[int]] = {}
    for t, ids in enumerate(tracks):
        # Of equal counts, the particle met first from the outside in wins. ACTS leaves this to an
        # unstable sort, which keeps that order for up to 16 particles on a track.
        votes = Counter(p for m in reversed(ids) for p in made_by.get(m, ()))
        particle = max(votes, key=votes.__getitem__, default=None)
        if particle is None or (known is not None and particle not in known):
            verdicts.append(Verdict("unknown", None))
            continue
        purity, completeness = votes[particle] / len(ids), votes[particle] / size[particle]
        good = purity >= ratio and (completeness >= ratio or not double)
        verdicts.append(Verdict("duplicate" if good else "fake", particle))
        if good:
            passed.setdefault(particle, []).append(t)
    # One track of a particle is not a duplicate. Going through them in order, a track takes that
    # title if it is longer than the holder OR fits better. No count depends on who ends with it.
    for particle, (holder, *later) in passed.items():
        for t in later:
            if len(tracks[t]) > len(tracks[holder]) or (
                chi2 is not None and chi2[t] < chi2[holder]
            ):
                holder = t
        verdicts[holder] = Verdict("matched", particle)
    return verdicts


def performance(verdicts: Sequence[Verdict], targets: Collection[Hashable]) -> dict[str, float]:
    """Count one event. For several, add the counts and then divide."""
    good = Counter(p for kind, p in verdicts if kind in ("matched", "duplicate") and p in targets)
    counts: dict[str, float] = {
        "tracks": len(verdicts),  # unknown ones too
        "matched_tracks": good.total(),  # of targets only, with their duplicates
        "fake_tracks": sum(kind == "fake" for kind, _ in verdicts),  # target or not
        "duplicate_tracks": sum(kind == "duplicate" for kind, _ in verdicts),  # target or not
        "particles": len(targets),  # with or without measurements
        "matched_particles": len(good),
        "fake_particles": len({p for kind, p in verdicts if kind == "fake" and p in targets}),
        "duplicate_particles": sum(n > 1 for n in good.values()),
    }
    names = {"efficiency": "matched", "fake_ratio": "fake", "duplicate_ratio": "duplicate"}
    return counts | {
        f"{name}_{of}": counts[f"{kind}_{of}"] / counts[of] if counts[of] else nan
        for of in ("tracks", "particles")
        for name, kind in names.items()
    }
