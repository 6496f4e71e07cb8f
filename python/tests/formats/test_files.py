"""Tables, TrackML and ACTS files, and files of tracks."""

import gzip
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import trackgraph as tg

BIG = 2**59 + 1  # A float would round it.
TRACKML = {
    "hits": """hit_id,x,y,z,volume_id,layer_id,module_id
11,3.0,4.0,12.0,8,2,1
12,6.0,8.0,24.0,8,4,7
13,9.0,12.0,36.5,8,6,2
14,-1.5,0.0,0.0,8,2,9
""",
    "truth": f"""hit_id,particle_id,tx,ty,tz,tpx,tpy,tpz,weight
14,0,-1.5,0.0,0.0,1.5,1.5,1.5,0.0
11,{BIG},3.0,4.0,12.0,0.6,0.8,2.4,0.5
12,{BIG},6.0,8.0,24.0,0.6,0.8,2.4,0.25
13,{BIG},9.0,12.0,36.5,0.6,0.8,2.4,0.25
""",
    "particles": f"""particle_id,vx,vy,vz,px,py,pz,q,nhits
{BIG - 1},0.5,0.5,0.5,1.0,0.0,0.0,1,0
{BIG},0.5,0.5,0.5,1.5,2.0,0.0,-1,3
""",
    "edges": "source,target,score\n11,12,0.75\n13,12,0.5\n",
}
NONE = 2**64 - 1
SPACE_POINTS = f"""measurement_id_1,measurement_id_2,geometry_id_1,geometry_id_2,x,y,z,t,var_r,var_z
5,{NONE},576460889742380800,0,3.0,4.0,-7.5,nan,0.5,0.5
9,{NONE},576461027181334272,0,6.0,8.0,0.1,nan,0.5,0.5
12,57,1729382394349225984,1729382394349226240,9.0,12.0,2.5,nan,0.5,0.5
"""
GNN_GRAPH = "edge0,edge1,weight\n0,1,0.75\n1,2,0.5\n"
PROTO_TRACKS = """trackId,measurementId,x,y,z
0,5,3.0,4.0,-7.5
0,9,6.0,8.0,0.1
0,12,9.0,12.0,2.5
0,57,9.0,12.0,2.5
"""
CKF = """track_id,seed_id,particleId,nStates,nMajorityHits,nMeasurements,nOutliers,nHoles,\
nSharedHits,chi2,ndf,chi2/ndf,pT,eta,phi,truthMatchProbability,good/duplicate/fake,Measurements_ID
0,3,vp=1|vs=0|p=5|g=0|sp=0,5,3,3,0,0,1,4.5,6,0.75,1.5,0.25,2.5,1,good,"[12,57,301,]"
1,4,4503599644147712,6,3,4,0,0,1,20.5,8,2.5625,0.5,0.25,2.5,0.75,fake,"[12,58,302,400,]"
"""


def each_line(change):
    def changed(text):
        rows = [re.findall(r'"[^"]*"|[^,]+', line) for line in text.splitlines()]
        return "".join(change(row) + "\n" for row in rows)

    return changed


def in_header(change):
    return lambda text: change(text[: text.index("\n")]) + text[text.index("\n") :]


