"""Events from tables of hits, of edges and of candidates."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackgraph._formats import acts, acts_truth, disk, naming, trackml
from trackgraph._formats.acorn_truth import PER_GEV, SURELY_MEV_ABOVE
from trackgraph._formats.options import EventOptions
from trackgraph._formats.sheet import Sheet, open_fixed, open_sheet
from trackgraph._formats.vocabulary import CANDIDATES, EDGES, HITS, Vocabulary, normal_name
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import NO_SUCH_HIT, as_rows, hit_indices, possible_readings
from trackgraph._tracking.particles import is_noise
from trackgraph._tracking.tracks import Tracks

_EDGE_COLUMNS = ("source", "target", "score")


class Tables(NamedTuple):
    """The tables of one event. Each is a path, a table in memory, a Block, or None."""

    main: Any  # the hits, or edges or candidates alone
    edges: Any = None
    truth: Any = None
    particles: Any = None

    @classmethod
    def around(cls, source: Any, edges: Any, with_truth: bool | None) -> Tables:
        """Add the files that are named like a file of hits."""
        if not isinstance(source, Path):
            return cls(source, edges)
        hits = naming.hits_file(source) if edges is None or not source.exists() else source
        edges = naming.companion(hits, "edges") if edges is None else edges
        if with_truth is False or not (truth := naming.companion(hits, "truth")):
            return cls(hits, edges)
        return cls(hits, edges, truth, naming.companion(hits, "particles"))

    @property
    def main_vocabulary(self) -> Vocabulary:
        """With a table of edges, the names that the user chose for them are not sought here."""
        return HITS | CANDIDATES | (EDGES if self.edges is None else {})


def read(tables: Tables, options: EventOptions, name: str | None = None) -> Event:
    """Read a table and whatever belongs with it."""
    path = tables.main if isinstance(tables.main, Path) else None
    parts = acts_truth.FILE_NAME.fullmatch(disk.plain_name(path)) if path else None
    kind = parts["kind"].lower() if parts else ""
    sheet = _main_sheet(tables, path, kind, options)

    if tables.edges is None and "measurements" in sheet:
        candidates = Tracks.from_offsets(*sheet.lists("measurements"), refer_to="ids")
        candidates._left_out = acts.left_out(sheet, options)
        fields = candidate_fields(sheet, candidates)
    elif tables.edges is None and "source" in sheet:
        fields = _edge_fields(sheet, None, options.edges_refer_to)
    elif tables.edges is None and kind == acts_truth.MEASUREMENTS and "x" not in sheet:
        columns = acts_truth.COLUMNS[kind]
        fields = acts_truth.measurement_fields(open_fixed(sheet.block, columns, options))
    else:
        fields = _graph_fields(sheet, tables, options)

    why_missing: dict[str, str] = {}
    is_from_acts = "candidates" in fields or kind.startswith(
        ("spacepoint", acts_truth.MEASUREMENTS)
    )
    unit = options.pt_unit
    if path is not None and kind and is_from_acts and fields.get("particle_id") is None:
        fields, why_missing = acts_truth.joined(fields, sheet, path, options)
        unit = unit or "GeV"
    fields = {"noise": acts.noise_of(sheet)} | fields
    fields |= {} if options.noise is None else {"noise": options.noise}
    name = (naming.name_and_role(path)[0] or None) if path else name
    event = Event(**in_gev(fields, unit or _gev_unless_impossible(fields, sheet)), name=name)
    event._why_missing = why_missing
    return event


def _main_sheet(tables: Tables, path: Path | None, kind: str, options: EventOptions) -> Sheet:
    vocabulary = dict(tables.main_vocabulary)
    of_acts = vocabulary | {axis: (*HITS[axis], f"global_{axis}") for axis in "xyz"}
    of_acts["hit_id"] = (*HITS["hit_id"], "measurement_id")
    is_named_so = kind.startswith(("spacepoint", acts_truth.MEASUREMENTS))
    sheet = open_sheet("source", tables.main, of_acts if is_named_so else vocabulary, options)
    if acts.is_space_points(sheet):
        sheet = Sheet(sheet.block, of_acts, options)
    for columns in _usual_columns(path) if path else ():
        sheet.assume(columns)
    return sheet


def _gev_unless_impossible(fields: dict[str, Any], sheet: Sheet) -> str:
    """Return the unit of pT in a table for which the user has named none."""
    pt = fields.get("pt", np.zeros(0))
    if (pt > 0).any() and (median := np.median(pt[pt > 0])) > SURELY_MEV_ABOVE:
        raise ValueError(
            f"{sheet.origin}: the median pT is {median:.4g}, which is too high for a table in GeV; "
            "say which unit it has with pt_unit='MeV' or pt_unit='GeV'"
        )
    return "GeV"


def in_gev(fields: dict[str, Any], unit: str) -> dict[str, Any]:
    """Return the fields of an Event, or its particles, with pT converted from the file's unit."""
    if unit == "GeV":
        return fields
    converted = {"pt": fields["pt"] / PER_GEV[unit]} if "pt" in fields else {}
    if "particles" in fields:
        converted["particles"] = in_gev(fields["particles"], unit)
    return fields | converted


