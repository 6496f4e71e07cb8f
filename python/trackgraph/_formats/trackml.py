"""The truth and particles files of the TrackML data set."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._formats.sheet import Sheet, open_sheet
from trackgraph._tracking.hit_ids import find_ids

HIT_COLUMNS = ("hit_id", "x", "y", "z", "volume_id", "layer_id", "module_id")
_TRUTH_COLUMNS = ("hit_id", "particle_id", "tx", "ty", "tz", "tpx", "tpy", "tpz", "weight")
_PARTICLE_COLUMNS = ("particle_id", "vx", "vy", "vz", "px", "py", "pz", "q", "nhits")


def with_truth(
    fields: dict[str, Any], hits: Sheet, truth_path: Path, particles_path: Path | None
) -> dict[str, Any]:
    """Join the truth to the fields of hits, and each hit's particle to that. Noise gets zeros."""
    truth = _open(truth_path, _TRUTH_COLUMNS)
    rows = _rows_of("hit_id", hits, hits.integers("hit_id"), truth)
    particle_id = truth.integers("particle_id")
    fields = fields | {"particle_id": particle_id[rows]}
    if "weight" in truth:
        fields["weight"] = truth.reals("weight")[rows]
    columns = {name: values[rows] for name, values in truth.others().items()}

    if particles_path is not None:
        particles = _open(particles_path, _PARTICLE_COLUMNS)
        owners = _rows_of("particle_id", truth, particle_id, particles, noise=0)[rows]

        def of_hits(values: NDArray[Any]) -> NDArray[Any]:
            spread: NDArray[Any] = np.pad(values, (0, 1))[owners]
            return spread

        momentum = {name: particles.reals(name) for name in ("px", "py", "pz")}
        pt = np.hypot(momentum["px"], momentum["py"])
        with np.errstate(divide="ignore", invalid="ignore"):
            fields["pt"], fields["eta"] = of_hits(pt), of_hits(np.arcsinh(momentum["pz"] / pt))
        columns |= {name: of_hits(v) for name, v in (momentum | particles.others()).items()}
    return fields | {"columns": columns | fields["columns"]}


def _open(path: Path, columns: tuple[str, ...]) -> Sheet:
    sheet = open_sheet("source", path, dict.fromkeys(columns, ()), {})
    sheet.assume(columns)
    return sheet


def _rows_of(
    key: str, asking: Sheet, wanted: NDArray[Any], table: Sheet, noise: int | None = None
) -> NDArray[Any]:
    """Return the table's row for each wanted key, and -1 for noise."""
    known = table.integers(key)
    table.refuse_repeats(key, known)
    rows = np.where(wanted == noise, -1, find_ids(known, wanted))
    if len(missing := np.flatnonzero((rows < 0) & (wanted != noise))):
        row = int(missing[0])
        raise asking.error(row, f"{key} {wanted[row]} is not in {table.origin}")
    return rows
