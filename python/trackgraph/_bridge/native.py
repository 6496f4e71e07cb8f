"""Loads the Go extension on first use, and loads it again in a forked child.

Go's runtime does not survive a fork, because the child has none of its threads. A child therefore
loads a copy of the extension, which starts a runtime of its own. pybind/fork_guard.h keeps the
child out of the old runtime.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import mmap
import os
import tempfile
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import MethodType
from typing import IO, Any

_NAME = "trackgraph._core"
_MACHINE_CODE = Path(__file__).parent.parent / "_machine_code"  # Only `make wheel` adds it.
_HANDLES_OF_A_RUNTIME = 2**44

_lock = threading.Lock()
_core: Any = None
# The file of the extension. A mapping stays as it is, even if the package is upgraded meanwhile.
_image: mmap.mmap | None = None
_forks = 0  # The number of forks since an ancestor of this process first loaded the extension.
_first_handle = 1  # The handles below this number belong to the runtime of an ancestor.


@cache
def function(name: str) -> Any:
    """Return a function of the Go package pybind."""
    return getattr(_load(), "pybind_" + name)


def _load() -> Any:
    global _core
    with _lock:
        if _core is None:
            core = _load_copy(_image) if _forks and _image else _load_original()
            core.pybind_Start(_first_handle, os.fsencode(_MACHINE_CODE).hex())
            # A method written in Python could be cut short by Ctrl-C, and would swallow it too.
            Handle.__del__ = property(partial(MethodType, core.pybind_Release))
            _core = core
    return _core


def _load_original() -> Any:
    global _image
    # The image is set first, because another thread may fork in the middle of the import.
    if (spec := importlib.util.find_spec(_NAME)) and spec.origin:
        with Path(spec.origin).open("rb") as file:
            _image = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    return importlib.import_module(_NAME)


def _load_copy(image: mmap.mmap) -> Any:
    try:
        with os.fdopen(os.memfd_create(_NAME), "wb") as in_memory:
            return _load_through(in_memory, f"/proc/self/fd/{in_memory.fileno()}", image)
    except (AttributeError, OSError, ImportError):
        # Some builds of Python lack memfd_create, and some systems refuse to execute such a file.
        with tempfile.NamedTemporaryFile(suffix=".so") as on_disk:
            return _load_through(on_disk, on_disk.name, image)


def _load_through(file: IO[bytes], path: str, image: mmap.mmap) -> Any:
    file.write(image)
    file.flush()
    # The dynamic loader would return an ancestor's copy if that had the same path.
    path = "/." * _forks + path
    loader = importlib.machinery.ExtensionFileLoader(_NAME, path)
    core = loader.create_module(importlib.machinery.ModuleSpec(_NAME, loader, origin=path))
    loader.exec_module(core)
    return core


class Handle(int):
    """The number of something on the Go side, which is freed when this object is."""

    borrowed: object = None  # Arrays that Go reads in place, and that must outlive it.
    # Makes the same thing again in a forked child. Without it, the handle is useless there.
    remake: Callable[[], Handle] | None = None
    # For a GPU array that the user may write to, this returns the user's current stream on a GPU.
    current_stream: Callable[[int], int] | None = None
    __del__: Any

    def __reduce__(self) -> Any:
        raise TypeError("a handle cannot be copied")


def number_of(handle: int) -> int:
    """Return the number by which this process's runtime knows what a handle stands for."""
    if handle >= _first_handle or not isinstance(handle, Handle):
        return int(handle)
    if handle.remake is None:
        raise RuntimeError(
            "this object was made before the process was forked, and the child cannot use it "
            "because GPU memory does not survive a fork. Move it to the CPU first, or start the "
            "workers with the 'spawn' method."
        )
    remade = vars(handle).setdefault("remade", {})
    if _forks not in remade:
        remade.setdefault(_forks, handle.remake())  # Another thread may be using its own by now.
    return int(remade[_forks])


def _forget_runtime() -> None:
    global _lock, _core, _forks, _first_handle
    _lock = threading.Lock()
    if _image is not None:
        _core, _forks, _first_handle = None, _forks + 1, _first_handle + _HANDLES_OF_A_RUNTIME
        function.cache_clear()


os.register_at_fork(after_in_child=_forget_runtime)
