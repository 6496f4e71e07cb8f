"""Lets a forked child use what its parent's engine holds on the host, without copying it."""

from __future__ import annotations

from trackgraph._bridge import engine
from trackgraph._bridge.native import Handle


def make_inheritable(handle: Handle, function: str) -> None:
    """Name the engine's function that takes the value over in a child. See pybind/inherit.go."""
    address = engine.address_of("cpu", value=handle)
    handle.remake = lambda: getattr(engine, function)("cpu", address=address)
