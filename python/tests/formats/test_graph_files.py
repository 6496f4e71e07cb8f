"""Ordinary files read like clean ones, and damaged ones name the file, the line and the cause."""

import gzip
import os
import re
import struct
import threading
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trackgraph as tg

EDGES = [(3, 10, 0.5), (10, 7, 2.0), (7, 3, 1.25)]
PAIRS = [edge[:2] for edge in EDGES]
CLEAN = "3 10 0.5\n10 7 2\n7 3 1.25\n"
CSV = CLEAN.replace(" ", ",")
BANNER = "%%MatrixMarket matrix coordinate real general\n"
TEXTS = {
    "g.txt": CLEAN,
    "g.csv": "source target weight\n" + CLEAN,
    "g.mtx": BANNER + "11 11 3\n" + CLEAN,
    "g.gr": "p sp 11 3\na 3 10 0.5\na 10 7 2\na 7 3 1.25\n",
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, contents, **options):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return tg.read_graph(tmp_path / name, **options)

    return write_and_read


def edges_of(graph):
    return sorted(zip(*pa.table(graph.edges()).to_pydict().values(), strict=True))


def ids_of(graph):
    return pa.array(graph.vertex_ids).to_pylist()


SAVED = {
    "clean": lambda text: text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "commas": lambda text: text.replace(" ", ","),
    "commas and spaces": lambda text: text.replace(" ", ", "),
    "semicolons": lambda text: text.replace(" ", ";"),
    "decimal commas": lambda text: text.replace(" ", ";").replace(".", ","),
    "decimal commas and spaces": lambda text: text.replace(".", ","),
    "aligned": lambda text: "  " + text.replace(" ", "   ").replace("\n", " \n  "),
    "trailing separators": lambda text: text.replace(" ", ",").replace("\n", ",\n"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "byte-order mark": lambda text: "\ufeff" + text,
    "UTF-16": lambda text: text.encode("utf-16"),
    "empty lines": lambda text: "\n" + text.replace("\n", "\n\n \t\n"),
    "empty rows": lambda text: text.replace(" ", ",").replace("\n", "\n,,\n"),
    "comments": lambda text: "# one\n" + text.replace("\n", "\n% 1 2 3\n"),
    "title": lambda text: "Links between the sites in 2024\n\n" + text,
    "indices as floats": lambda text: text.replace("7 3 ", "7.0 3.000000000000000000e+00 "),
    "upper case": str.upper,
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip in parts": lambda text: b"".join(gzip.compress(p.encode()) for p in (text[:9], text[9:])),
}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("how", SAVED)
def test_every_text_format_reads_as_people_save_it(read, name, how):
    graph = read(name, SAVED[how](TEXTS[name]))
    assert edges_of(graph) == sorted(EDGES)
    assert ids_of(graph) == ([3, 7, 10] if name in ("g.txt", "g.csv") else list(range(1, 12)))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Weight,DST,Src\n0.5,10,3\n2,7,10\n1.25,3,7\n", {}),
        ("# target source weight\n10 3 0.5\n7 10 2\n3 7 1.25\n", {}),
        ("From Node\tTo Node\tCost\n" + CLEAN.replace(" ", "\t"), {}),
        ("a,b,c\n" + CSV, {}),
        ('"u","v","w"\n"3","10","0.5"\n"10","7","2"\n"7","3","1.25"\n', {}),
        (",source,target,weight\n0,3,10,0.5\n1,10,7,2\n2,7,3,1.25\n", {}),
        ('src,dst,note,weight\n3,10,"a, b",0.5\n10,7,,2\n7,3,c,1.25\n', {}),
        ("3.000 10.000 0.500\n10.000 7.000 2.000\n7.000 3.000 1.250\n", {}),
        ("sep=;\n" + CLEAN.replace(" ", ";"), {}),
        (CLEAN.replace("\n", " # checked\n"), {}),
        ("km,b,a\n0.5,10,3\n2,7,10\n1.25,3,7\n", {"columns": ["A", "b", "km"]}),
        ("x 3 10 0.5\ny 10 7 2\nz 7 3 1.25\n", {"columns": (1, 2, 3)}),
        ("0,1,2\n" + CSV, {"header": True}),
        ("11 11 3\n" + CLEAN, {"skip_lines": 1}),
        (CLEAN.replace(" ", ":"), {"separator": ":"}),
        (TEXTS["g.mtx"], {}),
        (TEXTS["g.gr"], {}),
        (TEXTS["g.mtx"], {"format": "edges", "skip_lines": 2}),
    ],
)
def test_headers_and_options(read, text, options):
    assert edges_of(read("g.txt", text, **options)) == sorted(EDGES)


