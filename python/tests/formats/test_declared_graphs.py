"""What a graph file says of itself holds, and a format that we do not read is named."""

import shutil
import struct
import textwrap
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from support import edges_of, saved

nx = pytest.importorskip("networkx")

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def test_two_sides_of_a_konect_bipartite_file_stay_apart():
    path = saved("out.clubs", "% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 1\n")
    graph = tg.read_graph(path)
    assert (graph.num_vertices, graph.number_of_edges()) == (4, 3)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("out.towns", "% sym unweighted\n1 2\n2 3\n"),
        ("g.txt", "# Undirected graph: g.txt\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n"),
        ("g.csv", "Source,Target,Type,Weight\n1,2,Undirected,1\n2,3,Undirected,1\n"),
    ],
    ids=["konect", "snap", "gephi"],
)
def test_file_that_declares_itself_undirected_is_undirected(name, text):
    assert tg.bfs(tg.read_graph(saved(name, text)), 3)[1] == 2


def test_metis_ring_is_not_an_edge_list():
    path = saved("ring.graph", "5 5\n2 5\n1 3\n2 4\n3 5\n4 1\n")
    assert edges_of(tg.read_graph(path)) == [(1, 2), (1, 5), (2, 3), (3, 4), (4, 5)]


def test_default_edge_list_of_networkx_is_read():
    nx.write_edgelist(nx.DiGraph([(1, 2), (2, 3)]), "g.txt")
    assert edges_of(tg.read_graph("g.txt")) == [(1, 2), (2, 3)]


def test_default_edge_list_of_networkx_gives_its_weights():
    nx.write_edgelist(nx.DiGraph([(1, 2, {"weight": 3}), (2, 3, {"weight": 4})]), "g.txt")
    assert edges_of(tg.read_graph("g.txt")) == [(1, 2, 3), (2, 3, 4)]


def test_folder_of_parquet_parts_is_one_graph():
    Path("roads").mkdir()
    for i in range(2):
        pq.write_table(pa.table({"source": [i], "target": [i + 1]}), f"roads/part-{i}.parquet")
    assert edges_of(tg.read_graph("roads")) == [(0, 1), (1, 2)]


@pytest.mark.parametrize("given", ["g.e", "g.properties"])
def test_graphalytics_properties_make_a_graph_undirected(given):
    saved("g.v", "1\n2\n3\n")
    saved("g.e", "1 2\n2 3\n")
    settings = "vertex-file = g.v", "edge-file = g.e", "directed = false"
    saved("g.properties", "".join(f"graph.g.{setting}\n" for setting in settings))
    assert tg.bfs(tg.read_graph(given), 3)[1] == 2


@pytest.mark.parametrize(
    ("name", "vertices", "edges", "weighted"),
    [
        ("metis/karate.graph", 34, 78, False),
        ("metis/lesmis.graph", 77, 254, True),
        ("metis/power.graph", 4941, 6594, False),
        ("metis/PGPgiantcompo.graph", 10680, 24316, False),
        ("metis/tiny_04.graph", 7, 11, False),
        ("konect/foodweb-baydry.konect", 128, 2137, True),
    ],
)
def test_real_files_have_their_published_counts(data, name, vertices, edges, weighted):
    graph = tg.read_graph(data / "graphs" / name)
    assert (graph.num_vertices, graph.number_of_edges(), graph.weighted) == (
        vertices,
        edges,
        weighted,
    )
    assert graph.directed == name.startswith("konect")


def test_metis_with_weights_and_isolated_vertices():
    path = saved(
        "g.graph", "% sizes, two weights\n4 2 111 2\n9 1 1 2 5 4 7\n9 1 1 1 5\n9 1 1\n9 1 1 1 7\n"
    )
    assert edges_of(tg.read_graph(path)) == [(1, 2, 5), (1, 4, 7)]
    assert len(edges_of(tg.read_graph(path, directed=True))) == 4
    assert tg.read_graph(saved("g.graph", "4 1\n\n3\n2\n")).degrees().tolist() == [0, 1, 1, 0]
    assert edges_of(tg.read_graph(saved("g.graph", "7 8\n8 9\n"))) == [(7, 8), (8, 9)]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.graph", "3 2\n2 3\n1\n2\n", "line 1: METIS lists each edge at both its ends"),
        ("g.graph", "3 2\n2 3\n1\n", "announces 2 edges.* 3 entries"),
        ("g.graph", "2 1\n2\n3\n", 'line 3: "3" is not among the METIS vertices'),
        ("g.graph", "2 1 1\n2 4\n1\n", "line 3: .* does not fit the layout"),
        (
            "out.g",
            "% sym unweighted\n% 3 3 3\n1 2\n",
            "line 2: 3 edges are announced.*skip_lines=2",
        ),
        ("g.csv", "Source,Target,Type\n1,2,Directed\n2,3,Undirected\n", "line 3: .*both directed"),
        ("g.txt", "1 2 {'weight': 3}\n2 3 {}\n", "line 2: .* has no weight"),
        ("g.col", "c colours\np edge 2 1\ne 1 2\n", "other DIMACS problems"),
        ("g.dot", "digraph G {\n a -> b;\n}\n", "DOT"),
        ("g.txt", '{"directed": true, "nodes": []}', "JSON"),
    ],
)
def test_a_file_that_contradicts_itself_or_is_something_else(name, text, cause):
    with pytest.raises(ValueError, match=cause):
        tg.read_graph(saved(name, text))


