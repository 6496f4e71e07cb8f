"""Events from tables of hits, of edges and of candidates."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackgraph._formats import acts, acts_truth, disk, naming, trackml
from trackgraph._formats.acorn_truth import PER_GEV
from trackgraph._formats.options import EventOptions
from trackgraph._formats.sheet import Sheet, open_sheet
from trackgraph._formats.vocabulary import CANDIDATES, EDGES, HITS, Vocabulary, normal_name
from trackgraph._interop.ids import find_ids
from trackgraph._tracking.event import Event
from trackgraph._tracking.tracks import Tracks, tracks_of_ids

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
        own_edges, truth, particles = (naming.companion(hits, role) for role in naming.COMPANIONS)
        edges = own_edges if edges is None else edges
        return (
            cls(hits, edges, truth, particles)
            if truth and with_truth is not False
            else cls(hits, edges)
        )

    @property
    def main_vocabulary(self) -> Vocabulary:
        """With a table of edges, the names that the user chose for them are not sought here."""
        return HITS | CANDIDATES | (EDGES if self.edges is None else {})


def read(tables: Tables, options: EventOptions, name: str | None = None) -> Event:
    """Read a table and whatever belongs with it."""
    path = tables.main if isinstance(tables.main, Path) else None
    vocabulary, kind = dict(tables.main_vocabulary), ""
    if path is not None:
        name, parts = (
            naming.name_and_role(path)[0] or None,
            acts_truth.FILE_NAME.fullmatch(disk.plain_name(path)),
        )
        kind = parts["kind"].lower() if parts else ""
    if kind == acts_truth.MEASUREMENTS or kind.startswith("spacepoint"):
        vocabulary["hit_id"] = (*HITS["hit_id"], "measurement_id")
        vocabulary |= {axis: (*HITS[axis], f"global_{axis}") for axis in "xyz"}
    sheet = open_sheet("source", tables.main, vocabulary, options)
    if path is not None:
        sheet.assume(_usual_columns(path))

    if tables.edges is None and "measurements" in sheet:
        fields = candidate_fields(sheet, tracks_of_ids(*sheet.lists("measurements")))
    elif tables.edges is None and "source" in sheet:
        fields = _edge_fields(sheet, None, options.edges_refer_to)
    else:
        fields = _graph_fields(sheet, tables, options)

    why_missing: dict[str, str] = {}
    is_from_acts = "candidates" in fields or kind.startswith(
        ("spacepoint", acts_truth.MEASUREMENTS)
    )
    if path is not None and kind and is_from_acts and fields.get("particle_id") is None:
        fields, why_missing = acts_truth.joined(fields, sheet, path, options)
    event = Event(**in_gev(fields, options), name=name, noise=acts.noise_of(sheet))
    event._why_missing = why_missing
    return event


def in_gev(fields: dict[str, Any], options: EventOptions) -> dict[str, Any]:
    """Return the fields of an Event, or its particles, with pT converted from the file's unit."""
    if options.pt_unit is None:
        return fields
    converted = {"pt": fields["pt"] / PER_GEV[options.pt_unit]} if "pt" in fields else {}
    if "particles" in fields:
        converted["particles"] = in_gev(fields["particles"], options)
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


def _usual_columns(path: Path) -> tuple[str, ...]:
    role = naming.name_and_role(path)[1]
    if role in ("edges", "gnn-graph"):
        return _EDGE_COLUMNS
    if role.startswith("spacepoint"):
        return acts.SPACE_POINT_COLUMNS
    return trackml.HIT_COLUMNS if role == "hits" else acts.TRACK_COLUMNS


def hit_fields(sheet: Sheet) -> dict[str, Any]:
    """Return the fields of an Event that a table of hits gives."""
    reals = ("x", "y", "z", "radius", "pt", "eta", "weight")
    fields: dict[str, Any] = {name: sheet.reals(name) for name in reals if name in sheet}
    fields["hit_ids"] = sheet.integers("hit_id") if "hit_id" in sheet else None
    fields["particle_id"] = sheet.integers("particle_id") if "particle_id" in sheet else None
    others = {name: sheet.reals(name) for name in ("r", "phi") if name in sheet}
    if "x" not in fields and len(others) == 2:
        fields["x"] = others["r"] * np.cos(others["phi"])
        fields["y"] = others["r"] * np.sin(others["phi"])
    if acts.is_space_points(sheet):
        others["measurement_id_2"] = sheet.integers("measurement_id_2").astype(np.uint64)

    if "radius" not in fields:
        if "r" not in others and not {"x", "y"} <= fields.keys():
            raise sheet.lacks("radius", "column for radius, for r, or for x and y")
        r = others["r"] if "r" in others else np.hypot(fields["x"], fields["y"])
        # ACTS orders space points by r alone.
        is_flat = "z" not in fields or acts.is_space_points(sheet)
        fields["radius"] = r if is_flat else np.hypot(r, fields["z"])
    return fields | {"columns": others | sheet.others(leaving_out="local_key")}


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
    if refer_to == "ids" and ids is None:
        raise hits.lacks("hit_id", "column for hit_id, which the edges refer to")
    readings = {}
    if refer_to != "ids":
        readings["rows"] = np.where(ends < len(hits), ends, -1)
    # An end below every id rules them out, and saves the search.
    if refer_to != "rows" and ids is not None:
        is_ruled_out = refer_to is None and ends.size and len(ids) and ends.min() < ids.min()
        if not is_ruled_out or readings["rows"].min() < 0:
            readings["ids"] = find_ids(ids, ends.ravel()).reshape(ends.shape)

    valid = {kind: rows for kind, rows in readings.items() if rows.min(initial=0) >= 0}
    if not valid:
        kind = min(readings, key=lambda kind: np.count_nonzero(readings[kind] < 0))
        edge, end = np.argwhere(readings[kind].T < 0)[0].tolist()
        name = edges.name_of(("source", "target")[end])
        cause = f"{name} is {ends[end, edge]}, which is not among the {len(hits)} {kind} of"
        raise edges.error(edge, f"{cause} {hits.origin}")
    if len(valid) == 2 and not np.array_equal(valid["rows"], valid["ids"]):
        raise ValueError(
            f"{edges.origin}: the edges may refer to the rows of {hits.origin} or to its hit ids; "
            "say which with edges_refer_to='rows' or edges_refer_to='ids'"
        )
    if "rows" not in valid and ids is not None:
        hits.refuse_repeats("hit_id", ids)
    return next(iter(valid.values()))
