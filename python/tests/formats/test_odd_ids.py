"""Files whose text could be taken for ids, ends or weights that they do not have."""

import pandas as pd
import pytest

import trackgraph as tg
from graphs.edge_rules import rows
from support import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
NUMBERED = pd.DataFrame({"a": range(10, 18), "b": range(21, 29)}).to_csv(header=False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("caller,callee,start,end\nann,bob,10,20\nbob,cy,30,45\n", "of a period.*columns"),
        ("start,end,caller,callee,cost\n10,20,1,2,5\n", "of a period.*columns"),
        ("payer,payee,from,to\nann,bob,2010,2020\n", "of a period.*columns"),
        ("follower-id,followee-id\nann,bob\nbob,carla\n", "header=True"),
        ("_c0,_c1\nann,bob\nbob,carla\n", "header=True"),
        ("Person (A),Person (B)\nann,bob\nbob,carla\n", "header=True"),
        ("ip_v4_a,ip_v4_b\nann,bob\nbob,carla\n", "header=True"),
        ("V1 V2\na b\nb c\n", "header=True"),
        ('"from","to"\n"a","b"\n"b",NA\n"c",NA\n', 'line 3: the vertex "NA" marks a missing'),
        ("from,to\n1,2\n2,NULL\n3,NULL\n", "line 3: .*missing value.*string_ids=True"),
        ("from\tto\nann\t\\N\n", "line 2: .*missing value"),
        ("from,to\n1,2\n2,nan\n3,nan\n", "line 3: .*missing value"),
        ("(1, 2)\n(2, 3)\n(3, 1)\n", "brackets.*string_ids=True"),
        ("['a', 'b']\n['b', 'c']\n", "brackets"),
        ("1 -> 2\n2 -> 3\n", "an arrow"),
        ("1 -- 2\n2 -- 3\n", "an arrow"),
        ("1: 2 3\n2: 3 1\n3: 1 2\n", "a colon"),
        (NUMBERED, r"row numbers.*columns=\[1, 2\]"),
        ('"1" 5 6\n"2" 6 7\n', "row numbers"),
        ("source;target;weight\na;b;1.250\nb;c;900\n", "line 2: .*thousands"),
        ("source;target;weight\n1;2;900\n2;3;12.000\n", "line 3: .*thousands"),
        ("source,target,amount\na,b,$5.00\nb,c,$7.00\n", '"amount" may or may not be the weight'),
        ("source;target;share\na;b;5 %\n", '"share" may or may not be the weight'),
    ],
)
def test_a_file_that_would_give_a_wrong_graph_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        tg.read_graph(saved("g.csv", text))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("from,to,subject,folder\nann,bob,hi,inbox\n", {}, [("ann", "bob")]),
        ("to_account,from_account\n1,2\n", {}, [(2, 1)]),
        ("Receiver,Sender,amount\n1,2,0.5\n", {}, [(2, 1, 0.5)]),
        ("topic,fromage\n1,2\n", {}, [(1, 2)]),
        ("from,to\nZA,NA\n", {}, [("ZA", "NA")]),
        ('"from","to"\n"ann","NA"\n', {}, [("ann", "NA")]),
        ("from,to\nvoid,null\n", {}, [("void", "null")]),
        ("from,to\nann,NULL\n", {"string_ids": True}, [("ann", "NULL")]),
        ("from,to\n(a),b:\n", {}, [("(a)", "b:")]),
        ("V1 V2\nV3 V4\n", {}, [("V1", "V2"), ("V3", "V4")]),
        (NUMBERED, {"columns": [1, 2]}, [(i, i + 11) for i in range(10, 18)]),
        ("".join(f"{i},{i + 1},7\n" for i in range(8)), {}, [(i, i + 1, 7) for i in range(8)]),
        ("u;v;w\n1;2;1.250\n2;3;9\n", {"decimal": "."}, [(1, 2, 1.25), (2, 3, 9)]),
        ("source;target;weight\n1;2;1.250\n2;3;0.5\n", {}, [(1, 2, 1.25), (2, 3, 0.5)]),
    ],
)
def test_a_file_that_is_clear_is_read(text, options, expected):
    assert rows(tg.read_graph(saved("g.csv", text), **options)) == expected


def test_a_sif_file_is_named():
    with pytest.raises(ValueError, match="SIF"):
        tg.read_graph(saved("g.sif", "1\tpp\t2\n"))
