"""Arrow's C device data interface, which is the one way to pass lists, such as tracks, on a GPU."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from trackgraph._bridge import dlpack
from trackgraph._bridge.layout import ArrowArray

_CAPSULE = b"arrow_device_array"
BOOL8 = {b"ARROW:extension:name": b"arrow.bool8", b"ARROW:extension:metadata": b""}


class _DeviceArray(ctypes.Structure):
    _fields_ = (
        ("array", ArrowArray),
        ("device_id", ctypes.c_int64),
        ("device_type", ctypes.c_int32),  # numbered as in DLPack
        ("sync_event", ctypes.POINTER(ctypes.c_uint64)),
    )


def _buffers(array: ArrowArray) -> Any:
    return (ctypes.c_uint64 * array.n_buffers).from_address(array.buffers)


def _child(array: ArrowArray) -> ArrowArray:
    return ArrowArray.from_address(ctypes.c_uint64.from_address(array.children).value)


def export(
    field: pa.Field, levels: list[tuple[int, int]], ordinal: int, owner: object
) -> tuple[object, object]:
    """Return the capsules of complete data on a GPU, which keep its owner alive.

    `levels` has the length and the buffer's address of an array, and then those of a list's items.
    A release callback must be C code that is safe on any thread. pyarrow has one, so it exports
    a stand-in that holds the owner, and that is then pointed at the GPU.
    """
    zeros = np.zeros(1, np.int64)
    held = pa.foreign_buffer(zeros.ctypes.data, zeros.nbytes, (zeros, owner))
    items = None
    if len(levels) > 1:
        # The receiver may move the items out of the list, so they hold the owner too.
        items = [pa.Array.from_buffers(field.type.value_type, 0, [None, held])]
    _, capsule = pa.Array.from_buffers(
        field.type, 0, [None, held], children=items
    ).__arrow_c_device_array__()
    exported = _DeviceArray.from_address(dlpack.capsule_pointer(capsule, _CAPSULE))
    exported.device_type, exported.device_id = dlpack.CUDA, ordinal
    arrays = [exported.array, *([_child(exported.array)] if items else [])]
    for array, (length, address) in zip(arrays, levels, strict=True):
        array.length, _buffers(array)[1] = length, address
    return field.__arrow_c_schema__(), capsule


def refuse_options(options: dict[str, Any]) -> None:
    """Raise as the interface demands for options that a later version of it has added."""
    if given := [name for name, value in options.items() if value is not None]:
        raise NotImplementedError(f"the options {given} are not supported")


@dataclass(frozen=True)
class Imported:
    """An Arrow array on a GPU, valid while its capsule lives."""

    field: pa.Field
    array: ArrowArray
    ordinal: int
    event: int  # the CUevent after which it is complete, or 0
    capsule: object

    @property
    def values(self) -> int:
        """The address of its numbers, bits or offsets, before its own offset is applied."""
        return int(_buffers(self.array)[1])

    @property
    def may_have_nulls(self) -> bool:
        """Whether it has nulls, or has not counted them."""
        return bool(self.array.null_count and _buffers(self.array)[0])

    @property
    def items(self) -> Imported:
        """The entries of an array of lists."""
        return Imported(
            self.field.type.value_field, _child(self.array), self.ordinal, self.event, self.capsule
        )


def imported(value: Any) -> Imported | None:
    """Return what a value offers through the interface, or None unless that is on a GPU."""
    if not hasattr(value, "__arrow_c_device_array__") or getattr(value, "is_cpu", False):
        return None
    schema, capsule = value.__arrow_c_device_array__()
    # The capsule is held and not consumed, so its own destructor releases the array.
    found = _DeviceArray.from_address(dlpack.capsule_pointer(capsule, _CAPSULE))
    if found.device_type in dlpack.HOST_DEVICE_TYPES:
        return None
    if found.device_type not in dlpack.GPU_DEVICE_TYPES:
        raise TypeError(
            f"an array is on Arrow's device type {found.device_type}, not on the host or CUDA"
        )
    event = found.sync_event[0] if found.sync_event else 0
    return Imported(
        pa.Field._import_from_c_capsule(schema),
        found.array,
        max(found.device_id, 0),
        event,
        capsule,
    )
