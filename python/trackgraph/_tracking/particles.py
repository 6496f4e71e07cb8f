"""The table of an event's particles."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from trackgraph._interop.ids import find_ids, picked

Columns: TypeAlias = dict[str, NDArray[Any]]


def kinematics(px: NDArray[Any], py: NDArray[Any], pz: NDArray[Any]) -> Columns:
    """Return the columns pt, eta and phi of momenta."""
    px, py, pz = (component.astype(np.float64) for component in (px, py, pz))
    pt = np.hypot(px, py)
    with np.errstate(divide="ignore", invalid="ignore"):
        return {"pt": pt, "eta": np.arcsinh(pz / pt), "phi": np.arctan2(py, px)}


def truth_of_hits(particles: Columns, particle_id: NDArray[Any]) -> dict[str, Any]:
    """Return the fields of an Event for these particles and the hits' ids. Noise gets zeros."""
    rows = find_ids(particles["particle_id"], particle_id)
    spread: Columns = {
        name: picked(particles[name], rows, 0) for name in ("pt", "eta") if name in particles
    }
    return {"particles": particles, "particle_id": particle_id, **spread}


def seen_in_hits(
    particle_id: NDArray[Any], noise: int, values: Mapping[str, NDArray[Any]]
) -> Columns:
    """Return the particles that have hits, by ascending id, with the values of their first hits."""
    ids, first_hits = np.unique(particle_id, return_index=True)
    first_hits = first_hits[~is_noise(ids, noise)]
    return {name: v[first_hits] for name, v in {"particle_id": particle_id, **values}.items()}


def count_hits(ids: NDArray[Any], owners: NDArray[Any]) -> NDArray[Any]:
    """Return how often each particle is among the owners of hits."""
    return np.bincount(find_ids(ids, owners) + 1, minlength=len(ids) + 1)[1:]


def signed(noise: int) -> int:
    """Return the int64 with the same bits as an id."""
    return (noise + 2**63) % 2**64 - 2**63


def is_noise(particle_id: NDArray[Any], noise: int) -> NDArray[np.bool_]:
    """Tell which ids stand for no particle."""
    found: NDArray[np.bool_] = particle_id.astype(np.int64, copy=False) == signed(noise)
    return found


def checked_noise(noise: Any) -> int:
    """Return the id of noise, which may be any 64-bit integer."""
    if isinstance(noise, bool) or not isinstance(noise, (int, np.integer)):
        raise TypeError(f"noise must be the particle id of noise hits, not {noise!r}")
    if not -(2**63) <= int(noise) < 2**64:
        raise ValueError(f"noise is {noise}, which does not fit 64 bits")
    return int(noise)