def test_a_column_of_text_is_no_weight(read):
    assert edges_of(read("g.csv", "from,to,remark\n3,10,new\n10,7,\n7,3,old\n")) == sorted(PAIRS)


def test_large_integers_are_exact(read):
    big = 2**62 + 1
    graph = read("g.txt", f"{big} -5 {2**53 - 1}\n-5 {big + 1}.0 1\n")
    assert edges_of(graph) == [(-5, big + 1, 1), (big, -5, 2**53 - 1)]


def test_weights_are_integers_only_if_all_are_written_so(read):
    assert type(edges_of(read("g.txt", "1 2 3\n2 3 4\n"))[0][2]) is int
    assert type(edges_of(read("g.txt", "1 2 3\n2 3 4.0\n"))[0][2]) is float


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("bo al\nal cy\n", {}, [("al", "cy"), ("bo", "al")]),
        ("My friends, by name\nfrom\tto\nNew York\tÅre\n", {}, [("New York", "Åre")]),
        ('"a ""b"", c",d\n', {}, [('a "b", c', "d")]),
        ("who,whom,years\nal,bo,3\n", {}, [("al", "bo", 3)]),
        ("from to\nto be\n", {"header": False}, [("from", "to"), ("to", "be")]),
        ("007 7\n7 x\n", {"string_ids": True}, [("007", "7"), ("7", "x")]),
    ],
)
def test_string_ids(read, text, options, expected):
    graph = read("g.txt", text, **options)
    assert edges_of(graph) == expected
    assert ids_of(graph) == sorted({vertex for edge in expected for vertex in edge[:2]})


@pytest.mark.parametrize("text", ["", "# nothing\n\n", "source,target\n"])
def test_an_edge_list_may_be_empty(read, text):
    assert read("g.csv", text).num_vertices == 0


def test_repeats_stay_if_they_have_weights(read):
    assert edges_of(read("g.txt", "1 2 5\n1 2 3\n")) == [(1, 2, 3), (1, 2, 5)]
    assert edges_of(read("g.txt", "1 2 5\n1 2 3\n", repeats="min")) == [(1, 2, 3)]
    assert edges_of(read("g.txt", "1 2\n1 2\n")) == [(1, 2)]


def test_direction(read):
    symmetric = "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n"
    assert not read("g.mtx", symmetric).directed
    assert edges_of(read("g.mtx", symmetric, directed=True)) == [(1, 2), (2, 1), (3, 3)]
    assert tg.bfs(read("g.txt", "1 2\n"), 2).distance.tolist() == [-1, 0]
    assert tg.bfs(read("g.txt", "1 2\n", directed=False), 2).distance.tolist() == [1, 0]


def test_a_decimal_comma_can_be_confirmed(read):
    assert edges_of(read("g.csv", "1;2;1,250\n", decimal=",")) == [(1, 2, 1.25)]


