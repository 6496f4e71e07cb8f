"""Truth matching."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trackgraph._analysis.report import COUNTS, Columns, Report
from trackgraph._bridge import checks, engine
from trackgraph._interop.arrays import ArrayLike, as_array, as_optional
from trackgraph._interop.host import host_array
from trackgraph._results.table import named_arrays
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import holds_foreign_ids
from trackgraph._tracking.tracks import Tracks, as_tracks

_PARTICLE_COLUMNS = ("event", "particle_id", "hits", "target", "reconstructed", "tracks")


def evaluate(
    tracks: Tracks | ArrayLike,
    particle_id: Event | ArrayLike,
    *,
    target: ArrayLike | None = None,
    matching: Literal["two_way", "one_way", "atlas"] = "two_way",
    fraction: float = 0.5,
    min_hits: int = 3,
    weight: ArrayLike | None = None,
    hit_ids: ArrayLike | None = None,
    variables: Mapping[str, ArrayLike] | None = None,
) -> Report:
    """Match tracks to particles, and return the efficiency, the fake rate and the duplicate rate.

    For a track and a particle, purity is their common hits over the track's hits, and completeness
    is their common hits over the particle's. Arrays on a GPU are downloaded.

    Parameters
    ----------
    tracks : Tracks, Arrow list array, Awkward array or list of lists
        Each track's hits, as positions unless `hit_ids` is given.
    particle_id : Event or array of integers
        Each hit's particle, with 0 for noise. An event also supplies `weight` and the variables pt
        and eta. If it has no eta, hit_eta stands in: that of the hits, seen from the origin.
    target : array of bool, optional
        A mask of hits, such as ``event.pt > 1``. Only particles with a hit in it are targets.
    matching : {"two_way", "one_way", "atlas"}
        With ``"two_way"`` both ratios must pass. With ``"atlas"`` only purity must. With
        ``"one_way"`` a track needs purity, and a particle completeness.
    fraction : float
        A ratio passes if it is at least this, and above one half.
    min_hits : int
        The size of the smallest track that counts, and of the smallest target.
    weight : array, optional
        Each hit's weight, for the TrackML score.
    hit_ids : array of integers, optional
        Each hit's id, for tracks that hold ids in place of positions.
    variables : mapping of str to array, optional
        Values for each hit, by which to bin the efficiency. A particle gets the mean of its hits'.

    Returns
    -------
    Report

    Examples
    --------
    The first track finds particle 7. The second is one third particle 9, and a fake.

    >>> report = tg.evaluate([[0, 1, 2], [3, 6, 7]], [7, 7, 7, 9, 9, 9, 0, 0])
    >>> report.efficiency, report.fake_rate, report.duplicate_rate
    (0.5, 0.5, 0.0)
    """
    tracks, variables = as_tracks("tracks", tracks), _checked(variables)
    if isinstance(particle_id, Event):
        event, (particle_id,) = particle_id, particle_id._require("particle_id")
        weight = event.weight if weight is None else weight
        variables = _variables_of(event) | variables
        if hit_ids is None and holds_foreign_ids(tracks, event):
            hit_ids = event.hit_ids
    particle_id = host_array("particle_id", particle_id)
    if tracks.labels is not None and tracks._hit_ids is None:
        hit_ids = None  # Tracks that were built without ids can only hold positions.
    if tracks.labels is not None and hit_ids is None and len(tracks.labels) != len(particle_id):
        raise ValueError(
            f"particle_id has {len(particle_id)} entries, "
            f"but the tracks were built from {len(tracks.labels)} hits"
        )

    settings: dict[str, Any] = {
        "matching": checks.text("matching", matching),
        "fraction": checks.real("fraction", fraction),
        "min_hits": checks.integer("min_hits", min_hits),
    }
    reply = engine.evaluate(
        "cpu",
        tracks={
            "offsets": tracks.offsets,
            "hits": tracks.hits if hit_ids is None else tracks.hit_ids,
        },
        truth={
            "particle_id": particle_id,
            "target": as_optional("target", target),
            "weight": as_optional("weight", weight),
            "hit_ids": as_optional("hit_ids", hit_ids),
            "variables": [{"name": n, "values": as_array(n, v)} for n, v in variables.items()],
        },
        options={"style": settings["matching"], "fraction": fraction, "min_hits": min_hits},
    )
    found, counts = reply.by_particle, reply.counts
    particles = {
        "particle_id": found.id.astype(particle_id.dtype),
        "hits": found.hits,
        "target": found.target,
        "reconstructed": found.tracks > 0,
        "tracks": found.tracks,
    }
    return Report._of(
        settings,
        {name: getattr(counts, name) for name in COUNTS},
        (math.nan, math.nan) if weight is None else (counts.scored_weight, counts.total_weight),
        [particles | dict(zip(variables, found.variables, strict=True))],
        [_track_columns(particles, *reply.by_track)],
    )


def _variables_of(event: Event) -> dict[str, ArrayLike]:
    """Return the variables that an event supplies."""
    variables = {"pt": event.pt, "eta": event.eta}
    if event.eta is None and all(axis is not None for axis in (event.x, event.y, event.z)):
        variables["hit_eta"] = _pseudorapidity(*event._host("x", "y", "z"))
    return {name: values for name, values in variables.items() if values is not None}


def _pseudorapidity(*position: NDArray[Any]) -> NDArray[Any]:
    x, y, z = (axis.astype(np.float32, copy=False) for axis in position)
    r_squared = x * x + y * y
    # This is arcsinh(z / r), which NumPy computes several times more slowly than a logarithm.
    with np.errstate(divide="ignore", invalid="ignore"):
        size = np.log((abs(z) + np.sqrt(r_squared + z * z)) / np.sqrt(r_squared))
    eta: NDArray[Any] = np.copysign(size, z)
    return eta


def _checked(given: object) -> dict[str, ArrayLike]:
    variables = named_arrays("variables", {} if given is None else given)
    for name in variables:
        if checks.text("a variable's name", name) in _PARTICLE_COLUMNS:
            raise ValueError(f"variables has {name!r}, which is already a column of the particles")
    return variables


def _track_columns(particles: Columns, *by_track: NDArray[Any]) -> Columns:
    position, hits, particle, common, matched = by_track

    def of_particle(name: str) -> NDArray[Any]:
        # A track of noise has the row -1, which picks the 0 at the end.
        values: NDArray[Any] = np.pad(particles[name], (0, 1))[particle]
        return values

    return {
        "track_id": position,
        "hits": hits,
        "matched": matched,
        "particle_id": of_particle("particle_id"),
        "common_hits": common,
        "purity": common / hits,
        "completeness": common / np.maximum(of_particle("hits"), 1),
    }
