"""Graphs that do not fit the GPU."""

import ctypes
import functools
import gc
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import trackgraph as tg
from graphs.paging import STRATEGIES, answers, assert_same, least_limit, limit_for, skewed_graph
from support import EMULATED, host

pytestmark = pytest.mark.gpu

KINDS = {
    "directed": (True, None, False),
    "undirected": (False, None, False),
    "weighted": (False, "int32", False),
    "masked": (False, "float32", True),
    "directed, weighted and masked": (True, "float64", True),
    "beyond 32 bits": (True, "huge", False),
}
SHARES = [0, 0.1, 0.5, 0.9]
SIZE = {"vertices": 300, "edges": 9000} if EMULATED else {"vertices": 20_000, "edges": 300_000}


@functools.cache
def case(kind):
    """Return a graph, a function that masks it if it is to be, and the resident answers."""
    directed, weights, masked = KINDS[kind]
    size = SIZE | {"edges": SIZE["edges"] * (1 + directed)}
    graph = skewed_graph(len(kind), directed, weights, **size)
    mask = np.random.default_rng(1).random(graph.number_of_edges()) < 0.7
    view = (lambda whole: whole.masked(mask)) if masked else (lambda whole: whole)
    return graph, view, answers(view(graph.to("cuda")))


def every_case():
    """All combinations on a GPU. The emulator is slow, and takes each pair of two settings once."""
    axes = [list(enumerate(axis)) for axis in (KINDS, STRATEGIES, SHARES)]
    for (i, kind), (j, strategy), (k, share) in itertools.product(*axes):
        marks = [] if (i + j) % len(SHARES) == k else [pytest.mark.large]
        yield pytest.param(kind, strategy, share, marks=marks)


def paged(graph, share=0.5, strategy="", replace=True):
    return graph._within("cuda", limit_for(graph, share), strategy, share, replace)


@pytest.mark.parametrize(("kind", "strategy", "share"), list(every_case()))
def test_results_equal_the_resident_ones_within_the_limit(kind, strategy, share):
    graph, view, expected = case(kind)
    limit = limit_for(graph, share)
    gc.collect()
    tg.release_memory()
    before = tg.memory_usage().in_use
    within = view(graph._within("cuda", limit, strategy, share))
    assert share - 0.04 < within.resident_share <= share
    for _ in range(1 if EMULATED else 2):
        assert_same(answers(within), expected)
    assert tg.memory_usage().peak - before <= limit
    del within
    assert tg.memory_usage().in_use == before


def test_the_hub_is_larger_than_a_staging_buffer():
    graph = case("undirected")[0]
    # A buffer has at most 1/32 of the arcs, or one fragment of 512.
    assert graph.degrees().max() > max(2 * graph.number_of_edges() / 16, 512)


def test_the_least_limit_is_exact():
    graph, _, expected = case("weighted")
    least = least_limit(graph)
    with pytest.raises(MemoryError, match=f"memory_limit is {least - 1}, .* at least {least} b"):
        graph.to("cuda", memory_limit=least - 1)
    tg.release_memory()
    before = tg.memory_usage().in_use
    assert_same(answers(graph.to("cuda", memory_limit=least)), expected)
    assert 0.9 * least < tg.memory_usage().peak - before <= least


@pytest.mark.parametrize(
    ("device", "limit", "error", "message"),
    [
        ("cpu", 10**9, ValueError, "applies only to a GPU"),
        ("auto", 10**9, ValueError, "applies only to a GPU"),
        ("cuda", -1, ValueError, "memory_limit is -1"),
        ("cuda", "1 GB", TypeError, "memory_limit must be an integer"),
    ],
)
def test_bad_limits_are_refused(device, limit, error, message):
    with pytest.raises(error, match=message):
        tg.Graph.from_edges([0], [1]).to(device, memory_limit=limit)


@pytest.mark.parametrize(
    ("source", "target", "vertices"),
    [([], [], 1), ([0, 1], [0, 1], 2), ([2], [3], 6), ([0] * 2000, range(1, 2001), 2001)],
    ids=["one vertex", "only loops", "isolated at either end", "star"],
)
@pytest.mark.parametrize("directed", [True, False])
def test_awkward_graphs(source, target, vertices, directed):
    ends = np.array(source, int), np.array(target, int)
    graph = tg.Graph.from_edges(*ends, num_vertices=vertices, directed=directed)
    for strategy in ("", "gather"):
        assert_same(answers(paged(graph, 0, strategy)), answers(graph))


def test_an_empty_graph():
    graph = tg.Graph.from_csr([0], np.array([], int)).to("cuda", memory_limit=10**6)
    assert len(tg.pagerank(graph)) == tg.connected_components(graph).count == 0
    assert len(graph.degrees()) == 0


