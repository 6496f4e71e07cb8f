"""Turns references to hits into row indices, once it is known whether they are indices or ids.

The tracks themselves, a column's name or the user says which they are. If none does, we try both
readings and rule out one that is impossible. We never pick the one that looks more likely.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import engine
from trackgraph._bridge.gpu_array import on_host
from trackgraph._interop.arrays import as_array, as_optional
from trackgraph._interop.host import host_array
from trackgraph._tracking.event import Event
from trackgraph._tracking.tracks import Tracks, as_tracks

NO_MEASUREMENT = 2**64 - 1  # as the second one of a space point that is not made of strips
NO_SUCH_HIT = -1  # as in Go's package track, whose other negative value means several hits


def hit_indices(hit_ids: Any, ids: Any) -> NDArray[np.int32]:
    """Return the row index of each id. It is negative if no hit has the id, or several have."""
    found: NDArray[np.int32] = engine.hit_indices(
        "cpu", hit_ids=as_array("hit_ids", hit_ids), ids=as_array("ids", ids)
    )
    return found


def as_rows(references: NDArray[Any], hits: int) -> NDArray[Any]:
    """Return references that are read as row indices, with NO_SUCH_HIT for those out of range."""
    rows = references.astype(np.int64, copy=False)
    return np.where((rows >= 0) & (rows < hits), rows, NO_SUCH_HIT)


def possible_readings(readings: Mapping[str, NDArray[Any]]) -> list[str]:
    """Return the readings in which every reference is a hit. Of two that agree, the first stays."""
    possible: list[str] = []
    for name, rows in readings.items():
        is_new = not any(np.array_equal(rows, readings[other]) for other in possible)
        if is_new and not (rows == NO_SUCH_HIT).any():
            possible.append(name)
    return possible


def tracks_beside(tracks: Any, refer_to: Any, hit_ids: Any) -> Tracks:
    """Return the tracks of a call that takes hit_ids=. If that is given, they are read as ids."""
    found = as_tracks("tracks", tracks, refer_to)
    if hit_ids is not None and found.refer_to in (None, "both"):
        return found._declared("ids")
    return found


def located(event: Event, tracks: Tracks) -> Tracks:
    """Return tracks whose `hits` are row indices in the event."""
    refer_to = tracks.refer_to or _only_reading(event, tracks)
    if refer_to == "rows" or (refer_to == "both" and _indices_hold(event, tracks)):
        return tracks
    if event.hit_ids is None:
        raise ValueError(
            "the tracks hold ids, but the hits have none; give the hits' ids as hit_ids=, or pass "
            "tracks_refer_to='rows' if the entries are really row indices"
        )
    seconds = as_optional("measurement_id_2", event.columns.get("measurement_id_2"))
    ids = {"hit_ids": as_array("hit_ids", event.hit_ids), "second_ids": seconds}
    entries = {"offsets": tracks.offsets, "hits": tracks.hit_ids, "device": tracks.device}
    return tracks._derived(engine.tracks_by_index("auto", tracks=entries, event=ids), "rows")


def with_ids(event: Event, tracks: Tracks) -> Tracks:
    """Return tracks with row indices in the event and with its ids, as far as it has any."""
    if event.hit_ids is None:
        if (hits := event._hit_count()) is not None:
            check_origin(tracks, "the event's list of hits", hits)
        return tracks if tracks.refer_to else tracks._declared("rows")
    (ids,), tracks = event._host("hit_ids"), located(event, tracks)
    indices = checked_indices(tracks, len(ids))
    return Tracks._of(on_host(tracks.offsets), indices.astype(np.int32), ids[indices], "both")


def check_origin(tracks: Tracks, name: str, hits: int) -> None:
    """Refuse tracks that were built from another number of hits."""
    if tracks.labels is not None and len(tracks.labels) != hits:
        raise ValueError(
            f"{name} has {hits} entries, but the tracks were built from {len(tracks.labels)} hits"
        )


def checked_indices(tracks: Tracks, hits: int) -> NDArray[np.intp]:
    """Return the entries of tracks that `located` gave, ready to index arrays of the hits."""
    check_origin(tracks, "the event's list of hits", hits)
    indices = host_array("hits", tracks.hits)
    if len(bad := np.flatnonzero(as_rows(indices, hits) == NO_SUCH_HIT)):
        raise ValueError(
            f"the tracks are not of this event: hits[{bad[0]}] is {indices[bad[0]]}, "
            f"but there are only {hits} hits"
        )
    return indices.astype(np.intp)


def _only_reading(event: Event, tracks: Tracks) -> Literal["rows", "ids"]:
    """Return what plain lists hold, unless they could be either indices or ids."""
    if event.hit_ids is None:
        return "rows"
    (ids,), entries = event._host("hit_ids"), host_array("hits", tracks.hits)
    by_id = hit_indices(ids, entries)
    if (seconds := event.columns.get("measurement_id_2")) is not None:
        by_id = np.where(by_id == NO_SUCH_HIT, hit_indices(seconds, entries), by_id)
    possible = possible_readings({"rows": as_rows(entries, len(ids)), "ids": by_id})
    if len(possible) > 1:
        raise ValueError(
            "the entries of the tracks may be row indices or the event's hit_ids; "
            "say which with tracks_refer_to='rows' or tracks_refer_to='ids'"
        )
    return "rows" if possible == ["rows"] else "ids"


def _indices_hold(event: Event, tracks: Tracks) -> bool:
    """Tell whether tracks that have both indices and ids can use their indices in an event."""
    if event.hit_ids is None:
        return True
    ids, given = as_array("hit_ids", event.hit_ids), tracks._given_ids
    if given and given.is_same_as(ids):
        return True  # The builder was given this very GPU array, so nothing needs a download.
    if tracks.labels is not None and len(tracks.labels) != ids.shape[0]:
        return True  # They are of another event, which the caller's check_origin reports.
    known, own = host_array("hit_ids", ids), on_host(tracks.hit_ids)
    rows = as_rows(on_host(tracks.hits), len(known))
    if rows.min(initial=0) != NO_SUCH_HIT and np.array_equal(known[rows], own):
        return True
    # If the event lacks some of the ids, the builder was given other ids for the same hits.
    return tracks.labels is not None and bool((hit_indices(known, own) == NO_SUCH_HIT).any())
