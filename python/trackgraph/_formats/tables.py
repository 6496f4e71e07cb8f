"""Events from tables of hits, of edges and of candidates."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._formats import acts, naming, trackml
from trackgraph._formats.sheet import Chosen, Sheet, open_sheet
from trackgraph._formats.text import normal_name
from trackgraph._formats.tracks import tracks_of_ids
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import find_ids

HITS = {
    "hit_id": ("hit_ids", "measurement_id_1", "id"),
    "x": ("hit_x",),
    "y": ("hit_y",),
    "z": ("hit_z",),
    "r": ("hit_r",),
    "phi": ("hit_phi",),
    "radius": (),
    "particle_id": ("hit_particle_id",),
    "pt": (),
    "eta": (),
    "weight": (),
    "measurement_id_2": (),
}
EDGES = {
    "source": ("edge0", "src", "from", "source_id", "hit_id_1"),
    "target": ("edge1", "dst", "to", "target_id", "hit_id_2"),
    "score": ("scores", "edge_score", "edge_scores", "weight"),
    "truth": ("edge_truth",),
}
CANDIDATES = {
    "measurements": ("measurements_id",),
    "pvalue": (),
    "chi2": (),
    "ndf": (),
    "nOutliers": (),
}

_EDGE_COLUMNS = ("source", "target", "score")


def read(source: Any, edges: Any, chosen: Chosen, edges_refer_to: str | None) -> Event:
    """Read a table and whatever belongs with it."""
    path = source if isinstance(source, Path) else None
    if path is not None:
        source = path = naming.hits_file(path) if edges is None or not path.exists() else path
        edges = naming.companion(path, "edges") if edges is None else edges
    # With a second table, the names that the user chose for edges are not sought in the first.
    vocabulary = HITS | CANDIDATES | (EDGES if edges is None else {})
    sheet = open_sheet("source", source, vocabulary, chosen)
    name = None if path is None else naming.name_and_role(path)[0] or None
    if path is not None:
        sheet.assume(_usual_columns(path))

    if edges is None and "measurements" in sheet:
        return Event(**_candidate_fields(sheet), name=name)
    if edges is None and "source" in sheet:
        return Event(**_edge_fields(sheet, None, edges_refer_to), name=name)
    fields = _hit_fields(sheet)
    if path is not None and (truth := naming.companion(path, "truth")):
        fields = trackml.with_truth(fields, sheet, truth, naming.companion(path, "particles"))
    if edges is not None:
        edge_sheet = open_sheet("edges", edges, EDGES, chosen)
        edge_sheet.assume(_EDGE_COLUMNS)
        edge_sheet.assume(_EDGE_COLUMNS[:2])
        if edges_refer_to is None:
            acts.refuse_pairing(sheet, edge_sheet)
        fields |= _edge_fields(edge_sheet, (sheet, fields["hit_ids"]), edges_refer_to)
    return Event(**fields, name=name)


def _usual_columns(path: Path) -> tuple[str, ...]:
    role = naming.name_and_role(path)[1]
    if role in ("edges", "gnn-graph"):
        return _EDGE_COLUMNS
    if role.startswith("spacepoint"):
        return acts.SPACE_POINT_COLUMNS
    return trackml.HIT_COLUMNS if role == "hits" else acts.TRACK_COLUMNS


def checked_options(columns: object, edges_refer_to: object) -> Chosen:
    """Check the options of `read_event`, and return its columns."""
    if edges_refer_to not in (None, "rows", "ids"):
        raise ValueError(f"edges_refer_to is {edges_refer_to!r}, but must be 'rows' or 'ids'")
    if columns is not None and not isinstance(columns, Mapping):
        raise TypeError("columns must map fields to columns, as in {'score': 'output'}")
    chosen = dict(columns or {})
    fields = HITS | EDGES | CANDIDATES
    for field, column in chosen.items():
        if field not in fields:
            raise ValueError(f"columns has {field!r}, but the fields are {', '.join(fields)}")
        if type(column) not in (str, int):
            raise TypeError(f"columns[{field!r}] must be a name or a number, not {column!r}")
    return chosen


def _hit_fields(sheet: Sheet) -> dict[str, Any]:
    reals = ("x", "y", "z", "radius", "pt", "eta", "weight")
    fields: dict[str, Any] = {name: sheet.reals(name) for name in reals if name in sheet}
    fields["hit_ids"] = sheet.integers("hit_id") if "hit_id" in sheet else None
    fields["particle_id"] = sheet.integers("particle_id") if "particle_id" in sheet else None
    others = {name: sheet.reals(name) for name in ("r", "phi") if name in sheet}
    if "x" not in fields and len(others) == 2:
        fields["x"], fields["y"] = cartesian(others["r"], others["phi"])
    if acts.is_space_points(sheet):
        others["measurement_id_2"] = sheet.integers("measurement_id_2").astype(np.uint64)

    if "radius" not in fields:
        if "r" not in others and not {"x", "y"} <= fields.keys():
            raise sheet.lacks("radius", "column for radius, for r, or for x and y")
        r = others["r"] if "r" in others else np.hypot(fields["x"], fields["y"])
        # ACTS orders space points by r alone.
        is_flat = "z" not in fields or acts.is_space_points(sheet)
        fields["radius"] = r if is_flat else np.hypot(r, fields["z"])
    return fields | {"columns": others | sheet.others()}


def cartesian(r: NDArray[Any], phi: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return x and y."""
    return r * np.cos(phi), r * np.sin(phi)


def _candidate_fields(sheet: Sheet) -> dict[str, Any]:
    acts.warn_of_outliers(sheet)
    fields: dict[str, Any] = {
        name: sheet.reals(name) for name in ("pvalue", "chi2") if name in sheet
    }
    fields["ndf"] = sheet.integers("ndf") if "ndf" in sheet else None
    return fields | {"candidates": tracks_of_ids(*sheet.lists("measurements"))}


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
