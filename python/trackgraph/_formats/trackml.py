"""The truth and particles files of the TrackML data set, and its submissions."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from trackgraph._bridge.gpu_array import on_host
from trackgraph._formats.tables import acts_columns
from trackgraph._formats.tables.input_table import InputTable, open_fixed
from trackgraph._interop.ids import find_ids, picked
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import checked_indices, with_ids
from trackgraph._tracking.particles import Columns, is_noise, kinematics, noise_among, truth_of_hits
from trackgraph._tracking.tracks import Tracks

TRUTH_COLUMNS = ("hit_id", "particle_id", "tx", "ty", "tz", "tpx", "tpy", "tpz", "weight")
PARTICLE_COLUMNS = ("particle_id", "vx", "vy", "vz", "px", "py", "pz", "q", "nhits")
SUBMISSION_COLUMNS = ("event_id", "hit_id", "track_id")
_MOMENTUM = ("px", "py", "pz")


def with_truth(
    fields: dict[str, Any], hits: InputTable, truth_table: Any, particles_table: Any
) -> dict[str, Any]:
    """Add each hit's row of the truth, and its particle's row. A noise hit gets zeros."""
    truth = open_fixed(truth_table, TRUTH_COLUMNS, hits.options)
    rows = _rows_of("hit_id", hits, hits.integers("hit_id"), truth)
    particle_id = truth.particle_ids()
    fields = fields | {"particle_id": particle_id[rows]}
    if "weight" in truth:
        fields["weight"] = truth.reals("weight")[rows]
    columns = {name: values[rows] for name, values in truth.others().items()}

    if particles_table is not None:
        particles = open_fixed(particles_table, PARTICLE_COLUMNS, hits.options)
        noise = hits.options["noise"] if "noise" in hits.options else noise_among(particle_id)
        owners = _rows_of(
            "particle_id", truth, particle_id, particles, ~is_noise(particle_id, noise)
        )[rows]
        of_hits = {name: particles.reals(name) for name in _MOMENTUM if name in particles}
        of_hits |= particles.others()
        columns |= {name: picked(values, owners, 0) for name, values in of_hits.items()}
        fields |= truth_of_hits(_table_of(particles, noise), fields["particle_id"], noise)
    return fields | {"columns": columns | fields["columns"]}


def with_particles(fields: dict[str, Any], hits: InputTable, table: Any) -> dict[str, Any]:
    """Add a table of particles to hits that name their own. It need not list all of them."""
    particles = open_fixed(table, PARTICLE_COLUMNS, hits.options)
    particles.refuse_repeats("particle_id", particles.integers("particle_id"))
    noise = hits.options.get("noise", acts_columns.noise_of(hits))
    noise = noise_among(fields["particle_id"]) if noise is None else noise
    listed = _table_of(particles, noise)
    owners = fields["particle_id"][~is_noise(fields["particle_id"], noise)]
    if len(owners) and (find_ids(listed["particle_id"], owners) < 0).all():
        raise ValueError(
            f"{particles.origin} has no particle of {hits.origin}; use the files of one event, or "
            "pass truth=False"
        )
    truth = truth_of_hits(listed, fields["particle_id"], noise)
    if "pt" in truth and "pt" in fields and (known := (truth["pt"] > 0) & (fields["pt"] > 0)).any():
        ratio = np.median(truth["pt"][known] / fields["pt"][known])
        if not 0.01 < ratio < 100:
            raise ValueError(
                f"pT is {ratio:.4g} times as high in {particles.origin} as in {hits.origin}; give "
                "both in one unit, or pass columns={'pt': None}"
            )
    return truth | fields


def _table_of(particles: InputTable, noise: int) -> Columns:
    """Return the particles' columns. If there are momenta, pt, eta and phi come from them."""
    table = {"particle_id": particles.integers("particle_id")}
    if any(name in particles for name in _MOMENTUM):
        table |= kinematics(*map(particles.reals, _MOMENTUM))
    table |= {"charge": particles.reals("q")} if "q" in particles else {}
    direct = InputTable(particles.block, dict.fromkeys(("pt", "eta", "phi"), ()), particles.options)
    table |= {
        n: direct.reals_or_nan(n) for n in ("pt", "eta", "phi") if n in direct and n not in table
    }
    table |= {name: values for name, values in particles.others().items() if name not in table}
    return {name: values[~is_noise(table["particle_id"], noise)] for name, values in table.items()}


def _rows_of(
    key: str, asking: InputTable, wanted: NDArray[Any], table: InputTable, among: Any = True
) -> NDArray[Any]:
    """Return the table's row for each wanted key, and -1 for those outside a mask."""
    known = table.integers(key)
    table.refuse_repeats(key, known)
    rows = np.where(among, find_ids(known, wanted), -1)
    if len(missing := np.flatnonzero((rows < 0) & among)):
        row = int(missing[0])
        raise asking.error(row, f"{key} {wanted[row]} is not in {table.origin}")
    return rows


def submission(events: Iterable[tuple[int | None, Tracks, Event | None]]) -> bytes:
    """Return the text of a submission for each event's number, tracks and hits.

    Tracks count from 1. The scoring wants every hit listed, so the others follow as track 0. If the
    hits have no ids, the column hit_id is called hit_index.
    """
    sink, numbers, columns = pa.BufferOutputStream(), set(), None
    for index, (number, tracks, event) in enumerate(events):
        if number is None:
            digits = re.findall("[0-9]+", (event and event.name) or "")
            number = int(digits[-1]) if digits else index
        if number in numbers:
            raise ValueError(
                f"two events have the number {number}; give the tracks as a dict by number"
            )
        numbers.add(number)
        tracks = tracks if event is None else with_ids(event, tracks)
        own = ("event_id", "hit_index" if tracks.refer_to == "rows" else "hit_id", "track_id")
        if columns is None:
            sink.write(f"{','.join(columns := own)}\n".encode())
        elif own != columns:
            raise ValueError("some of the events have hit ids and some do not; give ids to all")
        ids, track_ids = _labelled_hits(tracks, event)
        table = pa.table([np.full(len(ids), number), ids, track_ids], columns)
        pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(include_header=False))
    return bytes(sink.getvalue()) or f"{','.join(SUBMISSION_COLUMNS)}\n".encode()


def _labelled_hits(tracks: Tracks, event: Event | None) -> tuple[NDArray[Any], NDArray[Any]]:
    ids = on_host(tracks.hit_ids)
    others = ids[:0]
    if event is not None and (count := event._hit_count()) is not None:
        if event.hit_ids is None and tracks.refer_to != "rows":
            raise ValueError(
                "the tracks have ids, so the event needs hit_ids to list its other hits"
            )
        every = np.arange(count) if event.hit_ids is None else event._host("hit_ids")[0]
        others = np.delete(every, checked_indices(tracks, count))
    if len(shared := np.flatnonzero(find_ids(ids, ids) != np.arange(len(ids)))):
        raise ValueError(
            f"hit {ids[shared[0]]} is listed twice, but a submission gives each hit one track; "
            "see resolve_ambiguities"
        )
    return np.append(ids, others), np.pad(tracks._track_ids() + 1, (0, len(others)))


def ends_in_leftovers(track_ids: NDArray[Any]) -> bool:
    """Tell whether rows are laid out as `submission` writes them, so that track 0 is no track."""
    steps = np.diff(track_ids[: np.count_nonzero(track_ids)], prepend=0)
    return bool(np.isin(steps, (0, 1)).all() and steps[:1].all())