def test_a_vertex_file_adds_isolated_vertices(read, tmp_path):
    assert ids_of(read("g.e", CLEAN)) == [3, 7, 10]
    from_vertices = read("g.v", "id\n10\n99\n3\n7\n")
    for graph in (from_vertices, tg.read_graph(tmp_path / "g.e")):
        assert (ids_of(graph), edges_of(graph)) == ([3, 7, 10, 99], sorted(EDGES))
    with pytest.raises(ValueError, match=r"g\.e, line 2: the vertex 7 is not among .*g\.v"):
        read("g.v", "3\n10\n")
    with pytest.raises(ValueError, match=r"g\.v, line 4: the vertex 3 is already in line 1"):
        read("g.v", "3\n10\n7\n3\n")
    with pytest.raises(FileNotFoundError, match=r"lone\.e"):
        read("lone.v", "1\n")


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("g.txt", "1 2\n3\n4 5\n", 2, '"3" has 1 field, but 2 are expected from line 1'),
        ("g.txt", "1 2\r\n\r\n# c\r\n3 4 5\r\n", 4, "has 3 fields"),
        ("g.txt", "1\n2 3\n4 5\n", 1, "an edge needs a source and a target"),
        ("g.csv", "1 2\n3,4\n5,6\n", 1, "an edge needs a source and a target"),
        ("g.csv", '"1,2\n3,4\n5,6\n', 1, "quotation mark is not closed"),
        ("g.csv", "1;2\n2;3.000\n", 2, 'could mark thousands; if it does not, pass decimal="."'),
        ("g.csv", "1,2\n#N/A,3\n4,5\n", 2, 'the vertex "#N/A" is not an integer'),
        ("g.csv", "to,weight\nal,0.5\n", 1, "an edge needs a source and a target"),
        ("g.txt", "al\nbo cy\ncy di\n", 1, "skip_lines"),
        ("g.txt", "1 2\n3 x\n4 5\n", 2, 'the vertex "x" is not an integer; if the ids are text'),
        ("g.txt", "x 2\n3 4\n4 5\n", 1, "could be a title, a header or an edge"),
        ("g.txt", "1 2\n3.5 4\n", 2, 'the vertex "3.5" is not an integer'),
        ("g.txt", f"1 {2**63}\n", 1, "does not fit 64 bits"),
        ("g.txt", f"1 {10**19 - 1}\n", 1, "does not fit 64 bits"),
        ("g.txt", f"1 {2**64 + 5}\n", 1, "does not fit 64 bits"),
        ("g.csv", "1,1.23457E+11\n", 1, "has lost digits"),
        ("g.csv", "1,2,3\n4,,6\n", 2, "the target is missing"),
        ("g.csv", "1,2,\n4,5,6\n", 1, "the weight is missing"),
        ("g.csv", "1,2,3\n4,5,nan\n", 2, 'the weight "nan" is not a number'),
        ("g.csv", "1,2,1e999\n", 1, "does not fit 64 bits"),
        ("g.csv", "1;2;7\n2;3;1,250\n", 2, 'pass decimal=","'),
        ("g.csv", "1;2;1.250\n2;3;0,5\n", 2, '"1.250" has a point'),
        ("g.csv", 'a,b\n"c,d\n', 2, "quotation mark is not closed"),
        ("g.csv", b"a,b\nc,\xe9\n", 2, "is not UTF-8"),
        ("g.csv", "#go,rust\ngo,c\n", 1, "could be a comment or a row"),
        ("g.csv", "1,2,3,4\n", 1, "there are 4 columns; choose"),
        ("g.csv", "source,target,time\n1,2,3\n", 1, '"time" may or may not be the weight'),
        ("g.csv", "src,from,to\n1,2,3\n", 1, 'both "src" and "from" could be the source'),
        ("g.dat", b"\x02\0\0\0", 1, "this is not text"),
        ("g.mtx", "3 3 1\n1 2 1\n", 1, 'pass format="edges"'),
        ("g.mtx", BANNER, 2, "the file ends before"),
        ("g.mtx", BANNER.replace("coordinate", "array"), 1, 'only "coordinate"'),
        ("g.mtx", BANNER.replace("real", "complex"), 1, 'the field is "complex"'),
        ("g.mtx", BANNER.replace("general", "skew-symmetric"), 1, "the symmetry is"),
        ("g.mtx", BANNER + "2 3 0\n", 2, "2 rows and 3 columns"),
        ("g.mtx", BANNER + "2 2 1\n0 1 1\n", 3, "the vertex 0 is not among the vertices 1 to 2"),
        ("g.mtx", BANNER + f"2 2 {10**15}\n1 2 1\n", 2, "but the file ends after 1"),
        ("g.mtx", BANNER + "2 2 1\n1 2 1\n%\n2 1 1\n", 5, "line 2 announces only 1"),
        ("g.mtx", BANNER + f"{2**31} {2**31} 0\n", 2, "the limit is 2147483647"),
        ("g.mtx", BANNER + f"{2**30} {2**30} 0\n", 2, "too many for a file of"),
        ("g.mtx", BANNER.replace("real", "integer") + "2 2 1\n1 2 0.5\n", 3, "not an integer"),
        ("g.gr", "c none\na 1 2 3\n", 2, "an edge comes before"),
        ("g.gr", "p max 2 1\n", 1, 'should read "p sp'),
        ("g.gr", "p sp 2 -1\n", 1, "is negative"),
        ("g.gr", "p sp 2 1\na 1 3 1\n", 2, "the vertex 3 is not among"),
        ("g.gr", "p sp 2 2\na 1 2 1\np sp 2 1\n", 3, 'an arc begins with "a"'),
    ],
)
def test_damaged_text_names_the_file_the_line_and_the_cause(read, name, text, line, cause):
    with pytest.raises(ValueError, match=rf"{name}, line {line}: .*{re.escape(cause)}"):
        read(name, text)


def binary(n, m, layout, *values):
    return struct.pack("<QQ" + layout, n, m, *values)


def name_only(value):
    return value if isinstance(value, str) else ""


ARCS = [(0, 1), (0, 2), (2, 0)]
BCSR = binary(4, 3, "4Q3I", 0, 2, 2, 3, 2, 1, 0)
BWCSR = binary(4, 3, "4Q6I", 0, 2, 2, 3, 2, 7, 1, 2**32 - 1, 0, 0)
BCSC = binary(4, 3, "4I4Q3I", 2, 0, 1, 0, 0, 1, 2, 3, 2, 0, 0)


