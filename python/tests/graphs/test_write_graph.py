import re

import networkx as nx
import numpy as np
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from graphs.awkward import (
    awkward_graph,
    every_graph,
)
from support import edges_of


def contents(graph):
    edges = graph.edges().to_arrow()
    return (
        [tuple(row.values()) for row in edges.to_pylist()],
        graph.vertex_ids.tolist(),
        graph.directed,
    )


def written(path, graph, drop=(), **options):
    tg.write_graph(path, graph, drop=drop)
    return tg.read_graph(path, **options)


@every_graph
def test_parquet_brings_it_back_whole(device, tmp_path, shape, form, directed):
    graph = awkward_graph(device, shape, form, directed)
    back = written(tmp_path / "g.parquet", graph)
    assert contents(back) == contents(graph)
    assert back.edges().to_arrow().schema == graph.edges().to_arrow().schema


@pytest.mark.parametrize(
    "ids",
    [
        ["", "007", "é\n"],
        [-5, 0, 2**62],
        [0.5, 1.5, 2.0],
        np.array([1, 2**63, 2**64 - 1], np.uint64),
    ],
)
@pytest.mark.parametrize("weights", [np.float32([0.1]), np.float64([2]), np.int64([2**40]), None])
@pytest.mark.parametrize("vertices", [2, 3])
def test_parquet_keeps_ids_and_types(tmp_path, ids, weights, vertices):
    graph = tg.Graph.from_edges(ids[1:2], ids[:1], weights, vertices=ids[:vertices])
    back = written(tmp_path / "g.parquet", graph)
    assert contents(back) == contents(graph)
    assert back._integer_weights == graph._integer_weights
    assert back.edges().to_arrow().schema == graph.edges().to_arrow().schema


def test_a_later_format_is_refused(tmp_path):
    tg.write_graph(path := tmp_path / "g.parquet", tg.Graph.from_edges([0], [1]))
    table = pq.read_table(path)
    pq.write_table(
        table.replace_schema_metadata(table.schema.metadata | {b"trackgraph.format": b"99"}), path
    )
    with pytest.raises(ValueError, match="upgrade trackgraph"):
        tg.read_graph(path)


@pytest.mark.parametrize("name", ["g.csv", "g.tsv", "g.txt", "g.edges.gz"])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(
    "ids",
    [
        [-3, 5, 2**60],
        ["007", "7", "1e3"],
        ["a b", 'say "x"', "c,d;e"],
        ["#a", "%b", "=1+1"],
        ["alice", "bob", "42"],
        ["NA", "nan", "#N/A"],
        ["source", "target", "weight"],
        ["ä", "a\u200db", "日本"],
        ["@a", "'@a", "-1"],
        ["a\\", "'b'", "{c}"],
    ],
)
def test_ids_in_text_read_back(tmp_path, name, directed, ids):
    for weights in (None, np.float32([0.1, 1e-30, 3])):
        graph = tg.Graph.from_edges(
            ids, ids[1:] + ids[:1], weights, directed=directed, renumber=True
        )
        assert contents(written(tmp_path / name, graph)) == contents(graph)


@pytest.mark.parametrize("directed", [True, False])
def test_other_tools_read_the_files(tmp_path, directed):
    import pandas as pd
    import scipy.io

    graph = awkward_graph("cpu", "ring of cliques", "plain", directed)
    for ending in ("mtx", "csv", "txt"):
        tg.write_graph(tmp_path / f"g.{ending}", graph)
    assert (scipy.io.mmread(tmp_path / "g.mtx", spmatrix=False) != graph.to_scipy()).nnz == 0
    assert contents(
        tg.Graph.from_table(pd.read_csv(tmp_path / "g.csv"), weight="weight", directed=directed)
    ) == contents(graph)
    other = nx.read_weighted_edgelist(
        tmp_path / "g.txt", nodetype=int, create_using=nx.DiGraph if directed else nx.Graph
    )
    assert edges_of(tg.Graph.from_networkx(other)) == edges_of(graph)


@pytest.mark.parametrize("directed", [True, False])
def test_numbered_formats(tmp_path, directed):
    graph = awkward_graph("cpu", "skewed", "plain", directed)
    binary = written(tmp_path / "g.bwcsr", graph, "direction", directed=directed)
    assert (edges_of(binary), binary.num_vertices) == (edges_of(graph), graph.num_vertices)
    matrix = written(tmp_path / "g.mtx", graph)
    assert (matrix.to_scipy() != graph.to_scipy()).nnz == 0
    merged = tg.read_graph(tmp_path / "g.bwcsr", directed=directed, repeats="sum")
    assert merged.number_of_edges() < graph.number_of_edges()
    assert (merged.to_scipy() != graph.to_scipy()).nnz == 0


