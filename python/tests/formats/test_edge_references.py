"""Which file holds an event's edges, and what their ends refer to."""

import pandas as pd
import pytest

import trackgraph as tg
from support import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

EDGES = {"source": [1, 3, 0], "target": [3, 0, 2], "score": [0.9] * 3}
OUTWARDS = [[30, 70], [70, 110], [110, 150]]


def as_it_is(frame):
    return frame


def in_csv(frame):
    frame.to_csv("hits.csv")
    return "hits.csv"


def in_parquet(frame):
    frame.to_parquet("hits.parquet")
    return "hits.parquet"


def radii(event):
    return event.radius[event.edge_index].T.tolist()


@pytest.mark.parametrize("stored", [as_it_is, in_csv, in_parquet])
def test_edges_may_refer_to_the_index_of_a_frame_that_was_sorted_or_filtered(stored):
    frame = pd.DataFrame({"r": [110.0, 30.0, 150.0, 70.0]})
    assert radii(tg.read_event(stored(frame), EDGES)) == OUTWARDS
    hits = stored(frame.sort_values("r"))
    with pytest.raises(ValueError, match=r"rows or to the index.*edges_refer_to"):
        tg.read_event(hits, EDGES)
    assert radii(tg.read_event(hits, EDGES, edges_refer_to="ids")) == OUTWARDS
    assert radii(tg.read_event(hits, EDGES, edges_refer_to="rows"))[0] == [70, 150]
    filtered = stored(frame[frame.r < 140])
    assert radii(tg.read_event(filtered, {"source": [1], "target": [3]})) == [[30, 70]]
    assert radii(tg.read_event(filtered, {"source": [1], "target": [2]})) == [[30, 70]]


@pytest.mark.parametrize("other", ["e-edges.parquet", "e-edges.csv.gz"])
def test_two_files_of_edges_for_one_event_are_not_chosen_between(other):
    saved("e-hits.csv", "r\n110\n30\n150\n70\n")
    saved("e-edges.csv", "source,target,score\n0,1,0.1\n")
    newer = pd.DataFrame(EDGES)
    newer.to_parquet(other) if other.endswith("parquet") else newer.to_csv(other)
    for read in (lambda: tg.read_event("e"), lambda: list(tg.read_events("."))):
        with pytest.raises(ValueError, match=f"e-edges.csv and .*{other} are both there"):
            read()
    assert radii(tg.read_event("e-hits.csv", other)) == OUTWARDS


def test_an_event_that_was_saved_in_two_formats_keeps_to_one():
    for kind, frame in {
        "hits": pd.DataFrame({"r": [110, 30, 150, 70]}),
        "edges": pd.DataFrame(EDGES),
    }.items():
        frame.to_csv(f"e-{kind}.csv")
        frame.to_parquet(f"e-{kind}.parquet")
    for name in ("e-hits.csv", "e-hits.parquet"):
        assert radii(tg.read_event(name)) == OUTWARDS


@pytest.mark.parametrize("stored", [as_it_is, in_csv, in_parquet, pd.DataFrame.reset_index])
def test_the_index_of_a_sorted_table_of_many_events_is_kept(stored):
    frames = [pd.DataFrame({"r": [110.0, 30.0, 150.0, 70.0], "event": i}) for i in range(3)]
    edges = pd.concat([pd.DataFrame(EDGES | {"event": i}) for i in range(3)])
    counted = pd.concat(frames, ignore_index=True)
    assert [radii(event) for event in tg.read_events(stored(counted), edges)] == [OUTWARDS] * 3
    hits = stored(pd.concat(frames).sort_values("r"))
    with pytest.raises(ValueError, match=r"rows or to the index.*edges_refer_to"):
        tg.read_events(hits, edges)[1]
    events = tg.read_events(hits, edges, edges_refer_to="ids")
    assert [radii(event) for event in events] == [OUTWARDS] * 3
    events._sources[0].main._make_copy()
    assert [radii(event) for event in events] == [OUTWARDS] * 3


def test_an_index_that_starts_above_zero_may_be_what_the_edges_refer_to():
    hits = pd.DataFrame({"r": [30.0, 70.0, 110.0, 150.0]}, index=[1, 2, 3, 4])
    with pytest.raises(ValueError, match="rows or to the index"):
        tg.read_event(hits, {"source": [1, 2], "target": [2, 3]})


def test_ids_of_which_a_few_were_filtered_out_are_not_taken_for_rows():
    ids = [i for i in range(1000) if i % 4]
    hits = {"hit_id": ids, "r": ids}
    with pytest.raises(ValueError, match="1 of their hits are not there"):
        tg.read_event(hits, {"source": [*ids[:300], 8], "target": [*ids[1:301], 9]})
    by_rows = tg.read_event(hits, {"source": range(300), "target": range(1, 301)})
    assert by_rows.edge_index[0].tolist() == list(range(300))
