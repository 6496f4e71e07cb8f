"""One call into Go. The frame's layout mirrors pybind/internal/frame/frame.h."""

from __future__ import annotations

import builtins
import ctypes
import json
import struct
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from trackgraph import _elements, _gpu_array, _native
from trackgraph._gpu_view import GpuView

_HEADER = struct.Struct("4q")  # inputs, outputs, threads, interruptible
_SLOT = struct.Struct("3qQqQ")  # element, on_gpu, length, address, stride, token
_SLOT_SIZE = _SLOT.size + 80  # with its ArrowArray

_decode = json.JSONDecoder().raw_decode
_main_thread = threading.main_thread

threads = 0


def call(
    name: str, device: str, inputs: Sequence[Any], outputs: int, *options: float | str
) -> tuple[list[Any], list[Any]]:
    """Call a Go function with arrays from `as_array`, and return its arrays and its other values.

    `outputs` is the most arrays that it can return. An absent array is None either way.
    """
    function = _native.function(name)
    frame = bytearray(_HEADER.size + _SLOT_SIZE * (len(inputs) + outputs))
    base = ctypes.addressof(ctypes.c_char.from_buffer(frame))
    interruptible = threading.get_ident() == _main_thread().ident
    _HEADER.pack_into(frame, 0, len(inputs), outputs, threads, interruptible)
    at = _HEADER.size
    for array in inputs:
        if array is not None:
            _put(frame, base, at, array)
        at += _SLOT_SIZE

    reply = _decode(function(base, device, *options))[0]
    if type(reply) is dict:
        raise getattr(builtins, reply["exception"])(reply["message"])
    end = at + _SLOT_SIZE * _HEADER.unpack_from(frame)[1]
    return [_take(frame, base, slot) for slot in range(at, end, _SLOT_SIZE)], reply


def _put(frame: bytearray, base: int, at: int, array: Any) -> None:
    if type(array) is not np.ndarray:
        view = array if type(array) is GpuView else array._view
        _SLOT.pack_into(
            frame, at, view.element, 1, view.shape[0], view.address, view.strides[0], view.stream
        )
        return
    element = _elements.BY_DTYPE[array.dtype]
    _SLOT.pack_into(frame, at, element, 0, 0, 0, 0, 0)
    # Unlike pyarrow.array, this does not import pandas.
    buffers = [None, pa.py_buffer(array)]
    exported = pa.Array.from_buffers(_elements.ARROW_TYPES[element], len(array), buffers, 0)
    exported._export_to_c(base + at + _SLOT.size)


def _take(frame: bytearray, base: int, at: int) -> Any:
    element, on_gpu, length, address, _, handle = _SLOT.unpack_from(frame, at)
    if not element:
        return None
    if on_gpu:
        strides = (_elements.SIZES[element],)
        view = GpuView(element, address, (length,), strides, 0, _native.Handle(handle))
        return _gpu_array.GpuArray._of(view, on_gpu - 1)
    if not length:
        return np.frombuffer(b"", _elements.DTYPES[element])
    imported = pa.Array._import_from_c(base + at + _SLOT.size, _elements.ARROW_TYPES[element])
    return np.frombuffer(imported.buffers()[1], _elements.DTYPES[element], length)
