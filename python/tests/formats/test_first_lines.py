"""Headers, columns and ids that could be taken for something else."""

import pandas as pd
import pytest

import trackgraph as tg
from graphs.edge_rules import rows
from support import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,1\n1,2\n2,0\n", [(0, 1), (1, 2), (2, 0)]),
        ("0 1\n2 3\n", [(0, 1), (2, 3)]),
        ("0 1 2\n1 2 3\n", [(0, 1, 2), (1, 2, 3)]),
        ("# a comment\n0,1,2\n10,20,3\n", [(0, 1, 2), (10, 20, 3)]),
        ("0,1,2\nal,bo,0.5\n", [("al", "bo", 0.5)]),
        ("0\t1\nal\tbo\nbo\tcy\n", [("al", "bo"), ("bo", "cy")]),
        ("node1 node2\nnode2 node3\n", [("node1", "node2"), ("node2", "node3")]),
        ("u,v\nx,u\n", [("u", "v"), ("x", "u")]),
        ("node1,node2\nal,bo\n", [("al", "bo")]),
        ("from,to,weight\nto,be,1\n", [("to", "be", 1)]),
        ("JFK,LAX\nSFO,ORD\nORD,DEN\n", [("JFK", "LAX"), ("SFO", "ORD"), ("ORD", "DEN")]),
        ("alice,bob\ncarol,dave\n", [("alice", "bob"), ("carol", "dave")]),
        ("payer,payee,amount\n5,6,0.5\n", [(5, 6, 0.5)]),
        ("payer,payee,amount\n5,6,2.0\n", [(5, 6, 2.0)]),
        ("V1,V2,V3\n5,6,7\n", [(5, 6, 7)]),
        (",0,1,2\n0,5,6,7\n", [(5, 6, 7)]),
        ("007,12\n7,13\n", [("007", "12"), ("7", "13")]),
        ("7 12\n13 07\n", [("7", "12"), ("13", "07")]),
        ("007,012\n012,100\n", [(7, 12), (12, 100)]),
        ("007,12\n12,3.0\n3,0\n", [(7, 12), (12, 3), (3, 0)]),
    ],
)
def test_the_rest_of_the_file_settles_it(text, expected):
    assert rows(tg.read_graph(saved("g.txt", text))) == expected


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("0,1,2\n10,20,0.5\n20,30,0.25\n", 2),
        ("0\t1\t2\n0\t1\t5\n1\t2\t7\n", 2),
        ("0,1\n10,20\n20,30\n", 2),
        ("0 1\n10 20\n20 30\n", 2),
        ("person,friend\nal,bo\nbo,cy\n", 2),
        ("source,target\nsource,a\na,sink\n", 2),
        ("5 3\n1 2\n2 3\n4 5\n", 3),
        ("5 5 3\n1 2 9\n2 3 9\n4 5 9\n", 3),
    ],
)
def test_a_first_line_that_stays_in_doubt_needs_the_option_header(text, edges):
    with pytest.raises(ValueError, match=r"line 1: .*header=True.*header=False"):
        tg.read_graph(saved("g.txt", text))
    found = [tg.read_graph("g.txt", header=h).number_of_edges() for h in (True, False)]
    assert found == [edges, edges + 1]


@pytest.mark.parametrize("name", ["g.csv", "g.parquet"])
@pytest.mark.parametrize(
    "columns",
    [
        {"step": [1, 1], "payer": [501, 502], "payee": [502, 503]},
        {"id": [0, 1], "payer": [501, 502], "payee": [502, 503]},
        {"time": [0.5, 1.5], "payer": [501, 502], "payee": [502, 503]},
        {"step": [1, 1], "payer": ["al", "bo"], "payee": ["bo", "cy"]},
        {"bank": ["x", "y"], "payer": ["al", "bo"], "payee": ["bo", "cy"]},
    ],
)
def test_three_unknown_columns_that_could_be_ids_must_be_chosen(name, columns):
    table = pd.DataFrame(columns)
    getattr(table, f"to_{name[2:]}")(name, index=False)
    with pytest.raises(ValueError, match="columns"):
        tg.read_graph(name)
    graph = tg.read_graph(name, columns=["payer", "payee"], header=True if "csv" in name else None)
    assert rows(graph) == list(zip(table.payer, table.payee, strict=True))


def test_a_column_of_text_in_parquet_is_no_weight():
    pd.DataFrame({"source": [1], "target": [2], "memo": ["rent"]}).to_parquet("g.parquet")
    assert rows(tg.read_graph("g.parquet")) == [(1, 2)]


@pytest.mark.parametrize("ids", [[1, 2, 3], ["a", "b", "c"]])
def test_the_vertices_of_an_edge_list_may_be_given(ids):
    saved("g.csv", f"source,target\n{ids[1]},{ids[0]}\n")
    graph = tg.read_graph("g.csv", vertices=ids)
    assert (graph.vertex_ids.tolist(), rows(graph)) == (ids, [(ids[1], ids[0])])
    assert tg.read_graph(saved("g.txt", "1 2\n"), num_vertices=5).num_vertices == 5
    with pytest.raises(ValueError, match="the file lists its vertices"):
        tg.read_graph(saved("g.gr", "p sp 2 0\n"), num_vertices=5)


def test_ids_that_are_text_by_their_zeros_and_numbers_by_their_points_must_be_declared():
    with pytest.raises(ValueError, match=r"leading zeros.*string_ids"):
        tg.read_graph(saved("g.csv", "007,12.0\n7,13.0\n12,13.0\n"))
    assert [tg.read_graph("g.csv", string_ids=s).num_vertices for s in (True, False)] == [5, 3]
