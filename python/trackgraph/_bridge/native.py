"""The Go extension: loaded on first use, and never entered after a fork."""

from __future__ import annotations

import importlib
import os
from functools import cache, partial
from types import MethodType
from typing import Any

_core: Any = None
_forked = False


@cache
def function(name: str) -> Any:
    """Return a function of the Go package pybind."""
    return getattr(_load(), "pybind_" + name)


def is_forked() -> bool:
    """Tell whether this process was forked from one in which Go was running."""
    return _forked


def refuse_if_forked() -> None:
    """Raise in a process that cannot call Go."""
    if _forked:
        raise RuntimeError(
            "trackgraph cannot run in a process that was forked after its first call, because "
            "Go's runtime does not survive a fork. Start workers with the 'spawn' or 'forkserver' "
            "method, as in multiprocessing.get_context('spawn')."
        )


def _load() -> Any:
    global _core
    refuse_if_forked()
    if _core is None:
        core = importlib.import_module("trackgraph._core")
        # A method written in Python could be cut short by Ctrl-C, and would swallow it too.
        Handle.__del__ = property(partial(MethodType, core.pybind_Release))
        _core = core
    return _core


class Handle(int):
    """The number of something on the Go side, which is freed when this object is."""

    borrowed: object = None  # Arrays that Go reads in place, and that must outlive it.
    __del__: Any

    def __reduce__(self) -> Any:
        raise TypeError("a handle cannot be copied")


def _note_fork() -> None:
    global _forked
    if _core is not None and not _forked:
        _forked = True
        function.cache_clear()
        del Handle.__del__


os.register_at_fork(after_in_child=_note_fork)
