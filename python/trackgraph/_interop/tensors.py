"""Reads the address and layout of PyTorch's GPU tensors directly.

Going through DLPack for one tensor would take a tenth as long as a whole D-Walk.
"""

from __future__ import annotations

import sys
from typing import Any

from trackgraph._bridge import elements, streams
from trackgraph._bridge.gpu_view import GpuView, element_named
from trackgraph._bridge.layout import pack_gpu_slot

# The element type and size of each dtype that `view` has seen.
_known: dict[object, tuple[int, int]] = {}


def view(name: str, tensor: Any) -> GpuView:
    """View a dense CUDA tensor."""
    if tensor.is_neg():
        tensor = tensor.resolve_neg()
    if tensor.dtype not in _known:
        element = element_named(name, str(tensor.dtype).removeprefix("torch."))
        _known[tensor.dtype] = element, elements.SIZES[element]
    element, size = _known[tensor.dtype]
    steps = tensor.stride()
    strides = (size * steps[0],) if len(steps) == 1 else tuple([size * step for step in steps])
    stream = streams.of_torch(tensor.get_device())
    return GpuView(element, tensor.data_ptr(), tensor.shape, strides, stream, tensor)


def event_slots(edge_index: Any, scores: Any, radius: Any) -> tuple[bytes, ...] | None:
    """Return the slots of source, target, scores and radius, which the caller must keep alive.

    This shortcut past the views halves the cost of the usual event: plain tensors on one GPU.
    Anything else gives None.
    """
    torch = sys.modules.get("torch")
    if not (
        torch
        and type(edge_index) is type(scores) is type(radius) is torch.Tensor
        and edge_index.is_cuda
        and edge_index.layout is scores.layout is radius.layout is torch.strided
        and (ordinal := edge_index.get_device()) == scores.get_device() == radius.get_device()
        and not (edge_index.is_neg() or scores.is_neg() or radius.is_neg())
    ):
        return None
    try:
        index, index_size = _known[edge_index.dtype]
        score, score_size = _known[scores.dtype]
        real, real_size = _known[radius.dtype]
        (rows, edges), (row_step, step) = edge_index.shape, edge_index.stride()
        (score_step,), (radius_step,) = scores.stride(), radius.stride()
    except (KeyError, ValueError):
        return None
    if rows != 2 or not edges:
        return None
    source, stream = edge_index.data_ptr(), streams.of_torch(ordinal)
    return (
        pack_gpu_slot(index, 1, edges, source, index_size * step, stream),
        pack_gpu_slot(index, 1, edges, source + index_size * row_step, index_size * step, stream),
        pack_gpu_slot(score, 1, scores.numel(), scores.data_ptr(), score_size * score_step, stream),
        pack_gpu_slot(real, 1, radius.numel(), radius.data_ptr(), real_size * radius_step, stream),
    )
