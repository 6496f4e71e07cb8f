"""The kernels for nearest neighbours, clusters and batches of events."""

import numpy as np

import trackgraph as tg
from sanitizer.both import same_on_both

DEVICES = "cpu", "cuda"


def clouds():
    """Yield points of each precision, with and without a batch. Some overflow a block."""
    rng = np.random.default_rng(0)
    for count, dtype, events in [(1100, "f4", 3), (150, "f8", 1), (70, "f4", 30)]:
        batch = np.sort(rng.integers(events, size=count)) if events > 1 else None
        yield rng.integers(5, size=(count, 2)).astype(dtype), batch


def nearest_neighbours():
    for points, batch in clouds():
        for k in (3, 40) if len(points) < 1000 else (3,):
            assert np.array_equal(
                *(tg.knn_graph(points, k, batch=batch, device=d) for d in DEVICES)
            )


def batches_of_edges():
    for points, batch in clouds():
        sets = {"batch": batch, "other": points[::-1], "other_batch": batch}
        assert np.array_equal(*(tg.radius_graph(points, 0, **sets, device=d) for d in DEVICES))
        assert np.array_equal(*(tg.true_edges(*points.T, batch=batch, device=d) for d in DEVICES))


def dbscan():
    for points, batch in clouds():
        same_on_both(tg.dbscan, points, 1.5, min_samples=9, batch=batch, order=points[:, 0])


def condense():
    for points, batch in clouds():
        beta = np.random.default_rng(0).random(len(points))
        same_on_both(tg.condense, points, beta, 1.0, batch=batch)


PARTS = [nearest_neighbours, batches_of_edges, dbscan, condense]
