"""Building graphs, degrees, masks and partitions."""

import pickle
import re
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

import trackgraph as tg
from graphs.edge_rules import expected_edges, rows
from support import CASES, host, placed


def build(device, source, target, weights=None, **options):
    """Build a graph on the device itself."""
    arrays = [placed(device, np.asarray(a, getattr(a, "dtype", int))) for a in (source, target)]
    graph = tg.Graph.from_edges(
        *arrays, None if weights is None else placed(device, weights), **options
    )
    assert graph.device == device
    return graph


def random_edges(seed):
    """Edges with repeats, loops, zero weights and sometimes a hub that fills several pieces."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, [4, 40, 300, 2500][seed % 4]))
    m = int(n * rng.choice([0.3, 1, 2, 6]))
    source, target = rng.integers(0, n, (2, m)).astype(rng.choice(["i4", "i8"]))
    if seed % 8 == 3:
        source[::2] = target[1::4] = n // 2
    weights = [
        None,
        rng.integers(0, 4, m),
        rng.integers(0, 2**31, m),
        rng.integers(0, 2**40, m),
        rng.choice([0, 1e-30, 0.1, 0.3, 7], m).astype("f4"),
        rng.random(m),
    ][rng.integers(6)]
    options = {"directed": bool(rng.integers(2))}
    options["repeats"] = [None, None, "keep", "min", "max"][rng.integers(5)]
    if seed % 5 == 1:  # Every row gets a mirror.
        source, target = np.r_[source, target], np.r_[target, source]
        weights = None if weights is None else np.tile(weights, 2)
    if seed % 3 == 1:
        order = np.lexsort([target, source])
        source, target, weights = (a if a is None else a[order] for a in (source, target, weights))
    return source, target, weights, options | {"num_vertices": n}


def plain_edges(source, target, weights, directed, repeats, **_):
    columns = (a.tolist() for a in (source, target, weights) if a is not None)
    return expected_edges(zip(*columns, strict=True), directed, repeats)


def plain_degrees(edges, n, directed, direction):
    ends = [0, 1] if not directed else [0] if direction == "out" else [1]
    counts = Counter(edge[end] for edge in edges for end in ends)
    return np.array([counts[vertex] for vertex in range(n)], int)


def check_counts(device, graph, parts, edges, rng):
    n = graph.num_vertices
    assert sum(part.number_of_edges() for part in parts) == len(edges)
    listed, span = rng.integers(0, n, 20), range(*sorted(rng.integers(0, n + 1, 2)))
    for direction in ("out", "in"):
        expected = plain_degrees(edges, n, graph.directed, direction)
        for vertices, index in (
            (None, slice(None)),
            (span, span),
            (placed(device, listed), listed),
        ):
            degrees = sum(host(part.degrees(vertices, direction=direction)) for part in parts)
            assert np.array_equal(degrees, expected[index])
            if vertices is not None:
                total = sum(part.number_of_edges(vertices, direction=direction) for part in parts)
                assert total == expected[index].sum()


def test_random_graphs_masks_and_partitions(device):
    for seed in range(CASES // 15):
        *arrays, options = random_edges(seed)
        rng, graph = np.random.default_rng(seed), build(device, *arrays, **options)
        assert rows(graph) == plain_edges(*arrays, **options), seed
        for _ in range(3):  # the graph, a view, and a view of that
            edges = rows(graph)
            check_counts(device, graph, [graph], edges, rng)
            parts = [part.to(device) for part in graph.partition(*rng.integers(1, 4, 2))]
            check_counts(device, graph, parts, edges, rng)
            mask = rng.random(len(edges)) < 0.7
            graph = graph.masked(placed(device, mask))
            assert rows(graph) == [edge for edge, kept in zip(edges, mask, strict=True) if kept]


@pytest.mark.parametrize("length", [31, 32, 33, 64, 65, 256, 257])
@pytest.mark.parametrize("offset", [0, 3])
def test_packed_masks(device, length, offset):
    graph = build(device, [0] * length, range(1, length + 1))
    bits = np.arange(length + offset) % 3 != 1
    view = graph.masked(pa.array(bits)[offset:])
    assert host(view.degrees(direction="in"))[1:].tolist() == bits[offset:].tolist()
    assert view.number_of_edges([0]) == bits[offset:].sum()
    with pytest.raises(ValueError, match=f"mask has {length + 1} entries, but there are {length}"):
        graph.masked(pa.array([True] * (length + 1)))


def test_a_mask_may_follow_the_users_own_list(device):
    source, target = [5, 9, 5, 7], [9, 5, 7, 9]
    graph = build(device, source, target, directed=False, renumber=True)
    assert rows(graph.masked([False, True, False, True], edges=(source, target))) == [
        (5, 9),
        (7, 9),
    ]
    edge_index = placed(device, [[1, 0], [2, 1]])
    assert rows(build(device, [0, 1], [1, 2]).masked([True, False], edges=edge_index)) == [(1, 2)]


def test_renumbering(device):
    ids = np.array([-(2**63), -7, 3, 2**32 + 1, 2**63 - 1])
    graph = build(device, ids[[4, 1, 0]], ids[[2, 3, 1]], renumber=True)
    assert np.array_equal(graph.vertex_ids, ids)
    assert rows(graph) == [(2**63 - 1, 3), (-7, 2**32 + 1), (-(2**63), -7)]
    assert graph.positions([3, -7]).tolist() == [2, 1]
    assert host(graph.degrees(range(-10, 10))).tolist() == [1, 0]
    with pytest.raises(ValueError, match=r"ids\[1\] is 4, which is not a vertex"):
        graph.positions([3, 4])
    for seed in range(8):
        source, target = np.random.default_rng(seed).integers(0, 10 ** (2 + seed), (2, 3000))
        graph = build(device, source, target, renumber=True)
        assert rows(graph) == plain_edges(source, target, None, True, None)


@pytest.mark.parametrize("ids", [["b", "é", "a"], np.uint64([5, 2**64 - 1, 2])])
def test_strings_and_unsigned_ids_are_renumbered_too(ids):
    graph = tg.Graph.from_edges(ids[:2], pa.array(ids[1:]), renumber=True)
    assert graph.vertex_ids.tolist() == sorted(ids)
    assert tg.bfs(graph, ids[0])[ids[2]] == 2


@pytest.mark.parametrize("ids", [np.int64([-(2**63), -1, 7]), np.uint64([0, 7, 2**64 - 1])])
def test_more_ids_than_vertices_are_looked_up_like_a_few(ids):
    graph = tg.Graph.from_edges(ids[:2], ids[1:], renumber=True)
    wanted = [2, 0, 1, 1, 2, 0]
    assert graph.positions(ids[wanted]).tolist() == wanted
    # It has the same bits as one of the ids.
    stranger = np.uint64(2**64 - 1) if ids.dtype == np.int64 else np.int64(-1)
    with pytest.raises(ValueError, match=rf"ids\[4\] is {stranger}, which is not a vertex"):
        graph.positions(np.array([7, 7, 7, 7, stranger], stranger.dtype))


@pytest.mark.parametrize("layout", ["coo", "csr", "csc", "lil", "dok"])
def test_a_matrix_sums_its_duplicates_and_loses_neither_triangle(layout):
    entries = [4, 5, 7, 1], ([1, 1, 0, 2], [0, 0, 1, 2])
    matrix = scipy.sparse.coo_array(entries, shape=(3, 3)).asformat(layout)
    stored = matrix.nnz
    assert rows(tg.Graph.from_scipy(matrix)) == [(0, 1, 7), (1, 0, 9), (2, 2, 1)]
    assert rows(tg.Graph.from_scipy(matrix, directed=False)) == [(0, 1, 7), (0, 1, 9), (2, 2, 1)]
    assert rows(tg.Graph.from_scipy(matrix + matrix.T, directed=False)) == [(0, 1, 16), (2, 2, 2)]
    assert matrix.nnz == stored


def test_csr_rows_are_taken_as_they_are(device):
    arrays = [0, 4, 6, 7], np.int32([2, 1, 1, 0, 0, 0, 0]), [1.0, 5.0, 3.0, 9.0, 3.0, 5.0, 1.0]
    graph = tg.Graph.from_csr(*(placed(device, a) for a in arrays), directed=False)
    assert rows(graph) == [(0, 2, 1), (0, 1, 5), (0, 1, 3), (0, 0, 9)]
    assert tg.sssp(graph.masked([True, True, False, False]), 1)[2] == 6


@pytest.mark.parametrize("copy", [True, False])
def test_csr_is_borrowed_only_on_request(device, copy):
    targets = placed(device, np.int32([1]))
    graph = tg.Graph.from_csr(placed(device, [0, 1, 1]), targets, copy=copy)
    targets[:] = placed(device, np.int32([0]))
    assert rows(graph) == [(0, 1 if copy else 0)]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (([0, 2, 1], [0]), "offsets[2] is 1, but offsets must rise"),
        (([1, 1], [0]), "offsets[0] is 1"),
        (([0, 1], [1]), "targets[0] is 1, but there are only 1 vertices"),
        (([0, 1], [2**32]), "targets[0] is 4294967296"),
        (([0, 1, 1], [1]), "must list both directions"),
        (([0, 1, 2], [1, 0], [1.0, 2.0]), "with equal weights"),
        (([0, 1], [0], [1.0, 2.0]), "weights has 2 entries"),
    ],
)
def test_bad_csr_is_named(device, arrays, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        tg.Graph.from_csr(*(placed(device, a) for a in arrays), directed=False)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ([1, 2**32], {}, "target[1] is 4294967296, which cannot be a vertex index; use renumber"),
        ([-1, 1], {}, "target[0] is -1, which cannot be a vertex index; use renumber"),
        ([1, 2], {"num_vertices": 2}, "target[1] is 2, but num_vertices is lower"),
        ([1], {}, "target has 1 entries, but there are 2 edges"),
    ],
)
def test_bad_edges_are_named(device, target, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        build(device, [0, 1], target, **options)


def test_unknown_vertices_are_named(device):
    graph = build(device, [0], [1])
    with pytest.raises(ValueError, match=r"vertices\[1\] is 2, but the graph has 2 vertices"):
        graph.degrees(placed(device, [0, 2]))
    with pytest.raises(ValueError, match="direction"):
        graph.number_of_edges(direction="both")


def test_graphs_come_from_other_libraries():
    table = pd.DataFrame({"from": ["x", "y"], "to": ["y", "z"], "km": [0.0, 2.0]})
    expected = [("x", "y", 0.0), ("y", "z", 2.0)]
    for columns in (table, table.astype({"to": object}), pa.table(table), table.to_dict("list")):
        assert (
            rows(tg.Graph.from_table(columns, source="from", target="to", weight="km")) == expected
        )

    other = nx.from_pandas_edgelist(table, "from", "to", "km")
    other.add_node("alone")
    graph = tg.Graph.from_networkx(other, weight="km")
    assert (rows(graph), graph.directed, graph.num_vertices) == (expected, False, 4)

    matrix = scipy.sparse.coo_array(([0.0, 1.0, 1.0], ([0, 1, 1], [1, 2, 2])), shape=(4, 4))
    assert rows(tg.Graph.from_scipy(matrix)) == [(0, 1, 0.0), (1, 2, 2.0)]


def test_a_view_outlives_its_graph_and_everything_pickles(device):
    view = build(device, [3, 5, 9], [5, 9, 9], [1, 2, 3], renumber=True).masked([True, False, True])
    for clone in (
        view,
        view.to("cpu"),
        view.to("cpu").to(device),
        pickle.loads(pickle.dumps(view)),
    ):
        assert rows(clone) == [(3, 5, 1), (9, 9, 3)]
    (part,) = pickle.loads(pickle.dumps(view.partition(1)))
    assert part.degrees([9, 5]).tolist() == [1, 0]
    assert pickle.loads(pickle.dumps(tg.sssp(view, 3)))[5] == 1


def test_a_sparse_partition_stores_only_its_rows():
    (part,) = tg.Graph.from_edges([0, 99_999], [1, 1], renumber=False).partition(1)
    assert "stored rows: 2" in repr(part)
