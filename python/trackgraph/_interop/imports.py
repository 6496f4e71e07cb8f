"""Makes it safe to import on first use, although that may happen during a fork or a compilation."""

from __future__ import annotations

import importlib

# Its own fork handler takes a lock that imports need, and handlers that are registered earlier
# run later. So it must be imported before ours is registered.
import logging  # noqa: F401
import os
import sys
import threading
import time
import traceback
from types import FrameType
from typing import Any

from trackgraph._interop import dynamo

_MOST_SECONDS_OF_WAITING = 10


def export(module: str, name: str) -> Any:
    """Import a function or a class, and return it as users get it."""
    dynamo.prepare()
    return dynamo.untraced(_export, module, name)


def _export(module: str, name: str) -> Any:
    value = getattr(importlib.import_module(module), name)
    return importlib.import_module("trackgraph._results.boundary").published(value)


def _is_importing_for_us(innermost: FrameType) -> bool:
    is_importing = False
    for frame, _ in traceback.walk_stack(innermost):
        module = str(frame.f_globals.get("__name__"))
        if is_importing and module.startswith("trackgraph."):
            return True
        is_importing = is_importing or frame.f_code.co_filename.startswith("<frozen importlib")
    return False


def _await_imports() -> None:
    """Delay a fork until the imports have ended that our calls have begun on other threads.

    The child would find such a module half made and locked, and would wait for it for ever.
    """
    own, deadline = threading.get_ident(), time.monotonic() + _MOST_SECONDS_OF_WAITING
    while time.monotonic() < deadline and any(
        thread != own and _is_importing_for_us(frame)
        for thread, frame in sys._current_frames().items()
    ):
        time.sleep(0.002)


os.register_at_fork(before=_await_imports)
