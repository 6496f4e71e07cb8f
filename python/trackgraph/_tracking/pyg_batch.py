"""Takes a PyTorch Geometric Batch apart, with a few tensor operations for all of its events.

``Batch.to_data_list`` takes longer than building the tracks. It also leaves out what was assigned
after batching, as a model's scores are.
"""

from __future__ import annotations

import sys
from typing import Any

from trackgraph._interop.host import host_array


def is_batch(value: object) -> bool:
    """Tell whether a value is a Batch, without importing PyTorch Geometric."""
    module = sys.modules.get("torch_geometric.data")
    return module is not None and isinstance(value, module.Batch)


def split(batch: Any) -> tuple[list[Any], Any]:
    """Return each event's (edge_index, scores, radius), and each one's hit ids if there are any."""
    if "edge_index" not in getattr(batch, "_inc_dict", ()):
        raise ValueError("the Batch must come from a DataLoader or from Batch.from_data_list")
    scores = batch[_field(batch, "edge_scores", "scores")]
    hit_field, radius = _radius(batch)
    bounds = batch._slice_dict.get(hit_field)
    hits = (batch.ptr if bounds is None else bounds).diff().tolist()
    edge_index, edges = _edges(batch)
    ids = getattr(batch, "hit_id", None)
    events = zip(
        edge_index.split(edges, dim=1),
        _parts("scores", scores, edges, "edges"),
        _parts(hit_field, radius, hits, "hits"),
        strict=True,
    )
    return list(events), None if ids is None else _parts("hit_id", ids, hits, "hits")


def _field(batch: Any, *names: str) -> str:
    for name in names:
        if name in batch:
            return name
    raise ValueError(f"the Batch has no field {' or '.join(names)}")


def _radius(batch: Any) -> tuple[str, Any]:
    """Return a field with an entry for each hit, and the radius: as given, or as acorn's."""
    name = _field(batch, "radius", "hit_r", "r")
    if name == "radius":
        return name, batch[name]
    return name, squared_distance(batch[name], batch[_field(batch, "hit_z", "z")])


def squared_distance(r: Any, z: Any) -> Any:
    """Return what acorn orders hits by, on the device of r and z."""

    def widened(values: Any) -> Any:
        # In half precision, the square of 256 mm is already infinite.
        if hasattr(values, "element_size"):
            return values.float() if values.element_size() < 4 else values
        values = host_array("r and z", values)
        return values if values.dtype.kind == "f" else values.astype("float64")

    return widened(r) ** 2 + widened(z) ** 2


def _edges(batch: Any) -> tuple[Any, list[int]]:
    """Return the edges with positions inside their own events, and each event's number of them."""
    torch = sys.modules["torch"]
    edge_index = batch.edge_index
    shifts = batch._inc_dict["edge_index"].to(edge_index.device).flatten()
    counts = batch._slice_dict["edge_index"].diff()
    if counts.sum() == edge_index.shape[1]:
        on_device = counts.to(edge_index.device)
        shift = shifts.repeat_interleave(on_device, output_size=edge_index.shape[1])
        return edge_index - shift, counts.tolist()
    # Edges were dropped or added after batching, so only their hits tell their events.
    event = torch.bucketize(edge_index[0].contiguous(), shifts[1:], right=True)
    if (event.diff() < 0).any():
        raise ValueError("the Batch's edges are not in the order of its events")
    return edge_index - shifts[event], event.bincount(minlength=len(shifts)).tolist()


def _parts(name: str, values: Any, counts: list[int], things: str) -> Any:
    if len(values) != sum(counts):
        raise ValueError(
            f"the Batch's {name} has {len(values)} entries, but there are {sum(counts)} {things}"
        )
    return values.split(counts)
