"""The engine's check of host memory, for what Python allocates."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from trackgraph._bridge import engine

_LEAST_CHECKED = 1 << 20


def afford(what: object, size: int) -> None:
    """Raise MemoryError where Linux would grant so many bytes and then kill the process."""
    if size >= _LEAST_CHECKED:
        with naming_shortage(what):
            engine.check_host_memory("cpu", size=size)


@contextlib.contextmanager
def naming_shortage(what: object) -> Iterator[None]:
    """Say in a MemoryError what the memory was for."""
    try:
        yield
    except MemoryError as error:
        raise MemoryError(f"{what}: {error}") from None
