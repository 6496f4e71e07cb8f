import networkx as nx
import numpy as np
import pytest

import trackgraph as tg
from graphs.awkward import arcs_of, awkward_graph, every_graph
from graphs.test_graphs import build, random_edges, rows
from support import CASES, host


def verify_paths(graph, source, paths, unit):
    """No arc can be relaxed, and the predecessors are a tree of tight arcs over what is reached."""
    distance, before = host(paths.distance), host(paths.predecessor)
    tail, head, weight = arcs_of(graph)
    if unit:
        distance, weight = np.where(distance < 0, np.inf, distance), 1
    through = distance[tail] + weight
    assert through.dtype == distance.dtype
    assert distance[source] == 0
    assert np.all(distance[head] <= through)
    has_parent = np.isfinite(distance) & (np.arange(len(before)) != source)
    assert np.array_equal(before >= 0, has_parent)
    tight = head[(before[head] == tail) & (through == distance[head])]
    assert np.array_equal(np.unique(tight), np.flatnonzero(has_parent))
    root = np.where(has_parent, before, np.arange(len(before)))
    for _ in range(len(before).bit_length()):
        root = root[root]
    assert np.all(root[has_parent] == source)


def as_networkx(graph):
    other = nx.MultiDiGraph()
    other.add_nodes_from(range(graph.num_vertices))
    other.add_weighted_edges_from(zip(*(a.tolist() for a in arcs_of(graph)), strict=True))
    return other


