"""Nearest neighbours, DBSCAN and condensation, alone and in batches of events."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN

import trackgraph as tg
from support import CASES, EMULATED, host, placed, run_python
from tracking import neighbour_definitions as plain
from tracking.test_hit_graphs import consecutive, neighbours

SEEDS = range(CASES // 10)


def random_batch(rng, count):
    """Event numbers with gaps, for anything from one event to many of a single point."""
    return np.sort(rng.integers(rng.choice([1, 3, 9, 200]), size=count) * 3)


def random_cloud(seed):
    """Return points with many ties, a radius that some pair lies on exactly, and maybe a batch."""
    rng = np.random.default_rng(seed)
    most = 1300 if seed % 29 == 1 else rng.choice([4, 60, 200])
    shape = rng.integers(most * 0.8, most) if seed else 0, rng.choice([1, 2, 3, 5, 12, 32])
    lattice = rng.integers(rng.choice([2, 9]), size=shape) * (rng.random(shape[1]) < 3 / shape[1])
    blobs = rng.normal(size=(5, shape[1]))[rng.integers(5, size=shape[0])]
    points = [lattice, blobs + 0.1 * rng.normal(size=shape), lattice / 10][seed % 3]
    # Far from the origin, float32 could not tell the points apart.
    points = points + 5.4e6 * (np.arange(shape[0])[:, None] % 2) if seed % 4 == 3 else points
    points = points.astype("f8" if seed % 4 == 3 else "f4")
    distances = np.sort(np.linalg.norm((points - points[:1]).astype(float), axis=1))
    radius = distances[rng.integers(len(points)) // rng.choice([3, 20])] if seed else 1.0
    batch = random_batch(rng, len(points)).astype(rng.choice(["i4", "i8"]))
    return rng, points, radius, batch if seed % 5 < 2 else None


def random_order(rng, count):
    ties = rng.integers(-3, 4, count)
    return [None, ties.astype("f4") / 2, 1 + ties * 1e-12, ties + 2**60][rng.integers(4)]


def moved(device, **arrays):
    return {name: placed(device, a) for name, a in arrays.items() if a is not None}


def assert_tracks(found, labels, min_hits, order, seed):
    expected = plain.tracks_of(labels, min_hits, order)
    assert (found.to_list(), host(found.labels).tolist()) == expected, seed
    assert found.refer_to == "rows"


def test_nearest_neighbours_equal_brute_force(device):
    for seed in SEEDS:
        rng, points, _, batch = random_cloud(seed)
        k = int(rng.choice([1, 3, 10, 32, 33, 70, 10**12] if len(points) < 100 else [2, 10, 40]))
        found = tg.knn_graph(k=k, **moved(device, points=points, batch=batch))
        assert found.shape[0] == 2
        assert np.array_equal(host(found), plain.nearest(points, k, batch)), seed


def test_dbscan_equals_scikit_learn(device):
    for seed in SEEDS[1:]:
        rng, points, eps, batch = random_cloud(seed)
        min_samples, min_hits = int(rng.choice([1, 2, 4, 9, 30])), int(rng.choice([1, 3]))
        order = random_order(rng, len(points))
        far = ~plain.within(points, eps, batch)
        labels = DBSCAN(0.5, min_samples=min_samples, metric="precomputed").fit_predict(far * 1.0)
        arrays = moved(device, points=points, batch=batch, order=order)
        found = tg.dbscan(eps=eps, min_samples=min_samples, min_hits=min_hits, **arrays)
        assert_tracks(found, labels, min_hits, order, seed)
        assert found.device == device


@pytest.mark.parametrize("min_samples", [1, 5])
def test_dbscan_equals_scikit_learn_on_its_own_distances(device, min_samples):
    points = np.random.default_rng(0).integers(40, size=(500, 2)).astype("f4")
    found = tg.dbscan(points, 2.0, min_samples=min_samples, min_hits=1, device=device)
    assert np.array_equal(found.labels, DBSCAN(2.0, min_samples=min_samples).fit_predict(points))


def test_crowded_spots_that_touch_at_one_pair_are_one_cluster(device):
    # Each point has hundreds of neighbours, so the first pass stops before it reaches the bridge.
    points = np.repeat(np.float32([0, 0.25, 1.25, 1.5, 3]), [200, 1, 1, 200, 200])[:, None]
    shuffled = np.random.default_rng(0).permutation(points)
    labels = host(tg.dbscan(shuffled, 1.0, device=device).labels)
    assert np.array_equal(labels == labels[0], (shuffled[:, 0] == 3) == (shuffled[0, 0] == 3))


def test_condensation_equals_a_plain_loop(device):
    for seed in SEEDS:
        rng, points, radius, batch = random_cloud(seed)
        beta = rng.integers(11, size=len(points)).astype(rng.choice(["f4", "f8"])) / 10
        if beta.dtype == "f8":
            beta += rng.integers(2, size=len(beta)) * 1e-12
        cut, min_hits = float(rng.choice([0, 0.1, 0.3, 0.9])), int(rng.choice([1, 3]))
        order = random_order(rng, len(points))
        arrays = moved(device, points=points, beta=beta, batch=batch, order=order)
        found = tg.condense(radius=radius, beta_cut=cut, min_hits=min_hits, **arrays)
        labels = plain.condensed(points, beta, radius, cut, batch)
        assert_tracks(found, labels, min_hits, order, seed)
        assert found.device == device


def test_a_long_chain_of_condensation_points_goes_to_the_cpu(device):
    points = np.arange(540, dtype="f4")[:, None]
    found = tg.condense(points, np.ones(540), 1.0, min_hits=2, device=device)
    assert (found.to_list(), found.device) == (np.arange(540).reshape(-1, 2).tolist(), "cpu")


def test_a_radius_graph_of_a_batch_is_that_of_each_event(device):
    for seed in SEEDS:
        rng, points, radius, _ = random_cloud(seed)
        batch, most = random_batch(rng, len(points)), [None, None, 2, 40][rng.integers(4)]
        other = rng.permutation(points)[: len(points) * 2 // 3] if seed % 2 else None
        other_batch = None if other is None else random_batch(rng, len(other))
        expected = [np.empty((2, 0), int)]
        for event in np.unique(batch):
            rows = np.flatnonzero(batch == event)
            ends = rows if other is None else np.flatnonzero(other_batch == event)
            edges = neighbours(points[rows], radius, None if other is None else other[ends], most)
            expected.append(np.stack([rows[edges[0]], ends[edges[1]]]))
        arrays = moved(device, points=points, batch=batch, other=other, other_batch=other_batch)
        found = tg.radius_graph(radius=radius, max_neighbors=most, **arrays)
        assert np.array_equal(host(found), np.hstack(expected)), seed


def test_particle_ids_may_repeat_between_the_events_of_a_batch(device):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        hits = rng.integers(150)
        ids, radius = rng.integers(5, size=hits), rng.integers(4, size=hits)
        batch, module = random_batch(rng, hits), rng.integers(3, size=hits) if seed % 2 else None
        found = tg.true_edges(ids, radius, module=module, batch=placed(device, batch))
        apart = np.where(ids == 0, 0, ids + 5 * batch)
        assert host(found).T.tolist() == consecutive(apart, radius, module, 0), seed


def test_an_event_of_concatenated_hits_takes_a_batch():
    event = tg.Event(particle_id=[7] * 4, radius=[1.0, 2.0, 2.0, 1.0])
    assert tg.true_edges(event, batch=[0, 0, 1, 1]).T.tolist() == [[0, 1], [3, 2]]


def test_a_series_follows_the_rows_of_a_frame_of_points():
    frame = pd.DataFrame({"x": [0.0, 1.0, 2.0]}, index=pd.Index([30, 10, 20], name="hit_id"))
    by_id = pd.Series({10: 0.2, 20: 0.9, 30: 0.5}).rename_axis("hit_id")
    assert tg.condense(frame, by_id, 1.0, min_hits=1).to_list() == [[0], [1, 2]]
    assert tg.dbscan(frame, 1.0, order=by_id).to_list() == [[1, 0, 2]]
    with pytest.raises(ValueError, match="batch is a Series whose index shows"):
        tg.knn_graph(frame.to_numpy(), 1, batch=pd.Series([0, 0, 1], index=[2, 0, 1]))


@pytest.mark.large
def test_a_trained_embedding(data, device):
    points = np.load(data / "events/embedding-1005.npy").astype("f4")
    edges = host(tg.knn_graph(placed(device, points), 10)).reshape(2, -1, 10)
    squared = plain.squared_distances(points[:50], points)
    np.fill_diagonal(squared, np.inf)
    assert np.array_equal(edges[0, :50], squared.argsort(axis=1, kind="stable")[:, :10])

    graph = tg.Graph.from_edges(*tg.radius_graph(points, 0.1), num_vertices=len(points))
    components = np.unique(tg.connected_components(graph).labels, return_inverse=True)[1]
    assert np.array_equal(tg.dbscan(placed(device, points), 0.1, min_hits=1).labels, components)


@pytest.mark.large
@pytest.mark.parametrize("spread", [0, 0.01])
def test_a_collapsed_embedding_takes_memory_in_proportion_to_its_points(device, spread):
    # Its 2e10 pairs would take over 100 GB.
    code = f"""
        import resource, numpy as np, trackgraph as tg
        count, device = 200_000, {device!r}
        points = 1 + {spread} * np.random.default_rng(0).random((count, 3), "f4")
        peak = lambda: 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        if device != "cpu":
            peak = lambda: tg.memory_usage(device).peak
        before = peak()
        for tracks in (
            tg.dbscan(points, 0.1, min_samples=5, device=device),
            tg.condense(points, np.linspace(0, 1, count), 0.1, device=device),
        ):
            assert (tracks.offsets.tolist(), tracks.device) == ([0, count], device)
        assert tg.knn_graph(points, 3, device=device).shape == (2, 3 * count)
        print((peak() - before) // count)
    """
    assert int(run_python(code)) < 600


@pytest.mark.parametrize(
    "call",
    [
        lambda points, **where: tg.dbscan(points, 100.0, min_samples=len(points), **where),
        lambda points, **where: tg.condense(points, points[:, 0], 1.0, **where),
        lambda points, **where: tg.knn_graph(points, 2, **where),
    ],
    ids=["dbscan", "condense", "knn_graph"],
)
def test_a_long_call_can_be_interrupted(device, press_ctrl_c, call):
    count = 3000 if EMULATED and device != "cpu" else 200_000 if device == "cpu" else 2_000_000
    points = np.random.default_rng(0).random((count, 32), "f4")
    press_ctrl_c(0.3)
    with pytest.raises(KeyboardInterrupt):
        call(points, device=device)


@pytest.mark.large
def test_too_many_nearest_neighbours_are_refused(device):
    with pytest.raises(ValueError, match=r"about 9999900000 edges.* lower k"):
        tg.knn_graph(np.zeros((100_000, 1), "f4"), 10**6, device=device)


POINTS = np.eye(3, dtype="f4")
CALLS = {
    "radius_graph": {"points": POINTS, "radius": 1.0},
    "knn_graph": {"points": POINTS, "k": 1},
    "dbscan": {"points": POINTS, "eps": 1.0},
    "condense": {"points": POINTS, "beta": [1.0] * 3, "radius": 1.0},
    "true_edges": {"particle_id": [1, 1, 1], "radius": [1.0, 2.0, 3.0]},
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ([0, 1, 0], r"batch\[2\] is 0 and follows 1, but event numbers must be in ascending order"),
        ([-1, 0, 0], r"batch\[0\] is -1, but event numbers start at 0"),
        ([0, 0], "batch has 2 entries, but there are 3"),
        ([0, 0.5, 1], r"batch\[1\] is 0.5, which is not an integer"),
    ],
)
def test_bad_batches(device, name, batch, message):
    with pytest.raises(ValueError, match=message):
        getattr(tg, name)(**CALLS[name], batch=placed(device, batch))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("radius_graph", {"other_batch": [0] * 3}, "other_batch is given, but other is not"),
        ("radius_graph", {"other": POINTS, "batch": [0] * 3}, "batch and other_batch must be"),
        (
            "radius_graph",
            {"other": POINTS, "batch": [0] * 3, "other_batch": [1, 0, 0]},
            r"other_batch\[1\] is 0 and follows 1",
        ),
        ("knn_graph", {"k": 0}, "k is 0, but must be at least 1"),
        ("knn_graph", {"points": [[0.0], [np.inf]]}, r"points\[1, 0\] is \+Inf"),
        ("dbscan", {"eps": np.nan}, "eps is NaN"),
        ("dbscan", {"min_samples": 0}, "min_samples is 0"),
        ("dbscan", {"min_hits": 0}, "min_hits is 0"),
        ("dbscan", {"points": [[np.nan]]}, r"points\[0, 0\] is NaN"),
        ("dbscan", {"order": [0, np.nan, 1]}, r"order\[1\] is NaN"),
        ("dbscan", {"order": [0]}, "order has 1 entries, but there are 3 points"),
        ("condense", {"radius": -1}, "radius is -1"),
        ("condense", {"beta_cut": np.nan}, "beta_cut is NaN"),
        ("condense", {"beta": [0, 1, np.nan]}, r"beta\[2\] is NaN"),
        ("condense", {"beta": [1.0]}, "beta has 1 entries, but there are 3 points"),
        ("condense", {"beta": None}, "beta is missing"),
    ],
)
def test_bad_input(device, name, change, message):
    with pytest.raises(ValueError, match=message):
        getattr(tg, name)(**CALLS[name] | change, device=device)


def test_no_points_give_no_tracks(device):
    found = tg.dbscan(placed(device, np.empty((0, 3), "f4")), 1.0, batch=[], order=[])
    assert (found.to_list(), len(found.labels), found.device) == ([], 0, device)
