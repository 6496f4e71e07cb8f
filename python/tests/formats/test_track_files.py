"""Tracks keep their meaning through files and other libraries."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from support import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def test_tracks_of_different_events_are_not_merged():
    path = saved("t.csv", "event_id,track_id,hit_id\n1,0,11\n1,0,12\n2,0,21\n2,0,22\n")
    with pytest.raises(ValueError, match=r"2 events in this table; choose one with event="):
        tg.read_tracks(path)
    assert tg.read_tracks(path, event=2).to_list() == [[21, 22]]


def test_hits_with_the_track_minus_one_are_on_no_track():
    path = saved("t.csv", "hit_id,track_id\n4,-1\n5,0\n6,-1\n7,-2\n8,0\n")
    assert tg.read_tracks(path).to_list() == [[5, 8], [7]]


@pytest.mark.parametrize("export", ["to_pandas", "to_polars"])
def test_a_table_of_tracks_comes_back_with_its_ids(export):
    event = tg.simulate_event(particles=50)
    event = event.replace(hit_ids=np.arange(len(event.radius))[::-1] + 1)
    tracks = tg.dwalk(event)
    table = getattr(tracks, export)()
    assert tg.evaluate(tg.read_tracks(table), event).counts == tg.evaluate(tracks, event).counts
    with pytest.raises(TypeError, match="tracks is a table; read_tracks turns one into Tracks"):
        tg.evaluate(table, event)


def test_a_table_in_memory_is_read_like_a_file():
    table = {"event_id": [1, 1, 2, 2], "hit_id": [11, 12, 21, 22], "track_id": [3, 3, 0, 4]}
    with pytest.raises(ValueError, match=r"2 events in this table; choose one with event="):
        tg.read_tracks(table)
    with pytest.raises(ValueError, match=r"track 0 .* unassigned=0"):
        tg.read_tracks(table, event=2)
    assert tg.read_tracks(table, event=2, unassigned=-1).to_list() == [[21], [22]]
    assert tg.read_tracks(table, event=2, format="submission").to_list() == [[22]]
    with pytest.raises(ValueError, match="for a table it can be 'acts' or 'submission'"):
        tg.read_tracks(table, format="acorn")


def test_hits_of_different_events_are_not_one_event():
    hits = {"event_id": [1, 1, 2, 2], "r": [30.0, 70.0, 30.0, 70.0], "particle_id": [5, 5, 5, 5]}
    with pytest.raises(ValueError, match=r"event_id|events"):
        tg.read_event(hits)


def test_candidates_exported_to_arrow_are_still_ids():
    event = tg.Event(radius=np.ones(6), hit_ids=[0, 2, 4, 1, 3, 5], particle_id=[7, 7, 7, 9, 9, 9])
    candidates = tg.read_event({"measurements": [[0, 2, 4], [1, 3, 5]]}).candidates
    assert tg.evaluate(candidates, event, fraction=1).efficiency == 1
    assert tg.evaluate(candidates.to_arrow(), event, fraction=1).efficiency == 1


def test_acorn_tracks_may_be_separated_by_commas():
    path = saved("event000000007.csv", "11,12,13\n21,22,23,24\n")
    assert tg.read_tracks(path).to_list() == [[11, 12, 13], [21, 22, 23, 24]]


def test_proto_tracks_over_strip_space_points_match_their_event_when_read_back():
    points = "measurement_id_1,measurement_id_2,x,y,z\n"
    points += f"10,{2**64 - 1},30,0,0\n20,21,400,0,0\n30,31,560,0,0\n"
    edges = {"source_id": [10, 20], "target_id": [20, 30], "score": [0.9, 0.9]}
    event = tg.read_event(saved("p.csv", points), edges).replace(particle_id=[5, 5, 5])
    built = tg.dwalk(event)
    tg.write_tracks("event0-prototracks.csv", built, event=event)
    report = tg.evaluate(tg.read_tracks("event0-prototracks.csv"), event)
    assert report.counts == tg.evaluate(built, event).counts


SHUFFLED = tg.Event(
    [[0, 1, 3, 4], [1, 2, 4, 5]],
    np.ones(4),
    np.arange(6.0),
    hit_ids=[0, 2, 4, 1, 3, 5],
    particle_id=[7, 7, 7, 9, 9, 9],
    name="event000000042",
)


def test_ids_stay_ids_through_arrow_and_awkward():
    built = tg.dwalk(SHUFFLED)
    pq.write_table(pa.table({"tracks": built.to_arrow()}), "t.parquet")
    for tracks in (
        built.to_arrow()[::-1],
        pa.array(built),
        pq.read_table("t.parquet")["tracks"],
        built.to_awkward()[[1, 0]],
    ):
        assert tg.evaluate(tracks, SHUFFLED, fraction=1).efficiency == 1
        with pytest.raises(ValueError, match="hold ids, but the hits have none"):
            tg.evaluate(tracks, SHUFFLED.particle_id)


def test_a_strip_that_two_space_points_share():
    points = {
        "measurement_id_1": [10, 20, 20, 30],
        "measurement_id_2": np.uint64([2**64 - 1, 21, 22, 31]),
    }
    event = tg.read_event(points | dict.fromkeys("xyz", np.arange(4.0))).replace(
        particle_id=[5, 6, 5, 5]
    )
    tg.write_tracks("t.csv", [[0, 2, 3]], event=event)
    assert tg.read_tracks("t.csv").to_list() == [[10, 20, 22, 30, 31]]
    assert tg.evaluate(tg.read_tracks("t.csv"), event, fraction=1).efficiency == 1


def test_a_submission_lists_every_hit_once_and_reads_back():
    tg.write_tracks(
        "s.csv", [[3, 4, 5]], format="submission", event=SHUFFLED, tracks_refer_to="rows"
    )
    rows = "42,1,1\n42,3,1\n42,5,1\n42,0,0\n42,2,0\n42,4,0\n"
    assert Path("s.csv").read_text() == "event_id,hit_id,track_id\n" + rows
    assert tg.read_tracks("s.csv").to_list() == [[1, 3, 5]]
    with pytest.raises(ValueError, match="hit 3 is listed twice"):
        tg.write_tracks("s.csv", [[1, 3], [3, 4]], format="submission")


def test_a_submission_of_many_events():
    events = [SHUFFLED, SHUFFLED.replace(name="event7", scores=[1, 1, 0, 0])]
    built = tg.dwalk_batch(events, score_cut=0.5)
    for tracks, options in [(built, {"event": events}), ({42: built[0], 7: built[1]}, {})]:
        tg.write_tracks("s.csv.gz", tracks, format="submission", **options)
        assert [len(tg.read_tracks("s.csv.gz", event=number)) for number in (42, 7)] == [2, 1]
    with pytest.raises(ValueError, match="two events have the number 42"):
        tg.write_tracks("s.csv", built, format="submission", event=[SHUFFLED] * 2)


def test_a_table_without_a_header_does_not_pass_for_acorn_tracks():
    path = saved("t.csv", "1,11,1\n1,12,1\n1,13,0\n")
    with pytest.raises(ValueError, match="may be a track, or a row"):
        tg.read_tracks(path)
    assert tg.read_tracks(path, format="submission").to_list() == [[11, 12]]


ROWS = [[0, 11], [0, 12], [1, 21], [1, 22], [1, 23]]


@pytest.mark.parametrize("name", ["t.txt", "t.tsv", "t.csv"])
@pytest.mark.parametrize("header", ["track_id hit_id", "track hit"])
@pytest.mark.parametrize("comments", ["# ", ""])
def test_a_table_that_numpy_saved(name, header, comments):
    gap = {"t.txt": " ", "t.tsv": "\t", "t.csv": ","}[name]
    np.savetxt(name, ROWS, "%d", gap, header=header.replace(" ", gap), comments=comments)
    assert tg.read_tracks(name).to_list() == [[11, 12], [21, 22, 23]]


def test_rows_under_an_unknown_header_or_none_are_not_lines_of_hits():
    np.savetxt("t.txt", ROWS, "%d", header="cluster node", comments="")
    with pytest.raises(ValueError, match="there is no column hit_ids"):
        tg.read_tracks("t.txt")
    assert tg.read_tracks("t.txt", format="acorn").to_list() == ROWS
    for name in ("t.tsv", "t.txt", "t"):
        np.savetxt(name, ROWS, "%d", "\t")
        with pytest.raises(ValueError, match="each line may be a track, or a row"):
            tg.read_tracks(name)


def test_a_submission_that_pandas_has_saved_again(event):
    event = event.replace(hit_ids=np.arange(len(event.x)) + 1)
    tracks = tg.dwalk(event)
    tg.write_tracks("s.csv", tracks, format="submission", event=event)
    frame = pytest.importorskip("pandas").read_csv("s.csv")
    frame.to_csv("s.csv")
    assert tg.read_tracks("s.csv").to_list() == tracks.to_arrow().to_pylist()
    for table in (frame.sort_values("hit_id"), frame[["hit_id", "track_id"]]):
        with pytest.raises(ValueError, match=r"track 0 has .* pass unassigned=0"):
            tg.read_tracks(table)
        assert len(tg.read_tracks(table, unassigned=0)) == len(tracks)


def test_a_long_track_0_is_in_doubt_whatever_the_order_of_the_columns():
    with pytest.raises(ValueError, match="unassigned=0"):
        tg.read_tracks({"track_id": [1] * 3 + [0] * 100, "hit_id": list(range(103))})
