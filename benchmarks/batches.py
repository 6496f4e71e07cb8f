"""Batches of events, beside single calls. Times are for each event."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

import trackgraph as tg
from harness import Row, median_ms, to_gpu, verify
from tracking import read_event

EVENTS = 64


def _each_ms(call: Callable[[], Any]) -> float:
    return median_ms(call) / EVENTS


def _dwalk(data: Path, place: Callable[[Any], Any], device: str) -> tuple[Any, Any]:
    """Return a batch call and a loop of single ones. Each event has memory of its own."""
    arrays, expected = read_event(data, "clean")
    events = [[place(array) for array in arrays] for _ in range(EVENTS)]
    batch = partial(tg.dwalk_batch, events, device=device)
    verify("batch", all(t.to_list() == expected and t.device == device for t in batch()))
    return batch, lambda: [tg.dwalk(*event, device=device) for event in events]


def _resolve(data: Path, place: Callable[[Any], Any], device: str) -> tuple[Any, Any]:
    table = pq.read_table(data / "candidates/ckf-30k.parquet")
    lists, expected = table["measurements"].combine_chunks(), table["traccc_shared1_min3"]
    events = [
        tg.Tracks.from_offsets(place(lists.offsets), place(lists.values)) for _ in range(EVENTS)
    ]
    fits = [place(table["pvalue"]) for _ in events]
    batch = partial(tg.resolve_ambiguities_batch, events, pvalue=fits, device=device)
    for kept in batch():
        verify("batch", np.array_equal(tg.to_numpy(kept.mask), expected) and kept.device == device)
    pairs = list(zip(events, fits, strict=True))
    return batch, lambda: [tg.resolve_ambiguities(e, pvalue=p, device=device) for e, p in pairs]


def batches_on_gpu(data: Path) -> Iterator[Row]:
    """Time batches from GPU tensors, and from host arrays."""
    for job, calls, place, target in [
        ("64 clean", _dwalk, to_gpu, 0.04),
        ("64 clean, with transfers", _dwalk, np.array, None),
        ("64 ckf-30k", _resolve, to_gpu, None),
        ("64 ckf-30k, with transfers", _resolve, np.array, None),
    ]:
        batch, singles = map(_each_ms, calls(data, place, "cuda:0"))
        yield Row(f"Batch of {job}", batch, "single calls", singles, target=target)

    # Hardly any of this is the kernels' time, so it shows what the bindings cost for each event.
    chain = (
        np.stack([np.arange(10), np.arange(1, 11)]),
        np.ones(10, "f4"),
        np.arange(11, dtype="f4"),
    )
    call = partial(tg.dwalk_batch, [list(map(to_gpu, chain))] * EVENTS)
    verify("ten edges", all(tracks.to_list() == [list(range(11))] for tracks in call()))
    yield Row("Batch of 64, ten edges each", _each_ms(call))


def batches_on_cpu(data: Path) -> Iterator[Row]:
    """Time batches on two threads and on all, beside one."""
    for job, calls in [("64 clean", _dwalk), ("64 ckf-30k", _resolve)]:
        batch, _ = calls(data, np.array, "cpu")
        times = {}
        for threads in (1, 2, None):
            tg.set_num_threads(threads)
            times[threads] = _each_ms(batch)
        one = times[1]
        yield Row(f"Batch of {job}, two threads", times[2], "one thread", one, target=one / 1.7)
        yield Row(f"Batch of {job}, all threads", times[None], "one thread", one)