VARIATIONS = {
    "clean": str,
    "tabs": each_line("\t".join),
    "semicolons": each_line(";".join),
    "aligned": each_line(lambda row: "  " + "   ".join(row) + " "),
    "spaces after commas": lambda text: re.sub(r',(?![^"\n]*"\n|")', ", ", text),
    "decimal commas": each_line(lambda row: ";".join(row).replace(".", ",")),
    "quoted": each_line(lambda row: ",".join('"' + field.strip('"') + '"' for field in row)),
    "trailing commas": each_line(lambda row: ",".join(row) + ","),
    "reversed columns": each_line(lambda row: ",".join(row[::-1])),
    "indices as floats": lambda text: re.sub(r"(?m)^(\d+),", r"\1.0,", text),
    "savetxt": lambda text: re.sub(r"(?m)^(\d\d?),", lambda m: f"{int(m[1]):.18e},", text),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no final newline": str.rstrip,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "title": lambda text: "Run 7, exported 2024-01-05\n\n" + text,
    "comments": lambda text: "# x, y and 1 2 3\n" + text.replace("\n", "\n# 1,2,3\n"),
    "empty lines": lambda text: "\n" + text.replace("\n", "\n\n,,\n \n"),
    "upper case": in_header(str.upper),
    "commented header": in_header("# {}".format),
    "no header": lambda text: text.split("\n", 1)[1],
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, contents):
    Path(name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return name


def save_trackml(vary=str, **changes):
    for role, text in (TRACKML | changes).items():
        save(f"event000001000-{role}.csv", vary(text))
    return "event000001000-hits.csv"


@pytest.fixture(params=VARIATIONS)
def vary(request):
    return VARIATIONS[request.param]


def test_trackml(vary):
    event = tg.read_event(save_trackml(vary))
    assert event.name == "event000001000"
    assert event.hit_ids.tolist() == [11, 12, 13, 14]
    assert event.z.tolist() == [12, 24, 36.5, 0]
    assert event.radius[[0, 1, 3]].tolist() == [13, 26, 1.5]
    assert event.particle_id.tolist() == [BIG, BIG, BIG, 0]
    assert event.weight.tolist() == [0.5, 0.25, 0.25, 0]
    assert (event.pt.tolist(), event.eta.tolist()) == ([2.5, 2.5, 2.5, 0], [0, 0, 0, 0])
    assert {k.lower(): v for k, v in event.columns.items()}["layer_id"].tolist() == [2, 4, 6, 2]
    assert (event.edge_index.tolist(), event.scores.tolist()) == ([[0, 2], [1, 1]], [0.75, 0.5])


@pytest.mark.parametrize("ending", ["", "-truth.csv", "-edges.csv"])
def test_any_name_of_an_event_finds_its_files(ending):
    expected = tg.read_event(save_trackml())
    assert tg.read_event("event000001000" + ending).hits.to_arrow() == expected.hits.to_arrow()


def test_acts_graph_and_space_points(vary):
    points = save("event000000000-spacepoint.csv", vary(SPACE_POINTS))
    graph = save("event000000000-gnn-graph.csv", vary(GNN_GRAPH))
    assert tg.read_event(points).edge_index is None
    assert tg.dwalk(tg.read_event(graph), radius=[3, 2, 1]).to_list() == [[2, 1, 0]]
    with pytest.raises(ValueError, match="put the hits in node order"):
        tg.read_event(points, graph)

    event = tg.read_event(points, graph, edges_refer_to="rows")
    assert (np.hypot(event.x, event.y).tolist(), event.scores.tolist()) == (
        [5, 10, 15],
        [0.75, 0.5],
    )
    assert event.radius == pytest.approx(np.hypot([5, 10, 15], event.z))
    tg.write_tracks("out.csv", tg.dwalk(event), event=event)
    assert Path("out.csv").read_text() == PROTO_TRACKS


def test_acts_tracks(vary):
    proto_tracks = save("event000000000-prototracks.csv", vary(PROTO_TRACKS + "1,3,0.5,0.5,0.5\n"))
    assert tg.read_tracks(proto_tracks).to_list() == [[5, 9, 12, 57], [3]]
    path = save("event000000000-tracks_ckf.csv", vary(CKF))
    event, expected = tg.read_event(path), [[12, 57, 301], [12, 58, 302, 400]]
    assert event.candidates.to_list() == tg.read_tracks(path).to_list() == expected
    assert (event.chi2.tolist(), event.ndf.tolist()) == ([4.5, 20.5], [6, 8])


def test_outliers_are_warned_of():
    path = save("event000000000-CKFtracks.csv", CKF.replace("5,3,3,0,0", "5,3,3,1,0"))
    for read in (tg.read_event, tg.read_tracks):
        with pytest.warns(UserWarning, match="1 of 2 tracks have outliers"):
            read(path)


@pytest.mark.parametrize(
    "name",
    [
        "clean",
        "tabs",
        "aligned",
        "indices as floats",
        "crlf",
        "utf-16",
        "gzip",
        "title",
        "comments",
    ],
)
def test_acorn_track_files(name):
    text = VARIATIONS[name](f"4,7,{BIG}\n2,3\n")
    path = save("event1.txt", text.replace(",", " ") if isinstance(text, str) else text)
    assert tg.read_tracks(path).to_list() == [[4, 7, BIG], [2, 3]]


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=100)


