"""The package's own array on a GPU."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._bridge import arrow_device, dlpack, elements, native, streams
from trackgraph._bridge.calls import Engine
from trackgraph._bridge.gpu_view import GpuView
from trackgraph._bridge.layout import pack_gpu_slot

_ADVICE = (
    'Convert it without a copy, with torch.as_tensor(array, device="cuda") or cupy.asarray(array), '
    "or copy it to the host with trackgraph.to_numpy(array)"
)


class GpuArray:
    """An array in GPU memory.

    Results have this type if the input was on a GPU, but did not come from PyTorch, CuPy or JAX. It
    has no arithmetic. To compute with it, pass it to ``torch.as_tensor(array, device="cuda")`` or
    ``cupy.asarray(array)``, which take it without a copy. Its values are complete, so any stream
    may read them.

    It offers DLPack, ``__cuda_array_interface__`` and ``__arrow_c_device_array__``. Booleans reach
    Arrow as the type arrow.bool8. The memory is freed once neither the array nor any view of it is
    left.

    A list of edges has two dimensions, and ``source, target = array`` gives its rows. Pickling a
    GpuArray gives a NumPy array.
    """

    __module__ = "trackgraph"
    __slots__ = ("_address", "_element", "_length", "_ordinal", "_owner", "_shape")
    _element: int
    _address: int
    _length: int  # of all rows together
    _shape: tuple[int, ...]  # It is empty for one dimension.
    _ordinal: int
    _owner: object

    def __init__(self) -> None:
        raise TypeError("a GpuArray is the result of a call on GPU input")

    @staticmethod
    def _of(element: int, address: int, length: int, ordinal: int, owner: object) -> GpuArray:
        array = object.__new__(GpuArray)
        array._element, array._address, array._length = element, address, length
        array._ordinal, array._owner, array._shape = ordinal, owner, ()
        return array

    @property
    def _stream(self) -> int:
        # The user may have queued a write to memory that their library can reach. A kernel that
        # checked the values before such a write and used them afterwards could fault.
        owner = self._owner
        if type(owner) is not native.Handle:
            return streams.of_owner(owner, self._ordinal)
        return owner.current_stream(self._ordinal) if owner.current_stream else 0

    @property
    def _view(self) -> GpuView:
        size = elements.SIZES[self._element]
        strides = (size * self.shape[1], size) if self._shape else (size,)
        return GpuView(self._element, self._address, self.shape, strides, self._stream, self._owner)

    def _slot(self) -> bytes:
        stride = elements.SIZES[self._element]
        return pack_gpu_slot(self._element, 1, self._length, self._address, stride, self._stream)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements."""
        return elements.DTYPES[self._element]

    @property
    def shape(self) -> tuple[int, ...]:
        """The length in each dimension."""
        return self._shape or (self._length,)

    @property
    def device(self) -> str:
        """The GPU that holds the array, such as ``"cuda:0"``."""
        return f"cuda:{self._ordinal}"

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, row: int) -> GpuArray:
        if not self._shape:
            raise TypeError(f"a GpuArray of one dimension cannot be indexed. {_ADVICE}")
        first = range(len(self))[operator.index(row)] * self.shape[1]
        return self._slice(first, first + self.shape[1])

    def __repr__(self) -> str:
        return f"GpuArray({' x '.join(map(str, self.shape))} x {self.dtype} on {self.device})"

    def to_numpy(self) -> NDArray[Any]:
        """Return a copy on the host."""
        copy: NDArray[Any] = engine.copy("cpu", array=self)
        return copy.reshape(self.shape) if self._shape else copy

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("NumPy cannot use an array on a GPU in place; leave out copy=False")
        return np.array(self.to_numpy(), dtype)

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return pa.array(self.to_numpy()).__arrow_c_array__(requested_schema)

    def __arrow_array__(self, type: pa.DataType | None = None) -> pa.Array:
        # Without this pyarrow would ask for the device array, which its usual build cannot take.
        return pa.array(self.to_numpy(), type)

    def __arrow_c_device_array__(self, requested_schema: object = None, **options: Any) -> Any:
        arrow_device.refuse_options(options)
        if self._shape:
            raise TypeError("an Arrow array has one dimension, so pass a row of this one")
        # Arrow's own booleans are bits, so these go as its extension type bool8.
        is_bool = self.dtype == np.dtype(bool)
        kind = pa.int8() if is_bool else pa.from_numpy_dtype(self.dtype)
        field = pa.field("", kind, metadata=arrow_device.BOOL8 if is_bool else None)
        return arrow_device.export(
            field, [(len(self), self._shared_address())], self._ordinal, self
        )

    def __reduce__(self) -> Any:
        return np.asarray, (self.to_numpy(),)

    def _slice(self, first: int, limit: int) -> GpuArray:
        address = self._address + first * elements.SIZES[self._element] if limit > first else 0
        return GpuArray._of(self._element, address, limit - first, self._ordinal, self._owner)

    def _shared_address(self, current_stream: Callable[[int], int] | None = None) -> int:
        """Return the address for another library, and note how to find its stream if we can."""
        if isinstance(self._owner, native.Handle):
            native.function("Share")(self._owner)
            self._owner.current_stream = current_stream or self._owner.current_stream
        return self._address if self._length else 0

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        # PyTorch refuses arrays that are marked read-only.
        data = (self._shared_address(), False)
        return {"version": 3, "shape": self.shape, "typestr": self.dtype.str, "data": data}

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CUDA, self._ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        device = self.__dlpack_device__() if dl_device is None else (dl_device[0], dl_device[1])
        versioned = max_version is not None and max_version[0] >= 1
        if device == self.__dlpack_device__():
            array: Any = in_rows(engine.copy("auto", array=self), *self._shape) if copy else self
            return dlpack.export(array, array._shared_address(), device, versioned, bool(copy))
        if device != (dlpack.CPU, 0) or copy is False:
            raise BufferError(
                f"the array is on {self.device}, and can be exported elsewhere only as a copy on "
                "the host"
            )
        array = self.to_numpy()
        return dlpack.export(array, array.ctypes.data, device, versioned, copied=True)


