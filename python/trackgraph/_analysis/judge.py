"""An event's truth in the engine's form, ready to judge any number of sets of tracks."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from trackgraph._analysis.counting import engine_options
from trackgraph._analysis.match_tables import PendingTables
from trackgraph._analysis.report import COUNTS, Report
from trackgraph._bridge import checks, engine
from trackgraph._bridge.gpu_array import GpuArray
from trackgraph._interop.arrays import ArrayLike, as_array, as_optional
from trackgraph._interop.host import host_array
from trackgraph._interop.labels import aligned, named_labels, warn_if_reordered
from trackgraph._interop.tables import columns_of
from trackgraph._results.table import named_arrays
from trackgraph._tracking.event import Event
from trackgraph._tracking.fitting import Fits
from trackgraph._tracking.hit_ids import check_origin, located, warn_if_ids_are_unknown
from trackgraph._tracking.particles import Columns, signed
from trackgraph._tracking.tracks import IDS_UNLIKE_POSITIONS, Tracks, as_tracks, mark_of

_PARTICLE_COLUMNS = ("event", "particle_id", "hits", "target", "reconstructed", "tracks")
_TRACK_COLUMNS = (
    "event",
    "track_id",
    "hits",
    "matched",
    "fake",
    "particle_id",
    "common_hits",
    "purity",
    "completeness",
)


class Judge:
    """Takes the arguments of `evaluate` that describe the truth."""

    def __init__(
        self,
        truth: Event | ArrayLike,
        settings: dict[str, Any],
        *,
        target: ArrayLike | None,
        particles: ArrayLike | None,
        weight: ArrayLike | None = None,
        hit_ids: ArrayLike | None = None,
        variables: Mapping[str, ArrayLike] | None = None,
        noise: int | None = None,
    ) -> None:
        variables, self._is_event = _checked(variables), isinstance(truth, Event)
        event = truth if self._is_event else _event_of(truth, hit_ids)
        event = event if noise is None else event.replace(noise=noise)
        self._event, self._hit_ids, self._settings = event, hit_ids, settings
        ids = event.hit_ids if hit_ids is None else hit_ids
        target, weight = aligned("target", target, ids), aligned("weight", weight, ids)
        own = {
            name: values for name in ("pt", "eta") if (values := getattr(event, name)) is not None
        }
        variables = own | {name: aligned(name, values, ids) for name, values in variables.items()}

        warn_if_reordered("particles", particles)
        self._listed: Columns = {}
        # Unless it marks the targets or adds particles without hits, our counting needs no list.
        needs_list = "counting" in settings or settings.get("min_particle_hits") == 0
        if particles is not None or (event._particles is not None and needs_list):
            self._listed = event._listed_particles()
        self._truth: dict[str, Any] = _truth_of(
            event, settings.get("counting"), as_optional("target", target)
        ) | {
            "weight": as_optional("weight", event.weight if weight is None else weight),
            "variables": [{"name": n, "values": as_array(n, v)} for n, v in variables.items()],
            "particles": {
                "id": self._listed.get("particle_id"),
                "target": as_optional("particles", particles),
            },
        }
        self._variables = list(variables)
        position = {axis: getattr(event, axis) for axis in "xyz"}
        if (
            event.eta is None
            and "hit_eta" not in variables
            and all(p is not None for p in position.values())
        ):
            self._truth |= {axis: as_array(axis, values) for axis, values in position.items()}
            self._variables.append("hit_eta")

    def move_to(self, device: str) -> None:
        """Upload the truth once, if that is where it will be used."""
        if "counting" in self._settings or self._listed:
            return
        for name in ("particle_id", "target", "weight"):
            if isinstance(self._truth[name], np.ndarray):
                self._truth[name] = engine.copy(device, array=self._truth[name])._view

    def report(self, given: Tracks | ArrayLike, track_variables: Any = None) -> Report:
        """Judge some tracks. Tables that were made on a GPU stay there."""
        tracks, hit_ids = self._tied(given)
        by_track = _of_tracks(track_variables, len(tracks), given)
        reply, ids = self._judge(tracks, hit_ids), self._truth["particle_id"].dtype
        is_acts = self._settings.get("counting") == "acts"
        pending = PendingTables(
            reply.tables,
            ids,
            self._variables,
            self._listed,
            self._truth["noise"],
            by_track,
            is_acts,
        )
        return Report._of(
            self._settings, *self._totals(reply), [pending if reply.on_gpu else pending.fetch()]
        )

    def row(self, given: Tracks | ArrayLike) -> dict[str, float]:
        """Return the rates and the counts alone."""
        reply = self._judge(*self._tied(given))
        return Report._of(self._settings, *self._totals(reply), [])._row()

    def _judge(self, tracks: Tracks, hit_ids: Any) -> Any:
        entries = {
            "offsets": tracks.offsets,
            "hits": tracks.hits if hit_ids is None else tracks.hit_ids,
        }
        truth = self._truth | {"hit_ids": as_optional("hit_ids", hit_ids)}
        return engine.judge(
            "auto", tracks=entries, truth=truth, options=engine_options(self._settings)
        )

    def _totals(self, reply: Any) -> tuple[dict[str, int], tuple[float, float]]:
        counts = {name: getattr(reply.counts, name) for name in COUNTS}
        if self._settings.get("counting") == "acts":
            counts |= reply.counts.acts._asdict()
        if self._truth["weight"] is None:
            return counts, (math.nan, math.nan)
        return counts, (reply.counts.scored_weight, reply.counts.total_weight)

    def _tied(self, given: Any) -> tuple[Tracks, Any]:
        """Return the tracks, and the hits' ids if their entries are not positions."""
        tracks, event, hit_ids = as_tracks("tracks", given), self._event, self._hit_ids
        if tracks.labels is not None and tracks._hit_ids is not None and not self._is_event:
            hit_ids = event.hit_ids if hit_ids is None else hit_ids  # the labels of a Series
        if tracks.labels is not None and (hit_ids is None or tracks._hit_ids is None):
            check_origin(tracks, "particle_id", self._truth["particle_id"].shape[0])
            return located(event, tracks), None
        if hit_ids is not None:
            return tracks, hit_ids
        if event.hit_ids is None and mark_of(given) == IDS_UNLIKE_POSITIONS:
            raise ValueError(
                "the tracks hold ids and not positions; give the hits' ids as hit_ids="
            )
        if not self._is_event:
            warn_if_ids_are_unknown(event, tracks)
        return located(event, tracks), None


