import os
import pickle
import signal
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from graphs.awkward import awkward_graph
from graphs.cluster import one_process
from scaling.test_cluster import two_workers
from trackgraph._bridge import frame
from trackgraph._graphs.owners import Owners

tcp = pytest.importorskip("distributed.comm.tcp")


@pytest.fixture(scope="module")
def client():
    with two_workers() as client:
        yield client


def write_edges(folder, ids, weights, files=3):
    rng = np.random.default_rng(0)
    source, target = np.asarray(ids)[(len(ids) * rng.random((2, 600)) ** 2).astype(int)]
    columns = {"source": source, "target": target}
    if weights:
        columns["weight"] = (rng.integers(0, 4, 600) * (0.1 if "f" in weights else 1)).astype(
            weights
        )
    folder.mkdir()
    for i in range(files):
        pq.write_table(pa.table(columns)[i::files], folder / f"part-{i}.parquet", row_group_size=70)
    return folder


def assert_same_answers(spread, whole):
    ids = whole.vertex_ids
    assert spread.vertex_ids.tolist() == ids.tolist()
    assert spread.number_of_edges() == whole.number_of_edges()
    assert (
        spread.degrees(ids[:9], direction="in").tolist()
        == whole.degrees(ids[:9], direction="in").tolist()
    )
    for call, options in [
        (tg.bfs, {"source": ids[5], "predecessors": True}),
        (tg.bfs, {"sources": ids[[20, 90]], "direction": "in", "max_depth": 2}),
        (tg.bfs, {"source": ids[5], "target": ids[0]}),
        (tg.sssp, {"source": ids[5], "predecessors": True}),
        (tg.sssp, {"sources": ids[[20, 90]], "direction": "in", "cutoff": 2, "predecessors": True}),
        (tg.sssp, {"source": ids[5], "target": ids[0]}),
        (tg.connected_components, {}),
    ]:
        assert call(spread, **options).to_arrow() == call(whole, **options).to_arrow(), options
    for options in (
        {},
        {"weighted": True, "personalization": {ids[3]: 2, ids[9]: 1}, "dangling": {ids[0]: 1}},
    ):
        found, expected = (
            tg.pagerank(g, tol=1e-2, dtype="float64", **options) for g in (spread, whole)
        )
        np.testing.assert_allclose(found.rank, expected.rank, rtol=1e-10)
        assert (found.iterations, found.converged) == (expected.iterations, True)


@pytest.mark.parametrize(
    ("ids", "weights", "directed"),
    [
        (np.arange(-50, 250) * 10**12, "i8", True),
        ([f"v{i}" for i in range(300)], "f4", False),
        (np.arange(300, dtype="u8") + np.uint64(2**63), None, False),
    ],
)
def test_one_machines_answers(client, device, tmp_path, ids, weights, directed):
    folder = write_edges(tmp_path / "edges", ids, weights)
    spread = tg.ClusterGraph.read_parquet(
        folder, client, directed=directed, device=device.removesuffix(":0")
    )
    assert_same_answers(spread, tg.read_graph(folder, directed=directed))
    assert devices_of(spread) == {device}
    assert spread._facts()["workers"] == 2


def test_a_stored_graph_and_partitions(client, tmp_path):
    whole = awkward_graph("cpu", "sparse", "plain", False)
    tg.write_graph(tmp_path / "g.parquet", whole)
    assert_same_answers(
        tg.ClusterGraph.read_parquet(tmp_path / "g.parquet", client, device="cpu"), whole
    )
    named = awkward_graph("cpu", "sparse", "named", False)
    assert_same_answers(tg.ClusterGraph(named.partition(2, 2), client, device="cpu"), named)


@pytest.fixture(scope="module")
def three_workers():
    with one_process(workers=3) as client:
        yield client


def devices_of(spread):
    owners = spread._owners()
    return set(owners.gather(owners.each(lambda part, own: part.device)))


@pytest.mark.parametrize(
    ("shape", "directed"),
    [("isolated vertices", True), ("only loops", False), ("repeats both ways", False)],
)
def test_graphs_that_leave_some_workers_without_arcs(three_workers, shape, directed):
    whole = awkward_graph("cpu", shape, "plain", directed)
    spread = tg.ClusterGraph(whole.partition(2, 2), three_workers, device="cpu")
    assert spread.number_of_edges() == whole.number_of_edges()
    for chosen in (None, [1, 2, 1], range(1, 3)):
        assert spread.degrees(chosen).tolist() == whole.degrees(chosen).tolist()
        assert spread.number_of_edges(chosen) == whole.number_of_edges(chosen)
    for search in (tg.bfs, tg.sssp):
        found, expected = (search(g, 1, predecessors=True).to_arrow() for g in (spread, whole))
        assert found == expected
    assert tg.connected_components(spread).to_arrow() == tg.connected_components(whole).to_arrow()
    np.testing.assert_allclose(tg.pagerank(spread).rank, tg.pagerank(whole).rank, atol=1e-6)


