import numpy as np
import pyarrow as pa
import pytest

import trackgraph as tg
from scaling.test_cluster import client, two_workers  # noqa: F401

VERTICES = 500


def random_graph(directed=True):
    rng = np.random.default_rng(5)
    source, target = (VERTICES * rng.random((2, 4000)) ** 3).astype(np.int32)
    return tg.Graph.from_edges(source, target, directed=directed, num_vertices=VERTICES)


def partition_of_random_graph(index):
    return random_graph().partition(2, 2)[index]


def assert_same_answers(spread, graph):
    for vertices in (None, range(20, 300), [7, 499, 7, 0], []):
        for direction in ("out", "in"):
            edges = spread.number_of_edges(vertices, direction=direction)
            assert edges == graph.number_of_edges(vertices, direction=direction)
            degrees = spread.degrees(vertices, direction=direction)
            assert degrees.dtype == np.int64
            assert np.array_equal(degrees, graph.degrees(vertices, direction=direction))


@pytest.mark.parametrize("directed", [True, False])
def test_workers_answer_as_the_whole_graph_does(client, device, directed):  # noqa: F811
    graph = random_graph(directed)
    spread = tg.ClusterGraph(graph.partition(3, 4), client, device=device.removesuffix(":0"))
    assert_same_answers(spread, graph)
    assert "workers: 2" in repr(spread)
    if device != "cpu":
        assert all(usage.in_use for usage in client.run(tg.memory_usage).values())


def test_mistakes_are_raised_on_the_client(client):  # noqa: F811
    partitions = random_graph().partition(2, 2)
    with pytest.raises(ValueError, match=r"vertices\[1\] is 500"):
        tg.ClusterGraph(partitions, client).degrees([0, VERTICES])
    with pytest.raises(ValueError, match="device is"):
        tg.ClusterGraph(partitions, client, device="tpu")
    with pytest.raises(TypeError, match=r"partitions\[0\] must be an EdgePartition"):
        tg.ClusterGraph([3], client)
    with pytest.raises(ValueError, match="partitions is empty"):
        tg.ClusterGraph([], client)


def test_a_lost_worker_gives_the_right_answer_or_none():
    with two_workers() as own:
        made = tg.ClusterGraph(own.map(partition_of_random_graph, range(4)), own)
        sent = tg.ClusterGraph(random_graph().partition(2, 2), own)
        own.restart_workers(list(own.nthreads()))
        assert_same_answers(made, random_graph())
        with pytest.raises(RuntimeError, match="lost"):
            sent.degrees()


def test_string_ids(client):  # noqa: F811
    spread = tg.ClusterGraph(
        tg.Graph.from_edges(["a", "a", "b"], ["b", "c", "c"]).partition(2), client
    )
    assert spread.degrees(["b", "a"]).tolist() == [1, 2]
    assert spread.number_of_edges(pa.array(["c"]), direction="in") == 2
