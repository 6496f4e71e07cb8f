"""Progress bars."""

from __future__ import annotations

import contextlib
import importlib.util
import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import checks
from trackgraph._interop import extras

Step = TypeVar("Step")

_PATIENCE = 2.0  # the seconds after which a call gets a bar that nobody asked for


def _is_shown(wanted: bool | None) -> bool:
    return importlib.util.find_spec("tqdm") is not None if wanted is None else wanted


def with_bar(
    steps: Iterable[Step], total: int | None, unit: str, wanted: bool | None
) -> Iterable[Step]:
    """Show a bar if it is wanted, and by default if tqdm is installed."""
    if _is_shown(wanted):
        # Unlike tqdm.auto, this does not warn in a notebook without widgets.
        steps = extras.require("tqdm", "progress").tqdm(steps, total=total, unit=unit)
    return steps


@contextlib.contextmanager
def gauge(title: str, wanted: bool | None) -> Iterator[NDArray[np.int64]]:
    """Yield two numbers in which the engine says how far it is, and show them meanwhile."""
    reading, has_ended = np.zeros(2, np.int64), threading.Event()
    if wanted is not None and not checks.flag("progress", wanted):
        yield reading
        return
    if wanted:
        extras.require("tqdm", "progress")
    watcher = threading.Thread(target=_watch, args=(title, reading, has_ended, wanted), daemon=True)
    watcher.start()
    try:
        yield reading
    finally:
        has_ended.set()
        watcher.join()


def _watch(title: str, reading: Any, has_ended: threading.Event, wanted: bool | None) -> None:
    if (wanted is None and has_ended.wait(_PATIENCE)) or not _is_shown(wanted):
        return
    shape = "{l_bar}{bar}| {elapsed}<{remaining}"
    with extras.require("tqdm", "progress").tqdm(desc=title, total=1, bar_format=shape) as bar:
        is_last = False
        while not is_last:
            is_last = has_ended.wait(0.2)
            done, total = reading.tolist()
            bar.total = max(total, done, 1)
            bar.update(done - bar.n)
