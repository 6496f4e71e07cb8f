"""Output folders open without their input."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from samples import folder_of, process, simulated, tables_of
from scaling.test_folder import contents
from support import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

STORED = Path(__file__).parents[1] / "stored"


def test_it_gives_what_the_run_gave():
    run = process(folder_of(simulated(11, particles=5)), min_pt=0.5, counting="acorn")
    expected = contents(run)
    shutil.rmtree("sample")
    found = tg.read_results(Path("results").rename("moved"))
    np.testing.assert_equal(contents(found), expected)
    assert (found.failed, found.resumed) == ({}, 11)
    assert found.report.figures == run.report.figures


def test_names_with_slashes_come_back():
    hits, edges = (table.assign(event_id="run/7") for table in tables_of(simulated(1)))
    assert process(tg.read_events(hits, edges)).files == tg.read_results("results").files
    assert list(tg.read_results("results").files) == ["run/7"]


def test_failed_events_are_listed_until_they_succeed():
    events = simulated(2)
    sample = folder_of(events)
    saved("sample/event1-edges.parquet", "PAR1")
    with pytest.warns(RuntimeWarning, match="1 of 2 events failed"):
        run = process(sample)
    with pytest.warns(RuntimeWarning, match="1 of 2 events failed"):
        found = tg.read_results("results")
    assert (found.files, found.failed) == (run.files, run.failed)
    process(folder_of(events))
    assert tg.read_results("results").failed == {}


def test_what_is_no_output_folder_is_refused():
    for path in (folder_of(simulated(1)), "nowhere"):
        with pytest.raises(FileNotFoundError, match="is no output of process_folder"):
            tg.read_results(path)
    process("sample")
    tg.write_tracks("results/tracks/mine.parquet", [[1, 2, 3]])
    with pytest.raises(ValueError, match=r"mine\.parquet was not written by process_folder"):
        tg.read_results("results")


def test_an_old_folder_may_hold_two_releases_but_not_two_settings():
    shutil.copytree(STORED / "0.1.0/results", "results")
    for kind in ("tracks", "particles", "matches"):
        shutil.copy(STORED / f"0.2.0/results/{kind}/first.parquet", f"results/{kind}/next.parquet")
    assert tg.read_results("results").report.particles["event"].tolist() == [0, 0, 1, 1]

    table = pq.read_table("results/tracks/next.parquet")
    stamp = json.dumps({"inputs": {}, "options": {"min_pt": 2.0}})
    metadata = table.schema.metadata | {b"trackgraph.stamp": stamp}
    pq.write_table(table.replace_schema_metadata(metadata), "results/tracks/next.parquet")
    with pytest.raises(ValueError, match=r"mixes two settings: first .*1\.0.* next .*2\.0"):
        tg.read_results("results")
