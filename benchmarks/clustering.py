"""Nearest neighbours and clusters in a trained embedding, alone and in batches of events."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import trackgraph as tg
from harness import Row, median_ms, once_ms, to_gpu, verify

EPS, EVENTS = 0.1, 8

# Each takes the points, a beta for each, and options. The numbers are the targets on a GPU.
JOBS: dict[str, tuple[Callable[..., Any], float | None]] = {
    "10 nearest neighbours": (lambda points, _, **more: tg.knn_graph(points, 10, **more), 3),
    "DBSCAN": (lambda points, _, **more: tg.dbscan(points, EPS, **more), 3),
    "DBSCAN, min_samples=4": (
        lambda points, _, **more: tg.dbscan(points, EPS, min_samples=4, **more),
        None,
    ),
    "Condensation": (lambda points, beta, **more: tg.condense(points, beta, EPS, **more), None),
    "Radius graph": (lambda points, _, **more: tg.radius_graph(points, EPS, **more), None),
}


def _embedding(data: Path) -> tuple[Any, Any]:
    """Return the points, and a random beta for each, since this network gives none."""
    points = np.load(data / "events/embedding-1005.npy").astype("f4")
    return points, np.random.default_rng(0).random(len(points), "f4")


def _indices(result: Any) -> Any:
    """Return the edges, or the hits of all tracks, on the host."""
    indices = result.hits if isinstance(result, tg.Tracks) else result
    return np.asarray(indices.cpu() if hasattr(indices, "cpu") else indices)


def clustering_on_gpu(data: Path) -> Iterator[Row]:
    """Time one event, a batch of copies that lie on top of each other, and a collapsed event."""
    points, beta = _embedding(data)
    copies = to_gpu(np.tile(points, (EVENTS, 1))), to_gpu(np.tile(beta, EVENTS))
    batch = to_gpu(np.repeat(np.arange(EVENTS), len(points)))
    for job, (run, target) in JOBS.items():
        expected = _indices(run(points, beta, device="cpu"))
        call = partial(run, to_gpu(points), to_gpu(beta))
        verify(job, np.array_equal(_indices(call()), expected))
        yield Row(job, median_ms(call, 0.1), target=target)

        call = partial(run, *copies, batch=batch)
        shifted = np.hstack([expected + event * len(points) for event in range(EVENTS)])
        verify(job, np.array_equal(_indices(call()), shifted))
        yield Row(f"{job}, for each of {EVENTS} events", median_ms(call, 0.1) / EVENTS)

        if job != "Radius graph":  # It would have too many edges.
            call = partial(run, to_gpu(0 * points), to_gpu(beta))
            expected = _indices(run(0 * points, beta, device="cpu"))
            verify(job, np.array_equal(_indices(call()), expected))
            yield Row(f"{job}, all in one spot", median_ms(call, 0, 3))


def clustering_on_cpu(data: Path) -> Iterator[Row]:
    """Time DBSCAN beside scikit-learn's, and the other jobs, all on one thread."""
    from sklearn.cluster import DBSCAN

    points, beta = _embedding(data)
    tg.set_num_threads(1)
    peer = DBSCAN(EPS, min_samples=1)
    theirs = once_ms(partial(peer.fit, points))
    call = partial(tg.dbscan, points, EPS, min_hits=1, device="cpu")
    verify("DBSCAN", np.array_equal(call().labels, peer.labels_))
    yield Row(
        "DBSCAN, one thread", median_ms(call, 0, 3), "scikit-learn", theirs, False, theirs / 10
    )

    call = partial(tg.knn_graph, points, 10, device="cpu")
    nearest = np.square(points - points[0]).sum(axis=1)[1:].argsort(kind="stable")[:10] + 1
    verify("nearest", np.array_equal(call()[0, :10], nearest))
    yield Row("10 nearest neighbours, one thread", median_ms(call, 0, 3))

    call = partial(tg.condense, points, beta, EPS, min_hits=1, device="cpu")
    labels, first = call().labels, beta.argmax()
    near = tg.radius_graph(points[[first]], EPS, other=points, device="cpu")[1]
    verify("condensation", np.array_equal(np.flatnonzero(labels == labels[first]), near))
    yield Row("Condensation, one thread", median_ms(call, 0, 3))
    tg.set_num_threads(None)