@pytest.mark.parametrize("write", [pq.write_table, pyarrow.feather.write_feather, write_stream])
def test_an_events_tables_read_back(event, write):
    write(event.hits.to_arrow(), "hits")
    write(event.edges.to_arrow(), "edges")
    again = tg.read_event("hits", "edges")
    assert again.hits.to_arrow() == event.hits.to_arrow()
    assert again.edges.to_arrow() == event.edges.to_arrow()


def test_data_frames_and_named_columns():
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    hits = pd.DataFrame({"n": [7.0, 8.0, 9.0], "R": [1.0, 2.0, 3.0], "side": list("aab")})
    edges = pl.DataFrame({"out": [0.5, 1.0], "a": [9, 8], "b": [8, 7]})
    event = tg.read_event(
        hits, edges, columns={"hit_id": "n", "source": 1, "target": "B", "score": 0}
    )
    assert tg.dwalk(event).hit_ids.tolist() == [7, 8, 9]
    assert event.columns["side"].tolist() == ["a", "a", "b"]


def test_edges_that_could_be_rows_or_ids():
    hits = {"hit_id": [1, 2, 3, 4], "radius": [1.0, 2.0, 3.0, 4.0]}

    def read(source, target, **options):
        event = tg.read_event(hits, {"source": [source], "target": [target]}, **options)
        return event.edge_index.ravel().tolist()

    assert (read(0, 2), read(4, 2)) == ([0, 2], [3, 1])
    assert read(1, 2, edges_refer_to="rows") == [1, 2]
    assert read(1, 2, edges_refer_to="ids") == [0, 1]
    with pytest.raises(ValueError, match="say which with edges_refer_to"):
        read(1, 2)
    with pytest.raises(ValueError, match="row 0: target is 4, which is not among the 4 rows"):
        read(0, 4)


@pytest.mark.parametrize(
    ("role", "old", "new", "message"),
    [
        ("hits", "24.0", "2x", "hits.csv, line 3: z is '2x', which is not a number"),
        ("hits", "11,3.0,4.0,12.0,8,2,1", "a,b,c,d,e,f,g", "hits.csv, line 2: x is 'b'"),
        ("hits", "12,6.0,", "\n# c\n12,", "hits.csv, line 5: .* 6 fields, but 7 are .* line 1"),
        ("hits", "13,9.0", '13,"9.0', "hits.csv, line 4: a quotation mark is not closed"),
        ("hits", "13,", "13.5,", "line 4: hit_id is '13.5', which is not an integer"),
        ("hits", "13,", "#N/A,", "line 4: hit_id is '#N/A'"),
        ("hits", "14,", "15,", "hits.csv, line 5: hit_id 15 is not in .*truth.csv"),
        ("hits", ",x,y,", ",x,X,", "both called 'x'; choose one with columns="),
        ("hits", ",x,y,", ",u,v,", "no column for radius.*columns="),
        ("truth", f"12,{BIG}", "12,5.76461E+17", "truth.csv, line 4: particle_id is '5.76461E"),
        ("truth", "14,0", "13,0", "truth.csv, line 5: hit_id 13 is listed twice"),
        ("truth", "14,0", "14,6", "truth.csv, line 2: particle_id 6 is not in .*particles.csv"),
        ("edges", "0.5", "", "edges.csv, line 3: score is '', which is not a number"),
        (
            "edges",
            "13,12",
            "13,99",
            "edges.csv, line 3: target is 99, which is not among the 4 ids",
        ),
        ("edges", "score", "out", "no column for score.*columns="),
        ("edges", TRACKML["edges"], "", "edges.csv: there is no table here"),
    ],
)
def test_damage_is_located(role, old, new, message):
    with pytest.raises(ValueError, match=message):
        tg.read_event(save_trackml(**{role: TRACKML[role].replace(old, new)}))


def test_one_column_and_no_rows():
    event = tg.read_event(save("r.csv", "radius\n1.5\n2\n"), save("e.csv", "source,target,score\n"))
    assert (event.radius.tolist(), event.edge_index.shape) == ([1.5, 2], (2, 0))
    assert len(tg.dwalk(event)) == 0


