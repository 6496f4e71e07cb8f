"""Truth matching."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trackgraph._analysis.counting import DEFAULT_MIN_HITS, Counting, engine_options, settings_of
from trackgraph._analysis.report import COUNTS, Report
from trackgraph._bridge import checks, engine
from trackgraph._interop.arrays import ArrayLike, as_array, as_optional
from trackgraph._interop.host import host_array
from trackgraph._interop.ids import picked
from trackgraph._interop.labels import aligned, named_labels
from trackgraph._results.table import named_arrays
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import located
from trackgraph._tracking.particles import Columns, signed
from trackgraph._tracking.tracks import IDS_UNLIKE_POSITIONS, Tracks, as_tracks, mark_of

_PARTICLE_COLUMNS = ("event", "particle_id", "hits", "target", "reconstructed", "tracks")


def evaluate(
    tracks: Tracks | ArrayLike,
    particle_id: Event | ArrayLike,
    *,
    target: ArrayLike | None = None,
    matching: Literal["two_way", "one_way", "atlas"] | str = "two_way",
    fraction: float = 0.5,
    min_hits: int = DEFAULT_MIN_HITS,
    weight: ArrayLike | None = None,
    hit_ids: ArrayLike | None = None,
    variables: Mapping[str, ArrayLike] | None = None,
    counting: Counting = "trackgraph",
    min_particle_hits: int | None = None,
    particles: ArrayLike | None = None,
    noise: int | None = None,
) -> Report:
    """Match tracks to particles, and return the efficiency, the fake rate and the duplicate rate.

    For a track and a particle, purity is their common hits over the track's hits, and completeness
    is their common hits over the particle's. Arrays on a GPU are downloaded.

    Parameters
    ----------
    tracks : Tracks, Arrow list array, Awkward array or list of lists
        Each track's hits. They are positions, unless they came as ids or `hit_ids` is given.
    particle_id : Event or array of integers
        Each hit's particle. An event also supplies `weight`, `noise` and the variables pt and eta.
        If it has no eta, hit_eta stands in: that of the hits, seen from the origin.
    target : array of bool, optional
        A mask of hits, such as ``event.pt > 1``. Only particles with a hit in it are targets.
    matching : {"two_way", "one_way", "atlas"}
        With ``"two_way"`` both ratios must pass. With ``"atlas"`` only purity must. With
        ``"one_way"`` a track needs purity, and a particle completeness. Any letter case will do.
    fraction : float
        A ratio passes if it is at least this. By our own counting it must also be above one half.
    min_hits : int
        The size of the smallest track that counts. ACTS's counting has none unless it is given.
    weight : array, optional
        Each hit's weight, for the TrackML score.
    hit_ids : array of integers, optional
        Each hit's id, for tracks that hold ids in place of positions.
    variables : mapping of str to array, optional
        Values for each hit, by which to bin the efficiency. A particle gets the mean of its hits'.
    counting : {"trackgraph", "acts", "acorn"}
        Whose conventions to follow. With the last two, the rates are those that the tool prints.
    min_particle_hits : int, optional
        The size of the smallest target, which by default is `min_hits`.
    particles : array of bool, optional
        A mask over ``event.particles``, such as ``event.particles["pt"] >= 1``. Only those are
        targets. Without an event, it follows the distinct particle ids in ascending order.
    noise : int, optional
        The particle id of hits that have no particle. By default it is the event's, or 0.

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
    settings = settings_of(matching, fraction, min_hits, counting, min_particle_hits)
    variables, is_event = _checked(variables), isinstance(particle_id, Event)
    event = particle_id if is_event else _event_of(particle_id, hit_ids)
    ids = event.hit_ids if hit_ids is None else hit_ids
    target, weight = aligned("target", target, ids), aligned("weight", weight, ids)
    variables = {name: aligned(name, values, ids) for name, values in variables.items()}
    if noise is not None:
        event = event.replace(noise=noise)
    truth = _truth_of(event, settings.get("counting"), as_optional("target", target))
    particle_id = truth["particle_id"]
    weight = event.weight if weight is None else weight
    variables = _variables_of(event) | variables

    listed: Columns = {}
    if particles is not None or event._particles is not None:
        listed = event._listed_particles()
    tracks, hit_ids = _tied(tracks, event, hit_ids, is_event)
    truth |= {
        "weight": as_optional("weight", weight),
        "hit_ids": as_optional("hit_ids", hit_ids),
        "variables": [{"name": n, "values": as_array(n, v)} for n, v in variables.items()],
        "particles": {
            "id": listed.get("particle_id"),
            "target": as_optional("particles", particles),
        },
    }
    entries = {
        "offsets": tracks.offsets,
        "hits": tracks.hits if hit_ids is None else tracks.hit_ids,
    }
    reply = engine.evaluate("cpu", tracks=entries, truth=truth, options=engine_options(settings))

    counts = {name: getattr(reply.counts, name) for name in COUNTS}
    if settings.get("counting") == "acts":
        counts |= reply.counts.acts._asdict()
    weights = (reply.counts.scored_weight, reply.counts.total_weight)
    by_particle = _particle_columns(reply.by_particle, particle_id.dtype, list(variables), listed)
    by_track = _track_columns(by_particle, signed(event.noise), *reply.by_track)
    return Report._of(
        settings,
        counts,
        (math.nan, math.nan) if weight is None else weights,
        [by_particle],
        [by_track],
    )


