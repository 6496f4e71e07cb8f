"""The three ways of counting: their settings, and the names that each tool gives its figures."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Literal, get_args

from trackgraph._bridge import checks

Counting = Literal["trackgraph", "acts", "acorn"]
DEFAULT_MIN_HITS = checks.Default(3)

_NO_MINIMUM = -1  # matching.NoMinimum


def settings_of(
    matching: Any, fraction: Any, min_hits: Any, counting: Any, min_particle_hits: Any
) -> dict[str, Any]:
    """Return what reports must have in common to add up.

    The last two are left out at their defaults, as in the reports that 0.1.0 stored.
    """
    counting = checks.choice("counting", counting, get_args(Counting))
    if counting == "acts" and isinstance(min_hits, checks.Default):
        min_hits = 0
    settings = {
        "matching": checks.choice("matching", matching, ("atlas", "one_way", "two_way")),
        "fraction": checks.real("fraction", fraction),
        "min_hits": checks.integer("min_hits", min_hits),
    }
    if counting != "trackgraph":
        settings["counting"] = counting
    if min_particle_hits is not None:
        least = checks.at_least("min_particle_hits", min_particle_hits, 0)
        settings |= {} if least == settings["min_hits"] else {"min_particle_hits": least}
    return settings


def engine_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the engine's form of the settings."""
    options = dict(settings)
    options["style"] = options.pop("matching")
    if options.get("min_particle_hits") == 0:
        options["min_particle_hits"] = _NO_MINIMUM
    return options


def ratio(part: float, whole: float) -> float:
    """Divide, and give NaN for a rate over nothing."""
    return part / whole if whole else math.nan


def fakes(counts: Mapping[str, int]) -> int:
    """Return the number of fake tracks. To ACTS, a track of an unlisted particle is not one."""
    return counts["tracks"] - counts["matched"] - counts.get("unknown_tracks", 0)


def acts_figures(counts: Mapping[str, int]) -> dict[str, float]:
    """Return what ACTS's performance writers print."""
    by_kind = {
        "tracks": (counts["tracks"], counts["target_tracks"], fakes(counts), counts["duplicates"]),
        "particles": (
            counts["targets"],
            counts["reconstructed"],
            counts["fake_targets"],
            counts["duplicated_targets"],
        ),
    }
    figures: dict[str, float] = {}
    for kind, (total, matched, fake, duplicate) in by_kind.items():
        figures |= {
            kind: total,
            f"matched_{kind}": matched,
            f"fake_{kind}": fake,
            f"duplicate_{kind}": duplicate,
            f"efficiency_{kind}": ratio(matched, total),
            f"fake_ratio_{kind}": ratio(fake, total),
            f"duplicate_ratio_{kind}": ratio(duplicate, total),
        }
    return figures


def acorn_counts(counts: Mapping[str, int]) -> dict[str, float]:
    """Return the counts that acorn's tracking_efficiency prints beside its rates."""
    names = {name: name for name in ("reconstructed", "tracks", "matched", "duplicates")}
    return {f"n_{name}": counts[ours] for name, ours in ({"particles": "targets"} | names).items()}