def test_transfers_are_reported():
    graph = case("undirected")[0]
    arcs = graph.number_of_edges(range(graph.num_vertices)) - sum(
        graph.edges()["source"] == graph.edges()["target"]
    )
    assert tg.bfs(graph, 0).transfers is tg.bfs(graph.to("cuda"), 0).transfers is None
    for strategy in ("direct", "gather", "stream"):
        half = paged(graph, 0.5, strategy)
        moved = tg.pagerank(half, tol=0, max_iter=3).transfers
        assert (moved.resident_share, moved.iterations) == (half.resident_share, 3)
        assert moved.bytes == 3 * 4 * round((1 - half.resident_share) * arcs)
    paths = tg.bfs(graph.to("cuda", memory_limit=2**62), 0)
    assert paths.transfers == tg.Transfers(1.0, 0, host(paths.distance).max() + 1)
    assert pickle.loads(pickle.dumps(paths)).transfers == paths.transfers


def test_spent_fragments_give_way():
    """In a band, a search spends the low fragments before it wants the high ones."""
    n, reach = 240, 24
    source = np.repeat(np.arange(n), reach)
    graph = tg.Graph.from_edges(source, (source + np.tile(np.arange(reach), n) + 1) % n)
    found = [tg.bfs(paged(graph, 0.5, "stream", replace), 0) for replace in (True, False)]
    assert found[0].transfers.bytes < found[1].transfers.bytes
    assert found[0].to_arrow() == found[1].to_arrow() == tg.bfs(graph, 0).to_arrow()


def test_views_share_the_memory_and_take_turns():
    graph, view, expected = case("directed, weighted and masked")
    whole = paged(graph)
    gc.collect()
    in_use = tg.memory_usage().in_use
    nested = view(whole).masked(np.arange(view(graph).number_of_edges()) % 2 == 0)
    graphs = [whole, view(whole), nested, paged(view(graph))]
    assert {g.device for g in graphs} == {"cuda:0"}
    wanted = [answers(graph), expected, answers(nested.to("cpu")), expected]
    with ThreadPoolExecutor(4) as pool:
        for found, right in zip(pool.map(answers, graphs), wanted, strict=True):
            assert_same(found, right)
    del graphs[-1]
    assert tg.memory_usage().in_use == in_use


def test_a_paged_graph_does_all_that_others_do():
    graph, _, expected = case("weighted")
    half = paged(graph.to("cuda"))
    assert half.to("cuda") is half
    assert "edges on the GPU" in repr(half)
    assert tg.bfs(half, 0, device="cpu").device == "cpu"
    assert_same(answers(half, device="cpu"), expected)
    assert sum(part.number_of_edges() for part in half.partition(2, 2)) == graph.number_of_edges()
    for other in (half, half.to("cpu"), pickle.loads(pickle.dumps(half)), paged(half, 0.1)):
        assert other.edges().to_arrow() == graph.edges().to_arrow()


def csr_of(graph):
    source, target, _ = graph.edge_arrays()
    order = source.argsort(kind="stable")
    return np.searchsorted(source[order], np.arange(graph.num_vertices + 1)), target[order]


def test_the_hosts_edges_are_read_in_place_and_kept_alive():
    offsets, targets = csr_of(case("directed")[0])
    nothing = paged(tg.Graph.from_csr(offsets, targets, copy=False), 0)
    targets[:] = 0  # Users must not, but it shows that there is no second copy.
    del offsets, targets
    gc.collect()
    assert (host(tg.bfs(nothing, 1).distance) >= 0).sum() == 2


def test_staging_takes_over_where_memory_cannot_be_pinned():
    graph, _, expected = case("directed")
    offsets, targets = csr_of(graph)
    # The driver refuses a range that overlaps one that is locked.
    cut = np.minimum(offsets, len(targets) - 1)
    holder = paged(tg.Graph.from_csr(cut, targets[:-1], copy=False))
    refused = paged(tg.Graph.from_csr(offsets, targets, copy=False), 0.5, "direct")
    assert_same(answers(refused), expected)
    assert holder.resident_share > 0

    # Direct reads move a mask's bits along with the targets, and gathering does not.
    def moved(whole):
        view = whole.masked(np.ones(graph.number_of_edges(), bool))
        return [tg.connected_components(view).transfers.bytes for _ in range(2)][1]

    assert moved(refused) == moved(paged(graph, 0.5, "gather")) < moved(paged(graph, 0.5, "direct"))


