"""D-Walk and ambiguity resolution on the reference events."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import trackgraph as tg
from harness import Row, median_ms, to_gpu, verify

# The hits file, ACTS's time on an H200, and our target.
EVENTS = {
    "clean": (1005, 9.8, 0.17),
    "loose": (1005, 12.9, 0.22),
    "tangled": (1069, 12.8, None),
    "dense": (1069, 17.0, None),
}
# traccc's time on an H200, and our target.
CANDIDATES = {
    "ckf-30k": (84, 0.20),
    "ckf-100k": (215, 0.28),
    "random-100k": (92, 0.28),
    "crowded-5k": (7.6, None),
}
# The answer column of each slower variant, which may take twice as long.
VARIANTS = {
    "acts_shared1_min3": {},
    "traccc_shared3_min3": {"max_shared": 3},
    "traccc_shared1_min3_iter1000": {"max_iterations": 1000},
}


def read_event(data: Path, name: str) -> tuple[list[Any], list[list[int]]]:
    """Return an event's three arrays, and ACTS's tracks."""
    edges = pq.read_table(data / f"events/{name}-edges.parquet")
    hits = pq.read_table(data / f"events/hits-{EVENTS[name][0]}.parquet")
    tracks = pq.read_table(data / f"events/{name}-acts-tracks.parquet")["hits"].to_pylist()
    edge_index = np.stack([edges["source"].to_numpy(), edges["target"].to_numpy()])
    return [edge_index, edges["score"].to_numpy(), hits["radius"].to_numpy()], tracks


def dwalk_on_gpu(data: Path) -> Iterator[Row]:
    """Time D-Walk from GPU tensors, and from host arrays."""
    for name, (_, acts, target) in EVENTS.items():
        arrays, expected = read_event(data, name)
        call = partial(tg.dwalk, *map(to_gpu, arrays))
        verify(name, call().to_list() == expected and call().device != "cpu")
        yield Row(f"D-Walk, {name}", median_ms(call), "ACTS CUDA", acts, True, target)
        call = partial(tg.dwalk, *arrays, device="cuda")
        verify(name, call().to_list() == expected)
        yield Row(
            f"D-Walk, {name}, with transfers",
            median_ms(call),
            target=0.5 if name == "clean" else None,
        )

    (edges, scores, radius), tracks = read_event(data, "clean")
    shifts = [copy * len(radius) for copy in range(3)]
    arrays = np.hstack([edges + shift for shift in shifts]), np.tile(scores, 3), np.tile(radius, 3)
    call = partial(tg.dwalk, *map(to_gpu, arrays))
    verify("three", call().to_list() == [[h + s for h in t] for s in shifts for t in tracks])
    yield Row("D-Walk, three clean events as one", median_ms(call), "ACTS CUDA", 26.8, True)


def dwalk_on_cpu(data: Path) -> Iterator[Row]:
    """Time D-Walk on one thread, beside finding the components alone."""

    def components(edges: Any, scores: Any, radius: Any) -> Any:
        matrix = coo_array((scores, tuple(edges)), shape=(len(radius),) * 2)
        return connected_components(matrix, directed=False)

    for name in EVENTS:
        arrays, expected = read_event(data, name)
        call = partial(tg.dwalk, *arrays, device="cpu")
        verify(name, call().to_list() == expected)
        theirs = median_ms(partial(components, *arrays))
        job = f"D-Walk, {name}, one thread"
        yield Row(job, median_ms(call), "SciPy components", theirs, target=theirs / 1.5)


def _resolver(table: Any, column: str, place: Any, **options: Any) -> Any:
    lists = table["measurements"].combine_chunks()
    candidates = tg.Tracks.from_offsets(place(lists.offsets), place(lists.values))
    names = ["chi2", "ndf"] if column.startswith("acts") else ["pvalue"]
    fits = {name: place(table[name].to_numpy()) for name in names}
    call = partial(tg.resolve_ambiguities, candidates, **fits, **options)
    verify(column, np.array_equal(tg.to_numpy(call().mask), table[column].to_numpy()))
    return call


def ambiguities_on_gpu(data: Path) -> Iterator[Row]:
    """Time ambiguity resolution from GPU tensors, and from host arrays."""
    warnings.filterwarnings("ignore", "max_iterations")
    for name, (traccc, target) in CANDIDATES.items():
        table = pq.read_table(data / f"candidates/{name}.parquet")
        ours = median_ms(_resolver(table, "traccc_shared1_min3", to_gpu))
        yield Row(f"Ambiguities, {name}", ours, "traccc CUDA", traccc, True, target)
        for column, options in VARIANTS.items():
            ours = median_ms(_resolver(table, column, to_gpu, **options), 0.2)
            variant = "".join(f"{k}={v}" for k, v in options.items()) or "ACTS's rule"
            yield Row(f"Ambiguities, {name}, {variant}", ours, target=target and 2 * target)
        ours = median_ms(_resolver(table, "traccc_shared1_min3", np.asarray, device="cuda"), 0.2)
        yield Row(f"Ambiguities, {name}, with transfers", ours)


def ambiguities_on_cpu(data: Path) -> Iterator[Row]:
    """Time ambiguity resolution on one thread, beside numbering the ids alone."""
    for name in ["ckf-30k", "ckf-100k", "random-100k"]:
        table = pq.read_table(data / f"candidates/{name}.parquet")
        ours = median_ms(_resolver(table, "traccc_shared1_min3", np.asarray, device="cpu"))
        ids = table["measurements"].combine_chunks().values.to_numpy()
        theirs = median_ms(partial(np.unique, ids, return_inverse=True))
        job = f"Ambiguities, {name}, one thread"
        yield Row(job, ours, "numpy.unique", theirs, target=theirs / 1.5)
