"""Joins the CSV files of one of ACTS's events, from the measurements to their particles."""

from __future__ import annotations

import collections
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._formats import acts, disk
from trackgraph._formats.options import EventOptions
from trackgraph._formats.sheet import Sheet, open_fixed, row_of_entry
from trackgraph._interop.ids import find_ids
from trackgraph._tracking.hit_ids import NO_MEASUREMENT
from trackgraph._tracking.particles import kinematics, truth_of_hits

MEASUREMENTS, MAP = "measurements", "measurement-simhit-map"
HITS, PARTICLES = "hits", "particles_simulated"
FILE_NAME = re.compile(r"(?P<event>.*?event[0-9]+)-(?P<kind>.+)\.csv", re.IGNORECASE)

# A barcode's parts, with the bits that each takes in the one integer of older files.
_BITS = {"pv": 12, "sv": 12, "part": 16, "gen": 8, "subpart": 16}
_BARCODE = {f"particle_id_{part}": bits for part, bits in _BITS.items()}
COLUMNS = {
    MEASUREMENTS: ("measurement_id", "geometry_id", "global_x", "global_y", "global_z"),
    MAP: ("measurement_id", "hit_id"),
    HITS: ("particle_id", *_BARCODE, "geometry_id"),
    PARTICLES: ("particle_id", *_BARCODE, "px", "py", "pz", "q"),
}
_WAY_OUT = "write all of the event's files in one run, or pass truth=False"


class Siblings:
    """The other files of the event to which a file belongs."""

    def __init__(self, path: Path, has_space_points: bool) -> None:
        self.path, self.paths = path, {}
        self.needed = (
            (MAP, HITS, PARTICLES) if has_space_points else (MEASUREMENTS, MAP, HITS, PARTICLES)
        )
        if parts := FILE_NAME.fullmatch(disk.plain_name(path)):
            self.paths = {kind: path.with_name(f"{parts['event']}-{kind}.csv") for kind in COLUMNS}
        found = {kind: disk.existing(wanted) for kind, wanted in self.paths.items()}
        if self.paths and not found[PARTICLES]:  # Older versions of ACTS use this name.
            older = self.paths[PARTICLES].name.replace(PARTICLES, "particles_initial")
            found[PARTICLES] = disk.existing(path.with_name(older))
        found["track_parameters"] = acts.parameters_beside(path)
        self.found = {kind: file for kind, file in found.items() if file}
        self.missing = [kind for kind in self.needed if kind not in self.found]

    def why_no_truth(self) -> str:
        """Name the files that are missing."""
        if not self.paths:
            return f"{self.path} is not named event…-NAME.csv, so no truth was sought beside it"
        names = " and ".join(self.paths[kind].name for kind in self.missing)
        return f"the truth of {self.path} needs {names} beside it"

    def has_truth(self, wanted: bool | None) -> bool:
        """Tell whether to join the truth. A run that lacks just one file was meant to have it."""
        if self.missing and (wanted or (wanted is None and len(self.missing) == 1)):
            raise FileNotFoundError(
                f"{self.why_no_truth()}; let ACTS write that too, or pass truth=False"
            )
        return wanted is not False and not self.missing

    def open(self, kind: str, options: EventOptions) -> Sheet:
        """Open one of the files."""
        sheet = open_fixed(self.found[kind], COLUMNS[kind], options)
        if not sheet.has_header and kind != MAP:
            raise ValueError(
                f"{sheet.origin}: the header is missing, and ACTS's columns vary by version"
            )
        return sheet


def joined(
    fields: dict[str, Any], sheet: Sheet, path: Path, options: EventOptions
) -> tuple[dict[str, Any], dict[str, str]]:
    """Add what lies beside a file of candidates or space points, and say why a field is missing."""
    siblings = Siblings(path, has_space_points="hit_ids" in fields)
    has_truth, measured = siblings.has_truth(options.truth), None
    if MEASUREMENTS in siblings.found and (has_truth or "hit_ids" not in fields):
        table = siblings.open(MEASUREMENTS, options)
        measured = table.integers("measurement_id"), table
        table.refuse_repeats("measurement_id", measured[0])
        _check_mentions(fields, sheet, *measured)
        if "hit_ids" not in fields:
            fields = fields | measurement_fields(table)
    if not has_truth:
        return fields, {"particle_id": siblings.why_no_truth()} if siblings.missing else {}
    return fields | _truth(siblings, fields, measured, options), {}


def _check_mentions(
    fields: dict[str, Any], sheet: Sheet, known: NDArray[Any], table: Sheet
) -> None:
    if (candidates := fields.get("candidates")) is not None:
        _look_up(
            known, table, candidates.hits, sheet, "measurement", row_of_entry(candidates.offsets)
        )
    elif "hit_ids" in fields:
        firsts, seconds = (
            fields["hit_ids"].astype(np.uint64),
            fields["columns"].get("measurement_id_2"),
        )
        _look_up(known, table, firsts, sheet, "measurement")
        if seconds is not None:
            _look_up(
                known,
                table,
                np.where(seconds == NO_MEASUREMENT, firsts, seconds),
                sheet,
                "measurement",
            )


