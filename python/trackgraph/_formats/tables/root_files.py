"""The trees in ROOT files, which uproot reads. A tree is a TTree or an RNTuple.

A path such as run.root:hits names one tree of a file.
"""

from __future__ import annotations

import contextlib
import errno
import functools
import io
import itertools
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from trackgraph._bridge.memory import afford
from trackgraph._formats.tables import file_io
from trackgraph._interop import extras
from trackgraph._interop.arrow_types import plain

MAGIC = b"root\0"
_TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")
_BYTES_OF_RANGE = 16 << 20


def is_root_file(path: Path) -> bool:
    """Tell a ROOT file by its first bytes, or by its name if those are damaged."""
    if not path.is_file():
        return False
    if path.suffix.lower() == ".root":
        return True
    with contextlib.suppress(PermissionError), path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC
    return False


def split(path: Path) -> tuple[Path, str | None]:
    """Return the file of a path, and the name of the tree if the path ends in one."""
    before, colon, tree = str(path).rpartition(":")
    if colon and not path.exists():
        file = Path(before)
        if file.suffix.lower() == ".root" or is_root_file(file):
            return file, tree or None
    return path, None


def without_cycle(tree: str) -> str:
    """Return a tree's name without the version that ROOT's listings add, as in hits;1."""
    return tree.partition(";")[0]


def is_tree(source: object) -> bool:
    """Tell whether a source is the path of a ROOT file, or of a tree in one."""
    if not isinstance(source, Path):
        return False
    file, _ = split(source)
    return file != source or is_root_file(file)


@contextlib.contextmanager
def blaming(origin: object = None) -> Iterator[None]:
    """Report uproot's errors as damage to a file. It can raise anything for one."""
    try:
        yield
    except Exception as error:
        # A damaged position makes a seek fail as invalid. Other errors of the system are its own.
        is_of_system = getattr(error, "errno", None) not in (None, errno.EINVAL)
        if isinstance(error, MemoryError | ImportError) or is_of_system:
            raise
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        prefix = "" if origin is None else f"{origin}: "
        raise ValueError(f"{prefix}the ROOT file is damaged or cut short ({cause})") from None


class _Bytes(io.RawIOBase):
    """A file that is opened anew for each read, so that threads and forks can share it."""

    def __init__(self, path: Path) -> None:
        self._path, self._own = path, threading.local()

    def __repr__(self) -> str:
        return str(self._path)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        start = (0, self.tell(), self._path.stat().st_size)[whence]
        self._own.position = int(start + offset)
        return self.tell()

    def tell(self) -> int:
        return int(getattr(self._own, "position", 0))

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb") as file:
            # A damaged file can give any position and any size.
            left = os.fstat(file.fileno()).st_size - self.tell()
            if left < 0 or self.tell() < 0:
                raise EOFError("it refers to bytes beyond its own end")
            file.seek(self.tell())
            data = file.read(min(size, left))
        self._own.position = self.tell() + len(data)
        return data


@functools.lru_cache(maxsize=16)
def _directory(file: Path, version: file_io.Version) -> Any:
    uproot = extras.require("uproot", "root")
    with blaming(file):
        return uproot.open(_Bytes(file), array_cache=None, object_cache=None, use_threads=False)


def trees_in(file: Path) -> list[str]:
    """Return the names of a file's trees, also of those in its directories."""
    directory = _directory(file.absolute(), file_io.version(file))
    with blaming(file):
        classes = directory.classnames(cycle=False)
    return [name for name, kind in classes.items() if kind in _TREE_CLASSES]


class Branch(NamedTuple):
    """A branch of numbers or strings, or of lists of them."""

    depth: int  # how many levels of lists it has
    reader: Any  # uproot's
    members: tuple[str, ...]  # the way to it within the records that uproot gives


