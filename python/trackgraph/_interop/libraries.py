"""Hands a result array to PyTorch, CuPy or JAX without copying it."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

from trackgraph._bridge import dlpack, engine, streams
from trackgraph._bridge.gpu_array import Array, GpuArray, in_rows

# A library is represented by the function that turns one of our arrays into one of its own.
Library: TypeAlias = Callable[[Any], Any]

_ALIGNMENT_FOR_JAX = 256


def plain(array: Array) -> Array:
    """Leave an array as it is, for the users of every other library."""
    return array


def torch(array: Array) -> Any:
    """Return a tensor on the array's device."""
    if isinstance(array, GpuArray):
        address, device = array._shared_address(streams.of_torch), array.__dlpack_device__()
    else:
        # PyTorch has no read-only tensors, so torch.from_numpy would warn.
        address, device = array.ctypes.data, (dlpack.CPU, 0)
    capsule = dlpack.export(array, address, device, versioned=False, copied=False)
    return sys.modules["torch"].from_dlpack(capsule)


def cupy(array: GpuArray) -> Any:
    """Return a CuPy array."""
    module, address = sys.modules["cupy"], array._shared_address(streams.of_cupy)
    size = array._length * array.dtype.itemsize
    memory = module.cuda.UnownedMemory(address, size, array, array._ordinal)
    return module.ndarray(array.shape, array.dtype, module.cuda.MemoryPointer(memory, 0))


def jax(array: Array) -> Any:
    """Return a JAX array on the array's device. JAX needs a copy of one that is not aligned."""
    module = sys.modules["jax"]
    switches = module if hasattr(module, "enable_x64") else module.experimental
    # By default JAX would narrow 64-bit numbers, which copies them and corrupts large ids.
    with switches.enable_x64(True):
        if not isinstance(array, GpuArray):
            return module.device_put(array, module.local_devices(backend="cpu")[0])
        if array._address % _ALIGNMENT_FOR_JAX:
            array = in_rows(engine.copy("auto", array=array), *array._shape)
        return importlib.import_module("jax.dlpack").from_dlpack(array)
