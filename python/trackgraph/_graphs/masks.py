"""The engine's form of a mask of edges."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from trackgraph._bridge import arrow_device
from trackgraph._graphs import series
from trackgraph._graphs.vertices import Vertices
from trackgraph._interop import gpu_arrow
from trackgraph._interop.arrays import ArrayLike, as_array, as_pair
from trackgraph._interop.arrow_types import as_arrow, refuse_nulls

# This stands for the labels of edges whose rows have since been merged, dropped or pickled.
LOST = "lost"


def without(labels: Any) -> Any:
    """Return what a graph keeps of some labels that it cannot follow."""
    return None if labels is None else LOST


def aligned(mask: Any, edges: Any, labels: Any) -> tuple[Any, Any]:
    """Return a mask in the order of the edges that it follows, and any list of those edges.

    `labels` is the named or reordered index of the graph's own edges, LOST or None.
    """
    index = series.index_of(mask)
    if index is None:
        return mask, edges
    if edges is None:
        if index.names == ["source", "target"] and getattr(labels, "names", None) != index.names:
            return mask.to_numpy(), [index.get_level_values(end) for end in index.names]
        if labels is LOST:
            raise ValueError(
                "mask is a Series, but this graph no longer has the index of its rows; pass your "
                "list of edges as edges=, or mask.to_numpy() if it is in the order of edges()"
            )
        rows = None if labels is None else labels.to_series()
        return series.in_order("mask", mask, series.labels_of(rows), rows), None
    # A list that is no Series was made from the same rows as the mask, for all that can be known.
    first = edges[0] if isinstance(edges, (tuple, list)) and edges else None
    if series.index_of(first) is not None:
        mask = series.in_order("mask", mask, series.labels_of(first), first)
    return mask, edges


def values(mask: ArrayLike) -> dict[str, Any]:
    """Return a mask's booleans. Arrow's stay packed as bits."""
    if (on_gpu := arrow_device.imported(mask)) and pa.types.is_boolean(on_gpu.field.type):
        packed, first, count = (
            gpu_arrow.bits("mask", on_gpu),
            on_gpu.array.offset,
            on_gpu.array.length,
        )
        return {"values": packed, "packed": True, "first_bit": first, "bits": count}
    bits = None if hasattr(mask, "__cuda_array_interface__") else as_arrow(mask)
    if bits is None or not len(bits) or not pa.types.is_boolean(bits.type):
        return {"values": as_array("mask", mask)}
    refuse_nulls("mask", bits)
    values = np.frombuffer(bits.buffers()[1], np.uint8)
    return {"values": values, "packed": True, "first_bit": bits.offset, "bits": len(bits)}


def ends(vertices: Vertices, edges: Any, name: str = "edges") -> dict[str, Any]:
    """Return the indices of the user's own list of edges or pairs, if there is one."""
    if edges is None:
        return {}
    has_labels = isinstance(edges, np.ndarray) and edges.ndim == 2 and edges.dtype.kind in "OUT"
    pair = edges if has_labels or isinstance(edges, (tuple, list)) else as_pair(name, edges)
    if len(pair) != 2:
        raise ValueError(f"{name} has {len(pair)} rows, but must be a pair (source, target)")
    source, target = (vertices.as_positions(f"{name}[{i}]", pair[i]) for i in (0, 1))
    return {"source": source, "target": target}