class Tree:
    """An open tree. Its `branches` leave out those that could not be a column, such as objects."""

    def __init__(self, file: Path, name: str) -> None:
        self.origin, self._awkward = f"{file}:{name}", extras.require("awkward", "root")
        directory = _directory(file, file_io.version(file))
        with blaming(self.origin):
            self._tree = directory[name]
            self._is_ntuple = hasattr(self._tree, "cluster_summaries")
            self.entries, self.title = int(self._tree.num_entries), str(self._tree.title)
            readers = self._tree.items()
        self.branches: dict[str, Branch] = {}
        for key, reader in readers:
            if reader.fields if self._is_ntuple else reader.branches:
                continue  # Its members follow.
            try:
                empty = reader.array(entry_start=0, entry_stop=0)
            except Exception:  # uproot cannot read every C++ class.
                continue
            own = key.rpartition("/")[2]
            self._add(key.replace("/", ".") if own in self.branches else own, reader, empty, ())

    def _add(self, name: str, reader: Any, empty: Any, members: tuple[str, ...]) -> None:
        types, kind, depth = self._awkward.types, empty.type.content, 0
        while isinstance(kind, types.ListType | types.RegularType | types.OptionType):
            if kind.parameter("__array__") == "string":
                break
            kind, depth = kind.content, depth + (not isinstance(kind, types.OptionType))
        if isinstance(kind, types.NumpyType | types.ListType):
            self.branches[name] = Branch(depth, reader, members)
        elif isinstance(kind, types.RecordType) and kind.parameter("__record__") is None:
            # It is a list of leaves, and no C++ class.
            for member in empty.fields:
                self._add(f"{name}.{member}", reader, empty[member], (*members, member))

    def ranges(self, names: Sequence[str]) -> list[range]:
        """Cut the entries into runs that are cheap to read, at the baskets of the first branch."""
        with blaming(self.origin):
            if self._is_ntuple:  # uproot reads only whole clusters.
                starts = [int(cluster.num_first_entry) for cluster in self._tree.cluster_summaries]
            else:
                size = sum(self.branches[name].reader.uncompressed_bytes for name in names)
                least, starts = self.entries * _BYTES_OF_RANGE / max(size, 1), [0]
                for offset in self.branches[names[0]].reader.entry_offsets:
                    if offset - starts[-1] >= least:
                        starts.append(int(offset))
        bounds = sorted({0, *(start for start in starts if start < self.entries), self.entries})
        return [range(*pair) for pair in itertools.pairwise(bounds)] or [range(0)]

    def column(self, name: str, entries: range) -> pa.Array:
        """Read some entries of one branch."""
        branch = self.branches[name]
        if not self._is_ntuple:
            afford(
                self.origin, branch.reader.uncompressed_bytes * len(entries) // (self.entries or 1)
            )
        with blaming(self.origin):
            values = branch.reader.array(entry_start=entries.start, entry_stop=entries.stop)
            for member in branch.members:
                values = values[member]
            if len(values) != len(entries):
                raise ValueError(f"the branch {name} has fewer entries than its tree")
            return plain(self._awkward.to_arrow(values, extensionarray=False))


@functools.lru_cache(maxsize=16)
def _tree(file: Path, version: file_io.Version, name: str | None) -> Tree:
    names = trees_in(file)
    if not names:
        raise ValueError(f"{file} has no TTree or RNTuple")
    if name is None and len(names) > 1:
        raise ValueError(
            f"{file} has the trees {', '.join(names)}; choose one as in {file.name}:{names[0]}, "
            f"or for a whole folder with pattern='*.root:{names[0]}'"
        )
    if name is not None and without_cycle(name) not in names:
        raise ValueError(f"{file} has no tree {name!r}, but only {', '.join(names)}")
    return Tree(file, name or names[0])


def open_tree(path: Path) -> Tree:
    """Return the tree that a path names. The last few stay parsed until their files change."""
    file, name = split(path)
    return _tree(file.absolute(), file_io.version(file), name)


def encode(name: str, title: str, columns: dict[str, pa.Array]) -> bytes:
    """Return the contents of a file with one TTree, which every version of ROOT reads."""
    uproot, awkward = extras.require("uproot", "root"), extras.require("awkward", "root")
    arrays = {key: awkward.drop_none(awkward.from_arrow(v)) for key, v in columns.items()}
    sink = io.BytesIO()
    with uproot.recreate(sink) as file:
        tree = file.mktree(name, {key: v.type.content for key, v in arrays.items()}, title=title)
        if any(map(len, arrays.values())):
            tree.extend(arrays)
        file.file.sink.flush()
        return sink.getvalue()
