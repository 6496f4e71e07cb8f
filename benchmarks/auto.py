"""The automatic device beside the CPU and a warm GPU, for input on the host."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import trackgraph as tg
from harness import Row, median_ms, verify
from shapes import answer_of, overlay

# Edges, or entries of candidates. They are closest where the two devices break even.
SIZES = [10, 100, 1_000, 2_000, 3_500, 5_000, 7_000, 10_000, 20_000, 10**5, 10**6, 10**7]
BUILDERS = {
    "D-Walk": tg.dwalk,
    "Component tracks": partial(tg.component_tracks, score_cut=0.5),
    "Junction removal": tg.junction_removal,
}


def auto_on_gpu() -> Iterator[Row]:
    """Time each choice of device. The target is 1.2 times the better one."""
    usual = tg.simulate_event()
    tg.dwalk(usual, device="cuda")
    for size in SIZES:
        event, copies = _scaled(size / len(usual.scores))
        scores, radius = np.tile(event.scores, copies), np.repeat(event.radius, copies)
        arrays = overlay(event.edge_index, copies), scores, radius
        for name, builder in BUILDERS.items():
            yield _row(f"{name}, auto, {len(scores):,} edges", partial(builder, *arrays))

        event, copies = _scaled(size / len(usual.candidates.hits))
        lengths = np.tile(np.diff(event.candidates.offsets), copies)
        ids, pvalue = overlay(event.candidates.hits, copies), np.tile(event.pvalue, copies)
        candidates = tg.Tracks.from_offsets(np.append(0, lengths.cumsum()), ids)
        call = partial(tg.resolve_ambiguities, candidates, pvalue=pvalue)
        yield _row(f"Ambiguities, auto, {len(ids):,} entries", call)


def _scaled(events: float) -> tuple[tg.Event, int]:
    """Return an event, and how many copies of it are as large as that many usual ones."""
    copies = max(round(events), 1)
    return tg.simulate_event(particles=max(round(9_500 * events / copies), 1)), copies


def _row(job: str, call: Callable[..., Any]) -> Row:
    results = {}

    def run(device: str) -> None:
        results[device] = call(device=device)

    times = {d: median_ms(partial(run, d), 0.02, 1) for d in ("cpu", "cuda", "auto")}
    # The close ones take turns, so that a busy moment of the host does not decide.
    for device in 3 * [d for d, ms in times.items() if ms < 3 * min(times.values())]:
        times[device] = min(times[device], median_ms(partial(run, device), 0.02, 1))
    expected = answer_of(results["cpu"])
    verify(job, all(np.array_equal(answer_of(result), expected) for result in results.values()))

    better, worse = sorted(["cpu", "cuda"], key=times.__getitem__)
    note = f"chose {results['auto'].device}; {worse} {times[worse]:.3f}"
    return Row(job, times["auto"], better, times[better], False, 1.2 * times[better], note)
