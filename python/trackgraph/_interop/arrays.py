"""The one way in for arrays. Whatever users bring becomes a NumPy array or a view of GPU memory."""

from __future__ import annotations

import numbers
import sys
from dataclasses import replace
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._bridge import arrow_device, dlpack, elements, gpu_view, memory
from trackgraph._bridge.gpu_array import GpuArray
from trackgraph._bridge.gpu_view import GpuView
from trackgraph._interop import gpu_arrow, tensors
from trackgraph._interop.array_like import ArrayLike as ArrayLike
from trackgraph._interop.arrow_types import as_arrow, is_lists, plain, refuse_nulls

Input: TypeAlias = NDArray[Any] | GpuView

_HOST_DTYPES = frozenset(elements.BY_DTYPE) - {np.dtype("float16")}
_BYTES_OF_LISTED_NUMBER = 48  # NumPy makes a list of objects of a range before it makes an array.


def as_array(name: str, value: ArrayLike) -> Input:
    """Return a one-dimensional array that Go can read, copying only if there is no other way."""
    if type(value) is np.ndarray and value.ndim == 1:
        return _packed(name, value)
    array = as_view(name, value)
    shape = array.shape
    if len(shape) != 1:
        if len(shape) != 2 or shape[1] != 1:
            raise ValueError(f"{name} has shape {tuple(shape)}, but must be one-dimensional")
        if isinstance(array, GpuView):
            return replace(array, shape=shape[:1], strides=array.strides[:1])
        array = array[:, 0]
    return array if isinstance(array, GpuView) else _packed(name, array)


def as_optional(name: str, value: ArrayLike | None) -> Input | None:
    """Return `as_array` of a value, unless it is None."""
    return None if value is None else as_array(name, value)


def as_pair(name: str, value: ArrayLike) -> tuple[Input, Input]:
    """Return the rows of a (2, N) array, or the two arrays of a pair."""
    if isinstance(value, (tuple, list)):
        if len(value) != 2:
            raise ValueError(f"{name} has {len(value)} rows, but must be a pair (source, target)")
        return as_array(f"{name}[0]", value[0]), as_array(f"{name}[1]", value[1])
    array = as_view(name, value)
    shape = array.shape
    if len(shape) != 2 or shape[0] != 2:
        hint = "; transpose it" if len(shape) == 2 and shape[1] == 2 else ""
        raise ValueError(f"{name} has shape {tuple(shape)}, but must have shape (2, E){hint}")
    if isinstance(array, GpuView):
        return array.row(0), array.row(1)
    return _packed(f"{name}[0]", array[0]), _packed(f"{name}[1]", array[1])


def as_points(name: str, value: ArrayLike) -> tuple[Input, int]:
    """Return the values of an (N, D) array row by row, and D."""
    array = as_view(name, np.asarray(value) if hasattr(value, "columns") else value)
    # pandas holds a column of lists as objects.
    if isinstance(array, np.ndarray) and array.dtype == object and array.ndim == 1:
        array = _from_numbers(name, array.tolist())
    if len(array.shape) != 2:
        raise ValueError(f"{name} has shape {tuple(array.shape)}, but must have shape (N, D)")
    (rows, width), (row_step, step) = array.shape, array.strides
    if not isinstance(array, GpuView):
        memory.afford(name, 0 if array.flags.c_contiguous else array.nbytes)
        return _packed(name, array.reshape(-1)), width
    if width == 1 or rows <= 1 or row_step == width * step:
        steps = (row_step if width == 1 else step,)
        return replace(array, shape=(rows * width,), strides=steps), width
    if hasattr(value, "flatten"):
        # A slice or a transpose is packed by its own library, on its own stream.
        return as_array(name, value.flatten()), width
    raise ValueError(f"{name} is on a GPU, and its rows must be contiguous there")


