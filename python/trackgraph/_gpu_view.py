"""Reads where another library keeps an array on the GPU, and on which stream it is being made."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from trackgraph import _dlpack, _elements

LEGACY_STREAM = 1  # CUDA's handle for the default stream


@dataclass(slots=True, eq=False)
class GpuView:
    """GPU memory, valid while `owner` lives."""

    element: int
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    stream: int  # 0 if the data is complete
    owner: object

    def row(self, index: int) -> GpuView:
        """Return one row of a two-dimensional view."""
        first = self.address + (index * self.strides[0] if self.shape[1] else 0)
        shape, strides = (self.shape[1],), (self.strides[1],)
        return GpuView(self.element, first, shape, strides, self.stream, self.owner)


_torch_elements: dict[object, int] = {}


def from_torch(name: str, tensor: Any, torch: Any) -> GpuView:
    """View a CUDA tensor. DLPack would do, at a tenth of an event's time for each tensor."""
    element = _torch_elements.get(tensor.dtype)
    if element is None:
        element = _element(name, str(tensor.dtype).removeprefix("torch."))
        _torch_elements[tensor.dtype] = element
    size = _elements.SIZES[element]
    index = tensor.get_device()
    try:
        stream = torch._C._cuda_getCurrentRawStream(index)
    except AttributeError:
        stream = torch.cuda.current_stream(index).cuda_stream
    steps = tensor.stride()
    strides = (size * steps[0],) if len(steps) == 1 else tuple([size * step for step in steps])
    return GpuView(
        element, tensor.data_ptr(), tensor.shape, strides, stream or LEGACY_STREAM, tensor
    )


def from_interface(name: str, interface: dict[str, Any], owner: object) -> GpuView:
    """View what a `__cuda_array_interface__` describes."""
    if interface.get("mask") is not None:
        raise ValueError(f"{name} has a mask, but must have no missing values")
    dtype = np.dtype(interface["typestr"])
    if not dtype.isnative:
        raise TypeError(f"{name} is on the GPU in a foreign byte order ({dtype.str})")
    element = _elements.BY_DTYPE.get(dtype) or _element(name, dtype.name)
    shape = interface["shape"]
    strides = interface.get("strides") or _packed_strides(shape, dtype.itemsize)
    stream = interface.get("stream") or LEGACY_STREAM
    return GpuView(element, interface["data"][0], shape, strides, stream, owner)


def from_dlpack(name: str, array: Any) -> GpuView:
    """View a DLPack tensor, which its producer makes ready on the default stream."""
    # The capsule is held and not consumed, so its own destructor frees the tensor.
    capsule = array.__dlpack__(stream=LEGACY_STREAM)
    tensor = _dlpack.tensor_in(capsule)
    element = _element(name, tensor.type_name())
    size = _elements.SIZES[element]
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = _packed_strides(shape, size)
    if tensor.strides:
        strides = tuple(size * stride for stride in tensor.strides[: tensor.ndim])
    address = (tensor.data or 0) + tensor.byte_offset
    return GpuView(element, address, shape, strides, LEGACY_STREAM, capsule)


def _element(name: str, type_name: str) -> int:
    if type_name not in _elements.BY_NAME:
        raise TypeError(f"{name} must hold real numbers, not {type_name}")
    return _elements.BY_NAME[type_name]


def _packed_strides(shape: tuple[int, ...], size: int) -> tuple[int, ...]:
    return tuple([size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))])
