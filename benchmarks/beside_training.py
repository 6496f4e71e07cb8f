"""What a call costs inside a training loop: beside other streams, compiled, and on threads."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import trackgraph as tg
from harness import Row, median_ms, once_ms, to_gpu, verify
from tracking import read_event

_BUSY_MS = 100

_FIRST_CALLS = """
import time, torch, trackgraph as tg
event = tg.simulate_event()
fields = ("edge_index", "scores", "radius", "x", "y", "z")
moved = event.replace(**{name: torch.tensor(getattr(event, name)).cuda() for name in fields})
points = torch.stack([moved.x, moved.y, moved.z], 1)
graph = tg.Graph.from_edges(*event.edge_index)
torch.cuda.synchronize()
start = time.perf_counter()
tracks = tg.dwalk(moved)
kept = tg.resolve_ambiguities(event, device="cuda")
edges = tg.radius_graph(points, 10.0)
fit = tg.fit_tracks(tracks, moved)
paths = tg.bfs(graph.to("cuda"), 0)
print(1e3 * (time.perf_counter() - start))
assert {tracks.device, kept.device, fit.device, paths.device} == {"cuda:0"}
assert tracks.to_list() == tg.dwalk(event, device="cpu").to_list()
"""


def _beside_ms(work: Callable[[], Any], call: Callable[[], Any]) -> float:
    """Return the time of a call while another stream has many repeats of some work queued."""
    import torch

    def finished() -> None:
        work()
        torch.cuda.synchronize()

    repeats, busy, times = round(_BUSY_MS / median_ms(finished, 0)), torch.cuda.Stream(), []
    for _ in range(7):
        call()
        with torch.cuda.stream(busy):
            for _ in range(repeats):
                work()
        times.append(once_ms(call))
        busy.synchronize()
    return statistics.median(times)


def _threaded_ms(threads: int, call: Callable[[], Any], calls: int = 400) -> float:
    """Return the time for each event, when every thread has a stream of its own."""
    import torch

    def loop(stream: Any) -> None:
        with torch.cuda.stream(stream):
            for _ in range(calls):
                call()

    streams = [torch.cuda.Stream() for _ in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        return median_ms(lambda: list(pool.map(loop, streams)), 0, 3) / (threads * calls)


def training_loop_on_gpu(data: Path) -> Iterator[Row]:
    """Time D-Walk on the loose event, with its labels read as a tensor."""
    import torch

    arrays, expected = read_event(data, "loose")
    tensors = list(map(to_gpu, arrays))
    verify("loose", tg.dwalk(*tensors).to_list() == expected)

    def labels(*given: Any) -> Any:
        return torch.as_tensor(tg.dwalk(*given or tensors).labels, device="cuda")

    yield Row("D-Walk, with its labels as a tensor", median_ms(labels))
    beside = _beside_ms(lambda: torch.cuda._sleep(40_000_000), labels)
    yield Row(f"The same, beside {_BUSY_MS} ms of small kernels", beside, target=3)
    matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
    beside = _beside_ms(lambda: matrix @ matrix, labels)
    yield Row(f"The same, beside {_BUSY_MS} ms of matrix products", beside, target=3)

    compiled = torch.compile(labels)
    verify("compiled", torch.equal(compiled(*tensors), labels()))
    yield Row("The same, inside torch.compile", median_ms(lambda: compiled(*tensors)), target=1.5)

    one, three, eight = (_threaded_ms(threads, lambda: tg.dwalk(*tensors)) for threads in (1, 3, 8))
    yield Row("D-Walk on three threads, for each", three, "one thread", one)
    yield Row("D-Walk on eight threads, for each", eight, "one thread", one, target=one / 1.5)


def first_calls_on_gpu() -> Iterator[Row]:
    """Time the first call of five algorithms together, with an empty kernel cache."""
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"CUDA_CACHE_PATH": empty}
        printed = subprocess.check_output([sys.executable, "-c", _FIRST_CALLS], env=environment)
    job = "The first calls of five algorithms"
    if Path(tg.__path__[0], "_machine_code").exists():
        yield Row(job, float(printed), target=1000)
    else:
        yield Row(job, float(printed), note="from PTX; the target is for the wheel's machine code")


def forked_worker_on_cpu() -> Iterator[Row]:
    """Time the first call of a forked child, which starts its own Go runtime."""
    graph, times = tg.Graph.from_edges([0, 1], [1, 2]), []
    for _ in range(9):
        start = time.perf_counter()
        if (child := os.fork()) == 0:
            os._exit(int(tg.bfs(graph, 0, device="cpu")[2] != 2))
        verify("fork", os.waitpid(child, 0)[1] == 0)
        times.append(1e3 * (time.perf_counter() - start))
    yield Row("Fork, first call and exit of a worker", statistics.median(times))