def _refuse_operator(*_operands: object) -> NoReturn:
    raise TypeError(f"a GpuArray has no arithmetic and no comparisons. {_ADVICE}")


_BINARY = ["add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow"]
_BINARY += ["lshift", "rshift", "and", "or", "xor"]
_OTHERS = ["lt", "le", "eq", "ne", "gt", "ge", "neg", "pos", "abs", "invert"]
for _name in (*_BINARY, *(f"r{name}" for name in _BINARY), *_OTHERS):
    setattr(GpuArray, f"__{_name}__", staticmethod(_refuse_operator))


Array: TypeAlias = NDArray[Any] | GpuArray

engine = Engine(on_gpu=GpuArray._of)


def on_host(array: Array) -> NDArray[Any]:
    """Return a host array as it is, and a copy of one on a GPU."""
    return array.to_numpy() if isinstance(array, GpuArray) else array


def in_rows(flat: Array, rows: int = 0, width: int | None = None) -> Array:
    """Give a new result two dimensions. With no rows that needs a width, or else it keeps one."""
    if width is None and not rows:
        return flat
    shape = rows, len(flat) // rows if width is None else width
    if isinstance(flat, GpuArray):
        flat._shape = shape
        return flat
    return flat.reshape(shape)


def section(array: Array, first: int, limit: int) -> Array:
    """Return a view of consecutive elements."""
    return array._slice(first, limit) if isinstance(array, GpuArray) else array[first:limit]


def settled(array: NDArray[Any] | GpuView) -> Array:
    """Prepare an input array to be kept in a result.

    It is made contiguous, and the work that is queued on it is awaited. Its stream is forgotten,
    because the user may destroy that stream while the result lives.
    """
    if not isinstance(array, GpuView):
        return array
    if array.strides[0] != elements.SIZES[array.element] and array.shape[0] > 1:
        copy: GpuArray = engine.copy("auto", array=array)
        return copy
    ordinal = engine.locate("auto", array=array)
    return GpuArray._of(array.element, array.address, array.shape[0], ordinal, array.owner)