def test_what_might_be_misread_is_refused():
    with pytest.raises(ValueError, match=r"line 3: z is '1,502', which has a comma.*thousands"):
        tg.read_event(save("hits.tsv", "r\tz\n30\t7.5\n70\t1,502\n"))
    with pytest.raises(ValueError, match="line 4: Measurements_ID is missing"):
        tg.read_event(save("tracks_ckf.csv", CKF + "Total" + ",0" * 16 + ",\n"))
    with pytest.raises(ValueError, match="line 1: a hit id is 'l4'"):
        tg.read_tracks(save("tracks.txt", "l4 7 9\n2 3\n"))


def test_damaged_binary_files():
    pq.write_table(pa.table({"radius": [1.0, None]}), "hits.parquet")
    with pytest.raises(ValueError, match=r"hits\.parquet, row 1: radius is missing"):
        tg.read_event("hits.parquet")
    for contents in (b"PAR1 and no more", b"ARROW1", gzip.compress(b"radius\n1\n")[:-5]):
        with pytest.raises(ValueError, match=r"cut\.bin: .* damaged"):
            tg.read_event(save("cut.bin", contents))
    with pytest.raises(FileNotFoundError, match="nowhere"):
        tg.read_event("nowhere.csv")


@pytest.mark.parametrize("name", ["t.parquet", "t.txt", "t.csv", "t.txt.gz", "t.csv.gz"])
def test_written_tracks_read_back(event, name, device):
    event = event.replace(hit_ids=np.arange(len(event.x), 0, -1))
    tracks = tg.dwalk(event, device=device)
    tg.write_tracks(name, tracks, event=event)
    again = tg.read_tracks(name)
    assert again.to_arrow().to_pylist() == tracks.to_arrow().to_pylist()
    assert tg.evaluate(again, event).counts == tg.evaluate(tracks, event).counts
    tg.write_tracks("again-" + name, again, event=event)
    assert tg.read_tracks("again-" + name).to_list() == again.to_list()

    tg.write_tracks(name, [], event=event)
    assert len(tg.read_tracks(name)) == 0


def test_parquet_keeps_positions_types_and_a_version():
    ids = np.uint64([NONE, 1, 2])
    tg.write_tracks("t.parquet", tg.dwalk([[0, 1], [1, 2]], [1, 1], [3, 2, 1], hit_ids=ids))
    again = tg.read_tracks("t.parquet")
    assert (again.to_list(), again.hit_ids.tolist()) == ([[2, 1, 0]], [2, 1, NONE])
    table = pq.read_table("t.parquet")
    assert table.schema.metadata == {b"trackgraph.format": b"1"}
    pq.write_table(table.replace_schema_metadata({"trackgraph.format": "2"}), "t.parquet")
    with pytest.raises(ValueError, match=r"format 2.*upgrade trackgraph"):
        tg.read_tracks("t.parquet")


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("no space left")

    tg.write_tracks("t.txt", [[1, 2]])
    with pytest.raises(ValueError, match="track 1 is empty"):
        tg.write_tracks("t.txt", [[3], []])
    with pytest.raises(ValueError, match="give event="):
        tg.write_tracks("t.txt", [[3]], format="acts")
    with pytest.raises(ValueError, match="choose format="):
        tg.write_tracks("t.h5", [[3]])
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        tg.write_tracks("t.txt", [[3, 4]])
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"t.txt": "1 2\n"}


def test_no_column_hides_another(tmp_path):
    (tmp_path / "h.csv").write_text("a,x,y,note,note\n1,2,3,4,5\n")
    hits = tg.read_event(tmp_path / "h.csv", columns={"x": "a"}).hits.to_arrow().to_pylist()[0]
    assert [hits[name] for name in ("x", "columns.x", "note", "note.4")] == [1, 2, 4, 5]


def test_a_pipe_is_read_once_and_never_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "tracks.csv")
    with pytest.raises(FileExistsError, match="a pipe"):
        tg.write_tracks(pipe, [[1, 2]], format="acorn")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(pipe.write_text, "track_id,hit_id\n0,7\n0,8\n")
        assert tg.read_tracks(pipe).to_list() == [[7, 8]]


@pytest.mark.parametrize("name", ["~draft.txt", "é" * 125 + ".txt"], ids=["tilde", "longest"])
def test_unusual_file_names(name):
    tg.write_tracks(name, [[1, 2]])
    assert tg.read_tracks(name).to_list() == [[1, 2]]
