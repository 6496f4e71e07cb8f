"""Host copies of arrays, for users and for the tables, files and plots that Python makes."""

from __future__ import annotations

import math
import sys
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import elements, engine
from trackgraph._bridge.gpu_view import GpuView
from trackgraph._interop.arrays import ArrayLike, as_array, as_view


def host_array(name: str, value: ArrayLike) -> NDArray[Any]:
    """Return any one-dimensional array as NumPy, downloading it if it is on a GPU."""
    array = as_array(name, value)
    if not isinstance(array, GpuView):
        return array
    copy: NDArray[Any] = engine.copy("cpu", array=array)
    return copy


def to_numpy(array: ArrayLike) -> NDArray[Any]:
    """Return any array as a NumPy array of the same shape.

    It takes PyTorch tensors, CuPy and JAX arrays, `GpuArray` and everything else that the other
    functions take. An array on a GPU is copied, and one on the host is not. NumPy has no bfloat16,
    so such numbers become float32.

    Examples
    --------
    >>> tg.to_numpy(tg.radius_graph([[0, 0], [0, 1], [9, 9]], 2.0))
    array([[0],
           [1]])
    """
    view = as_view("array", array)
    if not isinstance(view, GpuView):
        return view
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        return to_numpy(array.cpu())
    return _downloaded(view)


def _downloaded(view: GpuView) -> NDArray[Any]:
    """Copy the stretch of GPU memory that a view spans, and pick the view's elements from that."""
    size, shape = elements.SIZES[view.element], tuple(view.shape)
    if any(stride % size for stride in view.strides):
        raise ValueError(f"array has the strides {view.strides}, which split its elements")
    reaches = [(length - 1) * stride for length, stride in zip(shape, view.strides, strict=True)]
    before = sum(-reach for reach in reaches if reach < 0) if all(shape) else 0
    count = sum(map(abs, reaches)) // size + 1 if all(shape) else 0
    stretch = replace(view, address=view.address - before, shape=(count,), strides=(size,))
    values: NDArray[Any] = engine.copy("cpu", array=stretch)
    # The engine widens 16-bit floats, so the strides are scaled to the type that arrives.
    strides = [stride // size * values.itemsize for stride in view.strides]
    picked = np.lib.stride_tricks.as_strided(values[before // size :], shape, strides)
    return picked if count == math.prod(shape) else picked.copy()
