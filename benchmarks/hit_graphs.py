"""What comes before and after track building: the graph of hits, its labels, and the fit."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

import trackgraph as tg
from harness import Row, median_ms, once_ms, to_gpu, verify
from whole_cells import uploaded_event

# For each radius: the edges, libFRNN's time on an H100, and our target.
RADII = {0.06: (314_111, 6.3, 2.1), 0.1: (1_203_398, 12.5, 4.0), 0.14: (4_912_850, 24.0, 8.0)}


def _embedding(data: Path) -> Any:
    return np.load(data / "events/embedding-1005.npy").astype("f4")


def _side_by_side(points: Any, events: int) -> Any:
    """Return copies of an embedding, too far apart to be joined."""
    step = np.eye(1, points.shape[1], dtype="f4") * 4
    return np.concatenate([points + copy * step for copy in range(events)])


def hit_graphs_on_gpu(data: Path) -> Iterator[Row]:
    """Time radius graphs, labels and the fit from GPU tensors."""
    host = _embedding(data)
    points = to_gpu(host)
    for radius, (edges, frnn, target) in RADII.items():
        call = partial(tg.radius_graph, points, radius)
        verify("radius", call().shape == (2, edges))
        yield Row(f"Radius graph, {radius}", median_ms(call), "libFRNN", frnn, True, target)
    call = partial(tg.radius_graph, points, np.inf, max_neighbors=16)
    verify("nearest", np.array_equal(tg.to_numpy(call()), tg.to_numpy(call(device="cpu"))))
    yield Row("16 nearest neighbours", median_ms(call))
    call = partial(tg.radius_graph, 0 * points, 0.1, max_neighbors=16)
    yield Row("16 nearest neighbours, all in one spot", median_ms(call, 0, 2))
    for events in (1, 10):
        call = partial(tg.radius_graph, to_gpu(_side_by_side(host, events)), 0.1)
        tg.release_memory()
        ours, note = median_ms(call), f"{tg.memory_usage().peak >> 20} MiB"
        yield Row(f"Radius graph, 0.1, {events} side by side", ours, note=note)

    event = tg.read_event(data / "events/hits-1005.parquet", data / "events/clean-edges.parquet")
    there = uploaded_event(event)
    yield Row("True edges", median_ms(partial(tg.true_edges, there)))
    call = partial(tg.label_edges, tg.radius_graph(points, 0.1), tg.true_edges(there))
    expected = tg.label_edges(tg.radius_graph(host, 0.1), tg.true_edges(event), device="cpu")
    verify("labels", np.array_equal(tg.to_numpy(call()), expected))
    yield Row("Labels of the edges at radius 0.1", median_ms(call), target=0.5)
    call = partial(tg.fit_tracks, tg.dwalk(there), there, field=2.0)
    expected = tg.to_numpy(call(device="cpu").eta)
    verify("fit", np.allclose(tg.to_numpy(call().eta), expected, atol=1e-4, equal_nan=True))
    yield Row("Fit, clean", median_ms(call), target=0.15)


def hit_graphs_on_cpu(data: Path) -> Iterator[Row]:
    """Time radius graphs beside SciPy's k-d tree, and the fit."""
    points = _embedding(data)
    call = partial(tg.radius_graph, points, 0.1, device="cpu")
    verify("radius", call().shape == (2, RADII[0.1][0]))
    yield Row("Radius graph, 0.1, all threads", median_ms(call, 0, 3))
    tg.set_num_threads(1)
    theirs = once_ms(lambda: cKDTree(points).query_pairs(0.1, output_type="ndarray"))
    ours = median_ms(call, 0, 3)
    yield Row("Radius graph, 0.1, one thread", ours, "SciPy", theirs, target=theirs / 10)
    ours = once_ms(partial(tg.radius_graph, _side_by_side(points, 10), 0.1, device="cpu"))
    yield Row("Radius graph, 0.1, 10 side by side, one thread", ours)
    event = tg.read_event(data / "events/hits-1005.parquet", data / "events/clean-edges.parquet")
    call = partial(tg.fit_tracks, tg.dwalk(event), event, field=2.0, device="cpu")
    yield Row("Fit, clean, one thread", median_ms(call))
    tg.set_num_threads(None)
