"""Events notice when their files have changed since they were found."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from samples import folder_of, simulated, tables_of
from support import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def rewrite_with_the_same_size_and_time(path, old, new):
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # The file system's clock is coarse.
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("text", ["r\n30\n70\n", "event,r\n1,30\n2,70\n"], ids=["one", "many"])
def test_a_change_that_keeps_the_size_and_the_time(text):
    events = tg.read_events(saved("hits.csv", text))
    assert events[0].radius[0] == 30
    rewrite_with_the_same_size_and_time(Path("hits.csv"), "30", "40")
    with pytest.raises(ValueError, match=r"hits\.csv has changed since read_events was called"):
        events[0]
    assert tg.read_events("hits.csv")[0].radius[0] == 40


def test_only_the_event_whose_files_changed_is_refused():
    simulation = simulated(4)
    events = tg.read_events(folder_of(simulation))
    saved("sample/event1-edges.parquet", "PAR1")
    Path("sample/event2-edges.parquet").unlink()
    saved("sample/event3-truth.csv", "hit_id,particle_id\n")
    assert len(events[0].scores) == len(simulation[0].scores)
    for i in (1, 2, 3):
        with pytest.raises(ValueError, match=f"event{i}-(edges|truth).* has changed"):
            events[i]


def test_table_in_parts_that_was_written_again_does_not_give_empty_events():
    simulation = simulated(3)
    hits, edges = tables_of(simulation)
    hits.to_parquet("h.parquet")
    Path("e").mkdir()
    for i in range(3):
        edges[edges.event_id == i].to_parquet(f"e/part{i}.parquet")
    events = tg.read_events("h.parquet", "e")
    for i in range(3):  # The same rows, shared out in another way.
        edges[edges.event_id == (i + 1) % 3].to_parquet(f"e/part{i}.parquet")
    for i in range(3):
        with pytest.raises(ValueError, match=rf"part{i}\.parquet has changed"):
            events[i]
    again = tg.read_events("h.parquet", "e")
    assert [len(e.scores) for e in again] == [len(e.scores) for e in simulation]


def test_a_changed_part_leaves_the_others_readable_in_any_order():
    Path("h").mkdir()
    for part, numbers in enumerate((np.tile(np.arange(9), 20), [9])):
        table = pa.table({"event": numbers, "r": np.arange(len(numbers))})
        pq.write_table(table, f"h/part{part}.parquet", row_group_size=9)
    events = tg.read_events("h")
    saved("h/part1.parquet", "PAR1")
    assert [event.radius[0] for event in events[:9]] == list(range(9))
    with pytest.raises(ValueError, match=r"part1\.parquet has changed"):
        events[9]


@pytest.mark.parametrize("partitions", [["event_id"], []])
def test_a_new_part_concerns_only_the_events_that_it_has(partitions):
    simulation = simulated(3)
    hits, _ = tables_of(simulation)
    hits[hits.event_id < 2].to_parquet("h", partition_cols=partitions)
    events = tg.read_events("h")
    hits[hits.event_id > 0].to_parquet("h", partition_cols=partitions)
    assert len(events[0].radius) == len(simulation[0].radius)
    with pytest.raises(ValueError, match=r"was added, has changed"):
        events[1]
