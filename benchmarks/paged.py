"""Graphs on a GPU that may hold only some of their edges."""

from __future__ import annotations

import itertools
import re
import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

import generators
import trackgraph as tg
from graphs import ANSWERS, ITERATIONS, jobs
from harness import Row, once_ms, verify

# For each job: Liberator's best time on an H200 with half of the edges resident, and our target.
RECORDED = {
    "BFS": (106, None),
    "SSSP": (379, 120),
    "Components": (236, None),
    "PageRank iteration": (345, 30),
}
# These and the shares are timed from the first source alone.
VARIANTS = {
    "the default": {},
    "direct reads only": {"strategy": "direct"},
    "streaming only": {"strategy": "stream"},
    "no replacement": {"replace": False},
    "memory not pinned": {"strategy": "unpinned"},
}
SHARES = (0, 0.25, 0.5, 0.75, 1, 1.1)


def page(graph: tg.Graph, share: float, **forced: Any) -> tg.Graph:
    """Page a graph, so that static region and staging buffers hold under a share of its edges."""
    try:
        graph.to("cuda", memory_limit=0)
    except MemoryError as refusal:
        least = int(re.findall(r"at least (\d+)", str(refusal))[0])
    size = 2 * graph.number_of_edges() * (8 if graph.weighted else 4)
    return graph._within("cuda", least + int(share * size), **forced)


class Kron24:
    """The graph on the host, with weights for SSSP and without them for the rest."""

    def __init__(self) -> None:
        import cupy

        csr = generators.kronecker(cupy, 24)
        resident = tg.Graph.from_csr(csr.offsets, csr.targets, directed=False, copy=False)
        self.ranks = cupy.asarray(tg.pagerank(resident, tol=0, max_iter=ITERATIONS).rank)
        self.bare = resident.to("cpu")
        self.weighted = tg.Graph.from_csr(*csr[:3], directed=False).to("cpu")
        self.sources = csr.sources.tolist()

    def time(self, share: float, sources: int, **forced: Any) -> tuple[dict[str, float], float]:
        """Verify and time the four algorithms, and return the resident share too."""
        import cupy

        bare, weighted = (page(g, share, **forced) for g in (self.bare, self.weighted))
        hops = cupy.asarray(tg.bfs(bare, self.sources[0]).distance)
        distances = cupy.asarray(tg.sssp(weighted, self.sources[0]).distance)
        sums = int(hops[hops > 0].sum()), int(distances[hops > 0].sum())
        verify("kron24", (*sums, tg.connected_components(bare).count) == ANSWERS["kron24"])
        ranks = cupy.asarray(tg.pagerank(bare, tol=0, max_iter=ITERATIONS).rank)
        verify("kron24", cupy.abs(ranks - self.ranks).sum() < 1e-5)
        return jobs(bare, self.sources[:sources], weighted), bare.resident_share


def paged_on_gpu() -> Iterator[Row]:
    """Time half of the edges beside Liberator."""
    chosen, resident = Kron24().time(0.5, 7)
    for job, (theirs, target) in RECORDED.items():
        note = f"{resident:.0%} resident"
        yield Row(f"{job}, kron24, half fits", chosen[job], "Liberator", theirs, True, target, note)


def strategies_on_gpu() -> Iterator[Row]:
    """Time forced variants, and then other shares."""
    kron24 = Kron24()
    for name, forced in VARIANTS.items():
        for job, ours in kron24.time(0.5, 1, **forced)[0].items():
            yield Row(f"{job}, {name}", ours)
    for share in SHARES:
        times, resident = kron24.time(share, 1)
        for job, ours in times.items():
            yield Row(f"{job}, paged, {resident:.0%} resident", ours)


def replacement_on_gpu() -> Iterator[Row]:
    """Time replacement where it can act: a search spends a band's fragments one after another."""
    import cupy

    resident = tg.Graph.from_csr(*generators.band(cupy, 24)[:3], directed=False)
    graph = resident.to("cpu")
    for search, strategy in itertools.product((tg.bfs, tg.sssp), ("", "unpinned")):
        expected, calls, moved = cupy.asarray(search(resident, 0).distance), {}, {}
        for replace in (True, False):
            calls[replace] = partial(
                search, page(graph, 0.5, strategy=strategy, replace=replace), 0
            )
            paths = calls[replace]()
            verify("band", cupy.array_equal(cupy.asarray(paths.distance), expected))
            moved[replace] = paths.transfers.bytes >> 20
        # They are close, so they take turns.
        rounds = [[once_ms(call) for call in calls.values()] for _ in range(7)]
        times = dict(zip(calls, map(statistics.median, zip(*rounds, strict=True)), strict=True))
        job = f"{search.__name__.upper()}, band, {strategy or 'pinned'}"
        note = f"{moved[True]:,} MiB moved, against {moved[False]:,}"
        yield Row(job, times[True], "no replacement", times[False], note=note)
