"""From hit ids to positions."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._interop.host import host_array
from trackgraph._tracking.event import Event
from trackgraph._tracking.tracks import Tracks


def holds_foreign_ids(tracks: Tracks, event: Event) -> bool:
    """Tell whether tracks are tied to an event by ids alone, as those read from a file are."""
    return tracks._labels is None and tracks._hit_ids is not None and event.hit_ids is not None


def positions_in(event: Event, tracks: Tracks, hits: int) -> NDArray[Any]:
    """Return the tracks' entries as positions among an event's hits."""
    if holds_foreign_ids(tracks, event):
        entries = host_array("hits", tracks.hit_ids)
        positions, problem = find_ids(event._host("hit_ids")[0], entries), "not among its hit_ids"
    else:
        positions = entries = host_array("hits", tracks.hits)
        problem = f"not one of its {hits} positions"
    if len(bad := np.flatnonzero((positions < 0) | (positions >= hits))):
        raise ValueError(
            f"the tracks are not of this event: hits[{bad[0]}] is {entries[bad[0]]}, {problem}"
        )
    return positions.astype(np.intp)


def find_ids(known: NDArray[Any], wanted: NDArray[Any]) -> NDArray[np.intp]:
    """Return the first position of each wanted integer among the known ones, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    # NumPy would search for int64 among uint64 as floats.
    known, wanted = known.astype(np.int64), wanted.astype(np.int64)
    order = np.argsort(known, kind="stable")
    found = order[np.searchsorted(known[order], wanted).clip(max=len(known) - 1)]
    return np.where(known[found] == wanted, found, -1)
