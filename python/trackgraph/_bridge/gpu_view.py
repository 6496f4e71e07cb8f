"""Reads where another library keeps an array on the GPU, and on which stream it is being made."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from trackgraph._bridge import dlpack, elements
from trackgraph._bridge.layout import pack_gpu_slot
from trackgraph._bridge.streams import LEGACY_STREAM


@dataclass(slots=True, eq=False)
class GpuView:
    """GPU memory, valid while `owner` lives."""

    element: int
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    stream: int  # 0 if the data is complete
    owner: object

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements, if NumPy has it."""
        return elements.DTYPES[self.element]

    def row(self, index: int) -> GpuView:
        """Return one row of a two-dimensional view."""
        (_, length), (row_stride, stride) = self.shape, self.strides
        first = self.address + index * row_stride if length else self.address
        return GpuView(self.element, first, (length,), (stride,), self.stream, self.owner)

    def is_same_as(self, other: object) -> bool:
        """Tell whether another view shows the same elements of the same memory."""
        layout = operator.attrgetter("element", "address", "shape", "strides")
        return isinstance(other, GpuView) and layout(self) == layout(other)

    def _slot(self) -> bytes:
        return pack_gpu_slot(
            self.element, 1, self.shape[0], self.address, self.strides[0], self.stream
        )


def from_interface(name: str, interface: dict[str, Any], owner: object) -> GpuView:
    """View what a `__cuda_array_interface__` describes."""
    if interface.get("mask") is not None:
        raise ValueError(f"{name} has a mask, but must have no missing values")
    dtype = np.dtype(interface["typestr"])
    if not dtype.isnative:
        raise TypeError(f"{name} is on the GPU in a foreign byte order ({dtype.str})")
    element = elements.BY_DTYPE.get(dtype) or element_named(name, dtype.name)
    shape = interface["shape"]
    strides = interface.get("strides") or _packed_strides(shape, dtype.itemsize)
    stream = interface.get("stream") or LEGACY_STREAM
    return GpuView(element, interface["data"][0] or 0, shape, strides, stream, owner)


def from_dlpack(name: str, array: Any) -> GpuView:
    """View a DLPack tensor, which its producer makes ready on the default stream."""
    # The capsule is held and not consumed, so its own destructor frees the tensor.
    try:
        # Only a versioned capsule can hold a read-only array.
        capsule = array.__dlpack__(stream=LEGACY_STREAM, max_version=dlpack.VERSION)
    except TypeError:
        capsule = array.__dlpack__(stream=LEGACY_STREAM)
    tensor = dlpack.tensor_in(capsule)
    element = element_named(name, tensor.type_name())
    size = elements.SIZES[element]
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = _packed_strides(shape, size)
    if tensor.strides:
        strides = tuple(size * stride for stride in tensor.strides[: tensor.ndim])
    address = (tensor.data or 0) + tensor.byte_offset
    return GpuView(element, address, shape, strides, LEGACY_STREAM, capsule)


def element_named(name: str, type_name: str) -> int:
    """Return the element type that NumPy spells so, or refuse the array."""
    if type_name not in elements.BY_NAME:
        raise TypeError(f"{name} must hold real numbers, not {type_name}")
    return elements.BY_NAME[type_name]


def _packed_strides(shape: tuple[int, ...], size: int) -> tuple[int, ...]:
    return tuple([size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))])