def _graph_fields(sheet: Sheet, tables: Tables, options: EventOptions) -> dict[str, Any]:
    fields = hit_fields(sheet)
    if tables.truth is not None:
        fields = trackml.with_truth(fields, sheet, tables.truth, tables.particles, options)
    if tables.edges is None:
        return fields
    edges = open_sheet("edges", tables.edges, EDGES, options)
    edges.assume(_EDGE_COLUMNS)
    edges.assume(_EDGE_COLUMNS[:2])
    if options.edges_refer_to is None:
        acts.refuse_pairing(sheet, edges)
    return fields | _edge_fields(edges, (sheet, fields["hit_ids"]), options.edges_refer_to)


def _usual_columns(path: Path) -> list[tuple[str, ...]]:
    """Return the layouts that a file of this name may have, if it has no header."""
    role = naming.name_and_role(path)[1]
    if role in ("edges", "gnn-graph"):
        return [_EDGE_COLUMNS]
    if role.startswith("spacepoint"):
        return [acts.SPACE_POINT_COLUMNS, *acts.OLDER_SPACE_POINT_COLUMNS]
    return [trackml.HIT_COLUMNS if role == "hits" else acts.TRACK_COLUMNS]


def hit_fields(sheet: Sheet) -> dict[str, Any]:
    """Return the fields of an Event that a table of hits gives."""
    fields: dict[str, Any] = {n: sheet.reals(n) for n in ("x", "y", "z", "radius") if n in sheet}
    fields["hit_ids"] = sheet.integers("hit_id") if "hit_id" in sheet else None
    fields["particle_id"] = sheet.particle_ids() if "particle_id" in sheet else None
    fields |= {n: _of_particle(sheet, n, fields) for n in ("pt", "eta", "weight") if n in sheet}
    others = {name: sheet.reals(name) for name in ("r", "phi") if name in sheet}
    if "x" not in fields and len(others) == 2:
        fields["x"] = others["r"] * np.cos(others["phi"])
        fields["y"] = others["r"] * np.sin(others["phi"])
    if "measurement_id_2" in sheet:
        others["measurement_id_2"] = sheet.integers("measurement_id_2").astype(np.uint64)

    if "radius" not in fields:
        if "r" not in others and not {"x", "y"} <= fields.keys():
            raise sheet.lacks("radius", "column for radius, for r, or for x and y")
        r = others["r"] if "r" in others else np.hypot(fields["x"], fields["y"])
        fields["radius"] = np.hypot(r, fields["z"]) if "z" in fields else r
    return fields | {"columns": others | sheet.others(leaving_out="local_key")}