def test_the_workers_get_similar_shares_of_a_skewed_graph(three_workers):
    ends = (50_000 * np.random.default_rng(0).random((2, 1_000_000)) ** 3).astype(int)
    whole = tg.Graph.from_edges(*ends, num_vertices=50_000, repeats="keep")
    owners = tg.ClusterGraph(whole.partition(2), three_workers, device="cpu")._owners()
    arcs = owners.gather(owners.each(lambda part, own: part.number_of_edges()))
    assert arcs == [whole.degrees(direction="in")[own].sum() for own in owners.ranges]
    assert sum(arcs) == 1_000_000
    assert max(arcs) < 400_000


def test_a_round_uses_the_threads_of_its_worker(client):
    def threads(part, own):
        return frame.default_threads.get()

    owners = tg.ClusterGraph(tg.Graph.from_edges([0], [1]).partition(1), client)._owners()
    assert owners.gather(owners.each(threads)) == [1, 1]


def test_the_clients_traffic_in_a_round_does_not_grow_with_the_vertices(client, monkeypatch):
    """The scheduler is in this process too, so its traffic is counted as well."""
    counted, to_frames, from_frames = [], tcp.to_frames, tcp.from_frames

    async def writing(*arguments, **options):
        frames = await to_frames(*arguments, **options)
        counted.extend(memoryview(each).nbytes for each in frames)
        return frames

    async def reading(frames, *arguments, **options):
        counted.extend(memoryview(each).nbytes for each in frames)
        return await from_frames(frames, *arguments, **options)

    def traffic(call, rounds):
        counted.clear()
        call(rounds)
        return sum(counted)

    # Vertex 0 leads to a first layer, and each further round reaches a whole layer of 100,000.
    width, layers = 100_000, 6
    target = np.arange(1, width * layers + 1)
    whole = tg.Graph.from_edges(np.maximum(target - width, 0), target)
    spread = tg.ClusterGraph(whole.partition(2), client, device="cpu")
    monkeypatch.setattr(tcp, "to_frames", writing)
    monkeypatch.setattr(tcp, "from_frames", reading)
    for call in (
        lambda rounds: tg.bfs(spread, 0, max_depth=rounds, predecessors=True),
        lambda rounds: tg.sssp(spread, 0, cutoff=rounds),
        lambda rounds: tg.pagerank(spread, tol=0, max_iter=rounds),
    ):
        few, many = traffic(call, 2), traffic(call, layers)
        assert few > 4 * whole.num_vertices  # the result
        assert (many - few) / (layers - 2) < width


def test_a_worker_that_is_killed_costs_no_answer(tmp_path, monkeypatch):
    folder = write_edges(tmp_path / "edges", np.arange(300), "i4")
    whole, gather, verdicts = tg.read_graph(folder), Owners.gather, []

    def kill_after_two_rounds(owners, futures):
        if (result := gather(owners, futures)) is False:
            verdicts.append(result)
            if len(verdicts) == 3:
                worker = owners._workers[-1]
                os.kill(client.run(os.getpid, workers=[worker])[worker], signal.SIGKILL)
        return result

    monkeypatch.setattr(Owners, "gather", kill_after_two_rounds)
    with two_workers() as client:
        spread = tg.ClusterGraph.read_parquet(folder, client, device="cpu")
        found, expected = (tg.sssp(g, 5, predecessors=True) for g in (spread, whole))
        assert found.to_arrow() == expected.to_arrow()
        assert len(verdicts) > 5

        verdicts.clear()
        client.wait_for_workers(2)
        disturbed = tg.pagerank(spread, tol=0, max_iter=10)
        assert len(verdicts) == 10
        assert np.array_equal(disturbed.rank, tg.pagerank(spread, tol=0, max_iter=10).rank)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"target": [2]}, "odd.parquet: an edge needs a source and a target"),
        (
            {"source": [1], "target": [2], "Type": ["Undirected"]},
            "Type is not read here; pass directed",
        ),
        ({"source": pa.array([1], pa.uint64()), "target": [-2]}, "odd.parquet: no one type holds"),
        ({"source": [1, None], "target": [2, 3]}, "odd.parquet.*'source' has missing values"),
        ({"source": ["a"], "target": ["b"]}, "some ids are strings"),
        ({"source": [0.5], "target": [1.0]}, "integers or strings"),
        ({"source": [1], "target": [2], "weight": [3]}, "all files have a column 'weight'"),
    ],
)
def test_a_bad_file_is_named(client, tmp_path, columns, message):
    pq.write_table(
        pa.table(columns), write_edges(tmp_path / "edges", range(9), None) / "odd.parquet"
    )
    with pytest.raises((TypeError, ValueError), match=message):
        tg.ClusterGraph.read_parquet(tmp_path / "edges", client, device="cpu")


def test_files_without_edges(client, tmp_path):
    pq.write_table(pa.table({"source": [1], "target": [2]})[:0], tmp_path / "none.parquet")
    spread = tg.ClusterGraph.read_parquet(tmp_path, client, device="cpu")
    assert (
        spread.num_vertices,
        tg.connected_components(spread).count,
        len(tg.pagerank(spread)),
    ) == (0, 0, 0)


