"""acorn's graphs: PyTorch Geometric objects, and the files that hold them."""

from __future__ import annotations

import io
import pickle
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._formats import disk
from trackgraph._formats.tables import cartesian
from trackgraph._interop import extras
from trackgraph._interop.host import host_array
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_ids import find_ids

_MEV_PER_GEV = 1000
_TRUTH_FIELDS = ("hit_particle_id", "track_particle_id", "track_particle_pt", "track_particle_eta")
_OLD_NAMES = {
    "edge_scores": "scores",
    "edge_y": "y",
    "hit_r": "r",
    "hit_phi": "phi",
    "hit_z": "z",
    "hit_eta": "eta",
    "track_particle_id": "particle_id",
    "track_particle_pt": "pt",
    "track_particle_eta": "eta_particle",
}


def read(path: Path) -> Event:
    """Load a file that holds one Data object, without running anything in it."""
    raw = disk.contents(path)
    torch = extras.require("torch", "pyg")
    data = extras.require("torch_geometric.data.data", "pyg")
    storage = extras.require("torch_geometric.data.storage", "pyg")
    # The context manager for this would withdraw the classes from other threads as it left.
    allowed = [data.Data, data.DataEdgeAttr, data.DataTensorAttr, storage.GlobalStorage]
    torch.serialization.add_safe_globals(allowed)
    try:
        graph = torch.load(io.BytesIO(raw), map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise anything.
        foreign = isinstance(error, pickle.UnpicklingError) and re.search(
            r"GLOBAL (\S+)", str(error)
        )
        if foreign:
            raise ValueError(
                f"{path}: refused, because loading the {foreign[1]} in it could run code; "
                "only a PyTorch Geometric Data object of tensors and plain values is read"
            ) from None
        raise ValueError(f"{path}: the file is damaged, or was not saved by PyTorch") from error
    if type(graph) is not data.Data:
        raise ValueError(f"{path}: this holds a {type(graph).__name__}, and not a Data object")
    try:
        return from_graph(graph, Path(disk.plain_name(path)).stem)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def from_graph(graph: Any, name: str | None = None) -> Event:
    """View a Data object. Its edges, scores and radii stay on their device."""
    stored = graph.to_dict()

    def field(new: str) -> Any:
        return stored.get(new, stored.get(_OLD_NAMES.get(new)))

    def host(new: str) -> NDArray[Any]:
        if field(new) is None:
            raise ValueError(f"the graph has no {new} (or {_OLD_NAMES.get(new, new)})")
        return host_array(new, field(new))

    r, z = host("hit_r"), host("hit_z")
    if len(r) != len(z):
        raise ValueError(f"hit_z has {len(z)} entries, but there are {len(r)} hits")
    columns = {n: host(f"hit_{n}") for n in ("r", "phi") if field(f"hit_{n}") is not None}
    if field("hit_eta") is not None:
        columns["hit_eta"] = host("hit_eta")
    x, y = cartesian(r, columns["phi"]) if "phi" in columns else (None, None)
    event_id = stored.get("event_id")
    event_id = event_id[0] if isinstance(event_id, list) and len(event_id) == 1 else event_id
    edge_truth = field("edge_y")
    # The old name y can also be a coordinate.
    is_truth = edge_truth is not None and str(getattr(edge_truth, "dtype", "")).endswith("bool")
    return Event(
        stored.get("edge_index"),
        field("edge_scores"),
        field("hit_r") ** 2 + field("hit_z") ** 2,
        hit_ids=stored.get("hit_id"),
        x=x,
        y=y,
        z=z,
        columns=columns,
        edge_truth=edge_truth if is_truth else None,
        name=name if event_id is None else str(event_id),
        **_truth({n: host(n) for n in _TRUTH_FIELDS if field(n) is not None}, stored, len(r)),
    )


def _truth(fields: dict[str, NDArray[Any]], stored: dict[str, Any], hits: int) -> dict[str, Any]:
    """Spread what is known for each true edge over the hits of its particle."""
    particle_id, of_edges = fields.pop("hit_particle_id", None), fields.get("track_particle_id")
    if of_edges is None or stored.get("track_edges") is None:
        return {"particle_id": particle_id}
    ends = Event(stored["track_edges"])._host_edge_index()
    for name, values in fields.items():
        if len(values) != ends.shape[1]:
            raise ValueError(
                f"{name} has {len(values)} entries, but there are {ends.shape[1]} track_edges"
            )
    if particle_id is None:
        particle_id = _particles_of_hits(ends, of_edges, hits)

    edge = find_ids(of_edges, particle_id)
    truth = {"particle_id": particle_id}
    for name, unit in (("pt", _MEV_PER_GEV), ("eta", 1)):
        if (given := fields.get(f"track_particle_{name}")) is not None:
            # A particle with no true edge has the position -1, which picks the NaN.
            truth[name] = np.where(particle_id == 0, 0, np.append(given / unit, np.nan)[edge])
    return truth


def _particles_of_hits(ends: NDArray[Any], of_edges: NDArray[Any], hits: int) -> NDArray[Any]:
    if len(bad := np.argwhere((ends < 0) | (ends >= hits))):
        end, edge = bad[0]
        raise ValueError(
            f"track_edges[{end}, {edge}] is {ends[end, edge]}, but there are only {hits} hits"
        )
    first_mention = find_ids(ends.T.ravel(), np.arange(hits))
    particle_id: NDArray[Any] = np.pad(of_edges, (0, 1))[first_mention // 2]
    if shared := len(np.unique(ends[particle_id[ends] != of_edges])):
        warnings.warn(
            f"{shared} hits lie on the track_edges of several particles, and each is given to the "
            "first of them",
            stacklevel=5,
        )
    return particle_id
