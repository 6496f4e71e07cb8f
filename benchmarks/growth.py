"""Time and memory of tracking, at the usual size and at ten times that.

Growth counts as linear while ten times the input takes at most twenty times as long, which leaves
room for outgrowing the caches. D-Walk on real events is held to fifteen times.
"""

from __future__ import annotations

import multiprocessing
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import shapes
import trackgraph as tg
from harness import Row, median_ms, to_gpu, verify
from shapes import Case

HITS, CANDIDATES = 1_000_000, 100_000


class Cost(NamedTuple):
    """What one call takes, and where it ended up running."""

    ms: float
    bytes: int
    device: str


def growth_on_gpu(data: Path) -> Iterator[Row]:
    """Measure calls on GPU tensors, and the peak of the pool."""
    return _rows(data, "GPU", _cost_on_gpu)


def growth_on_cpu(data: Path) -> Iterator[Row]:
    """Measure calls in fresh processes, and what they add to the peak of resident memory."""
    return _rows(data, "CPU", _cost_in_fresh_process)


def _cases(data: Path) -> Iterator[tuple[str, Callable[[int], Case]]]:
    """Name each case, and say how to make it at a multiple of the usual size."""
    for name in ["clean", "tangled"]:
        yield f"D-Walk, {name}", partial(shapes.overlaid_events, data, name)
    for name, shape in shapes.HIT_GRAPHS.items():
        yield f"D-Walk, {name}", lambda times, shape=shape: shape(times * HITS)
    yield "Ambiguities, ckf-100k", partial(shapes.overlaid_candidates, data, "ckf-100k")
    yield "Ambiguities, sparse ids", partial(shapes.sparse_candidates, data, "ckf-30k")
    for name, shape in shapes.CANDIDATES.items():
        yield f"Ambiguities, {name}", lambda times, shape=shape: shape(times * CANDIDATES)


def _rows(data: Path, side: str, cost: Callable[[str, Case], Cost]) -> Iterator[Row]:
    for name, make in _cases(data):
        usual, large = cost(name, make(1)), cost(name, make(10))
        note = (
            f"{large.ms / usual.ms:.1f}x the time; {usual.bytes / 2**20:,.0f} to "
            f"{large.bytes / 2**20:,.0f} MiB; on {usual.device}, {large.device}"
        )
        job = f"{name}, tenfold, {side}"
        target = (15 if name in ("D-Walk, clean", "D-Walk, tangled") else 20) * usual.ms
        yield Row(job, large.ms, "ten of the usual size", 10 * usual.ms, False, target, note)


def _cost_on_gpu(name: str, case: Case) -> Cost:
    call, last = case.prepare(*map(to_gpu, case.arrays)), []

    def run() -> None:
        last.clear()
        last.append(call())

    tg.release_memory()
    before = tg.memory_usage().in_use
    ms = median_ms(run, 0.1, 1)
    return Cost(ms, tg.memory_usage().peak - before, _verified(name, case, *last))


def _cost_in_fresh_process(name: str, case: Case) -> Cost:
    # A spawned process would inherit our peak, and unpickling the arrays would raise its own.
    context = multiprocessing.get_context("forkserver")
    with tempfile.TemporaryDirectory() as folder, context.Pool(1) as pool:
        files = [Path(folder, f"{i}.npy") for i in range(len(case.arrays))]
        for file, array in zip(files, case.arrays, strict=True):
            np.save(file, array)
        ms, added = pool.apply(_measure_files, (case.prepare, files))
    return Cost(ms, added, _verified(name, case, case.prepare(*case.arrays)(device="cpu")))


def _measure_files(prepare: Callable[..., Any], files: list[Path]) -> tuple[float, int]:
    tg.dwalk([[0], [1]], [1.0], [0.0, 1.0], device="cpu")  # loads the engine
    call = partial(prepare(*map(np.load, files)), device="cpu")
    before = _peak_resident_bytes()
    call()
    added = _peak_resident_bytes() - before
    return median_ms(call, 0.3, 3), added


def _peak_resident_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _verified(name: str, case: Case, result: Any) -> str:
    verify(name, np.array_equal(shapes.answer_of(result), case.answer))
    return result.device
