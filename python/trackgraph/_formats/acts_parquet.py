"""ACTS's Parquet output and ColliderML: a folder for each kind of object, and a row an event."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from trackgraph._formats import acts, blocks, columnar, tables
from trackgraph._formats.event_tables import EventTable
from trackgraph._formats.options import EventOptions
from trackgraph._formats.sheet import Sheet, row_of_entry
from trackgraph._formats.vocabulary import CANDIDATES, HITS, Vocabulary
from trackgraph._interop.ids import find_ids
from trackgraph._tracking.event import Event
from trackgraph._tracking.particles import is_noise, kinematics, truth_of_hits
from trackgraph._tracking.tracks import Tracks

# ColliderML puts the sample's name first, as in ttbar_pu200_tracker_hits.
_FOLDER = re.compile(r"(?P<sample>.*?)_?(?P<kind>(tracker_|calo_)?hits|particles|tracks(_\w+)?)")
_VOCABULARIES: dict[str, Vocabulary] = {
    "hits": HITS,
    "particles": dict.fromkeys(("particle_id", "px", "py", "pz", "charge"), ()),
    "tracks": CANDIDATES | {"measurements": ("hit_ids",)},
}


def folders_of(path: Path, name: str | None) -> dict[str, Path] | None:
    """Return the tables of hits, particles and tracks if a path is a run, or lies within one."""
    if path.is_dir() and (kinds := _kinds_in(path)):
        return _chosen(path, kinds, name)
    for folder in [path.absolute(), *path.absolute().parents[:3]]:
        parts = _FOLDER.fullmatch(folder.name) if folder.is_dir() else None
        if parts and _has_lists(path) and (kinds := _kinds_in(folder.parent, parts["sample"])):
            if folder.name not in kinds:
                return None
            own = _role(kinds[folder.name])
            chosen = _chosen(folder.parent, kinds, folder.name if own == "tracks" else "hits")
            # The path decides which events there are, though it may be one file of many.
            return chosen | {own: path}
    return None


def _role(kind: str) -> str:
    return "tracks" if kind.startswith("tracks") else kind.removeprefix("tracker_")


def _kinds_in(run: Path, sample: str | None = None) -> dict[str, str]:
    """Return the kind of each folder of objects within a run."""
    matches = (_FOLDER.fullmatch(path.name) for path in sorted(run.iterdir()) if path.is_dir())
    named = (m for m in matches if m and m["kind"] != "calo_hits" and sample in (None, m["sample"]))
    return {m[0]: m["kind"] for m in named if _has_lists(run / m[0])}


def _has_lists(path: Path) -> bool:
    """Tell whether Parquet files have an event_id beside lists, as those of a run do."""
    files = columnar.parts_of(path) if path.is_dir() else [path] * (path.suffix == ".parquet")
    if not files or not files[0].exists():
        return False
    with columnar.open_parquet(files[0]) as file:
        header = blocks.of_table(str(path), file.schema_arrow.empty_table(), first_row=0)
    header = blocks.with_keys(path, files[0], header)
    return header.names_of_single_values == ["event_id"]


def _chosen(run: Path, kinds: dict[str, str], name: str | None) -> dict[str, Path]:
    by_role = {
        role: [f for f, kind in kinds.items() if _role(kind) == role] for role in _VOCABULARIES
    }
    wanted = [f for f in by_role["tracks"] if name is None or f.endswith(name)]
    if name is not None and not wanted and not name.endswith("hits"):
        raise FileNotFoundError(f"{run} has no folder like {name!r}; there are {', '.join(kinds)}")
    by_role["tracks"] = wanted
    for folders in by_role.values():
        if len(folders) > 1:
            raise ValueError(
                f"{run} has {' and '.join(folders)}; choose one with name=, or by its path"
            )
    return {
        role: run / (folders or [role])[0]
        for role, folders in by_role.items()
        if folders or role != "tracks"
    }


class Run:
    """The tables of one run, from which events are put together."""

    def __init__(self, folders: dict[str, Path], options: EventOptions) -> None:
        self.options, self.tables = options, {}
        for role, folder in folders.items():
            is_needed = options.truth is not False or (role == "hits" and "tracks" not in folders)
            if not folder.exists() and is_needed:
                raise FileNotFoundError(
                    f"the truth of the run needs the folder {folder}; let ACTS write "
                    "it too, or pass truth=False"
                )
            if folder.exists() and (is_needed or role != "particles"):
                self.tables[role] = EventTable("source", folder, _VOCABULARIES[role], options)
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
            fields |= _candidates(sheets["tracks"], sheets.get("hits"))
        event = Event(**tables.in_gev(fields, self.options), name=name, noise=acts.NO_PARTICLE)
        event._why_missing["chi2"] = (
            "ACTS's Parquet has no fit quality, so read its CSV output, "
            "or give pvalue=, or chi2= and ndf="
        )
        return event


def _candidates(tracks: Sheet, hits: Sheet | None) -> dict[str, Any]:
    offsets, positions = tracks.lists("measurements")
    if hits is not None and len(lost := np.flatnonzero((positions < 0) | (positions >= len(hits)))):
        cause = f"the hit {positions[lost[0]]} is not among the {len(hits)} of {hits.origin}"
        raise tracks.error(
            row_of_entry(offsets)(int(lost[0])), f"{cause}; use the files of one run"
        )
    return tables.candidate_fields(tracks, Tracks.from_offsets(offsets, positions))


def _truth(fields: dict[str, Any], hits: Sheet, particles: Sheet) -> dict[str, Any]:
    ids, made_by = particles.integers("particle_id"), hits.integers("particle_id")
    particles.refuse_repeats("particle_id", ids)
    is_unlisted = (find_ids(ids, made_by) < 0) & ~is_noise(made_by, acts.NO_PARTICLE)
    if len(lost := np.flatnonzero(is_unlisted)):
        cause = f"the particle {made_by[lost[0]]} is not in {particles.origin}"
        raise hits.error(int(lost[0]), f"{cause}; use the files of one run, or pass truth=False")
    table = {"particle_id": ids, **kinematics(*map(particles.reals, ("px", "py", "pz")))}
    table |= {"charge": particles.reals("charge")} | particles.others()

    # The hits are simulated ones. Those that merged into one measurement all have its position,
    # and the first of them stands for it. One that was not measured has no position.
    place = np.stack([fields[axis] for axis in "xyz"], axis=1)
    rows = place.view(f"V{3 * place.itemsize}").ravel()
    _, firsts, inverse = np.unique(rows, return_index=True, return_inverse=True)
    is_measured = ~np.isnan(place).any(axis=1)
    measurement = np.where(is_measured, firsts[inverse], np.arange(len(rows)))
    return truth_of_hits(table, made_by) | {
        "columns": fields["columns"] | {"measurement_id": measurement},
        "contributions": {
            "measurement_id": measurement[is_measured],
            "particle_id": made_by[is_measured],
        },
    }
