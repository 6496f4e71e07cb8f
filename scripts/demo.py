"""Build tracks and resolve ambiguities for a simulated event, on a GPU if there is one."""

import time
from collections.abc import Callable
from typing import TypeVar

import trackgraph as tg

Result = TypeVar("Result")


def timed(call: Callable[[], Result]) -> tuple[Result, float]:
    """Return a warm call's result and its milliseconds."""
    call()
    start = time.perf_counter()
    return call(), 1e3 * (time.perf_counter() - start)


devices = tg.devices()
device = devices[1] if len(devices) > 1 else devices[0]
event = tg.simulate_event()
print(
    f"Simulated {len(event.radius):,} hits and {len(event.scores):,} edges, with synthetic scores"
)
print(f"Running on {device.name} ({device.description}), from host arrays")

tracks, ms = timed(
    lambda: tg.dwalk(event.edge_index, event.scores, event.radius, device=device.name)
)
print(f"D-Walk built {len(tracks):,} tracks from {len(tracks.hits):,} hits in {ms:.2f} ms")

kept, ms = timed(
    lambda: tg.resolve_ambiguities(event.candidates, pvalue=event.pvalue, device=device.name)
)
print(f"Ambiguity resolution kept {len(kept):,} of {len(kept.mask):,} candidates in {ms:.2f} ms")
