"""DLPack capsules."""

from __future__ import annotations

import ctypes
import math
from typing import Any

import numpy as np

CPU, CUDA = 1, 2
_CUDA_HOST = 3
_CUDA_MANAGED = 13
HOST_DEVICE_TYPES = (CPU, _CUDA_HOST)
GPU_DEVICE_TYPES = (CUDA, _CUDA_MANAGED)

_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BOOL = 6
VERSION = (1, 0)
_IS_COPIED = 2

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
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


class _VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", Tensor),
    )


def tensor_in(capsule: object) -> Tensor:
    """Return the tensor inside a capsule, valid while that lives."""
    name = _capsule_name(capsule)
    if name == b"dltensor":
        return Tensor.from_address(capsule_pointer(capsule, name))
    if name != b"dltensor_versioned":
        raise TypeError(f"__dlpack__ returned a capsule named {name!r}")
    versioned = _versioned_in(capsule)
    if versioned.major != VERSION[0]:
        raise TypeError(f"__dlpack__ returned version {versioned.major} of DLPack, and not 1")
    tensor: Tensor = versioned.tensor
    return tensor


def _versioned_in(capsule: object) -> _VersionedTensor:
    return _VersionedTensor.from_address(capsule_pointer(capsule, b"dltensor_versioned"))


class _Carrier(np.ndarray[Any, Any]):
    owner: object


def export(
    array: Any, address: int, device: tuple[int, int], versioned: bool, copied: bool
) -> object:
    """Return a capsule that keeps a contiguous array alive.

    A capsule's deleter must be C code that is safe on any thread, after a fork and at exit. NumPy
    has one, so NumPy exports a stand-in that holds the array, and the tensor is then repointed.
    """
    carrier = _Carrier((1,) * len(array.shape), array.dtype)
    carrier.owner = array
    if versioned and np.lib.NumpyVersion(np.__version__) >= "2.1.0":
        capsule = carrier.__dlpack__(max_version=VERSION)
        _versioned_in(capsule).flags = _IS_COPIED if copied else 0
    else:
        capsule = carrier.__dlpack__()
    tensor = tensor_in(capsule)
    tensor.data = address if all(array.shape) else None
    for axis, length in enumerate(array.shape):
        tensor.shape[axis] = length
        if tensor.strides:
            tensor.strides[axis] = math.prod(array.shape[axis + 1 :])
    tensor.device_type, tensor.device_id = device
    return capsule
