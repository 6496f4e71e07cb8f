"""Go from hits to tracks, and resolve ambiguities, for simulated events, on a GPU if possible."""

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
print(f"Running on {device.name} ({device.description}), from host arrays\n")

event = tg.simulate_event(particles=1000)
finder = tg.TrackFinder.for_simulated_events().to(device.name)
hits = {"x": event.x, "y": event.y, "z": event.z}
tracks, ms = timed(lambda: finder(hits))
report = tg.evaluate(tracks, event)
print(finder)
print(f"It found {len(tracks):,} tracks among {len(event.x):,} hits in {ms:.1f} ms")
print(f"The efficiency is {report.efficiency:.3f}, and the fake rate {report.fake_rate:.3f}\n")

event = tg.simulate_event()
print(
    f"Simulated {len(event.radius):,} hits and {len(event.scores):,} edges, with synthetic scores"
)

tracks, ms = timed(
    lambda: tg.dwalk(event.edge_index, event.scores, event.radius, device=device.name)
)
print(f"D-Walk built {len(tracks):,} tracks from {len(tracks.hits):,} hits in {ms:.2f} ms")

kept, ms = timed(
    lambda: tg.resolve_ambiguities(event.candidates, pvalue=event.pvalue, device=device.name)
)
print(f"Ambiguity resolution kept {len(kept):,} of {len(kept.mask):,} candidates in {ms:.2f} ms")
