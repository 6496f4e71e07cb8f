"""Turns tables of hits, of edges and of track candidates into an Event.

The functions here return "fields", which are the keyword arguments of `Event`.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._formats.tables import (
    acts_columns,
    column_names,
    event_checks,
    file_names,
    module_ids,
)
from trackgraph._formats.tables.column_names import (
    CANDIDATES,
    EDGE_COLUMNS,
    EDGES,
    HITS,
    Vocabulary,
    normal_name,
)
from trackgraph._formats.tables.input_table import InputTable, open_table
from trackgraph._formats.tables.row_blocks import Block
from trackgraph._interop.keywords import Options
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import NO_SUCH_HIT, as_rows, hit_indices, possible_readings
from trackgraph._tracking.hit_order import distance_from_origin
from trackgraph._tracking.particles import PER_GEV, SURELY_MEV_ABOVE, is_noise
from trackgraph._tracking.tracks import Tracks

_ENOUGH_TO_TELL = 30  # hits
_HEADERLESS_LAYOUTS = {
    "hits": [column_names.TRACKML_HIT_COLUMNS],
    **dict.fromkeys(["edges", "gnn-graph"], (EDGE_COLUMNS,)),
    **dict.fromkeys(["spacepoint", "spacepoints"], column_names.ACTS_SPACE_POINT_LAYOUTS),
}


def main_vocabulary(edges: Any) -> Vocabulary:
    """Return the fields of an event's first table. It can hold edges only if no other does."""
    return HITS | CANDIDATES | (EDGES if edges is None else {})


def open_main(source: Any, edges: Any, options: Options, is_from_acts: bool = False) -> InputTable:
    """Open an event's first table, which holds its hits, or only its edges or its candidates."""
    usual = main_vocabulary(edges)
    of_acts = dict(usual) | {axis: (*HITS[axis], f"global_{axis}") for axis in "xyz"}
    of_acts["hit_id"] = (*HITS["hit_id"], "measurement_id")
    table = open_table("source", source, of_acts if is_from_acts else usual, options)
    if acts_columns.is_space_points(table):
        table = InputTable(table.block, of_acts, options)
    if isinstance(source, Path):
        role = file_names.name_and_role(source)[1]
        for columns in _HEADERLESS_LAYOUTS.get(role, [column_names.ACTS_TRACK_COLUMNS]):
            table.assume(columns)
    return table


def fields_of(table: InputTable, edges: Any) -> dict[str, Any]:
    """Return the fields that an event's first table gives, together with any table of edges."""
    refer_to = table.options.get("edges_refer_to")
    if edges is None and "measurements" in table:
        candidates = Tracks.from_offsets(*table.lists("measurements"), refer_to="ids")
        candidates._left_out = acts_columns.left_out(table)
        return candidate_fields(table, candidates)
    if edges is None:
        return _edge_fields(table, None, refer_to) if "source" in table else hit_fields(table)
    return with_edges(hit_fields(table), table, edges)


def with_edges(fields: dict[str, Any], table: InputTable, edges: Any) -> dict[str, Any]:
    """Add a table of edges to the fields that a table of hits gave."""
    refer_to = table.options.get("edges_refer_to")
    edges = open_table("edges", edges, EDGES, table.options)
    edges.assume(EDGE_COLUMNS)
    edges.assume(EDGE_COLUMNS[:2])
    if refer_to is None:
        acts_columns.refuse_pairing(table, edges)
    return fields | _edge_fields(edges, (table, fields["hit_ids"]), refer_to)


def as_event(
    fields: dict[str, Any], table: InputTable, source: Any, unit: str | None = None
) -> Event:
    """Make the event. `unit` is that of pT, if the format fixes it."""
    fields = {"noise": acts_columns.noise_of(table)} | fields
    fields["noise"] = table.options.get("noise", fields["noise"])
    unit = table.options.get("pt_unit") or unit or _gev_unless_impossible(fields, table)
    name = file_names.name_and_role(source)[0] if isinstance(source, Path) else None
    event = Event(**in_gev(fields, unit), name=name or None)
    event._pt_unit = unit
    module_ids.add_from_table(event, table)
    if "event" in table and not isinstance(
        source, Block
    ):  # The reader of many events checks those.
        event_checks.refuse_shared_number(event, table.options, table.origin)
    return event


def _gev_unless_impossible(fields: dict[str, Any], table: InputTable) -> str:
    """Return the unit of pT in a table for which the user has named none."""
    pt = fields.get("pt", np.zeros(0))
    if (pt > 0).any() and (median := np.median(pt[pt > 0])) > SURELY_MEV_ABOVE:
        raise ValueError(
            f"{table.origin}: the median pT is {median:.4g}, which is too high for a table in GeV; "
            "say which unit it has with pt_unit='MeV' or pt_unit='GeV'"
        )
    return "GeV"


def in_gev(fields: dict[str, Any], unit: str) -> dict[str, Any]:
    """Return the fields of an Event, or its particles, with the momenta converted to GeV."""
    if unit == "GeV":
        return fields
    momenta = fields.keys() & {"pt", "px", "py", "pz"}
    converted = {name: fields[name] / PER_GEV[unit] for name in momenta}
    if "particles" in fields:
        converted["particles"] = in_gev(fields["particles"], unit)
    return fields | converted


