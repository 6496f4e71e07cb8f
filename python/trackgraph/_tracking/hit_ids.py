"""Decides whether the entries of tracks are ids or positions, and turns the one into the other."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge.gpu_array import on_host
from trackgraph._interop.arrays import as_array
from trackgraph._interop.caller import warn
from trackgraph._interop.host import host_array
from trackgraph._interop.ids import find_ids
from trackgraph._tracking.event import Event
from trackgraph._tracking.particles import is_noise
from trackgraph._tracking.tracks import Tracks, tracks_of_ids

NO_MEASUREMENT = 2**64 - 1  # as the second one of a space point that is not made of strips


def located(event: Event, tracks: Tracks) -> Tracks:
    """Return tracks whose `hits` are positions in the event."""
    if event.hit_ids is None or (tracks.labels is not None and not _were_reordered(event, tracks)):
        return tracks
    (known,), entries = event._host("hit_ids"), host_array("hits", tracks.hit_ids)
    offsets = on_host(tracks.offsets)
    if entries.dtype.kind not in "iu" or known.dtype.kind not in "iu":
        return tracks
    if tracks._hit_ids is None:
        if not _are_ids(event, offsets, entries, find_ids(known, entries)):
            return tracks
    elif tracks.hits is not tracks._hit_ids and _have_ids(known, on_host(tracks.hits), entries):
        return tracks
    seconds = event.columns.get("measurement_id_2")
    if seconds is None:
        positions = _find_each_once(known, entries)
        if tracks.hits is tracks._hit_ids:
            _warn_if_positions(event, offsets, entries, positions)
    else:
        offsets, positions = _space_points(known, host_array("columns", seconds), offsets, entries)
    return Tracks.from_offsets(offsets, positions.astype(np.int32))


def with_ids(event: Event, tracks: Tracks) -> Tracks:
    """Return tracks that hold both positions and the event's ids, if it has any."""
    if event.hit_ids is None or (tracks.labels is not None and tracks._hit_ids is not None):
        return tracks
    (ids,), tracks = event._host("hit_ids"), located(event, tracks)
    positions = checked_positions(tracks, len(ids))
    return tracks_of_ids(on_host(tracks.offsets), ids[positions], positions.astype(np.int32))


def check_origin(tracks: Tracks, name: str, hits: int) -> None:
    """Refuse tracks that were built from another number of hits."""
    if tracks.labels is not None and len(tracks.labels) != hits:
        raise ValueError(
            f"{name} has {hits} entries, but the tracks were built from {len(tracks.labels)} hits"
        )


def warn_if_ids_are_unknown(event: Event, tracks: Tracks) -> None:
    """Warn if the tracks hold nothing but ids, and the hits have none to look them up in."""
    if event.hit_ids is None and tracks.hits is tracks._hit_ids:
        warn(
            "the tracks hold ids, and without hit_ids= there is no telling whose they are; "
            "each hit's id is assumed to be its position"
        )


def checked_positions(tracks: Tracks, hits: int) -> NDArray[np.intp]:
    """Return the entries of tracks that `located` gave, as indices for arrays of the hits."""
    check_origin(tracks, "the event's list of hits", hits)
    positions = host_array("hits", tracks.hits)
    if len(bad := np.flatnonzero((positions < 0) | (positions >= hits))):
        raise _foreign(bad[0], positions, f"not one of its {hits} positions")
    return positions.astype(np.intp)


def _foreign(entry: int, entries: NDArray[Any], problem: str) -> ValueError:
    return ValueError(
        f"the tracks are not of this event: hits[{entry}] is {entries[entry]}, which is {problem}"
    )


def _in_range(positions: NDArray[Any], hits: int) -> bool:
    return bool(positions.min(initial=0) >= 0 and positions.max(initial=-1) < hits)


def _have_ids(known: NDArray[Any], positions: NDArray[Any], ids: NDArray[Any]) -> bool:
    """Tell whether the positions that tracks hold beside their ids are those of this event."""
    return _in_range(positions, len(known)) and np.array_equal(known[positions], ids)


def _were_reordered(event: Event, built: Tracks) -> bool:
    """Tell whether the event has the hits that tracks were built from, but in another order."""
    if built.labels is None or built._hit_ids is None:
        return False
    ids, given = as_array("hit_ids", event.hit_ids), built._given_ids
    if given and given.is_same_as(ids):
        return False
    if ids.shape[0] != len(built.labels) or ids.dtype.kind not in "iu":
        return False
    known = host_array("hit_ids", ids)
    positions, entries = on_host(built.hits), on_host(built.hit_ids)
    if _have_ids(known, positions, entries):
        return False
    # The builder may also have been given ids that have nothing to do with the event's.
    as_ids = find_ids(known, entries)
    return as_ids.min() >= 0 and not _fit_far_better(
        event, on_host(built.offsets), positions, as_ids
    )