def test_konect_with_times_and_isolated_vertices():
    graph = tg.read_graph(saved("out.g", "% bip unweighted\n% 2 3 2\n1 1 1 99\n2 1 1 98\n"))
    assert (edges_of(graph), graph.num_vertices, graph.directed) == ([(1, 4), (2, 4)], 5, False)


def test_the_user_has_the_last_word_on_direction():
    for text in ("% sym unweighted\n1 2\n", "Source,Target,Type,Id\n1,2,Undirected,0\n"):
        assert [tg.read_graph(saved("g.txt", text), directed=d).directed for d in (None, True)] == [
            False,
            True,
        ]
    pq.write_table(
        pa.table({"Source": [1], "Target": [2], "Type": ["Undirected"], "Id": [0]}), "g.parquet"
    )
    assert not tg.read_graph("g.parquet").directed


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_other_attributes_of_networkx(delimiter):
    attributes = {"name": "High Street, north", "km": np.float64(2.5), "weight": 3}
    nx.write_edgelist(nx.DiGraph([("a", "b", attributes)]), "g.txt", delimiter=delimiter)
    assert edges_of(tg.read_graph("g.txt")) == [("a", "b", 3)]
    assert edges_of(tg.read_graph("g.txt", columns=[0, 1, "km"])) == [("a", "b", 2.5)]


@pytest.mark.parametrize("kind", ["GraphML", "GML", "GEXF", "Pajek"])
def test_another_format_is_named_with_two_lines_that_bring_it_here(kind):
    getattr(nx, f"write_{kind.lower()}")(nx.path_graph(["a", "b", "c"]), "g.txt")
    with pytest.raises(ValueError, match=f"this is {kind}") as refusal:
        tg.read_graph("g.txt")
    names = {"networkx": nx, "trackgraph": tg}
    exec(textwrap.dedent(str(refusal.value).partition("\n")[2]), names)
    assert edges_of(names["graph"])[0][:2] == ("a", "b")


@pytest.mark.parametrize(("kind", "name"), [("zip", "ZIP"), ("gztar", "tar"), ("xztar", "xz")])
def test_an_archive_is_named(kind, name):
    Path("in").mkdir()
    saved("in/g.txt", "1 2\n")
    for read in (tg.read_graph, tg.read_event):
        with pytest.raises(ValueError, match=f"this is .*{name}"):
            read(shutil.make_archive("g", kind, "in"))


def test_the_32_bit_files_of_subway():
    assert edges_of(
        tg.read_graph(saved("g.bcsr", struct.pack("<2I3I2I", 3, 2, 0, 2, 2, 1, 2)))
    ) == [(0, 1), (0, 2)]
    assert edges_of(tg.read_graph(saved("g.bwcsr", struct.pack("<2I2I2I", 2, 1, 0, 1, 1, 9)))) == [
        (0, 1, 9)
    ]


def test_weights_are_not_lost_when_the_first_part_has_none():
    edges = pa.table({"source": [1, 2], "target": [2, 3], "weight": [5, 7]})
    pq.write_to_dataset(edges, "by_weight", partition_cols=["weight"])
    assert tg.read_graph("by_weight").edges().to_arrow().to_pydict() == edges.to_pydict()
    pq.write_to_dataset(edges.drop_columns("weight"), "uneven", basename_template="a{i}.parquet")
    pq.write_to_dataset(edges, "uneven", basename_template="b{i}.parquet")
    with pytest.raises(ValueError, match=r"a0.parquet: this part .* has no column 'weight'"):
        tg.read_graph("uneven")


@pytest.mark.parametrize("key", ["source", "target", "length", "day"])
def test_any_column_may_be_in_the_names_of_folders(key):
    columns = {"source": ["a b", "c/d"], "target": ["c/d", "e"], "length": [5, 7]}
    pq.write_to_dataset(pa.table(columns | {"day": [1, 2]}), "g", partition_cols=[key])
    assert edges_of(tg.read_graph("g")) == list(zip(*columns.values(), strict=True))


def test_a_folders_name_among_unknown_columns_must_be_chosen():
    ratings = pa.table({"user": [1, 2], "item": [2, 3], "rating": [5.5, 4]})
    pq.write_to_dataset(ratings, "g", partition_cols=["user"])
    with pytest.raises(ValueError, match=r"which are the source and the target; choose.*columns"):
        tg.read_graph("g")
    assert edges_of(tg.read_graph("g", columns=ratings.column_names)) == [(1, 2, 5.5), (2, 3, 4)]


def test_a_weight_within_another_attribute_is_not_the_edges():
    nx.write_edgelist(nx.DiGraph([(1, 2, {"m": {"weight": 9, "n": {}}, "weight": 2})]), "g.txt")
    assert edges_of(tg.read_graph("g.txt")) == [(1, 2, 2)]


def test_an_adjacency_list_is_not_taken_for_weighted_edges():
    nx.write_adjlist(nx.complete_graph(3, nx.DiGraph), "g.txt")
    with pytest.raises(ValueError, match=r"(?s)this is an adjacency list.*read_adjlist"):
        tg.read_graph("g.txt")
