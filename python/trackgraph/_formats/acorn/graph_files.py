"""acorn's graphs: PyTorch Geometric objects, and the files that hold them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._formats.acorn import torch_files
from trackgraph._formats.acorn import truth as acorn_truth
from trackgraph._formats.acorn.torch_files import StandIn, plain
from trackgraph._formats.event_format import EventFormat
from trackgraph._formats.tables import file_io, module_ids
from trackgraph._interop.host import host_array
from trackgraph._interop.keywords import Options
from trackgraph._tracking import pyg_batch
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_order import squared_distance

_MODULE_COLUMNS = ("volume_id", "layer_id", "module_id")
# What acorn's networks read of a hit, apart from its coordinates.
_NETWORK_FEATURE = re.compile(r"(hit_)?(region|(cluster|cell)_\w+|[lg](eta|phi)|l[xyz]|\w+_[12])")
_OLD_NAMES = {
    **{"edge_scores": "scores", "edge_y": "y", "hit_weight": "weight"},
    **{f"hit_{name}": name for name in ("r", "phi", "z", "eta", *_MODULE_COLUMNS)},
    **{"track_particle_id": "particle_id", "track_particle_pt": "pt"},
    **{f"track_particle_{name}": f"{name}_particle" for name in ("eta", "phi")},
}
# Under their old names, these describe the particles if they have a value for each true edge.
_OLD_PROPERTIES = ("primary", "radius", "nhits", "pdgId", "charge")
_OTHER_FIELDS = ("edge_index", "hit_id", "hit_x", "hit_y", "event_id", "config", "ptr")
_FIELDS = {*_OLD_NAMES, *_OLD_NAMES.values(), *_OTHER_FIELDS, *_OLD_PROPERTIES}
_GRAPH_CLASSES = ("Data", "Batch", "DataBatch", "DynamicInheritanceGetter")


class AcornGraphs(EventFormat):
    """A PyTorch Geometric Data object, in memory or in a file."""

    description = "acorn's graphs"
    endings = (".pyg",)  # A file that ends in .pt is read too, but in a folder it may be a model.

    def recognises(self, source: Any) -> bool:
        if isinstance(source, Path):
            return file_io.plain_suffix(source) in (".pyg", ".pt")
        return pyg_batch.is_graph(source)

    def read(self, source: Any, edges: Any, options: Options) -> Event:
        if edges is not None or options.keys() - {"pt_unit", "truth", "allow_no_edges"}:
            raise ValueError("for acorn's graphs, only pt_unit and truth can be given")
        if isinstance(source, Path):
            return _read_file(source, options)
        return _from_fields(source.to_dict(), None, options)


def _read_file(path: Path, options: Options) -> Event:
    """Load a file that holds one graph, without running anything in it."""
    raw = file_io.contents(path)
    try:
        saved = torch_files.load(raw)
        kind = saved.name if isinstance(saved, StandIn) else type(saved).__name__
        stored = _fields_of(saved) if kind in _GRAPH_CLASSES else None
    except torch_files.ForeignCodeError as error:
        raise ValueError(
            f"{path}: refused, because loading the {error} in it could run code; "
            "only a PyTorch Geometric Data object of tensors and plain values is read"
        ) from None
    except MemoryError:
        raise
    except Exception as error:  # A damaged pickle can raise anything.
        raise ValueError(f"{path}: the file is damaged, or was not saved by PyTorch") from error
    if stored is None:
        raise ValueError(f"{path}: this holds a {kind}, and not a Data object of PyTorch Geometric")
    try:
        return _from_fields(stored, Path(file_io.plain_name(path)).stem, options)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def _fields_of(graph: StandIn) -> dict[str, Any]:
    # PyTorch Geometric has kept the fields in a store since its version 2.
    fields = graph.state["_store"].state["_mapping"] if "_store" in graph.state else graph.state
    wanted = (
        name
        for name in fields
        if name in _FIELDS or acorn_truth.is_truth(name) or _NETWORK_FEATURE.fullmatch(name)
    )
    return {name: plain(fields[name]) for name in wanted}


def _from_fields(stored: Mapping[str, Any], name: str | None, options: Options) -> Event:
    """Make an event of a graph's fields. Its edges, scores and radii stay on their device."""
    renamed = {new: stored.get(old) for new, old in _OLD_NAMES.items()} | dict(stored)
    fields: dict[str, Any] = {key: value for key, value in renamed.items() if value is not None}
    for old in _OLD_PROPERTIES:
        if old in fields and np.shape(fields[old]) == np.shape(fields.get("track_edges", ()))[1:]:
            fields.setdefault(f"track_particle_{old}", fields[old])
    if (graphs := len(fields.get("ptr", ())) - 1) > 1:
        raise ValueError(
            f"this is a batch of {graphs} graphs; read each of batch.to_data_list(), or give the "
            "batch to build_batch"
        )

    def host(key: str) -> NDArray[Any]:
        if key not in fields:
            raise ValueError(f"the graph has no {key} (or {_OLD_NAMES[key]})")
        return host_array(key, fields[key])

    r, z = host("hit_r"), host("hit_z")
    if len(r) != len(z):
        raise ValueError(f"hit_z has {len(z)} entries, but there are {len(r)} hits")
    names = {"r": "hit_r", "phi": "hit_phi", "hit_eta": "hit_eta"}
    columns = {column: host(key) for column, key in names.items() if key in fields}
    for column in _MODULE_COLUMNS:
        # Under its old name, such a field may also describe the true edges.
        if f"hit_{column}" in fields and np.shape(fields[f"hit_{column}"]) == r.shape:
            columns[column] = host(f"hit_{column}")
    for key in filter(_NETWORK_FEATURE.fullmatch, fields):
        if np.shape(fields[key]) == r.shape:
            columns[key.removeprefix("hit_")] = host(key)
    x = y = None
    if {"hit_x", "hit_y"} <= fields.keys():
        x, y = host("hit_x"), host("hit_y")
    elif "phi" in columns:
        x, y = r * np.cos(columns["phi"]), r * np.sin(columns["phi"])
    weight = fields.get("hit_weight")
    # Under its old name, this can also be a weight of the true edges.
    is_weight = "hit_weight" in stored or getattr(weight, "shape", None) == r.shape
    wants_truth = options.get("truth", True)
    known = acorn_truth.read(fields, len(r), options.get("pt_unit")) if wants_truth else {}
    private = [known.pop(name, None) for name in ("_acorn_particle_id", "_true_edges", "_pt_unit")]
    event = Event(
        fields.get("edge_index"),
        fields.get("edge_scores"),
        squared_distance(fields["hit_r"], fields["hit_z"]),
        hit_ids=fields.get("hit_id"),
        x=x,
        y=y,
        z=z,
        weight=weight if is_weight else None,
        columns=columns,
        edge_truth=_edge_truth(fields, "edge_y" in stored),
        name=_unwrapped(fields["event_id"]) if "event_id" in fields else name,
        **known,
    )
    event._acorn_particle_id, event._true_edges, event._pt_unit = private
    reader = acorn_truth.reader_in(fields.get("config"))
    module_ids.add_from_columns(event, counts_in_layers=reader in ("ActsReader", "TrackMLReader"))
    return event


def _edge_truth(fields: Mapping[str, Any], has_new_name: bool) -> Any:
    """Return a bool for each edge. Under its old name, y, the field can also be a coordinate."""
    truth: Any = fields.get("edge_y")
    if str(getattr(truth, "dtype", "")).endswith("bool"):
        return truth
    is_of_edges = "edge_index" in fields and np.shape(truth) == np.shape(fields["edge_index"][0])
    may_be_of_hits = not has_new_name and np.shape(truth) == np.shape(fields["hit_r"])
    return truth > 0 if is_of_edges and not may_be_of_hits else None


def _unwrapped(event_id: Any) -> str:
    """Return an event's id. Each pass through a data loader has put it into one more list."""
    for _ in range(100):
        event_id = plain(event_id)
        event_id = event_id.tolist() if hasattr(event_id, "tolist") else event_id
        if not isinstance(event_id, (list, tuple)) or len(event_id) != 1:
            break
        (event_id,) = event_id
    return str(event_id)
