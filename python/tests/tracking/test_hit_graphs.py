import itertools
import pickle

import numpy as np
import pytest

import trackgraph as tg
from support import CASES, EMULATED, host, placed
from tracking.neighbour_definitions import squared_distances


def neighbours(points, radius, other=None, max_neighbors=None):
    """The definition, over the whole matrix of distances."""
    targets = points if other is None else other
    squared = squared_distances(points, targets)
    within = squared <= np.square(points.dtype.type(radius))
    if other is None:
        np.fill_diagonal(within, False)
    rank = np.lexsort((squared, ~within), axis=1).argsort(axis=1)
    within &= rank < (max_neighbors or len(targets))
    return np.argwhere(np.triu(within | within.T) if other is None else within).T


def random_points(seed):
    rng = np.random.default_rng(seed)
    dimensions, most = seed % 32 + 1, rng.choice([3, 40, 150, 1200], p=[0.1, 0.4, 0.47, 0.03])

    def draw():
        shape = rng.integers(most + 1), dimensions
        lattice = rng.integers(3, size=shape) * (rng.random(dimensions) < 3 / dimensions)
        surface = rng.random((shape[0], 2)) @ np.random.default_rng(seed).normal(size=(2, shape[1]))
        return [lattice, lattice / 10, surface, rng.normal(size=shape), lattice * 3e19][seed % 5]

    points = draw().astype("f4")
    options = {"other": draw().astype("f4")} if rng.random() < 0.3 else {}
    # The radius is some pair's own distance, so that points lie on the boundary.
    distances = np.sort(np.linalg.norm((points - points[:1]).astype(float), axis=1))
    radius = min(distances[rng.integers(len(points)) // 4], 1e19) if len(points) else 1.0
    if rng.random() < 0.5:
        options["max_neighbors"] = int(rng.choice([1, 2, 7, 50]))
        radius = rng.choice([radius, np.inf])
    return points, radius, options


def test_radius_graphs_follow_the_definition(device):
    for seed in range(CASES // 5):
        points, radius, options = random_points(seed)
        found = tg.radius_graph(placed(device, points), radius, **options)
        assert np.array_equal(host(found), neighbours(points, radius, **options)), seed
        assert (found.dtype, isinstance(found, tg.GpuArray)) == (np.int64, device != "cpu")


def test_float64_points_get_the_answer_of_float64(device):
    for seed in range(CASES // 10):
        points, radius, options = random_points(seed)
        # Far from the origin, and in two clusters, float32 cannot tell the points apart.
        shift = [0, 5.4e6, 1.7e12][seed % 3]

        def moved(values, shift=shift):
            return values.astype("f8") * 1.1 + shift * (np.arange(len(values))[:, None] % 2)

        points, radius = moved(points), 1.1 * radius
        options |= {"other": moved(options["other"])} if "other" in options else {}
        found = tg.radius_graph(placed(device, points), radius, **options)
        assert np.array_equal(host(found), neighbours(points, radius, **options)), seed


def test_map_coordinates_and_large_integers_are_not_rounded(device):
    northing = [5_400_000.0, 5_400_000.2, 5_400_000.7, 5_400_000.8]
    points = np.column_stack([northing, np.full(4, 600_000.0)])
    assert tg.radius_graph(points, 0.15, device=device).T.tolist() == [[2, 3]]
    times = np.array([[0], [2], [7], [8]]) + 2**40
    assert tg.radius_graph(times, 1, device=device).T.tolist() == [[2, 3]]
    near = tg.radius_graph(np.float32([[2**40]]), 1.5, other=times - 1, device=device)
    assert near.T.tolist() == [[0, 0], [0, 1]]


def test_more_edges_than_were_guessed(device):
    points = np.random.default_rng(0).random((300, 2), "f4")
    assert np.array_equal(tg.radius_graph(points, 0.9, device=device), neighbours(points, 0.9))


@pytest.mark.large
@pytest.mark.parametrize(
    ("radius", "count"), [(0.06, 314_111), (0.1, 1_203_398), (0.14, 4_912_850)]
)
def test_a_trained_embedding(data, device, radius, count):
    points = np.load(data / "events/embedding-1005.npy")
    edges = host(tg.radius_graph(placed(device, points), radius))
    assert edges.shape == (2, count)
    first = neighbours(points[:40].astype("f4"), radius, points.astype("f4"))
    assert np.array_equal(edges[:, edges[0] < 40], first[:, first[0] < first[1]])


@pytest.mark.large
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_collapsed_embedding(device, dtype):
    points = placed(device, np.ones((100_000, 12), dtype))
    with pytest.raises(ValueError, match=r"about [45]\d{9} edges.* max_neighbors"):
        tg.radius_graph(points, 0.1)
    source, target = host(tg.radius_graph(points, 0.1, max_neighbors=3))
    assert (len(source), source.max(), target[-1]) == (3 * 100_000 - 6, 2, 99_999)


def test_a_long_search_can_be_interrupted(device, press_ctrl_c):
    points = np.random.default_rng(0).random((4000 if EMULATED else 3_000_000, 32), "f4")
    press_ctrl_c(0.3)
    with pytest.raises(KeyboardInterrupt):
        tg.radius_graph(points, np.inf, max_neighbors=2, device=device)


@pytest.mark.parametrize("dtype", ["f2", "f8", "i8"])
def test_points_of_other_types(device, dtype):
    points = np.random.default_rng(0).integers(9, size=(50, 3))
    found = tg.radius_graph(placed(device, points.astype(dtype)), 2)
    assert np.array_equal(host(found), neighbours(points.astype("f4"), 2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"points": [[0, 1], [2, np.nan]]}, r"points\[1, 1\] is NaN"),
        ({"points": [[1e39, 1]]}, r"points\[0, 0\] is 1e\+39, but must be finite and below"),
        ({"other": [[-np.inf, 1]]}, r"other\[0, 0\] is -Inf"),
        ({"other": [[1.0]]}, "other has 1 dimensions, but the points have 2"),
        ({"points": np.ones((2, 33))}, "33 dimensions, but must have 1 to 32"),
        ({"points": [1.0, 2.0]}, r"must have shape \(N, D\)"),
        ({"radius": -1}, "radius is -1"),
        ({"radius": np.nan}, "radius is NaN"),
        ({"radius": np.inf}, "infinite, which needs max_neighbors"),
        ({"max_neighbors": 0}, "max_neighbors is 0"),
    ],
)
def test_bad_points(device, change, message):
    with pytest.raises(ValueError, match=message):
        tg.radius_graph(**{"points": np.eye(2), "radius": 1} | change, device=device)


def consecutive(particle_id, radius, module, noise):
    hits, edges = np.lexsort((np.arange(len(radius)), radius)), []
    for particle in set(particle_id.tolist()) - (set() if noise is None else {noise, 2**64 - 1}):
        own = hits[particle_id[hits] == particle]
        modules = own if module is None else module[own]
        groups = [own[modules == name] for name in dict.fromkeys(modules)]
        edges += [
            [a, b] for inner, outer in itertools.pairwise(groups) for a in inner for b in outer
        ]
    return sorted(edges)


def test_true_edges_follow_the_definition(device):
    for seed in range(CASES // 10):
        rng = np.random.default_rng(seed)
        hits, noise = rng.integers(rng.choice([4, 60, 400])), [0, None, 2**64 - 1][seed % 3]
        ids = np.array([0, 2**64 - 1, 2**63, *rng.integers(2**40, size=hits // 6)], "u8")
        particle_id, radius = rng.choice(ids, hits), rng.choice([-1, -0.0, 0, 1, 2.5, np.inf], hits)
        module = rng.integers(-2, 3, hits) if seed % 2 else None
        found = tg.true_edges(placed(device, particle_id), radius, module=module, noise=noise)
        assert host(found).T.tolist() == consecutive(particle_id, radius, module, noise), seed


def test_true_edges_of_an_event(event, device):
    marked = event.replace(particle_id=np.where(event.particle_id, event.particle_id, -1), noise=-1)
    truth = tg.true_edges(marked, device=device)
    assert truth.T.tolist() == consecutive(event.particle_id, event.radius, None, 0)
    assert tg.true_edges(marked, noise=None).shape[1] > truth.shape[1]
    with pytest.raises(ValueError, match=r"radius\[1\] is NaN"):
        tg.true_edges([1, 1], [0, np.nan], device=device)


@pytest.mark.parametrize("name", ["module_id", "surface_id"])
def test_modules_of_one_number_in_different_layers_are_different_modules(name):
    hits = {"r": [32.0, 72.0, 116.0, 117.0, 260.0], "particle_id": [7] * 5}
    hits |= {"volume_id": [8, 8, 8, 8, 13], "layer_id": [2, 4, 6, 6, 2], name: [9] * 5}
    event = tg.read_event(hits)
    expected = [[0, 1], [1, 2], [1, 3], [2, 4], [3, 4]]
    for column in (name, "layer_id"):
        assert tg.true_edges(event, module=event.columns[column]).T.tolist() == expected


def test_labels_and_rates_follow_the_definition(device):
    for seed in range(CASES // 20):
        rng = np.random.default_rng(seed)
        edges, truth = (rng.integers(12, size=(2, rng.integers(size))) for size in (150, 40))
        scores = rng.integers(10, size=edges.shape[1]).astype(["f4", "f8"][seed % 2]) / 10
        target, cuts = rng.random(12) < 0.8, [0.1, 0.3, 0.7]
        true, listed = set(map(frozenset, truth.T)), list(map(frozenset, edges.T))
        labels = tg.label_edges(placed(device, edges.astype("i4")), truth)
        assert host(labels).tolist() == [pair in true for pair in listed]

        scan = tg.scan_edges(edges, truth, scores, score_cuts=cuts, target=target, device=device)
        wanted = {pair for pair in true if target[list(pair)].all()}
        for row, cut in enumerate(cuts):
            kept = set(itertools.compress(listed, scores > cut))
            counts = {"true": len(wanted), "found": len(kept & wanted), "wrong": len(kept - true)}
            options = {"scores": scores, "score_cut": cut, "target": target, "device": device}
            assert tg.evaluate_edges(edges, truth, **options).counts == {"events": 1} | counts
            assert {name: scan[name][row] for name in counts} == counts
        assert tg.evaluate_edges(edges, truth, device=device).counts["found"] == len(
            true & {*listed}
        )


def test_edge_reports_add_up_by_counts():
    one, two = (
        tg.evaluate_edges([[0], [1]], [[1], [0]]),
        tg.evaluate_edges([[0, 0], [1, 2]], [[3], [4]]),
    )
    total = pickle.loads(pickle.dumps(sum([one, two])))
    assert (total.efficiency, total.purity, total.counts["events"]) == (1 / 2, 1 / 3, 2)
    with pytest.raises(ValueError, match="score_cut=None cannot be added"):
        one + tg.evaluate_edges([[0], [1]], [[1], [0]], scores=[1.0], score_cut=0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edge_index": [[0], [-1]]}, r"edge_index\[1, 0\] is -1"),
        (
            {"truth": [[0], [2]], "target": [True, True]},
            r"truth\[1, 0\] is 2, but target has only 2",
        ),
        ({"scores": [np.nan]}, r"scores\[0\] is NaN"),
        ({"scores": [0.5, 0.5]}, "scores has 2 entries, but there are 1 edges"),
        ({"score_cut": 0.5}, "a cut needs scores"),
    ],
)
def test_bad_edges(device, change, message):
    with pytest.raises(ValueError, match=message):
        tg.evaluate_edges(**{"edge_index": [[0], [1]], "truth": [[0], [1]]} | change, device=device)


@pytest.mark.gpu
def test_an_edge_list_on_the_gpu_has_two_rows():
    edges = tg.true_edges(placed("cuda", [5, 5, 5]), [1.0, 2.0, 3.0])
    assert (edges.shape, repr(edges)) == ((2, 2), "GpuArray(2 x 2 x int64 on cuda:0)")
    assert [host(row).tolist() for row in edges] == [[0, 1], [1, 2]]
    assert np.from_dlpack(edges, device="cpu").tolist() == [[0, 1], [1, 2]]
    assert tg.dwalk(edges, [1.0, 1.0], [1.0, 2.0, 3.0]).to_list() == [[0, 1, 2]]


@pytest.mark.gpu
@pytest.mark.hardware
def test_a_training_step_stays_on_the_gpu(event):
    torch, geometric = pytest.importorskip("torch"), pytest.importorskip("torch_geometric")
    hits = torch.as_tensor(np.stack([event.x, event.y, event.z], 1) / 1000, device="cuda").float()
    ids, radius = placed("cuda", event.particle_id), placed("cuda", event.radius)
    network, convolution = torch.nn.Linear(3, 9).cuda(), geometric.nn.GCNConv(3, 1).cuda()
    before = tg._bridge.engine.memory_usage("cuda").downloaded
    points = network(hits)[:, :8]
    edges = tg.radius_graph(points, 0.1, max_neighbors=20)
    labels = tg.label_edges(edges, tg.true_edges(ids, radius))
    assert tg._bridge.engine.memory_usage("cuda").downloaded == before
    assert (edges.dtype, edges.is_contiguous()) == (torch.int64, True)
    convolution(hits, edges)[edges[0, labels]].sum().backward()
    assert torch.equal(edges.cpu(), tg.radius_graph(points.cpu(), 0.1, max_neighbors=20))


@pytest.mark.parametrize("noise", [-(2**63), 2**63 - 1])
def test_noise_may_be_at_either_end_of_the_integers(device, event, noise):
    particle_id = np.where(event.particle_id == 0, noise, event.particle_id)
    found = tg.true_edges(particle_id, event.radius, noise=noise, device=device)
    assert np.array_equal(found, tg.true_edges(event))
    tracks = tg.dwalk(event)
    report = tg.evaluate(tracks, placed(device, particle_id), noise=noise)
    assert report.counts == tg.evaluate(tracks, event.particle_id).counts
