"""DLPack capsules for GPU memory."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

CUDA = 2
_CUDA_MANAGED = 13
GPU_DEVICE_TYPES = (CUDA, _CUDA_MANAGED)

_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BOOL = 6
_VERSIONED_HEADER_SIZE = 32  # version, manager, deleter and flags precede the tensor

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Tensor(ctypes.Structure):
    """DLPack's DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )

    def type_name(self) -> str:
        """Return the element type as NumPy spells it."""
        if self.lanes != 1:
            return f"vectors of {self.lanes}"
        if (self.code, self.bits) == (_BOOL, 8):
            return "bool"
        return f"{_KINDS.get(self.code, 'unknown')}{self.bits}"


def tensor_in(capsule: object) -> Tensor:
    """Return the tensor inside a capsule, valid while that lives."""
    name = _capsule_name(capsule)
    if name not in (b"dltensor", b"dltensor_versioned"):
        raise TypeError(f"__dlpack__ returned a capsule named {name!r}")
    offset = _VERSIONED_HEADER_SIZE if name == b"dltensor_versioned" else 0
    return Tensor.from_address(_capsule_pointer(capsule, name) + offset)


class _Carrier(np.ndarray[Any, Any]):
    owner: object


def export(
    address: int, length: int, dtype: np.dtype[Any], ordinal: int, owner: object, versioned: bool
) -> object:
    """Return a capsule for contiguous GPU memory that keeps `owner` alive.

    A capsule's deleter must be C code that is safe on any thread, after a fork and at exit. NumPy
    has one, so NumPy exports a stand-in that holds the owner, and the tensor is then repointed.
    """
    carrier = _Carrier(1, dtype)
    carrier.owner = owner
    if versioned and np.lib.NumpyVersion(np.__version__) >= "2.1.0":
        capsule = carrier.__dlpack__(max_version=(1, 0))
    else:
        capsule = carrier.__dlpack__()
    tensor = tensor_in(capsule)
    tensor.data, tensor.device_type, tensor.device_id = address if length else None, CUDA, ordinal
    tensor.shape[0] = length
    return capsule