@pytest.mark.parametrize(
    ("name", "contents", "expected"),
    [
        ("g.bcsr", BCSR, ARCS),
        ("g.bcsr.gz", gzip.compress(BCSR, mtime=0), ARCS),
        ("g.bwcsr", BWCSR, [(0, 1, 2**32 - 1), (0, 2, 7), (2, 0, 0)]),
        ("g.bcsc", BCSC, ARCS),
        ("no ending", BCSR, ARCS),
        ("no ending", BCSC, ARCS),
    ],
    ids=name_only,
)
def test_binary_files(read, name, contents, expected):
    graph = read(name, contents)
    assert (graph.num_vertices, edges_of(graph)) == (4, expected)


def test_a_mapped_graph_outlives_its_file(read, tmp_path):
    n = 2**21
    ring = np.arange(n, dtype="<u8").tobytes() + np.roll(np.arange(n, dtype="<u4"), -1).tobytes()
    graph = read("ring.bcsr", binary(n, n, "") + ring, memory_map=True)
    assert str(tmp_path) in Path("/proc/self/maps").read_text()
    (tmp_path / "ring.bcsr").unlink()
    assert tg.connected_components(graph).labels.max() == 0


def test_a_binary_file_may_be_overwritten_unless_it_was_mapped(read, tmp_path):
    n = 2**21
    ring = np.arange(n, dtype="<u8").tobytes() + np.roll(np.arange(n, dtype="<u4"), -1).tobytes()
    graph = read("ring.bcsr", binary(n, n, "") + ring)
    assert str(tmp_path) not in Path("/proc/self/maps").read_text()
    (tmp_path / "ring.bcsr").write_bytes(BCSR)
    assert tg.connected_components(graph).count == 1
    with pytest.raises(ValueError, match="memory_map does not apply"):
        read("g.txt", CLEAN, memory_map=True)


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("g.bcsr", b"", "its header alone takes 16"),
        ("g.bcsr", BCSR[:-1], "claims 4 vertices and 3 edges"),
        ("g.bcsr", binary(2**61, 2**62, ""), "do not take the file's 16 bytes"),
        ("g.bcsr", BWCSR, 'fits format="bwcsr"'),
        ("g.bcsr", binary(2, 1, "2QI", 0, 2, 0), "at byte 24, the offset of vertex 1 is 2"),
        ("g.bcsr", binary(2, 1, "2QI", 0, 1, 2), "at byte 32, edge 0 has the vertex 2"),
        ("g.bcsc", binary(2, 1, "2I2QI", 1, 0, 0, 1, 1), "more edges than its out-degree"),
        ("g.txt.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-6], "damaged or cut short"),
        ("g.parquet", b"PAR1 and no more", "not a whole Parquet file"),
    ],
    ids=name_only,
)
def test_damaged_binary_files(read, name, contents, cause):
    with pytest.raises(ValueError, match=rf"{name}: .*{re.escape(cause)}"):
        read(name, contents)


def test_parquet(tmp_path):
    path = tmp_path / "edges"
    source, target, weight = zip(*EDGES, strict=True)
    pq.write_table(pa.table({"Weight": weight, "dst": target, "src": source}), path)
    assert edges_of(tg.read_graph(path)) == sorted(EDGES)
    assert edges_of(tg.read_graph(path, columns=["src", 1])) == sorted(PAIRS)
    pq.write_table(pa.table({"a": pa.array(["x"]).dictionary_encode(), "b": ["y"]}), path)
    assert edges_of(tg.read_graph(path)) == [("x", "y")]
    pq.write_table(pa.table({"source": [1, None], "target": [2, 3]}), path)
    with pytest.raises(ValueError, match=r"edges: source\[1\] is null"):
        tg.read_graph(path)


def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=[CLEAN], daemon=True).start()
    assert edges_of(tg.read_graph(tmp_path / "pipe")) == sorted(EDGES)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"format": "gml"}, ValueError, "format is 'gml'"),
        ({"directed": "no"}, TypeError, "directed must be True or False"),
        ({"columns": "ab"}, TypeError, "columns must be a list"),
        ({"columns": []}, ValueError, "columns has 0 entries"),
        ({"columns": [0, 3]}, ValueError, "column 3, but there are 3 columns"),
        ({"columns": ["source", "x"]}, ValueError, 'there is no column "x"'),
        ({"separator": "1"}, ValueError, "cannot be part of a number"),
        ({"skip_lines": 9}, ValueError, "there are only 4 lines"),
        ({"format": "mtx", "header": True}, ValueError, "header does not apply"),
    ],
)
def test_bad_options(read, options, error, message):
    with pytest.raises(error, match=message):
        read("g.csv", TEXTS["g.csv"], **options)


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        tg.read_graph(tmp_path / "absent")
    with pytest.raises(ValueError, match="this is a folder"):
        tg.read_graph(tmp_path)
