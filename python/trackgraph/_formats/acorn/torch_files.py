"""Reads what ``torch.save`` wrote, without PyTorch and without running anything in it.

Every name that the pickle imports gets a stand-in, which only records how it was called. The
functions here then read arrays and mappings off those records.
"""

from __future__ import annotations

import io
import pickle
import re
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge.memory import afford

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_STORAGES = {
    **{"Bool": "bool", "Byte": "uint8", "Char": "int8", "Short": "int16", "Int": "int32"},
    **{"Long": "int64", "Half": "float16", "Float": "float32", "Double": "float64"},
    **{"BFloat16": "bfloat16", "ComplexFloat": "complex64", "ComplexDouble": "complex128"},
}
# What a saved graph and its configuration are made of. None of it is imported.
_EXPECTED = re.compile(
    r"""
      torch_geometric\.(data\.(data|batch|storage)|edge_index|index)\.[A-Z]\w*
    | torch\.(\w+Storage|storage\.\w+Storage|Size|Tensor|device|bool|(u?int|b?float|complex)\d+)
    | torch\.(_utils|_tensor)\._rebuild_\w+ | torch\.serialization\._get_layout
    | numpy\.(ndarray|dtype|_?core\.(multiarray\.(_reconstruct|scalar)|numeric\._frombuffer))
    | (builtins|__builtin__)\.(dict|list|set|frozenset|slice|x?range|complex|bytes|bytearray)
    | collections\.(OrderedDict|defaultdict|Counter) | _codecs\.encode
    | [\w.]*lightning[\w.]*\.AttributeDict | pathlib\.(_local\.)?PosixPath | argparse\.Namespace
    """,
    re.VERBOSE,
)


class ForeignCodeError(Exception):
    """The pickle imports something that no saved graph needs."""


class StandIn(dict[Any, Any]):
    """An object as the pickle describes it: a name, arguments, a state and any items."""

    name: str
    args: tuple[Any, ...]
    state: Any = None
    __hash__ = object.__hash__  # type: ignore[assignment]

    def __new__(cls, *args: Any) -> StandIn:
        record = super().__new__(cls)
        record.args = args
        return record

    def __init__(self, *args: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def append(self, _item: Any) -> None:
        """Drop an item of a deque or of another kind of list, which nothing here reads."""

    def __call__(self, *args: Any) -> StandIn:
        """PyTorch Geometric rebuilds a batch by calling an object and not a class."""
        return type(self)(*args)


class _Storage:
    """The bytes behind tensors, which are read when they are asked for."""

    def __init__(self, element: str, count: int, read: Callable[[], bytes]) -> None:
        self.element, self.count, self.read = element, count, read


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, read: Callable[[str], bytes], any_name: bool) -> None:
        super().__init__(file)
        self.storages: dict[str, _Storage] = {}
        self._read, self._accepts_any_name = read, any_name

    def find_class(self, module: str, name: str) -> type:
        if not self._accepts_any_name and not _EXPECTED.fullmatch(f"{module}.{name}"):
            raise ForeignCodeError(f"{module}.{name}")
        # A pickle can set attributes of a class, so it gets classes that nothing else uses.
        return type(name, (StandIn,), {"name": name})

    def persistent_load(self, pid: Any) -> _Storage:
        _, kind, key, _, count, *_ = pid
        element = _STORAGES.get(kind.name.removesuffix("Storage"), "uint8")
        return self.storages.setdefault(key, _Storage(element, count, lambda: self._read(key)))


def load(raw: bytes, accepts_any_name: bool = False) -> Any:
    """Return the saved object, in which all but Python's plain values are stand-ins.

    Nothing is imported or run either way. Unless any name is accepted, one that no saved graph
    needs raises ForeignCodeError.
    """
    if raw.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(raw))
        afford("the unpacked file", sum(member.file_size for member in archive.infolist()))
        folder = archive.namelist()[0].partition("/")[0]
        pickled = io.BytesIO(archive.read(f"{folder}/data.pkl"))
        return _Unpickler(
            pickled, lambda key: archive.read(f"{folder}/data/{key}"), accepts_any_name
        ).load()
    return _load_legacy(io.BytesIO(raw), accepts_any_name)


def _load_legacy(file: io.BytesIO, accepts_any_name: bool) -> Any:
    """Read PyTorch's older format: five pickles, and then each storage's length and bytes."""
    contents: dict[str, bytes] = {}
    magic, version, platform, graph, keys = (
        _Unpickler(file, contents.__getitem__, accepts_any_name) for _ in range(5)
    )
    if magic.load() != _LEGACY_MAGIC:
        raise ValueError("it does not begin as PyTorch's files do")
    _, _, saved = version.load(), platform.load(), graph.load()
    for key in keys.load():
        count = int.from_bytes(file.read(8), "little")
        contents[key] = file.read(count * _dtype(graph.storages[key].element).itemsize)
    return saved


def plain(value: Any) -> Any:
    """Return the NumPy array or number that a stand-in describes. Anything else stays as it is."""
    if not isinstance(value, StandIn):
        return value
    match value.name:
        case "_rebuild_tensor_v2" | "_rebuild_tensor":
            return _tensor(value.args[0].element, *value.args[:4])
        case "_rebuild_tensor_v3":
            return _tensor(value.args[6].name, *value.args[:4])
        case "_rebuild_parameter":
            return plain(value.args[0])
        case "_rebuild_from_type_v2":
            rebuild, kind, arguments, state = value.args
            is_wrapper = kind.name in ("EdgeIndex", "Index") and "_data" in state
            return plain(state["_data"] if is_wrapper else rebuild(*arguments))
        case "_rebuild_wrapper_subclass" | "_rebuild_sparse_tensor":
            raise TypeError("it is not a dense tensor")
        case "_reconstruct":
            _, shape, dtype, is_fortran, data = value.state
            return _array(data, dtype, shape, "F" if is_fortran else "C")
        case "_frombuffer":
            return _array(*value.args[:4])
        case "scalar":
            return _array(value.args[1], value.args[0], (), "C")[()]
    return value


def _dtype(element: str) -> np.dtype[Any]:
    return np.dtype("uint16" if element == "bfloat16" else element)


def _tensor(
    element: str, storage: _Storage, offset: int, shape: tuple[int, ...], steps: tuple[int, ...]
) -> NDArray[Any]:
    dtype = _dtype(element)
    strides = [step * dtype.itemsize for step in steps]
    # NumPy checks that the view stays within the bytes.
    array = np.ndarray(shape, dtype, bytearray(storage.read()), offset * dtype.itemsize, strides)
    # A bfloat16 is the upper half of a float32.
    return (array.astype(np.uint32) << 16).view(np.float32) if element == "bfloat16" else array


def _array(data: Any, described: StandIn, shape: tuple[int, ...], order: Any) -> NDArray[Any]:
    if isinstance(data, list):
        return np.fromiter(data, object, len(data)).reshape(shape)
    if isinstance(data, StandIn):  # Old pickles hold bytes as Latin-1 text.
        data = data.args[0].encode("latin-1") if data.args else b""
    dtype = np.dtype(described.args[0]).newbyteorder(described.state[1])
    return np.frombuffer(bytearray(data), dtype).reshape(shape, order=order)
