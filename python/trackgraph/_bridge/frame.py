"""One call into Go. The frame's layout mirrors pybind/internal/frame/frame.h."""

from __future__ import annotations

import builtins
import ctypes
import functools
import json
import struct
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from trackgraph._bridge import elements, gpu_array, native

_HEADER = struct.Struct("4q8x")  # inputs, outputs, threads, interruptible
# A host input: element; the ArrowArray's length, n_buffers, buffers and release; then buffers[1].
_HOST_SLOT = struct.Struct("q48x q16xq8xQ16xQ8x 8xQ")
_OUTPUT_SLOT = struct.Struct("3qQ16xq96x")  # element, on_gpu, length, address, handle
_SLOT_SIZE = _HOST_SLOT.size
_ARROW_ARRAY_AT, _BUFFERS_AT = 56, 136

threads = 0


def call(
    name: str, device: str, inputs: Sequence[Any], outputs: int, *options: float | str
) -> tuple[list[Any], list[Any]]:
    """Call a Go function with arrays from `as_array`, and return its arrays and its other values.

    `outputs` is the most arrays that it can return. An absent array is None either way. A GPU
    input may also come as its `_gpu_view.pack_slot`.
    """
    function, abandon = native.function(name), native.function("Abandon")
    first_output = _HEADER.size + _SLOT_SIZE * len(inputs)
    frame = bytearray(first_output + _SLOT_SIZE * outputs)
    base = ctypes.addressof(ctypes.c_char.from_buffer(frame))
    interruptible = threading.get_ident() == threading.main_thread().ident
    _HEADER.pack_into(frame, 0, len(inputs), outputs, threads, interruptible)
    _put(frame, base, inputs)
    try:
        reply = _decode(function(base, device, *options))[0]
        if type(reply) is dict:
            raise getattr(builtins, reply["exception"])(reply["message"])
        return _take(frame, base, first_output), reply
    except BaseException:
        # Ctrl-C may strike while some results have no owner yet.
        abandon(base)
        raise


def _revive(fields: dict[str, Any]) -> Any:
    return native.Lease(fields["lease"]) if "lease" in fields else fields


_decode = json.JSONDecoder(object_hook=_revive).raw_decode


@functools.cache
def _borrowed_release() -> int:
    return int(native.function("BorrowedRelease")())


def _put(frame: bytearray, base: int, inputs: Sequence[Any]) -> None:
    at = _HEADER.size
    for array in inputs:
        if type(array) is np.ndarray:
            element, values = elements.BY_DTYPE[array.dtype], pa.py_buffer(array).address
            buffers, release = base + at + _BUFFERS_AT, _borrowed_release()
            _HOST_SLOT.pack_into(frame, at, element, len(array), 2, buffers, release, values)
        elif array is not None:
            slot = array if type(array) is bytes else array._slot()
            frame[at : at + len(slot)] = slot
        at += _SLOT_SIZE


def _take(frame: bytearray, base: int, at: int) -> list[Any]:
    end = at + _SLOT_SIZE * _HEADER.unpack_from(frame)[1]
    arrays: list[Any] = []
    on_gpu, lease = gpu_array.GpuArray._of, native.Lease
    for element, gpu, length, address, handle in _OUTPUT_SLOT.iter_unpack(frame[at:end]):
        if gpu:
            arrays.append(on_gpu(element, address, length, gpu - 1, lease(handle)))
        elif length:
            kind = elements.ARROW_TYPES[element]
            values = pa.Array._import_from_c(base + at + _ARROW_ARRAY_AT, kind).buffers()[1]
            arrays.append(np.frombuffer(values, elements.DTYPES[element], length))
        else:
            arrays.append(np.frombuffer(b"", elements.DTYPES[element]) if element else None)
        at += _SLOT_SIZE
    return arrays