def as_view(name: str, value: Any) -> Input:
    """Return an array of any shape and layout as NumPy, or as a view of GPU memory."""
    if type(value) is np.ndarray:
        return value
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        if value.layout is not torch.strided:
            raise TypeError(f"{name} must be a dense tensor, not {value.layout}")
        if value.is_cuda:
            return tensors.view(name, value)
        widened = value.float() if value.dtype is torch.bfloat16 else value
        return np.asarray(widened.numpy(force=True))
    if isinstance(value, GpuArray):
        return value._view
    if isinstance(value, GpuView):
        return value
    if isinstance(value, (list, tuple, range)):
        return _from_numbers(name, value)
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        raise ValueError(f"{name}[{', '.join(map(str, np.argwhere(value.mask)[0]))}] is masked")

    # Arrow comes first, because only it can say that a column has nulls.
    if on_device := arrow_device.imported(value):
        return gpu_arrow.numbers(name, on_device)
    interface = getattr(value, "__cuda_array_interface__", None)
    on_gpu = _dlpack_device(value) in dlpack.GPU_DEVICE_TYPES if not interface else True
    # Before its third version, the interface could not name a stream.
    if on_gpu and hasattr(value, "__dlpack__") and not (interface and interface["version"] >= 3):
        return gpu_view.from_dlpack(name, value)
    if interface:
        return gpu_view.from_interface(name, interface, value)

    # pandas would turn NaN into null on the way to Arrow.
    if isinstance(getattr(value, "dtype", None), np.dtype) and hasattr(value, "__array__"):
        return np.asarray(value)
    if (arrow := as_arrow(value)) is not None:
        return _from_arrow(name, arrow)
    if hasattr(value, "__dlpack__"):
        if (kind := _dlpack_device(value)) not in (None, *dlpack.HOST_DEVICE_TYPES):
            raise TypeError(f"{name} is on DLPack's device type {kind}, not on the host or CUDA")
        return np.from_dlpack(value)
    # NumPy would take the fields of a mapping or of PyTorch Geometric's Data for elements.
    if hasattr(value, "keys") or (array := np.asarray(value)).ndim == 0:
        raise TypeError(f"{name} must be an array, not {type(value).__name__}")
    return array


def _dlpack_device(value: ArrayLike) -> int | None:
    if isinstance(value, (pa.Array, np.ndarray)) or not hasattr(value, "__dlpack_device__"):
        return None
    return int(value.__dlpack_device__()[0])


def _from_arrow(name: str, array: pa.Array) -> NDArray[Any]:
    refuse_nulls(name, array)
    kind = array.type
    values: NDArray[Any]
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        dtype = elements.DTYPE_OF_ARROW[kind]
        if not len(array):
            return np.empty(0, dtype)
        values = np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
    elif pa.types.is_null(kind):
        values = np.empty(0, np.int64)
    elif pa.types.is_boolean(kind):
        values = array.to_numpy(zero_copy_only=False)
    elif is_lists(array) and len(set(array.value_lengths().to_pylist())) == 1:
        values = _from_arrow(name, plain(array.flatten())).reshape(len(array), -1)
    elif pa.types.is_struct(kind):
        raise TypeError(f"{name} is a table, but must hold numbers; take its columns one by one")
    else:
        raise TypeError(f"{name} must hold numbers, not {kind}")
    return values


def _from_numbers(name: str, values: Any) -> NDArray[Any]:
    if not len(values):
        return np.empty(0, np.int64)
    memory.afford(name, _BYTES_OF_LISTED_NUMBER * len(values))
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    if array.dtype.kind not in "fO" or array.ndim != 1:
        return array
    if array.dtype.kind == "O":  # pandas holds a database's numbers as decimals.
        values = [_from_decimal(value) if isinstance(value, Decimal) else value for value in values]
    for i, value in enumerate(values):
        if value is None:
            raise ValueError(f"{name}[{i}] is null")
        if not isinstance(value, (numbers.Real, np.bool_)):
            raise TypeError(f"{name}[{i}] is {value!r}, but must be a number")
    if not all(isinstance(value, numbers.Integral) for value in values):
        return array.astype(np.float64)
    # NumPy rounds a mixture of small and very large integers to floats.
    integers = [int(value) for value in values]
    limits = np.iinfo(np.int64 if min(integers) < 0 else np.uint64)
    for i, value in enumerate(integers):
        if not limits.min <= value <= limits.max:
            raise ValueError(f"{name}[{i}] is {value}, which does not fit {limits.dtype}")
    return np.array(integers, limits.dtype)


def _from_decimal(value: Decimal) -> int | float:
    return int(value) if value.as_tuple().exponent == 0 else float(value)


def _packed(name: str, array: NDArray[Any]) -> NDArray[Any]:
    flags = array.flags
    if array.dtype in _HOST_DTYPES and flags.c_contiguous and flags.aligned:
        return array
    if array.dtype.kind == "O":
        memory.afford(name, array.nbytes)
        array = _from_numbers(name, array.tolist())
        if array.ndim != 1:
            raise TypeError(f"{name} must hold numbers, not lists")
    if array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16":  # JAX's is kind V.
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    dtype = array.dtype.newbyteorder("=")
    if dtype not in _HOST_DTYPES:
        dtype = np.dtype(np.float32 if dtype.itemsize < 4 else np.float64)
    # A broadcast view may be far larger than the memory behind it.
    memory.afford(name, array.size * dtype.itemsize)
    return np.array(array, dtype, order="C")