def _of_particle(sheet: Sheet, field: str, fields: dict[str, Any]) -> NDArray[Any]:
    """Return a column of truth. A left join leaves it empty for noise, which gets 0."""
    if fields["particle_id"] is None:
        return sheet.reals(field)
    values = sheet.reals_or_nan(field)
    is_empty = np.isnan(values) & is_noise(fields["particle_id"], 0)
    return np.where(is_empty, 0, values) if is_empty.any() else values


def candidate_fields(sheet: Sheet, candidates: Tracks) -> dict[str, Any]:
    """Return the fields of an Event that a table of candidates gives."""
    acts.warn_of_outliers(sheet)
    fields: dict[str, Any] = {
        name: sheet.reals(name) for name in ("pvalue", "chi2") if name in sheet
    }
    fields["ndf"] = sheet.integers("ndf") if "ndf" in sheet else None
    columns = sheet.others()
    if "track_id" in sheet:  # The resolver looks for it under this spelling.
        columns = {"track_id": columns.pop(sheet.name_of("track_id")), **columns}
    return fields | {"candidates": candidates, "candidate_columns": columns}


def _edge_fields(
    sheet: Sheet, hits: tuple[Sheet, NDArray[Any] | None] | None, refer_to: str | None
) -> dict[str, Any]:
    ends = np.stack([sheet.integers(end).astype(np.int64) for end in ("source", "target")])
    if hits is not None:
        ends = _as_rows(sheet, ends, *hits, refer_to)
    elif refer_to == "ids":
        raise ValueError(f"{sheet.origin}: edges that refer to ids need a table of hits")
    truth = sheet.flags("truth") if "truth" in sheet else None
    if "score" not in sheet and sheet.width > 2 + (truth is not None):
        raise sheet.lacks("score", "column for score")
    scores = sheet.reals("score") if "score" in sheet else None
    return {"edge_index": ends, "scores": scores, "edge_truth": truth}


def _as_rows(
    edges: Sheet, ends: NDArray[Any], hits: Sheet, ids: NDArray[Any] | None, refer_to: str | None
) -> NDArray[Any]:
    """Return the ends of edges as rows, once the user or the data has said what they are."""
    if refer_to is None and normal_name(edges.name_of("source")) in ("sourceid", "hitid1"):
        refer_to = "ids"
    labels = hits.row_labels()
    if refer_to == "ids" and ids is None and (ids := labels) is None:
        raise hits.lacks("hit_id", "column for hit_id, which the edges refer to")
    references, readings = ends.ravel(), {}
    if refer_to != "ids":
        readings["rows"] = as_rows(references, len(hits))
    if refer_to != "rows" and ids is not None:
        readings["ids"] = hit_indices(ids, references)
    # A frame that was sorted or filtered keeps its old row numbers, to which edges may still refer.
    if refer_to is None and labels is not None and (np.diff(labels) != 1).any():
        readings["index"] = hit_indices(labels, references)

    possible = possible_readings(readings)
    if not possible:
        kind = min(readings, key=lambda kind: np.count_nonzero(readings[kind] == NO_SUCH_HIT))
        edge, end = np.argwhere(readings[kind].reshape(ends.shape).T == NO_SUCH_HIT)[0].tolist()
        name = edges.name_of(("source", "target")[end])
        cause = f"{name} is {ends[end, edge]}, which is not among the {len(hits)} {kind} of"
        raise edges.error(edge, f"{cause} {hits.origin}")
    # Labels that repeat, as those of concatenated frames do, cannot be what the edges refer to.
    possible = [
        kind for kind in possible if kind != "index" or readings[kind].min() >= 0
    ] or possible
    if len(possible) > 1:
        raise ValueError(
            f"{edges.origin}: the edges may refer to the {' or to the '.join(possible)} of "
            f"{hits.origin}; say which with edges_refer_to='rows' or edges_refer_to='ids'. "
            "The ids are those of the column hit_id, or else of the index."
        )
    if possible != ["rows"] and (known := ids if possible == ["ids"] else labels) is not None:
        hits.refuse_repeats("hit_id", known)
    return readings[possible[0]].astype(np.int64).reshape(ends.shape)
