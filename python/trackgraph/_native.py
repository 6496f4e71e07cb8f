"""The Go extension: loaded on first use, and never entered after a fork."""

from __future__ import annotations

import importlib
import os
from typing import Any

_core: Any = None
_forked = False


def function(name: str) -> Any:
    """Return a function of the Go package pybind."""
    global _core
    if _forked:
        raise RuntimeError(
            "trackgraph cannot run in a process that was forked after its first call, because "
            "Go's runtime does not survive a fork. Start workers with the 'spawn' or 'forkserver' "
            "method, as in multiprocessing.get_context('spawn')."
        )
    if _core is None:
        _core = importlib.import_module("trackgraph._core")
        Handle.release = _core.pybind_Release
    return getattr(_core, "pybind_" + name)


class Handle:
    """Owns something on the Go side, and frees it before the arrays that it has borrowed."""

    __slots__ = ("borrowed", "number")
    # Kept here because module globals may be gone by the time that __del__ runs.
    release: Any = None

    def __init__(self, number: int, borrowed: object = None) -> None:
        self.number, self.borrowed = number, borrowed

    def __del__(self) -> None:
        if self.release:
            self.release(self.number)

    def __reduce__(self) -> Any:
        raise TypeError("a handle cannot be copied")


def _note_fork() -> None:
    global _forked
    _forked, Handle.release = _core is not None, None


os.register_at_fork(after_in_child=_note_fork)
