"""ACTS's Parquet output and ColliderML, which have a table for each kind of object.

Each table has a row for each event, and a list in every other cell. `acts_layout` finds the tables.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._formats import acts, tables
from trackgraph._formats.event_tables import EventTable
from trackgraph._formats.options import EventOptions
from trackgraph._formats.sheet import Sheet, row_of_entry
from trackgraph._formats.vocabulary import CANDIDATES, HITS, Vocabulary
from trackgraph._interop.ids import find_ids
from trackgraph._tracking.event import Event
from trackgraph._tracking.particles import is_noise, kinematics, truth_of_hits
from trackgraph._tracking.tracks import Tracks

_VOCABULARIES: dict[str, Vocabulary] = {
    "hits": HITS,
    "particles": dict.fromkeys(("particle_id", "px", "py", "pz", "charge"), ()),
    "tracks": CANDIDATES | acts.PARQUET_TRACKS,
}


class Run:
    """The tables of one run, from which events are put together."""

    def __init__(self, paths: dict[str, Path], options: EventOptions) -> None:
        self.options, is_alone = options, paths.keys() == {"tracks"}
        needed = {"hits", "particles"} if options.truth is not False and not is_alone else set()
        if missing := sorted(needed - paths.keys()):
            raise FileNotFoundError(
                f"the truth of {next(iter(paths.values()))} needs a table of {missing[0]}; "
                "put its folder beside the others, or pass truth=False"
            )
        self.tables = {
            role: EventTable("source", path, _VOCABULARIES[role], options)
            for role, path in paths.items()
            if role != "particles" or needed
        }
        self.main = self.tables.get("tracks") or self.tables["hits"]

    def read(self, number: int | str, name: str) -> Event:
        """Read one event."""
        sheets = {}
        for role, table in self.tables.items():
            if number not in table.places:
                raise ValueError(
                    f"{table.origin} lacks the event {number} of {self.main.origin}; "
                    "add the file that holds it"
                )
            sheets[role] = Sheet(table.rows_of(number), _VOCABULARIES[role], self.options)
        fields = tables.hit_fields(sheets["hits"]) if "hits" in sheets else {}
        if "particles" in sheets:
            fields |= _truth(fields, sheets["hits"], sheets["particles"])
        if "tracks" in sheets:
            candidates = acts.parquet_tracks(sheets["tracks"])
            if "hits" in sheets and candidates.refer_to == "rows":
                _check_pairing(candidates, sheets["tracks"], sheets["hits"], fields["particle_id"])
            fields |= tables.candidate_fields(sheets["tracks"], candidates)
        fields["noise"] = acts.NO_PARTICLE if self.options.noise is None else self.options.noise
        event = Event(**tables.in_gev(fields, self.options.pt_unit or "GeV"), name=name)
        event._why_missing["chi2"] = (
            "ACTS's Parquet has no fit quality; take chi2= and ndf= from fit_tracks"
        )
        return event


def _check_pairing(
    candidates: Tracks, tracks: Sheet, hits: Sheet, particle_id: NDArray[Any] | None
) -> None:
    """Refuse tracks that cannot have been made of these hits, as those of another sample are."""
    offsets, indices = np.asarray(candidates.offsets), np.asarray(candidates.hits)
    way_out = "use the files of one run and one sample"
    if len(lost := np.flatnonzero((indices < 0) | (indices >= len(hits)))):
        cause = f"the hit {indices[lost[0]]} is not among the {len(hits)} of {hits.origin}"
        raise tracks.error(row_of_entry(offsets)(int(lost[0])), f"{cause}; {way_out}")
    if particle_id is None or "majority_particle_id" not in tracks:
        return
    # One hit stands for all that were merged with it, so a rare track may lack its particle's hits.
    named, track = tracks.labels("majority_particle_id").astype(np.int64), candidates._track_ids()
    is_confirmed = is_noise(named, acts.NO_PARTICLE)
    is_confirmed[track[particle_id[indices].astype(np.int64) == named[track]]] = True
    if 2 * np.count_nonzero(is_confirmed) < len(named):
        raise ValueError(
            f"{tracks.origin}: most tracks have no hit of their majority_particle_id in "
            f"{hits.origin}; {way_out}"
        )


def _truth(fields: dict[str, Any], hits: Sheet, particles: Sheet) -> dict[str, Any]:
    ids, made_by = particles.integers("particle_id"), hits.particle_ids()
    particles.refuse_repeats("particle_id", ids)
    # ACTS numbers the particles by their rows, and so lists them all. ColliderML has ids of its
    # own, and leaves out many particles that were made in the detector.
    is_unlisted = (find_ids(ids, made_by) < 0) & ~is_noise(made_by, acts.NO_PARTICLE)
    lists_all = np.array_equal(ids, np.arange(len(ids)))
    if is_unlisted.any() and (lists_all or is_unlisted.all()):
        hit = int(is_unlisted.argmax())
        cause = f"the particle {made_by[hit]} is not in {particles.origin}"
        raise hits.error(hit, f"{cause}; use the files of one run, or pass truth=False")
    table = {"particle_id": ids, **kinematics(*map(particles.reals, ("px", "py", "pz")))}
    table |= {"charge": particles.reals("charge")} | particles.others()

    # The hits are simulated ones. Those that merged into one measurement all have its position,
    # and the first of them stands for it. One that was not measured has no position. Without
    # clusters ACTS writes no positions at all, and then each hit counts as a measurement.
    place = np.stack([fields[axis] for axis in "xyz"], axis=1)
    rows = place.view(f"V{3 * place.itemsize}").ravel()
    _, firsts, inverse = np.unique(rows, return_index=True, return_inverse=True)
    has_position = ~np.isnan(place).any(axis=1)
    measurement = np.where(has_position, firsts[inverse], np.arange(len(rows)))
    is_measured = has_position | ~has_position.any()
    return truth_of_hits(table, made_by, acts.NO_PARTICLE) | {
        "columns": fields["columns"] | {"measurement_id": measurement},
        "contributions": {
            "measurement_id": measurement[is_measured],
            "particle_id": made_by[is_measured],
        },
    }