def _event_of(particle_id: Any, hit_ids: Any) -> Event:
    """Return an event with nothing but its truth. Labels on that are the hits' ids."""
    if hit_ids is None and (by_id := named_labels(particle_id)):
        return Event(hit_ids=by_id[0], particle_id=host_array("particle_id", by_id[1]))
    return Event(particle_id=as_array("particle_id", aligned("particle_id", particle_id, hit_ids)))


def _truth_of(event: Event, counting: str | None, target: Any) -> dict[str, Any]:
    """Return the hits' particles and the mask of hits, as the chosen counting sees them."""
    particle_id = as_array("particle_id", *event._require("particle_id"))
    truth = {"particle_id": particle_id, "target": target, "noise": signed(event.noise)}
    if counting == "acorn" and (theirs := event._acorn_particle_id) is not None:
        truth["particle_id"] = theirs
        if target is not None and target.shape == theirs.shape:
            # The mask describes the particles of our own reading, which it must follow.
            marked = host_array("target", target)
            truth["target"] = (
                np.isin(theirs, event._host("particle_id")[0][marked])
                if marked.dtype == bool
                else marked
            )
    if counting == "acts" and event.contributions is not None:
        truth["measurements"] = {
            "first": as_optional("hit_ids", event.columns.get("measurement_id", event.hit_ids)),
            "second": as_optional("measurement_id_2", event.columns.get("measurement_id_2")),
            "id": event.contributions["measurement_id"],
            "particle_id": event.contributions["particle_id"],
        }
    return truth


def _checked(given: object) -> dict[str, ArrayLike]:
    variables = named_arrays("variables", {} if given is None else given)
    for name in variables:
        if checks.text("a variable's name", name) in _PARTICLE_COLUMNS:
            raise ValueError(f"variables has {name!r}, which is already a column of the particles")
    return variables


def _of_tracks(given: object, tracks: int, beside: object) -> dict[str, Any]:
    """Return the variables of the tracks. Only our own GPU arrays are sure not to change."""
    if given is None:
        return {}
    table = given._columns() if isinstance(given, Fits) else given
    variables = {}
    for name, values, _ in columns_of("track_variables", table):
        warn_if_reordered(checks.text("a variable's name", name), values, beside)
        variables[name] = values if type(values) is GpuArray else host_array(name, values)
    for name, values in variables.items():
        if name in _TRACK_COLUMNS:
            raise ValueError(
                f"track_variables has {name!r}, which is already a column of the tracks"
            )
        if len(values) != tracks:
            raise ValueError(f"{name} has {len(values)} entries, but there are {tracks} tracks")
    return variables
