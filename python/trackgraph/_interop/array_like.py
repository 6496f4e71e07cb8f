"""The type of an argument that may be any kind of array."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from trackgraph._bridge.gpu_view import GpuView


class _NumPy(Protocol):
    def __array__(self) -> Any: ...


class _DLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


class _Cuda(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class _Arrow(Protocol):
    def __arrow_c_array__(self) -> Any: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> Any: ...


class _ArrowOnDevice(Protocol):
    def __arrow_c_device_array__(self) -> Any: ...


# A mapping stands for values that are matched by id.
ArrayLike: TypeAlias = (
    Sequence[Any]
    | Mapping[Any, Any]
    | _NumPy
    | _DLPack
    | _Cuda
    | _Arrow
    | _ArrowStream
    | _ArrowOnDevice
    | GpuView
)