def hit_fields(table: InputTable) -> dict[str, Any]:
    """Return the fields of an Event that a table of hits gives."""
    fields: dict[str, Any] = {n: table.reals(n) for n in ("x", "y", "z", "radius") if n in table}
    fields["hit_ids"] = table.integers("hit_id") if "hit_id" in table else None
    fields["particle_id"] = table.particle_ids() if "particle_id" in table else None
    fields |= {n: _of_particle(table, n, fields) for n in ("pt", "eta", "weight") if n in table}
    others = {name: table.reals(name) for name in ("r", "phi") if name in table}
    if "x" not in fields and len(others) == 2:
        fields["x"] = others["r"] * np.cos(others["phi"])
        fields["y"] = others["r"] * np.sin(others["phi"])
    if "measurement_id_2" in table:
        others["measurement_id_2"] = table.integers("measurement_id_2").astype(np.uint64)

    if "radius" not in fields:
        if "r" not in others and not {"x", "y"} <= fields.keys():
            raise table.lacks(
                "y" if "x" in fields else "x", "column for radius, for r, or for x and y"
            )
        r = others["r"] if "r" in others else np.hypot(fields["x"], fields["y"])
        fields["radius"] = distance_from_origin(r, fields["z"]) if "z" in fields else r
    return fields | {"columns": others | table.others(leaving_out="local_key")}


def _of_particle(table: InputTable, field: str, fields: dict[str, Any]) -> NDArray[Any]:
    """Return a column of truth. A left join leaves it empty for noise, which gets 0."""
    if fields["particle_id"] is None:
        return table.reals(field)
    values = table.reals_or_nan(field)
    is_empty = np.isnan(values) & is_noise(fields["particle_id"], 0)
    return np.where(is_empty, 0, values) if is_empty.any() else values


def candidate_fields(table: InputTable, candidates: Tracks) -> dict[str, Any]:
    """Return the fields of an Event that a table of candidates gives."""
    acts_columns.warn_of_outliers(table)
    fields: dict[str, Any] = {
        name: table.reals(name) for name in ("pvalue", "chi2") if name in table
    }
    fields["ndf"] = table.integers("ndf") if "ndf" in table else None
    columns = table.others()
    if "track_id" in table:  # The resolver looks for it under this spelling.
        columns = {"track_id": columns.pop(table.name_of("track_id")), **columns}
    return fields | {"candidates": candidates, "candidate_columns": columns}


def _edge_fields(
    table: InputTable, hits: tuple[InputTable, NDArray[Any] | None] | None, refer_to: str | None
) -> dict[str, Any]:
    ends = np.stack([table.integers(end).astype(np.int64) for end in ("source", "target")])
    if hits is not None:
        ends = _as_rows(table, ends, *hits, refer_to)
    elif refer_to == "ids":
        raise ValueError(f"{table.origin}: edges that refer to ids need a table of hits")
    truth = table.flags("truth") if "truth" in table else None
    if "score" not in table and table.width > 2 + (truth is not None):
        raise table.lacks("score", "column for score")
    scores = table.reals("score") if "score" in table else None
    return {"edge_index": ends, "scores": scores, "edge_truth": truth}


def _as_rows(
    edges: InputTable,
    ends: NDArray[Any],
    hits: InputTable,
    ids: NDArray[Any] | None,
    refer_to: str | None,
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
    if refer_to is None and labels is not None and not _count_rows(labels, hits.block):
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
    if possible == ["rows"] and len(readings) > 1:
        _refuse_dropped_hits(edges, references, hits, labels if ids is None else ids)
    if possible != ["rows"] and (known := ids if possible == ["ids"] else labels) is not None:
        hits.refuse_repeats("hit_id", known)
    return readings[possible[0]].astype(np.int64).reshape(ends.shape)


def _count_rows(labels: NDArray[Any], block: Block) -> bool:
    """Tell whether labels only count the rows of their event, or those of the whole table."""
    is_of_table = not block.is_text and np.array_equal(labels, block.places)
    return is_of_table or np.array_equal(labels, np.arange(len(labels)))


def _refuse_dropped_hits(edges: InputTable, rows: NDArray[Any], hits: InputTable, ids: Any) -> None:
    """Raise if edges that only fit as rows seem to be ids, of which a few were filtered out.

    Row indices fall into the gaps between the ids as often as anywhere else. Ids avoid them.
    """
    is_used, is_gap = np.zeros(len(hits), bool), np.ones(len(hits), bool)
    is_used[rows], is_gap[ids[(ids >= 0) & (ids < len(hits))]] = True, False
    span = is_gap[rows.min(initial=len(hits)) : rows.max(initial=0) + 1]
    by_chance = np.count_nonzero(is_used) * np.count_nonzero(span) / max(len(span), 1)
    if by_chance >= _ENOUGH_TO_TELL and 0 < 2 * (lost := np.sum(is_used & is_gap)) < by_chance:
        raise ValueError(
            f"{edges.origin}: the edges seem to refer to the ids or the index of {hits.origin}, "
            f"but {lost} of their hits are not there; drop those edges, or pass "
            "edges_refer_to='rows' if they hold row indices"
        )