def _event_of(particle_id: Any, hit_ids: Any) -> Event:
    """Return an event with nothing but its truth. Labels on that are the hits' ids."""
    if hit_ids is None and (by_id := named_labels(particle_id)):
        return Event(hit_ids=by_id[0], particle_id=host_array("particle_id", by_id[1]))
    return Event(
        particle_id=host_array("particle_id", aligned("particle_id", particle_id, hit_ids))
    )


def _truth_of(event: Event, counting: str | None, target: Any) -> dict[str, Any]:
    """Return the hits' particles and the mask of hits, as the chosen counting sees them."""
    (particle_id,) = event._host("particle_id")
    truth = {"particle_id": particle_id, "target": target, "noise": signed(event.noise)}
    if counting == "acorn" and (theirs := event._acorn_particle_id) is not None:
        truth["particle_id"] = theirs
        if target is not None and target.shape == theirs.shape:
            # The mask describes the particles of our own reading, which it must follow.
            marked = host_array("target", target)
            truth["target"] = (
                np.isin(theirs, particle_id[marked]) if marked.dtype == bool else marked
            )
    if counting == "acts" and event.contributions is not None:
        truth["measurements"] = {
            "first": as_optional("hit_ids", event.columns.get("measurement_id", event.hit_ids)),
            "second": as_optional("measurement_id_2", event.columns.get("measurement_id_2")),
            "id": event.contributions["measurement_id"],
            "particle_id": event.contributions["particle_id"],
        }
    return truth


def _tied(given: Any, event: Event, hit_ids: Any, is_event: bool) -> tuple[Tracks, Any]:
    """Return the tracks, and the ids among which to find their entries, or None for positions."""
    tracks = as_tracks("tracks", given)
    if tracks.labels is not None and (hit_ids is None or tracks._hit_ids is None):
        if len(tracks.labels) != (hits := as_array("particle_id", event.particle_id).shape[0]):
            raise ValueError(
                f"particle_id has {hits} entries, "
                f"but the tracks were built from {len(tracks.labels)} hits"
            )
        return tracks, None
    if hit_ids is not None:
        return tracks, hit_ids
    if event.hit_ids is None and mark_of(given) == IDS_UNLIKE_POSITIONS:
        raise ValueError("the tracks hold ids and not positions; give the hits' ids as hit_ids=")
    if not is_event and event.hit_ids is None and tracks.hits is tracks._hit_ids:
        warnings.warn(
            "the tracks hold ids, and without hit_ids= there is no telling whose they are; each "
            "hit's id is assumed to be its position",
            stacklevel=3,
        )
    return located(event, tracks), None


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


def _particle_columns(found: Any, ids: np.dtype[Any], names: list[str], listed: Columns) -> Columns:
    columns = {
        # The ids of particles without hits may need more bits than those of the hits do.
        "particle_id": found.id.astype(ids if ids.itemsize == 8 or not listed else np.int64),
        "hits": found.hits,
        "target": found.target,
        "reconstructed": found.tracks > 0,
        "tracks": found.tracks,
    }
    for name, means in zip(names, found.variables, strict=True):
        # A particle that owns no hit has no mean, but the list of particles may know its value.
        if name in listed and (unknown := np.isnan(means)).any():
            means = np.where(
                unknown, picked(listed[name].astype(float), found.listed, np.nan), means
            )
        columns[name] = means
    return columns


def _track_columns(particles: Columns, noise: int, *by_track: NDArray[Any]) -> Columns:
    position, hits, particle, common, matched = by_track
    return {
        "track_id": position,
        "hits": hits,
        "matched": matched,
        "particle_id": picked(particles["particle_id"], particle, noise),
        "common_hits": common,
        "purity": common / np.maximum(hits, 1),
        "completeness": common / np.maximum(picked(particles["hits"], particle, 0), 1),
    }
