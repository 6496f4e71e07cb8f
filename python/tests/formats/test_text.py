"""Quotation marks, comments, thousands, line ends, encodings and compression."""

import bz2
from pathlib import Path

import numpy as np
import pytest

import trackgraph as tg
from support import edges_of, saved

pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def test_comma_inside_quotes_does_not_separate_fields():
    path = saved("g.txt", 'Oslo "Lund, Eva"\nRiga "Berg, Ola"\n')
    assert edges_of(tg.read_graph(path)) == [("Oslo", "Lund, Eva"), ("Riga", "Berg, Ola")]


def test_thousands_separator_is_not_a_decimal_comma():
    path = saved("h.csv", "hit_id;r\n1;820\n2;1,020\n")
    with pytest.raises(ValueError, match=r"thousands"):
        tg.read_event(path)
    assert tg.read_event(path, decimal=",").radius.tolist() == [820, 1.02]


def test_row_with_a_spreadsheet_error_is_not_a_comment():
    path = saved("g.csv", "source,target\n1,2\n#SPILL!,3\n3,4\n")
    with pytest.raises(ValueError, match="line 3"):
        tg.read_graph(path)


def test_edges_whose_ids_all_begin_with_a_comment_mark_are_not_dropped():
    path = saved("g.csv", "source,target\n#tea,#cake\n#cake,#jam\n")
    assert edges_of(tg.read_graph(path)) == [("#cake", "#jam"), ("#tea", "#cake")]


def test_hits_whose_quoted_label_begins_with_a_comment_mark_are_not_dropped():
    path = saved("h.csv", '"label","hit_id","r"\n"#1",11,30\n"b",12,70\n"#3",13,110\n')
    assert tg.read_event(path).hit_ids.tolist() == [11, 12, 13]


def test_comment_that_ends_in_a_carriage_return_does_not_swallow_an_edge():
    assert edges_of(tg.read_graph(saved("g.txt", "# roads\r1 2\n2 3\n"))) == [(1, 2), (2, 3)]


def test_latin_1_names_stay_distinct():
    path = saved("h.csv", "hit_id,r,site\n1,30,Hägg\n2,70,Högg\n", "latin-1")
    with pytest.raises(ValueError, match=r"line 2: site is not UTF-8.*encoding"):
        tg.read_event(path)
    assert tg.read_event(path, encoding="latin-1").columns["site"].tolist() == ["Hägg", "Högg"]


def test_ids_under_a_header_may_begin_with_a_comment_mark():
    tags = [("#cake", "jam"), ("jam", "tea"), ("tea", "#cake")]
    pd.DataFrame(tags, columns=["source", "target"]).to_csv("g.csv", index=False)
    assert edges_of(tg.read_graph("g.csv")) == tags


def test_line_ends_may_be_mixed():
    path = saved("g.txt", "1 2\n2 3\r\n3 4\r4 5\n")
    assert edges_of(tg.read_graph(path)) == [(1, 2), (2, 3), (3, 4), (4, 5)]


def test_edge_list_may_be_compressed_with_bzip2():
    Path("g.txt.bz2").write_bytes(bz2.compress(b"1 2\n2 3\n"))
    assert edges_of(tg.read_graph("g.txt.bz2")) == [(1, 2), (2, 3)]


def test_flipped_byte_in_our_parquet_file_is_an_error():
    path = Path("t.parquet")
    tg.write_tracks(path, np.random.default_rng(1).integers(2**62, size=(300, 10)).tolist())
    raw = bytearray(path.read_bytes())
    raw[len(raw) // 2] ^= 1  # Random ids do not compress, so they fill the middle of the file.
    path.write_bytes(raw)
    with pytest.raises(ValueError, match=r"damaged|checksum"):
        tg.read_tracks(path)


@pytest.mark.parametrize("ending", ["gz", "bz2", "zst"])
def test_every_reader_unpacks_every_compression(ending):
    tg.write_tracks(name := f"t.txt.{ending}", [[1, 2], [2, 3]])
    assert not Path(name).read_bytes().startswith(b"1 2")
    assert tg.read_tracks(name).to_list() == [[1, 2], [2, 3]]
    assert edges_of(tg.read_graph(name)) == [(1, 2), (2, 3)]
    assert tg.read_event(name, columns={"hit_id": 0, "r": 1}).radius.tolist() == [2, 3]
    Path(name).write_bytes(Path(name).read_bytes()[:-4])
    for read in (tg.read_tracks, tg.read_graph):
        with pytest.raises(ValueError, match="damaged"):
            read(name)


def test_bytes_that_are_not_text_matter_only_where_they_are_used():
    assert edges_of(tg.read_graph(saved("g.txt", "# Zürich\n1 2\n", "latin-1"))) == [(1, 2)]
    assert edges_of(
        tg.read_graph(saved("g.txt", "Zürich Bern\n", "cp1252"), encoding="cp1252")
    ) == [("Zürich", "Bern")]
    lone_surrogate = "a b\n".encode("utf-16") + b"\x00\xd8" + " c\n".encode("utf-16-le")
    with pytest.raises(ValueError, match=r"line 2: .* is not UTF-8"):
        tg.read_graph(saved("g.txt", lone_surrogate))


def test_a_text_longer_than_one_piece_keeps_its_lines(monkeypatch):
    monkeypatch.setattr("trackgraph._formats.tables.file_io.PIECE", 101)
    text = "hit_id,r,site\r\n" + "".join(
        f"{i},{i}.5,é{i}\r\n" + "\r\n" * (i % 2) for i in range(200)
    )
    for encoding in ("utf-8", "utf-16"):
        event = tg.read_event(saved("h.csv", text, encoding))
        assert event.hit_ids.tolist() == list(range(200))
        assert event.columns["site"].tolist() == [f"é{i}" for i in range(200)]
        with pytest.raises(ValueError, match="line 302: r is 'x'"):
            tg.read_event(saved("h.csv", text + "7,x,y\r\n", encoding))


@pytest.mark.parametrize(
    ("small", "large"), [("-0.5", '"1,087.25"'), ("\u22120,5", "1.087,25"), ("-0,5", "1\xa0087,25")]
)
def test_thousands_beside_a_fraction_leave_no_doubt(small, large):
    path = saved("t.csv", f"source;target;weight\n1;2;{small}\n2;3;{large}\n")
    assert edges_of(tg.read_graph(path)) == [(1, 2, -0.5), (2, 3, 1087.25)]
    assert tg.read_event(path).scores.tolist() == [-0.5, 1087.25]


def test_an_edge_is_not_one_number_with_thousands():
    assert edges_of(tg.read_graph(saved("g.csv", "1,200,300.5\n"))) == [(1, 200, 300.5)]