def test_weights_in_the_names_of_folders_are_not_lost(client, tmp_path):
    edges = pa.table({"source": [1, 2], "target": [2, 3], "weight": [5, 7]})
    pq.write_to_dataset(edges, tmp_path, partition_cols=["weight"])
    with pytest.raises(ValueError, match="the weight must be a column"):
        tg.ClusterGraph.read_parquet(tmp_path, client)


def test_a_cutoff_is_rounded_as_the_weights_are(client, tmp_path):
    graph = tg.Graph.from_edges([0, 0], [1, 2], np.float32([0.1, 0.11]), directed=False)
    tg.write_graph(tmp_path / "g.parquet", graph)
    paths = tg.sssp(tg.ClusterGraph.read_parquet(tmp_path, client), 1, cutoff=0.1)
    assert np.isfinite(paths.distance).tolist() == [True, True, False]


@pytest.mark.parametrize("names", [("source", "target", "Weight"), ("dst", "src", "length")])
def test_columns_have_the_names_that_one_machine_knows(client, tmp_path, names):
    pq.write_table(pa.table([[0, 1], [1, 2], [10, 20]], names), tmp_path / "g.parquet")
    spread, whole = tg.ClusterGraph.read_parquet(tmp_path, client), tg.read_graph(tmp_path)
    assert whole.weighted
    assert tg.sssp(spread, 1).to_arrow() == tg.sssp(whole, 1).to_arrow()


def test_mirrors_merge_only_if_the_rows_of_every_part_have_them(client, tmp_path):
    edges = pa.table({"source": [0, 1], "target": [1, 0], "weight": [4, 4]})
    for other in range(2, 6):  # The row without a mirror lands in either part.
        alone = pa.table({"source": [1, 2, 3, 4], "target": [other, 2, 3, 4], "weight": [6] * 4})
        pq.write_table(pa.concat_tables([edges, alone]), tmp_path / f"{other}.parquet")
        spread = tg.ClusterGraph.read_parquet(tmp_path / f"{other}.parquet", client, directed=False)
        assert spread.number_of_edges() == 6


def test_it_is_not_rebuilt_from_files_that_have_changed(tmp_path):
    def write(step):
        ring = {"source": np.arange(50), "target": (np.arange(50) + step) % 50}
        pq.write_table(pa.table(ring), tmp_path / "g.parquet", compression="none")
        os.utime(tmp_path / "g.parquet", (0, 0))

    def replace_worker():
        client.cluster.scale(0)
        while client.cluster.workers:
            time.sleep(0.01)
        client.cluster.scale(1)

    with one_process(workers=1) as client:
        write(1)
        spread = tg.ClusterGraph.read_parquet(tmp_path, client, device="cpu")
        write(1)
        replace_worker()
        assert tg.bfs(spread, 0)[2] == 2
        write(2)  # The file has the same size and time.
        replace_worker()
        with pytest.raises(RuntimeError, match=r"g\.parquet has changed"):
            spread.number_of_edges()


def test_partitions_that_were_given_directly_are_lost_with_their_worker():
    with one_process() as client:
        partitions = tg.Graph.from_edges([0, 1, 2], [1, 2, 3]).partition(2)
        spread = tg.ClusterGraph(partitions, client, device="cpu")
        client.sync(client.cluster.workers[0].close)
        for call in (tg.pagerank, tg.connected_components, lambda graph: tg.bfs(graph, 0)):
            with pytest.raises(RuntimeError, match="lost with their worker"):
                call(spread)


def test_a_part_that_dask_moves_goes_to_its_new_workers_device(device):
    graph = tg.Graph.from_edges([0, 1, 2], [1, 2, 3])
    with one_process() as client:
        spread = tg.ClusterGraph(graph.partition(2), client, device=device.removesuffix(":0"))
        client.replicate(spread._layout.blocks)
        assert all(len(holders) == 2 for holders in client.who_has(spread._layout.blocks).values())
        assert devices_of(spread) == {device}
        assert tg.bfs(spread, 0)[3] == 3


def test_the_partitions_must_make_up_one_graph(client):
    parts = tg.Graph.from_edges(list("abcd"), list("bcda")).partition(2, 2)
    for wrong in (parts[:3], [*parts, parts[0]]):
        with pytest.raises(ValueError, match="give each part of the graph once"):
            tg.ClusterGraph(wrong, client, device="cpu")
    other = tg.Graph.from_edges(list("wxyz"), list("xyzw")).partition(1)
    with pytest.raises(ValueError, match="differ in their vertices"):
        tg.ClusterGraph([*parts, *other], client, device="cpu")
    loaded = [pickle.loads(pickle.dumps(part)) for part in parts]
    assert tg.ClusterGraph(loaded, client, device="cpu").number_of_edges() == 4


def test_a_bad_weight_is_not_named_by_its_number_within_a_part(client):
    whole = tg.Graph.from_edges([3, 2, 1, 0], [0, 1, 2, 3], [1.0, 2.0, 3.0, -4.0])
    with pytest.raises(ValueError, match=r"^the graph has a negative or NaN weight"):
        tg.sssp(tg.ClusterGraph(whole.partition(2), client, device="cpu"), 0)
