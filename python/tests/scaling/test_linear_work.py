"""Reading and resuming take work in proportion to the data. Work is counted, and not timed."""

import itertools
import sys
import threading

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from samples import process

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

WRITERS = {
    "parquet": lambda table, path: pq.write_table(table, path, row_group_size=40),
    "arrow": lambda table, path: pa.feather.write_feather(table, path, chunksize=40),
    "csv": pa.csv.write_csv,
}
ORDERS = {
    "forwards": np.arange,
    "backwards": lambda count: np.arange(count)[::-1],
    "random": np.random.default_rng(0).permutation,
}


def calls_in(function):
    """Count Python's calls on all threads."""
    counter = itertools.count()
    for install in (threading.setprofile, sys.setprofile):
        install(lambda *_: next(counter))
    try:
        function()
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    return next(counter)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("is_sorted", [True, False], ids=["sorted", "unsorted"])
@pytest.mark.parametrize("kind", WRITERS)
def test_events_in_any_order_take_linear_work(kind, is_sorted, order, monkeypatch):
    monkeypatch.setattr("trackgraph._formats.tables.file_io.PIECE", 700)

    def work_for_each_of(count):
        numbers = (np.repeat if is_sorted else np.tile)(np.arange(count), 20)
        radius = np.arange(len(numbers)) + 1000.5
        WRITERS[kind](pa.table({"event_id": numbers, "r": radius}), f"h{count}.{kind}")

        def read_all():
            events = tg.read_events(f"h{count}.{kind}")
            for i in ORDERS[order](count):
                assert np.array_equal(events[i].radius, radius[numbers == i])

        return calls_in(read_all) / count

    assert work_for_each_of(120) < 1.5 * work_for_each_of(20)


def test_every_other_event_of_an_unsorted_table_costs_no_more_than_all():
    hits = pa.table({"event_id": np.tile(np.arange(80), 20), "r": np.arange(1600.0)})
    pq.write_table(hits, "h.parquet", row_group_size=80)
    everything, half = tg.read_events("h.parquet"), tg.read_events("h.parquet")[::2]
    assert calls_in(lambda: list(half)) < calls_in(lambda: list(everything))


def test_a_sorted_table_is_read_again_and_again_without_a_temporary_copy(monkeypatch):
    monkeypatch.delattr("tempfile.TemporaryFile")
    hits = pa.table({"event_id": np.repeat(np.arange(40), 30), "r": np.arange(1200.0)})
    WRITERS["parquet"](hits, "h.parquet")
    events = tg.read_events("h.parquet")
    for _ in range(6):
        assert [event.radius[0] for event in events] == list(range(0, 1200, 30))


def test_resuming_a_table_with_a_part_for_each_event_takes_linear_work():
    def work_for_each_of(count):
        one = np.arange(count)
        hits = pa.table({"event_id": np.repeat(one, 2), "r": np.tile([30.0, 70.0], count)})
        edges = pa.table({"event_id": one, "source": 0 * one, "target": 0 * one + 1})
        pq.write_to_dataset(hits, f"h{count}", partition_cols=["event_id"])
        pq.write_table(edges.append_column("score", [np.ones(count)]), f"e{count}.parquet")
        events = tg.read_events(f"h{count}", f"e{count}.parquet")
        assert len(process(events, f"results{count}").files) == count
        return calls_in(lambda: process(events, f"results{count}")) / count

    assert work_for_each_of(200) < 1.5 * work_for_each_of(20)
