"""Takes a PyTorch Geometric Batch apart, with a few tensor operations for all of its events.

``Batch.to_data_list`` takes longer than building the tracks. It also leaves out what was assigned
after batching, as a model's scores are.
"""

from __future__ import annotations

import sys
from typing import Any

from trackgraph._tracking.hit_order import squared_distance


def is_graph(value: object) -> bool:
    """Tell whether a value is a Data object, without importing PyTorch Geometric."""
    module = sys.modules.get("torch_geometric.data")
    return module is not None and isinstance(value, module.Data)


def is_batch(value: object) -> bool:
    """Tell whether a value is a Batch, without importing PyTorch Geometric."""
    module = sys.modules.get("torch_geometric.data")
    return module is not None and isinstance(value, module.Batch)


def split(batch: Any) -> tuple[list[Any], Any]:
    """Return each event's (edge_index, scores, radius), and each one's hit ids if there are any."""
    if not hasattr(batch, "_inc_dict"):
        raise ValueError("the Batch must come from a DataLoader or from Batch.from_data_list")
    hit_field, order_key = _order_key(batch)
    hits, is_whole = _hit_counts(batch, hit_field)
    edge_index = batch[_field(batch, "edge_index")]
    scores = batch[_field(batch, "edge_scores", "scores")]
    if len(scores) != edge_index.shape[1]:
        raise _mismatch("scores", len(scores), edge_index.shape[1], "edges")
    if is_whole and (local := _as_batched(batch)) is not None:
        edge_index, edges = local, batch._slice_dict["edge_index"].diff().tolist()
    else:
        shifts = batch._inc_dict.get("edge_index") if is_whole else None
        edge_index, scores, edges = _by_their_hits(edge_index, scores, hits, shifts)
    ids = getattr(batch, "hit_id", None)
    events = zip(
        edge_index.split(edges, dim=1),
        scores.split(edges),
        _of_hits(hit_field, order_key, hits),
        strict=True,
    )
    return list(events), None if ids is None else _of_hits("hit_id", ids, hits)


def _field(batch: Any, *names: str) -> str:
    for name in names:
        if name in batch:
            return name
    raise ValueError(f"the Batch has no field {' or '.join(names)}")


def _order_key(batch: Any) -> tuple[str, Any]:
    """Return the name of a field of the hits, and their ordering key: radius, or else acorn's."""
    name = _field(batch, "radius", "hit_r", "r")
    if name == "radius":
        if not _radius_is_of_true_edges(batch):
            return name, batch[name]
        name = _field(batch, "hit_r", "r")
    return name, squared_distance(batch[name], batch[_field(batch, "hit_z", "z")])


def _radius_is_of_true_edges(batch: Any) -> bool:
    """Tell whether radius says where each true edge's particle was produced, as it can in acorn."""
    hit_counts = (len(batch[name]) for name in ("hit_r", "r") if name in batch)
    return "track_edges" in batch and any(count != len(batch["radius"]) for count in hit_counts)


def _hit_counts(batch: Any, field: str) -> tuple[list[int], bool]:
    """Return each event's number of hits, and whether none was dropped after batching."""
    bounds = batch._slice_dict.get(field)
    counts: list[int] = (batch.ptr if bounds is None else bounds).diff().tolist()
    events = getattr(batch, "batch", None)
    if sum(counts) == len(batch[field]) or events is None or len(events) != len(batch[field]):
        return counts, True
    return events.bincount(minlength=len(counts)).tolist(), False


def _as_batched(batch: Any) -> Any:
    """Return the edges with each event's own indices, or None if they changed after batching."""
    edge_index, bounds = batch.edge_index, batch._slice_dict.get("edge_index")
    if bounds is None or bounds[-1] != edge_index.shape[1]:
        return None
    shifts = batch._inc_dict["edge_index"].to(edge_index.device).flatten()
    counts = bounds.diff().to(edge_index.device)
    local = edge_index - shifts.repeat_interleave(counts, output_size=edge_index.shape[1])
    return None if (local[0] < 0).any() else local


def _by_their_hits(edge_index: Any, scores: Any, hits: list[int], shifts: Any) -> tuple[Any, ...]:
    """Group edges and scores by event, and count them. Only their hits tell where they belong."""
    torch = sys.modules["torch"]
    shifts = torch.tensor([0, *hits[:-1]]).cumsum(0) if shifts is None else shifts.flatten()
    shifts = shifts.to(edge_index.device)
    event = torch.bucketize(edge_index[0].contiguous(), shifts[1:], right=True)
    event, order = event.sort(stable=True)
    counts = event.bincount(minlength=len(shifts)).tolist()
    return edge_index[:, order] - shifts[event], scores[order], counts


def _of_hits(name: str, values: Any, counts: list[int]) -> Any:
    if len(values) != sum(counts):
        raise _mismatch(name, len(values), sum(counts), "hits")
    return values.split(counts)


def _mismatch(name: str, entries: int, wanted: int, things: str) -> ValueError:
    return ValueError(f"the Batch's {name} has {entries} entries, but there are {wanted} {things}")