@pytest.mark.parametrize(
    ("name", "graph", "lost"),
    [
        ("g.csv", tg.Graph.from_edges([0], [3]), ["isolated"]),
        ("g.txt", tg.Graph.from_edges(["a"], ["b"], vertices=list("abc")), ["isolated"]),
        ("g.mtx", tg.Graph.from_edges([10], [20], renumber=True), ["ids"]),
        ("g.bcsr", tg.Graph.from_edges([0], [1], [2]), ["weights"]),
        ("g.bwcsr", tg.Graph.from_edges([0], [0], [2], directed=False), ["direction"]),
        ("g.bcsr", tg.Graph.from_edges(["a"], ["b"], [2]), ["ids", "weights"]),
    ],
)
def test_nothing_is_dropped_without_leave(tmp_path, name, graph, lost):
    with pytest.raises(ValueError, match=f"cannot hold .*drop={re.escape(str(lost))}"):
        tg.write_graph(tmp_path / name, graph, drop=lost[1:])
    assert not list(tmp_path.iterdir())
    assert written(tmp_path / name, graph, lost).number_of_edges() == 1


@pytest.mark.parametrize("name", ["g.csv", "g.txt", "g.mtx", "g.parquet"])
@pytest.mark.parametrize("weights", [None, [3, 4, 3, 5]])
@pytest.mark.parametrize("directed", [True, False])
def test_parallel_edges_and_their_order_read_back(tmp_path, name, weights, directed):
    options = {"directed": directed, "repeats": "keep", "renumber": True}
    graph = tg.Graph.from_edges([2, 1, 2, 1], [3, 2, 3, 2], weights, **options)
    assert contents(written(tmp_path / name, graph)) == contents(graph)


@pytest.mark.parametrize("ends", [([0, 10], [1, 20]), ([5, 1, 2, 4], [3, 2, 3, 5])])
def test_a_first_edge_that_looks_like_a_header_reads_back(tmp_path, ends):
    graph = tg.Graph.from_edges(*ends, renumber=True)
    assert contents(written(tmp_path / "g.txt", graph)) == contents(graph)


@pytest.mark.parametrize(
    ("name", "ids", "message"),
    [
        ("g.csv", "a\nb", "read back"),
        ("g.bwcsr", "a", "integers"),
        ("g.xyz", "a", "format"),
        ("g.parquet.gz", "a", "compresses"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, name, ids, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=message):
        tg.write_graph(tmp_path / name, tg.Graph.from_edges([ids], ["z"], [0.5]), drop="ids")
    assert (tmp_path / name).read_text() == "old"


def test_a_spreadsheet_sees_no_formula(tmp_path):
    tg.write_graph(tmp_path / "g.csv", tg.Graph.from_edges(["=1+1"], ["@home"]))
    assert (tmp_path / "g.csv").read_text().splitlines()[-1] == '"\'=1+1","\'@home"'


@pytest.mark.parametrize("ids", [[0, 1, 2, 3], list("abcd")])
def test_a_folder_of_written_graphs_is_one_graph(tmp_path, ids):
    def graph(source, target, weights=None, directed=False):
        vertices = {"vertices": ids} if ids[0] else {"num_vertices": 4}
        ends = ([ids[i] for i in end] for end in (source, target))
        return tg.Graph.from_edges(*ends, weights, directed=directed, **vertices)

    tg.write_graph(tmp_path / "monday.parquet", graph([0], [1], [3]))
    tg.write_graph(tmp_path / "tuesday.parquet", graph([2], [1], [0.5]))
    assert contents(tg.read_graph(tmp_path)) == contents(graph([0, 2], [1, 1], [3, 0.5]))
    for odd, message in [(graph([0], [2], [1], True), "direction"), (graph([0], [2]), "weights")]:
        tg.write_graph(tmp_path / "wednesday.parquet", odd)
        with pytest.raises(ValueError, match=message):
            tg.read_graph(tmp_path)


@pytest.mark.parametrize("ids", [[0, 1, 2, 3], ["a", "b", "c", "d"]])
def test_a_stored_graph_may_be_read_without_its_weights(tmp_path, ids):
    options = {"directed": False, "vertices": ids}
    tg.write_graph(
        tmp_path / "g.parquet", tg.Graph.from_edges(ids[:2], ids[1:3], [3, 4], **options)
    )
    bare = tg.read_graph(tmp_path / "g.parquet", columns=["source", "target"])
    assert contents(bare) == contents(tg.Graph.from_edges(ids[:2], ids[1:3], **options))
    assert (bare.num_vertices, bare.directed, bare.weighted) == (4, False, False)


def test_opposite_edges_merge_when_a_stored_graph_loses_its_directions(tmp_path):
    tg.write_graph(tmp_path / "g.parquet", tg.Graph.from_edges([0, 1], [1, 0]))
    assert tg.read_graph(tmp_path / "g.parquet", directed=False).degrees().tolist() == [1, 1]


@pytest.mark.parametrize("name", ["g.csv", "g.mtx"])
def test_a_weight_that_would_not_be_read_back_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match="a weight is NaN"):
        tg.write_graph(tmp_path / name, tg.Graph.from_edges([0], [1], [np.nan]))
