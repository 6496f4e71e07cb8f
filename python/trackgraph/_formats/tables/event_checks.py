"""Refuses events that can be read, but would give a wrong efficiency."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._interop.ids import find_ids
from trackgraph._interop.keywords import Options
from trackgraph._tracking.event import Event


def refuse_no_edges(event: Event, options: Options, origin: object) -> None:
    """Raise for an event whose list of edges is empty, as when the job that scored it failed."""
    is_empty = event.edge_index is not None and not len(event.edge_index[0])
    hits = 0 if event.radius is None else len(event.radius)
    if is_empty and hits > 1 and not options.get("allow_no_edges"):
        raise ValueError(
            f"{origin}: the event {event.name} has {hits} hits but no edges, so all its particles "
            "would count as lost; add its edges, or pass allow_no_edges=True if it has none"
        )


def refuse_shared_number(event: Event, options: Options, origin: object) -> None:
    """Raise if the ids show that the rows under one event number belong to several events."""
    is_ignored = options.get("columns", {}).get("track_id", "") is None
    track_ids = None if is_ignored else event.candidate_columns.get("track_id")
    if event.hit_ids is not None and (hit := _repeated_hit(event)) is not None:
        cause, field = f"different hits have the id {event.hit_ids[hit]}", "hit_id"
    elif track_ids is not None and len(repeats := _repeats(track_ids)):
        cause, field = f"different candidates have the id {repeats[0]}", "track_id"
    else:
        return
    raise ValueError(
        f"{origin}: in the event {event.name}, {cause}. If several events share one number, give "
        f"each its own. If that column holds no ids, pass columns={{{field!r}: None}}"
    )


def _repeated_hit(event: Event) -> int | None:
    """Return a row whose id belongs to another hit. One hit may have a row for each particle."""
    first = find_ids(event.hit_ids, event.hit_ids)
    if (first == np.arange(len(first))).all():
        return None
    if "measurement_id_2" in event.columns:  # A strip hit is known by both its measurements.
        first = _first_with_both(first, event.columns["measurement_id_2"])
    places = [axis for axis in (event.radius, event.x, event.y, event.z) if axis is not None]
    is_elsewhere = np.any([(axis != axis[first]) & ~np.isnan(axis) for axis in places], axis=0)
    if is_elsewhere.any():
        return int(is_elsewhere.argmax())
    # If every row occurs twice or more, then one event was written more than once.
    if event.particle_id is not None:
        first = _first_with_both(first, event.particle_id)
    return None if (np.bincount(first) == 1).any() else 0


def _first_with_both(first: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
    """Return, for each row, the first row that agrees with it in both columns."""
    pairs = first.astype(np.int64) * len(first) + find_ids(others, others)
    return find_ids(pairs, pairs)


def _repeats(ids: NDArray[Any]) -> NDArray[Any]:
    distinct, counts = np.unique(ids, return_counts=True)
    return distinct[counts > 1]
