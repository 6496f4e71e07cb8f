"""Memory over 100,000 mixed calls, with failed and interrupted ones among them."""

from __future__ import annotations

import collections
import gc
import pickle
import random
import resource
import signal
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import trackgraph as tg
from harness import Row, to_gpu, verify
from trackgraph._bridge import engine

CALLS, WARM_UP = 100_000, 10_000
INTERRUPT_EVERY, LONG_CALL_EVERY = 7, 4_000

Call = Callable[[], Any]


class Interrupter:
    """Does what Ctrl-C would, after a delay."""

    armed = False

    def handle(self, *_: object) -> None:
        """Raise, unless the call has ended."""
        if self.armed:
            self.armed = False
            raise KeyboardInterrupt

    def run(self, call: Call, delay: float) -> str:
        """Make a call and say how it ended. A delay of 0 lets it be."""
        try:
            try:
                self.armed = delay > 0
                signal.setitimer(signal.ITIMER_REAL, delay)
                call()
            finally:
                self.armed = False
        except KeyboardInterrupt:
            return "interrupted"
        except (TypeError, ValueError):
            return "failed"
        return "finished"


def _calls(place: Callable[[Any], Any], device: str) -> tuple[list[Call], Call]:
    """Return short calls, some of which fail, and a long one to interrupt."""
    event = tg.simulate_event(particles=10)
    arrays = [place(a) for a in (event.edge_index, event.scores, event.radius)]
    bad = [*arrays[:2], place(event.radius[:3])]
    lists = event.candidates
    candidates = tg.Tracks.from_offsets(place(lists.offsets), place(lists.hits))
    pvalue, mask = place(event.pvalue), np.ones(len(event.scores), bool)
    graph = tg.Graph.from_edges(*event.edge_index, event.scores).to(device)
    pair = tg.Graph.from_edges([0, 1], [1, 0], num_vertices=3).to(device)
    tracks = tg.dwalk(*arrays)
    verify("leaks", len(tracks) > 0 and tracks.device == device)
    short = [
        lambda: tg.dwalk(*arrays),
        lambda: tg.dwalk(event, device=device),
        lambda: tg.dwalk(*bad),
        lambda: tg.dwalk(*arrays, metric="none"),
        lambda: tg.dwalk_batch([arrays] * 3),
        lambda: tg.dwalk_batch([arrays, bad]),
        lambda: tg.component_tracks(*arrays).hits.__dlpack__(max_version=(1, 0)),
        lambda: tg.junction_removal(*arrays).__arrow_c_array__(),
        lambda: tg.resolve_ambiguities(candidates, pvalue=pvalue),
        lambda: tg.resolve_ambiguities(candidates, pvalue=arrays[2]),
        lambda: tg.evaluate(tracks, event.particle_id),
        lambda: pickle.loads(pickle.dumps(tracks)),
        lambda: tg.Graph.from_edges(*event.edge_index).to(device),
        lambda: graph.masked(mask, edges=event.edge_index).degrees(),
        lambda: tg.bfs(graph, 0, predecessors=True),
        lambda: tg.bfs(graph, -1),
        lambda: tg.sssp(graph, 0),
        lambda: tg.connected_components(graph),
    ]
    if device != "cpu":
        # Paging locks host memory, which takes too long to be done often.
        on_host = graph.to("cpu")
        short = [*short * 10, lambda: tg.bfs(on_host.to(device, memory_limit=1 << 26), 0)]
    # Rank swings between the two vertices, and hardly fades.
    options = {"alpha": 1 - 1e-12, "tol": 1e-30, "max_iter": 5_000_000, "dtype": "float64"}
    return short, lambda: tg.pagerank(pair, personalization=[1, 0, 0], **options)


def _usage(driver_bytes: Callable[[], int] | None) -> dict[str, int]:
    gc.collect()
    handles, results, heap = engine.holdings("cpu")
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    usage = {
        "handles": handles,
        "host results": results,
        "Arrow": pa.total_allocated_bytes(),
        "Go heap": heap,
        "resident": pages * resource.getpagesize(),
    }
    if driver_bytes:
        pool = tg.memory_usage()
        usage |= {"GPU in use": pool.in_use, "GPU cached": pool.cached, "driver": driver_bytes()}
    return usage


def _growth(
    place: Callable[[Any], Any], device: str, driver_bytes: Callable[[], int] | None = None
) -> Row:
    short, long = _calls(place, device)
    interrupter, rng = Interrupter(), random.Random(0)

    def run(count: int) -> collections.Counter[str]:
        outcomes: collections.Counter[str] = collections.Counter()
        for i in range(count):
            call = long if i % LONG_CALL_EVERY == 0 else rng.choice(short)
            interrupted = call is long or i % INTERRUPT_EVERY == 0
            delay = 0.005 if call is long else rng.uniform(1e-6, 2e-4)
            outcomes[interrupter.run(call, delay if interrupted else 0)] += 1
        return outcomes

    # Modules that load on first use must not be interrupted.
    for call in short:
        interrupter.run(call, 0)
    previous = signal.signal(signal.SIGALRM, interrupter.handle)
    try:
        run(WARM_UP)
        before, start = _usage(driver_bytes), time.perf_counter()
        outcomes = run(CALLS)
        seconds, after = time.perf_counter() - start, _usage(driver_bytes)
    finally:
        signal.signal(signal.SIGALRM, previous)

    growth = {name: after[name] - before[name] for name in before}
    note = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    note += "; growth (bytes): " + ", ".join(f"{name} {n:+,}" for name, n in growth.items())
    exact = ("handles", "host results", "Arrow", "GPU in use")
    verify(f"leaks ({note})", len(outcomes) == 3 and not any(growth.get(name) for name in exact))
    return Row(f"{CALLS:,} mixed calls on {device}, each", 1e3 * seconds / CALLS, note=note)


def leaks_on_cpu() -> Iterator[Row]:
    """Report how host memory grows."""
    yield _growth(np.array, "cpu")


def leaks_on_gpu() -> Iterator[Row]:
    """Report how host and GPU memory grow, the latter as the pool and as the driver count it."""
    import torch

    yield _growth(to_gpu, "cuda:0", lambda: -torch.cuda.mem_get_info()[0])
