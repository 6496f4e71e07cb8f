"""Finds which library a call's arrays came from, so that its results can go back to that one."""

from __future__ import annotations

import itertools
import numbers
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from trackgraph._bridge import dlpack
from trackgraph._bridge.gpu_array import GpuArray
from trackgraph._interop import libraries
from trackgraph._interop.libraries import Library

# The library of the first array on the host, and that of the first on a GPU. None means no array.
Origin: TypeAlias = tuple[Library | None, Library | None]

NO_ARRAYS: Origin = None, None
PLAIN_ON_HOST: Origin = libraries.plain, None
_PLAIN_ON_GPU: Origin = None, libraries.plain
_TORCH_ON_HOST: Origin = libraries.torch, None
_TORCH_ON_GPU: Origin = None, libraries.torch

_ARRAY_PROTOCOLS = (
    *("__array__", "__dlpack__", "__cuda_array_interface__"),
    *("__arrow_c_array__", "__arrow_c_stream__", "__arrow_c_device_array__"),
)
# A container may be a pair of arrays or a table, but it may also hold millions of Python objects.
_MOST_ITEMS, _MOST_LEVELS = 16, 2

_Finder: TypeAlias = Callable[[Any, int], Origin]
# For each type that has been seen: the origin of all its values, or how to find that of one.
_by_type: dict[type, Origin | _Finder] = {}


def origin_of(values: Iterable[Any], levels: int = _MOST_LEVELS) -> Origin:
    """Return the origin of some arguments. It looks into containers, down to so many levels."""
    host = gpu = None
    for value in values:
        found: Any = _by_type.get(type(value)) or _classify(type(value))
        if found is not NO_ARRAYS:
            on_host, on_gpu = found if type(found) is tuple else found(value, levels)
            host, gpu = host or on_host, gpu or on_gpu
    return host, gpu


def _classify(kind: type) -> Origin | _Finder:
    def is_from(module: str, name: str) -> bool:
        return issubclass(kind, getattr(sys.modules.get(module), name, ()))

    found: Origin | _Finder
    if kind is type(None) or issubclass(kind, (numbers.Number, str, bytes, np.generic, type)):
        found = NO_ARRAYS
    elif issubclass(kind, (np.ndarray, range, pa.Array, pa.ChunkedArray)):
        found = PLAIN_ON_HOST
    elif kind is GpuArray:
        found = _PLAIN_ON_GPU
    elif is_from("torch", "Tensor"):
        found = _of_tensor
    elif is_from("cupy", "ndarray"):
        found = None, libraries.cupy
    elif issubclass(kind, (list, tuple)):
        found = _of_sequence
    elif issubclass(kind, Mapping) or is_from("torch_geometric.data", "Data"):
        found = _of_fields
    elif hasattr(kind, "_origin") and hasattr(kind, "_stamp"):
        found = _of_result
    else:
        found = _of_other
    _by_type[kind] = found
    return found


def _of_tensor(tensor: Any, _levels: int) -> Origin:
    return _TORCH_ON_GPU if tensor.is_cuda else _TORCH_ON_HOST


def _of_result(result: Any, _levels: int) -> Origin:
    origin: Origin = result._origin()
    return origin


def _of_sequence(items: Any, levels: int) -> Origin:
    if not levels:
        return NO_ARRAYS
    if not items or isinstance(items[0], (int, float, str, np.generic)):
        return PLAIN_ON_HOST
    return origin_of(items[:_MOST_ITEMS], levels - 1)


def _of_fields(fields: Any, levels: int) -> Origin:
    if not levels:
        return NO_ARRAYS
    values = (fields if isinstance(fields, Mapping) else fields.to_dict()).values()
    return origin_of(itertools.islice(values, _MOST_ITEMS), levels - 1)


def _of_other(value: Any, _levels: int) -> Origin:
    if (jax := sys.modules.get("jax")) and isinstance(value, jax.Array):
        is_on_host = all(device.platform == "cpu" for device in value.devices())
        return (libraries.jax, None) if is_on_host else (None, libraries.jax)
    # The names are looked up without calling a property, which might export the array.
    own = getattr(value, "__dict__", ())
    offered = [name for name in _ARRAY_PROTOCOLS if name in own or hasattr(type(value), name)]
    if "__dlpack__" in offered and hasattr(value, "__dlpack_device__"):
        is_on_gpu = value.__dlpack_device__()[0] in dlpack.GPU_DEVICE_TYPES
    else:
        is_on_gpu = "__cuda_array_interface__" in offered and "__array__" not in offered
    return _PLAIN_ON_GPU if is_on_gpu else PLAIN_ON_HOST if offered else NO_ARRAYS
