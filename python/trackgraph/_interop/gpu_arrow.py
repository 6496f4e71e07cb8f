"""Views of the Arrow arrays that other libraries hold on a GPU."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._bridge import elements, engine
from trackgraph._bridge.arrow_device import Imported
from trackgraph._bridge.gpu_view import GpuView
from trackgraph._bridge.streams import LEGACY_STREAM


def numbers(name: str, array: Imported) -> GpuView:
    """View an array of numbers, or of booleans that take a byte each."""
    kind, marks = array.field.type, array.field.metadata or {}
    extension = getattr(kind, "extension_name", marks.get(b"ARROW:extension:name", b"").decode())
    kind = getattr(kind, "storage_type", kind)
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        raise TypeError(f"{name} is an Arrow array of {kind} on a GPU, but must hold numbers there")
    dtype = np.dtype(bool) if extension == "arrow.bool8" else elements.DTYPE_OF_ARROW[kind]
    return _view(name, array, dtype, array.array.offset, array.array.length)


def bits(name: str, array: Imported) -> GpuView:
    """View the bytes of an array of booleans, from the first byte of its buffer."""
    return _view(
        name, array, np.dtype(np.uint8), 0, (array.array.offset + array.array.length + 7) // 8
    )


def lists(name: str, array: Imported) -> tuple[GpuView | NDArray[Any], GpuView]:
    """Return the offsets, from 0, and the entries of an array of lists."""
    kind = array.field.type
    if not (pa.types.is_list(kind) or pa.types.is_large_list(kind)):
        raise TypeError(f"{name} must hold lists of integers, not {kind}")
    dtype, entries = (
        np.dtype(np.int32 if pa.types.is_list(kind) else np.int64),
        numbers(name, array.items),
    )
    if not array.array.length:
        return np.zeros(1, dtype), replace(entries, shape=(0,))
    offsets = _view(name, array, dtype, array.array.offset, array.array.length + 1)
    # A slice of lists keeps all entries. Only its first and last offsets tell which are its own.
    ends = replace(offsets, shape=(2,), strides=(array.array.length * dtype.itemsize,))
    first, limit = engine.copy("cpu", array=ends).tolist()
    if not 0 <= first <= limit <= entries.shape[0]:
        raise ValueError(f"the offsets of {name} lie outside its entries")
    entries = replace(
        entries, address=entries.address + first * entries.strides[0], shape=(limit - first,)
    )
    return engine.copy("cpu", array=offsets) - first if first else offsets, entries


def _view(name: str, array: Imported, dtype: np.dtype[Any], first: int, length: int) -> GpuView:
    if array.may_have_nulls:
        raise ValueError(f"{name} has a mask of nulls, but must have no missing values")
    if array.event:
        engine.await_event(f"cuda:{array.ordinal}", stream=LEGACY_STREAM, event=array.event)
    address = array.values + first * dtype.itemsize if length else 0
    return GpuView(
        elements.BY_DTYPE[dtype],
        address,
        (length,),
        (dtype.itemsize,),
        LEGACY_STREAM,
        array.capsule,
    )