def _look_up(
    known: NDArray[Any],
    table: Sheet,
    wanted: NDArray[Any],
    asking: Sheet,
    what: str,
    row_of: Callable[[int], int] = int,
) -> NDArray[np.intp]:
    rows = find_ids(known, wanted)
    if len(lost := np.flatnonzero(rows < 0)):
        cause = f"the {what} {wanted[lost[0]]} is not in {table.origin}; {_WAY_OUT}"
        raise asking.error(row_of(int(lost[0])), cause)
    return rows


def measurement_fields(table: Sheet) -> dict[str, Any]:
    """Return the fields of an Event for measurements, which had no positions before ACTS 43.3."""
    fields: dict[str, Any] = {"hit_ids": table.integers("measurement_id")}
    if "global_x" in table:
        fields |= {axis: table.reals(f"global_{axis}") for axis in "xyz"}
        fields["radius"] = np.hypot(np.hypot(fields["x"], fields["y"]), fields["z"])
    # ACTS writes local_key as one raw byte, which need not be text.
    return fields | {"columns": table.others(leaving_out="local_key")}


def _truth(
    siblings: Siblings,
    fields: dict[str, Any],
    measured: tuple[NDArray[Any], Sheet] | None,
    options: EventOptions,
) -> dict[str, Any]:
    links, hits, particles = (siblings.open(kind, options) for kind in (MAP, HITS, PARTICLES))
    measurement = links.integers("measurement_id")
    hit = _look_up(np.arange(len(hits)), hits, links.integers("hit_id"), links, "hit")
    if measured is not None:
        _check_surfaces(
            measured[1], _look_up(*measured, measurement, links, "measurement"), hits, hit
        )
    # ACTS makes every measurement of at least one simulated hit.
    every = fields["hit_ids"] if measured is None else measured[0]
    if unlinked := np.count_nonzero(find_ids(measurement, every) < 0):
        raise ValueError(
            f"{links.origin} lacks {unlinked} of {len(every)} measurements, so it has been cut "
            f"short or filtered; {_WAY_OUT}"
        )
    ids, of_hits = _barcodes(particles, hits)
    particles.refuse_repeats(_id_field(particles), ids)
    # ACTS gives a hit without a particle the barcode 0.
    _look_up(np.pad(ids, (0, 1)), particles, of_hits, hits, "particle")

    table = {"particle_id": ids, **kinematics(*map(particles.reals, ("px", "py", "pz")))}
    table |= {"charge": particles.reals("q")} | particles.others()
    made_by = of_hits[hit]
    owners = made_by[find_ids(measurement, fields["hit_ids"])]
    if (seconds := fields["columns"].get("measurement_id_2")) is not None:
        strips = np.flatnonzero(seconds != NO_MEASUREMENT)
        sides = fields["hit_ids"][strips], seconds[strips]
        owners[strips] = _common_particles(measurement, made_by, *sides)
    truth = truth_of_hits(table, owners)
    return truth | {"contributions": {"measurement_id": measurement, "particle_id": made_by}}


def _common_particles(
    measurement: NDArray[Any], made_by: NDArray[Any], firsts: NDArray[Any], seconds: NDArray[Any]
) -> list[int]:
    """Return the first particle that crossed both strips of each space point. A ghost gets 0."""
    particles = collections.defaultdict(list)
    for strip, particle in zip(measurement.tolist(), made_by.tolist(), strict=True):
        particles[strip].append(particle)
    pairs = zip(firsts.tolist(), seconds.tolist(), strict=True)
    return [next((p for p in particles[a] if p and p in particles[b]), 0) for a, b in pairs]


def _check_surfaces(
    measurements: Sheet, measurement: NDArray[Any], hits: Sheet, hit: NDArray[Any]
) -> None:
    """Refuse links between rows on different surfaces. A hit has no id but its row."""
    try:
        expected, found = measurements.labels("geometry_id"), hits.labels("geometry_id")
    except ValueError:
        return  # The column was dropped, or a spreadsheet has rounded it.
    if len(bad := np.flatnonzero(expected[measurement] != found[hit])):
        raise hits.error(
            int(hit[bad[0]]),
            f"this hit is not on the surface of its measurement in {measurements.origin}, so the "
            f"rows have been sorted or filtered, or are of another run; {_WAY_OUT}",
        )


def _id_field(sheet: Sheet) -> str:
    return "particle_id" if "particle_id" in sheet else "particle_id_part"


def _barcodes(*sheets: Sheet) -> list[NDArray[Any]]:
    """Return one integer for each row's particle, which is the same in all the tables."""
    if all("particle_id" in sheet for sheet in sheets):
        return [sheet.integers("particle_id").astype(np.uint64) for sheet in sheets]
    parts = [np.stack([sheet.labels(name) for name in _BARCODE], axis=1) for sheet in sheets]
    rows, bits = np.concatenate(parts).astype(np.uint64), np.array([*_BARCODE.values()], np.uint64)
    if (rows >> bits).any():
        # Newer barcodes may not fit 64 bits. They are then numbered in order, with 0 for none.
        ids = np.unique(np.pad(rows, ((1, 0), (0, 0))), axis=0, return_inverse=True)[1].ravel()[1:]
    else:
        ids = (rows << (np.uint64(64) - np.cumsum(bits))).sum(axis=1)
    return np.split(ids.astype(np.uint64), np.cumsum([len(part) for part in parts])[:-1])
