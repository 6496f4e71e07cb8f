import os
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
    assert set(spread._ask(lambda part: part.device)) == {device}
    assert spread._facts()["workers"] == 2


def test_a_stored_graph_and_partitions(client, tmp_path):
    whole = awkward_graph("cpu", "sparse", "plain", False)
    tg.write_graph(tmp_path / "g.parquet", whole)
    assert_same_answers(
        tg.ClusterGraph.read_parquet(tmp_path / "g.parquet", client, device="cpu"), whole
    )
    named = awkward_graph("cpu", "sparse", "named", False)
    assert_same_answers(tg.ClusterGraph(named.partition(2, 2), client, device="cpu"), named)


def test_a_worker_that_is_killed_costs_no_answer(tmp_path, monkeypatch):
    folder = write_edges(tmp_path / "edges", np.arange(300), "i4")
    with two_workers() as client:
        spread = tg.ClusterGraph.read_parquet(folder, client, device="cpu")
        victim, ask, rounds = min(client.run(os.getpid).values()), tg.ClusterGraph._ask, []

        def ask_and_kill(*arguments):
            rounds.append(arguments)
            for answer in ask(*arguments):
                if len(rounds) == 3:
                    os.kill(victim, signal.SIGKILL)
                    rounds.append("killed")
                yield answer

        monkeypatch.setattr(tg.ClusterGraph, "_ask", ask_and_kill)
        assert tg.sssp(spread, 5).to_arrow() == tg.sssp(tg.read_graph(folder), 5).to_arrow()
        assert "killed" in rounds[:-1]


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


def test_a_part_that_dask_moves_goes_to_its_new_workers_device(device):
    graph = tg.Graph.from_edges([0, 1, 2], [1, 2, 3])
    with one_process() as client:
        spread = tg.ClusterGraph(graph.partition(2), client, device=device.removesuffix(":0"))
        client.replicate(spread._shares)
        assert all(len(holders) == 2 for holders in client.who_has(spread._shares).values())
        assert set(spread._ask(lambda part: part.device)) == {device}
        assert tg.bfs(spread, 0)[3] == 3