def test_components_leave_the_host_few_rows_to_gather():
    # So sparse that a part of the resident rows reaches far fewer vertices than all of them do.
    graph = tg.Graph.from_edges(*np.random.default_rng(0).integers(0, 4000, (2, 16_000)))
    graph = graph.to_undirected()
    gathered, direct = (tg.connected_components(paged(graph, 0.5, s)) for s in ("gather", "direct"))
    assert np.array_equal(host(gathered.labels), host(direct.labels))
    assert 0 < 2 * gathered.transfers.bytes < direct.transfers.bytes


def test_a_bottom_up_level_misses_no_row_of_a_list_that_fills_every_warp():
    # A centre has spokes, and most of them end in a tip, whose one arc alone can find it.
    spokes, tips = np.arange(1, 200_001), np.arange(200_001, 380_004)
    parents = np.r_[np.zeros_like(spokes), spokes[: len(tips)]]
    graph = tg.Graph.from_edges(parents, np.r_[spokes, tips], directed=False)
    paths = tg.bfs(graph._within("cuda", least_limit(graph), "direct"), 0, predecessors=True)
    np.testing.assert_array_equal(host(paths.predecessor)[1:], parents)
    # Only the rows of the centre and the tips were read.
    assert paths.transfers.bytes <= 4 * (len(spokes) + len(tips))


@pytest.mark.parametrize("memory_map", [False, True])
def test_a_binary_file_goes_from_disk_to_an_answer(tmp_path, memory_map):
    # Most of the file is a row that no search reaches.
    graph = case("directed")[0]
    offsets, targets = csr_of(graph)
    filler = np.zeros(1 << 22, np.int32)
    header = np.array([len(offsets), len(targets) + len(filler)])
    path = tmp_path / "large.bcsr"
    path.write_bytes(b"".join(a.tobytes() for a in (header, offsets, targets, filler)))
    limit = path.stat().st_size // 2
    within = tg.read_graph(path, memory_map=memory_map).to("cuda", memory_limit=limit)
    assert within.resident_share < 0.5
    hops = host(tg.bfs(within, 0).distance)
    np.testing.assert_array_equal(hops, np.r_[tg.bfs(graph, 0).distance, -1])


@pytest.mark.skipif(not EMULATED, reason="test_paged_at_scale.py does this on a real GPU")
def test_free_memory_is_the_default_limit():
    graph, _, expected = case("beyond 32 bits")
    leave_free = ctypes.CDLL("libcuda.so.1").emulatorLeaveFree
    room = limit_for(graph, 0.5) * 10 // 9
    tg.release_memory()
    leave_free(ctypes.c_long(room))
    try:
        moved = graph.to("cuda")
        assert 0.4 < moved.resident_share < 0.6
        assert_same(answers(moved), expected)
        del moved
        assert 0.4 < tg.sssp(graph, 0, device="cuda").transfers.resident_share < 0.6
        # With more, the rows and their transpose fit, but sorting them does not.
        tg.release_memory()
        leave_free(ctypes.c_long(4 * room))
        whole = graph.to("cuda")
        assert tg.bfs(whole, 0).transfers is None
        assert tg.bfs(whole, 0).to_arrow() == tg.bfs(graph, 0).to_arrow()
    finally:
        leave_free(ctypes.c_long(-1))


@pytest.mark.skipif(not EMULATED, reason="needs to set the free memory to the byte")
def test_more_free_memory_never_makes_a_call_fail():
    n = 3000
    tree = tg.Graph.from_edges(np.arange(1, n), np.arange(1, n) // 9, directed=False)
    leave_free, ways = ctypes.CDLL("libcuda.so.1").emulatorLeaveFree, set()
    try:
        for room in range(least_limit(tree) * 10 // 9 + 10, 190 * n, 10 * n):
            tg.release_memory()
            leave_free(ctypes.c_long(room))
            ways.add(tg.sssp(tree.to("cuda"), 0, predecessors=True).transfers is None)
    finally:
        leave_free(ctypes.c_long(-1))
    assert ways == {False, True}


@pytest.mark.parametrize(("directed", "vertices"), [(False, 1024), (True, 1025)])
def test_targets_that_are_streamed_again_and_again_travel_packed(directed, vertices):
    graph = skewed_graph(5, directed, vertices=vertices)
    paged = graph._within("cuda", limit_for(graph, 0.2), "stream")
    expected = tg.pagerank(graph, tol=0, max_iter=8).rank
    first, second = (tg.pagerank(paged, tol=0, max_iter=8) for _ in range(2))
    for ranks in (first, second):
        np.testing.assert_allclose(host(ranks.rank), expected, rtol=1e-5)
    assert second.transfers.bytes < 0.6 * first.transfers.bytes
    assert_same(answers(paged), answers(graph))