def random_graphs(device):
    for seed in range(CASES // 10):
        *arrays, options = random_edges(seed)
        rng, graph = np.random.default_rng(seed), build(device, *arrays, **options)
        if rng.integers(2):
            graph = graph.masked(rng.random(graph.number_of_edges()) < 0.8)
        yield graph, rng


@pytest.mark.parametrize("search", [tg.bfs, tg.sssp])
def test_searches_on_random_graphs(device, search):
    for graph, rng in random_graphs(device):
        source = int(rng.integers(graph.num_vertices))
        paths = search(graph, source, predecessors=True)
        assert paths.device == device
        verify_paths(graph, source, paths, unit=search is tg.bfs)
        assert paths.to_arrow() == search(graph, source, predecessors=True, device="cpu").to_arrow()
        if search is tg.bfs:
            hops, depth = host(paths.distance), int(rng.integers(4))
            near = tg.bfs(graph, source, max_depth=depth).distance
            assert np.array_equal(near, np.where(hops <= depth, hops, -1))


def test_components_of_random_graphs(device):
    for graph, _ in random_graphs(device):
        parts = sorted(nx.weakly_connected_components(as_networkx(graph)), key=min)
        expected = {vertex: min(part) for part in parts for vertex in part}
        components = tg.connected_components(graph)
        assert dict(enumerate(host(components.labels).tolist())) == expected
        assert (components.count, components.sizes.tolist()) == (len(parts), [*map(len, parts)])


def test_pagerank_of_random_graphs(device):
    for graph, rng in random_graphs(device):
        weighted, dtype = bool(rng.integers(2)), rng.choice(["float32", "float64"])
        restart = {0: 1.0, graph.num_vertices - 1: 3.0} if rng.integers(2) else None
        options = {"alpha": 0.6, "personalization": restart}
        ranks = tg.pagerank(graph, **options, weighted=weighted, dtype=dtype, tol=0, max_iter=50)
        weight = "weight" if weighted else None
        expected = nx.pagerank(as_networkx(graph), **options, weight=weight, tol=1e-14)
        assert (ranks.rank.dtype, ranks.iterations) == (dtype, 50)
        tolerance = 2e-6 if dtype == "float32" else 1e-9
        assert np.abs(host(ranks.rank) - list(expected.values())).sum() < tolerance


def test_pagerank_stops_or_raises(device):
    graph = build(device, [0, 1, 2, 2], [1, 2, 0, 1])
    assert 5 < tg.pagerank(graph).iterations < 100
    with pytest.raises(ValueError, match="in 3 iterations; raise max_iter"):
        tg.pagerank(graph, max_iter=3)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(
    ("source", "target", "vertices", "start", "hops", "labels"),
    [
        ([], [], 1, 0, [0], [0]),
        ([1], [2], 4, 1, [-1, 0, 1, -1], [0, 1, 1, 3]),
        ([0, 1], [0, 1], 2, 1, [-1, 0], [0, 1]),
        ([0] * 2000, range(1, 2001), 2001, 0, [0] + [1] * 2000, [0] * 2001),
    ],
    ids=["one vertex", "isolated ends", "only loops", "star"],
)
def test_named_graphs(device, directed, source, target, vertices, start, hops, labels):
    graph = build(device, source, target, directed=directed, num_vertices=vertices)
    assert host(tg.bfs(graph, start).distance).tolist() == hops
    assert host(tg.sssp(graph, start).distance).tolist() == [np.inf if h < 0 else h for h in hops]
    assert host(tg.connected_components(graph).labels).tolist() == labels
    assert host(tg.pagerank(graph).rank).sum() == pytest.approx(1, abs=1e-5)


def test_the_empty_graph(device):
    graph = build(device, [], [])
    assert (rows(graph), len(graph.degrees()), graph.number_of_edges()) == ([], 0, 0)
    assert (tg.connected_components(graph).count, len(tg.pagerank(graph))) == (0, 0)
    with pytest.raises(ValueError, match="source is 0, which is not a vertex"):
        tg.bfs(graph, 0)


@pytest.mark.large
@pytest.mark.parametrize("search", [tg.bfs, tg.sssp, tg.connected_components])
def test_a_path_of_a_million_vertices(device, search):
    path = np.arange(1_000_000)
    graph = build(device, path[:-1], path[1:], directed=False)
    if search is tg.connected_components:
        assert not host(search(graph).labels).any()
    else:
        assert np.array_equal(search(graph, 0).distance, path)


def test_a_zero_weight_cycle_still_gives_a_tree(device):
    graph = build(device, [3, 2, 1, 0], [2, 1, 0, 2], [5, 0, 0, 0])
    assert tg.sssp(graph, 3, predecessors=True).path_to(0) == [3, 2, 1, 0]


@pytest.mark.parametrize("directed", [True, False])
def test_an_unusable_weight_is_named_by_its_row(device, directed):
    def graph(bad):
        ends = [3, 0, 2, 1], [0, 2, 1, 3]
        return tg.Graph.from_edges(*ends, [1.0, 2.0, bad, 4.0], directed=directed).to(device)

    searches = [lambda g: tg.sssp(g, 0), lambda g: tg.distances(g, [0])]
    sums = [tg.pagerank, tg.leiden, tg.louvain, lambda g: tg.hits(g, weighted=True)]
    for call in searches + sums:
        with pytest.raises(ValueError, match=r"edge 2 has the weight -0\.5, but"):
            call(graph(-0.5))
    for call in sums:
        with pytest.raises(ValueError, match=r"edge 2 has the weight \+Inf, but"):
            call(graph(np.inf))


def test_unusable_weights_are_refused_unless_masked(device):
    for bad in (-1.0, np.nan):
        graph = build(device, [0, 0, 1], [1, 1, 2], [1.0, bad, 1.0])
        with pytest.raises(ValueError, match="negative or NaN"):
            tg.sssp(graph, 0)
        assert tg.sssp(graph.masked([True, False, True]), 0)[2] == 2
    with pytest.raises(ValueError, match=r"2\^53"):
        tg.sssp(build(device, [0, 1], [1, 2], [2**52, 2**52 + 1]), 0)


def test_tables_and_paths_use_ids(device):
    graph = tg.Graph.from_edges(["b", "c"], ["a", "b"]).to(device)
    paths = tg.bfs(graph, "b", predecessors=True)
    assert paths.to_arrow().to_pydict() == {
        "vertex": ["a", "b", "c"],
        "distance": [1, 0, -1],
        "predecessor": ["b", None, None],
    }
    assert (paths.path_to("a"), paths.path_to("c")) == (["b", "a"], [])
    assert "reached: 2" in repr(paths)
    assert tg.connected_components(graph).to_pandas()["component"].tolist() == ["a"] * 3
    with pytest.raises(ValueError, match="source is 'z', which is not a vertex"):
        tg.sssp(graph, "z")


@pytest.mark.large
@pytest.mark.parametrize("directed", [True, False])
def test_threads_and_devices_agree_on_a_large_skewed_graph(device, directed):
    rng = np.random.default_rng(1)
    source, target = (100_000 * rng.random((2, 1_000_000)) ** 4).astype(int)
    arrays = source, target, rng.integers(0, 100, len(source))

    def answers(graph):
        searches = [f(graph, 777, predecessors=True).to_arrow() for f in (tg.bfs, tg.sssp)]
        return searches, tg.connected_components(graph).to_arrow(), graph.edges().to_arrow()

    try:
        tg.set_num_threads(1)
        alone = build("cpu", *arrays, directed=directed)
        expected, ranks = answers(alone), tg.pagerank(alone).rank
        tg.set_num_threads(4)
        graph = build(device, *arrays, directed=directed)
        assert answers(graph) == expected
        assert np.abs(host(tg.pagerank(graph).rank) - ranks).sum() < 2e-6
    finally:
        tg.set_num_threads(None)
    verify_paths(graph, 777, tg.sssp(graph, 777, predecessors=True), unit=False)


@pytest.mark.gpu
@pytest.mark.hardware
@pytest.mark.alone
def test_more_arcs_than_32_bits_count():
    torch = pytest.importorskip("torch")
    if torch.cuda.mem_get_info()[0] < 60 * 2**30:
        pytest.skip("needs 60 GiB of free GPU memory")
    # A ring in which each vertex reaches the nearest 129 on either side.
    n, reach = 2**24, 129
    vertex = torch.arange(n, dtype=torch.int32, device="cuda")
    steps = torch.cat([vertex[1 : reach + 1], -vertex[1 : reach + 1]])
    targets = (vertex[:, None] + steps).remainder_(n).ravel()
    offsets = torch.arange(n + 1, device="cuda") * len(steps)
    graph = tg.Graph.from_csr(offsets, targets, directed=False, copy=False)
    assert 2 * graph.number_of_edges() == graph.number_of_edges(range(n)) == len(targets) > 2**32

    hops = (torch.minimum(vertex, n - vertex) + reach - 1) // reach
    for search in (tg.bfs, tg.sssp):
        assert (torch.from_dlpack(search(graph, 0).distance) == hops).all()
    assert tg.connected_components(graph).count == 1
    assert np.allclose(n * host(tg.pagerank(graph).rank), 1, rtol=1e-5)
    del graph, targets
    torch.cuda.empty_cache()


@every_graph
def test_searches_on_awkward_graphs(device, shape, form, directed):
    graph = awkward_graph(device, shape, form, directed)
    for search in (tg.bfs, tg.sssp) if graph.num_vertices else ():
        paths = search(graph, graph.vertex_ids[0], predecessors=True)
        verify_paths(graph, 0, paths, unit=search is tg.bfs)
        on_cpu = search(graph, graph.vertex_ids[0], predecessors=True, device="cpu")
        assert paths.to_arrow() == on_cpu.to_arrow()
    expected = nx.number_weakly_connected_components(as_networkx(graph))
    assert tg.connected_components(graph).count == expected


def test_pagerank_without_iterations_is_uniform(device):
    ranks = tg.pagerank(build(device, [0, 1], [2, 2]), alpha=0, tol=0, max_iter=0)
    assert (ranks.iterations, host(ranks.rank).tolist()) == (0, pytest.approx([1 / 3] * 3))


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("case", ["plain", "weighted", "given vectors", "masked"])
def test_pagerank_is_the_same_with_its_index_of_hubs(device, directed, case):
    size, rng = 140_000, np.random.default_rng(0)
    ends = rng.permutation(size)[(size * rng.random((2, 60_000)) ** 12).astype(int)]
    options = {"directed": directed, "num_vertices": size, "repeats": "keep"}
    graph = build(device, *ends, rng.integers(1, 9, 60_000), **options)
    if case == "masked":
        graph = graph.masked(rng.random(60_000) < 0.8)
    options, vectors = {"weighted": case == "weighted"}, np.full((3, size), 1 / size)
    if case == "given vectors":
        vectors = rng.dirichlet(np.ones(size), 3)
        options |= dict(zip(("start", "personalization", "dangling"), vectors, strict=True))

    (expected, restart, dangling), (source, target, weight) = vectors, arcs_of(graph)
    weight = weight if case == "weighted" else np.ones(len(source))
    portion = weight / np.bincount(source, weight)[source]
    for _ in range(4):
        flow = np.bincount(target, expected[source] * portion, size)
        expected = 0.85 * (flow + (1 - flow.sum()) * dangling) + 0.15 * restart
    ranks = tg.pagerank(graph, tol=0, max_iter=4, **options).rank
    np.testing.assert_allclose(host(ranks), expected, 1e-4)


def test_a_partition_is_a_subgraph(device):
    graph = tg.Graph.from_edges(["a", "b", "c", "a"], ["b", "c", "d", "c"], [1, 2, 4, 9])
    first, second = (part.to(device) for part in graph.partition(2))
    assert [tg.sssp(first, "a")[vertex] for vertex in "cd"] == [3, np.inf]
    assert tg.connected_components(second).sizes.tolist() == [1, 1, 2]
    assert tg.bfs(second, "c").device == device
