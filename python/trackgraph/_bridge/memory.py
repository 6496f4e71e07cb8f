"""The engine's check of host memory, for what Python allocates."""

from __future__ import annotations

from trackgraph._bridge import checks, frame

_LEAST_CHECKED = 1 << 20


def afford(what: object, size: int) -> None:
    """Raise MemoryError where Linux would grant so many bytes and then kill the process."""
    if size >= _LEAST_CHECKED:
        try:
            frame.call("CheckHostMemory", "cpu", [], 0, checks.integer("size", size))
        except MemoryError as error:
            raise MemoryError(f"{what}: {error}") from None
