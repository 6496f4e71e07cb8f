"""The structs of pybind/internal/frame/frame.h. A test compares their offsets with Go's."""

from __future__ import annotations

import ctypes
import struct
from ctypes import c_int64, c_uint64
from typing import Any

_CODES = {c_int64: "q", c_uint64: "Q"}


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class ArrowArray(ctypes.Structure):
    """A host array, as in the Arrow C data interface."""

    _fields_ = (
        *_fields(c_int64, "length null_count offset n_buffers n_children"),
        *_fields(c_uint64, "buffers children dictionary release private_data"),
    )


class Slot(ctypes.Structure):
    """One array, going in or out."""

    _fields_ = (
        *_fields(c_int64, "element on_gpu length"),
        ("address", c_uint64),
        ("stride", c_int64),
        ("stream", c_uint64),
        ("handle", c_int64),
        ("host", ArrowArray),
        *_fields(c_uint64, "validity values"),
    )


class Header(ctypes.Structure):
    """The start of a frame, which the slots follow."""

    _fields_ = _fields(c_int64, "inputs outputs copies threads interruptible handed")


def packer(whole: Any, names: str) -> struct.Struct:
    """Return a Struct for some fields, named in order. It is several times faster than ctypes."""
    format, end = "=", 0
    for path in names.split():
        offset, kind = 0, whole
        for name in path.split("."):
            offset, kind = offset + getattr(kind, name).offset, dict(kind._fields_)[name]
        format += f"{offset - end}x{_CODES[kind]}"
        end = offset + ctypes.sizeof(kind)
    return struct.Struct(f"{format}{ctypes.sizeof(whole) - end}x")


pack_gpu_slot = packer(Slot, "element on_gpu length address stride stream").pack