def _are_ids(
    event: Event, offsets: NDArray[Any], entries: NDArray[Any], as_ids: NDArray[Any]
) -> bool:
    """Judge entries that do not say what they are, as those of a plain list do not."""
    if not len(entries) or as_ids.min() < 0 or np.array_equal(as_ids, entries):
        return False
    if not _in_range(entries, len(event._host("hit_ids")[0])):
        return True
    if event.particle_id is None:
        return False
    # Both readings are possible. Positions are the default, unless the truth speaks against them.
    if _breaks(event, offsets, as_ids) < _breaks(event, offsets, entries):
        raise ValueError(
            "cannot tell whether the tracks hold positions or the event's hit_ids, and they look "
            "like ids; say so with hit_ids=event.hit_ids or read_tracks({'hit_ids': tracks}), or "
            "for positions give event.replace(hit_ids=None)"
        )
    return False


def _warn_if_positions(
    event: Event, offsets: NDArray[Any], entries: NDArray[Any], as_ids: NDArray[Any]
) -> None:
    """Notice tracks that were built without ids, and saved in a form that calls its entries ids."""
    in_range = _in_range(entries, len(event._host("hit_ids")[0]))
    if in_range and _fit_far_better(event, offsets, entries, as_ids):
        warn(
            "the tracks are taken to hold the event's hit_ids, but they fit its truth far better "
            "as positions; if that is what they are, give event.replace(hit_ids=None)"
        )


def _fit_far_better(
    event: Event, offsets: NDArray[Any], positions: NDArray[Any], rivals: NDArray[Any]
) -> bool:
    """Tell whether the event's truth speaks for one reading of tracks, and against another."""
    if event.particle_id is None:
        return False
    return 2 * _breaks(event, offsets, positions) < _breaks(event, offsets, rivals)


def _breaks(event: Event, offsets: NDArray[Any], positions: NDArray[Any]) -> int:
    """Count the steps along the tracks that do not stay on one particle."""
    owners = event._host("particle_id")[0][positions]
    leaves = (owners[1:] != owners[:-1]) | is_noise(owners[1:], event.noise)
    return int(np.count_nonzero(leaves & _follows_on_track(offsets, len(positions))))


def _follows_on_track(offsets: NDArray[Any], entries: int) -> NDArray[np.bool_]:
    """Tell for each entry but the first whether it is on the same track as the one before."""
    follows = np.ones(entries + 1, bool)
    follows[offsets] = False
    return follows[1:-1]


def _find_each_once(
    known: NDArray[Any], entries: NDArray[Any], among: NDArray[np.bool_] | bool = True
) -> NDArray[np.intp]:
    """Return the positions of ids, and refuse those that no hit has or that several have."""
    positions = find_ids(known, entries)
    if len(bad := np.flatnonzero((positions < 0) & among)):
        raise _foreign(bad[0], entries, "not among its hit_ids")
    last = len(known) - 1 - find_ids(known[::-1], entries)
    if len(bad := np.flatnonzero((positions != last) & among)):
        first, again = positions[bad[0]], last[bad[0]]
        raise ValueError(f"hit_ids[{again}] is {known[first]}, and so is hit_ids[{first}]")
    return positions


def _space_points(
    firsts: NDArray[Any], seconds: NDArray[Any], offsets: NDArray[Any], entries: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the offsets and positions of tracks that may list both strips of a space point.

    A strip can be part of several space points, so only the pair tells which one is meant.
    """

    def keys(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
        a, b = find_ids(firsts, first), find_ids(seconds, second)
        return np.where((a < 0) | (b < 0), -1, a * len(firsts) + b)

    paired = np.full(len(entries), -1)
    found = find_ids(keys(firsts, seconds), keys(entries[:-1], entries[1:]))
    paired[:-1] = np.where(_follows_on_track(offsets, len(entries)), found, -1)
    is_second = np.roll(paired >= 0, 1)
    alone = _find_each_once(firsts, entries, among=(paired < 0) & ~is_second)
    kept_before = np.concatenate([[0], np.cumsum(~is_second)])
    return kept_before[offsets], np.where(paired < 0, alone, paired)[~is_second]
