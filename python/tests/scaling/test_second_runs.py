"""A second run never takes old output for its own, and never loses what it cannot make again."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from samples import counts_of, flip, folder_of, process, simulated, tables_of
from support import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

STORED = Path(__file__).parents[1] / "stored"


def snapshot(folder="results"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*.*") if path.name != ".lock"}


def chain(sample, score):
    """Write one event whose files have the same sizes and times for any score."""
    Path(sample).mkdir(exist_ok=True)
    saved(f"{sample}/e-hits.csv", "r\n30\n70\n110\n")
    saved(f"{sample}/e-edges.csv", f"source,target,score\n0,1,{score}\n1,2,{score}\n")
    for path in Path(sample).iterdir():
        os.utime(path, (0, 0))  # as from a reproducible archive or a container image
    return sample


def test_new_scores_in_memory_beside_a_file_of_hits_are_used():
    hits, edges = tables_of(simulated(2))
    hits.to_parquet("h.parquet")
    assert process(tg.read_events("h.parquet", edges), score_cut=0.5).report.counts["tracks"] > 0
    rescored = tg.read_events("h.parquet", edges.assign(score=0.25))
    assert process(rescored, score_cut=0.5).report.counts["tracks"] == 0


def test_one_event_with_its_edges_in_memory_is_processed_each_time():
    (event,) = simulated(1)
    event.hits.to_pandas().to_parquet("h.parquet")
    for _ in range(2):
        run = process(tg.read_events("h.parquet", event.edges.to_pandas()))
        assert (run.failed, run.resumed, run.report.counts) == ({}, 0, counts_of([event]))


def test_new_scores_with_the_same_sizes_and_times_are_used():
    assert len(tg.read_tracks(process(chain("sample", 0.9), score_cut=0.5).files["e"])) == 1
    assert len(tg.read_tracks(process(chain("sample", 0.1), score_cut=0.5).files["e"])) == 0


def test_other_sample_with_the_same_sizes_and_times_does_not_resume():
    process(chain("first", 0.9), score_cut=0.5)
    with pytest.raises(ValueError, match=r"another input \(.*first\).*overwrite=True"):
        process(chain("second", 0.1), score_cut=0.5)
    run = process("second", score_cut=0.5, overwrite=True)
    assert len(tg.read_tracks(run.files["e"])) == 0


def test_events_whose_table_has_changed_are_refused_before_any_output_is_touched():
    hits, edges = tables_of(simulated(2))
    hits.to_parquet("a-hits.parquet")
    edges.to_parquet("a-edges.parquet")
    events = tg.read_events("a-hits.parquet")
    process(events, score_cut=0.5)
    before = snapshot()
    edges.assign(score=0.25).to_parquet("a-edges.parquet")
    with pytest.raises(ValueError, match=r"a-edges\.parquet has changed"):
        process(events, score_cut=0.5)
    assert snapshot() == before
    run = process("a-hits.parquet", score_cut=0.5)
    assert (run.resumed, run.report.counts["tracks"]) == (0, 0)


def test_another_version_of_the_library_does_not_resume(monkeypatch):
    sample = folder_of(simulated(2))
    process(sample)
    monkeypatch.setattr(tg, "__version__", "99.0.0")
    assert [process(sample).resumed for _ in range(2)] == [0, 2]


@pytest.mark.parametrize("kind", ["tracks", "particles", "matches"])
def test_output_with_a_damaged_page_is_made_again(kind):
    sample, path = folder_of(simulated(2)), Path(f"results/{kind}/event0.parquet")
    process(sample)
    whole = path.read_bytes()
    flip(path, whole, 200)
    assert (process(sample).resumed, path.read_bytes()) == (1, whole)


def test_damaged_totals_in_the_output_do_not_change_the_report():
    sample = folder_of(simulated(1))
    run = process(sample)
    path, expected = run.files["event0"], run.report.counts
    whole = path.read_bytes()
    for position in range(len(whole) - 3000, len(whole), 41):
        flip(path, whole, position)
        again = process(sample)
        assert (again.failed, again.report.counts) == ({}, expected)


def test_output_that_another_program_has_edited_is_made_again():
    sample = folder_of(simulated(1))
    path = process(sample).files["event0"]
    whole = path.read_bytes()
    pq.write_table(pq.read_table(path).slice(1), path)
    assert (process(sample).resumed, path.read_bytes()) == (0, whole)


@pytest.mark.parametrize("damaged", [0, 1])
def test_output_folder_does_not_mix_tracks_of_two_settings(damaged):
    sample = folder_of(simulated(2, particles=100))
    process(sample)
    saved(f"sample/event{damaged}-edges.parquet", "PAR1")
    with pytest.warns(RuntimeWarning, match="1 of 2 events failed"):
        assert list(process(sample, min_hits=10).failed) == [f"event{damaged}-hits.parquet"]
    assert pd.read_parquet("results/tracks")["hits"].map(len).min() >= 10


def test_an_interrupted_run_leaves_nothing_of_the_earlier_settings():
    sample = folder_of(simulated(3))
    process(sample)

    def interrupted(event):
        if event.name != "event0":
            raise KeyboardInterrupt
        return []

    with pytest.raises(KeyboardInterrupt):
        process(sample, builder=interrupted)
    run = tg.read_results("results")
    assert (list(run.files), run.report.counts["tracks"]) == (["event0"], 0)


def test_a_mistake_that_fails_every_event_leaves_the_earlier_results():
    sample = folder_of(simulated(2))
    process(sample)
    before = snapshot()
    with pytest.warns(RuntimeWarning, match="2 of 2 events failed.*no column 'scroe'"):
        process(sample, columns={"score": "scroe"})
    assert snapshot() == before
    assert process(sample).resumed == 2


def test_an_event_that_fails_after_its_input_changed_keeps_no_old_output():
    sample = folder_of(simulated(2))
    process(sample)
    saved("sample/event1-edges.parquet", "PAR1")
    with pytest.warns(RuntimeWarning, match="1 of 2 events failed"):
        assert process(sample).resumed == 1
    assert [path.parent.name for path in Path("results").rglob("event1.*")] == ["failed"]


def test_an_event_that_has_lost_its_truth_keeps_no_old_particles():
    (event,) = simulated(1)
    process(folder_of([event]))
    process(folder_of([tg.Event(event.edge_index, event.scores, event.radius)]))
    assert [path.parent.name for path in Path("results").rglob("*.parquet")] == ["tracks"]


def test_run_on_another_sample_does_not_destroy_the_first_one_s_tracks():
    process(folder_of(simulated(2), "muons"))
    before, pions = snapshot(), simulated(1, first_seed=7)
    for source in (folder_of(pions, "pions"), tg.read_events(*tables_of(pions))):
        with pytest.raises(ValueError, match=r"another input \(.*muons\)"):
            process(source)
        assert snapshot() == before
    process("pions", overwrite=True)
    assert tg.read_results("results").report.counts == counts_of(pions)


def test_moved_folders_resume():
    events = simulated(3)
    process(folder_of(events[:2]))
    shutil.copytree("sample", "moved", copy_function=shutil.copyfile)
    Path("results").rename("kept")
    assert process(tg.read_events("moved")[1:], "kept").resumed == 1
    # From now on the new path is the input, whose files may change.
    run = process(folder_of(events[::-1], "moved"), "kept")
    assert (run.resumed, run.report.counts) == (1, counts_of(events))


def test_a_moved_table_in_parts_resumes():
    for name, table in zip("he", tables_of(simulated(2)), strict=True):
        table.to_parquet(name, partition_cols=["event_id"])
    process(tg.read_events("h", "e"))
    moved = tg.read_events(Path("h").rename("hits"), Path("e").rename("edges"))
    assert process(moved).resumed == 2


@pytest.mark.parametrize("record", [None, "", "[1]", '{"input": 3}'])
def test_a_lost_record_costs_neither_results_nor_their_protection(record):
    sample = folder_of(simulated(2))
    process(sample)
    path = Path("results/trackgraph-run.json")
    path.unlink() if record is None else path.write_text(record)
    with pytest.raises(ValueError, match="another input"):
        process(folder_of(simulated(2, first_seed=7), "pions"))
    assert process(sample).resumed == 2


def test_slices_with_the_same_settings_fill_one_folder():
    simulation = simulated(4)
    events = tg.read_events(folder_of(simulation))
    assert list(process(events[:2]).files) == ["event0", "event1"]
    assert list(process(events[2:], overwrite=True).files) == ["event2", "event3"]
    assert tg.read_results("results").report.counts == counts_of(simulation)

    before = snapshot()
    with pytest.raises(ValueError, match=r"other settings.*event2.*overwrite=True"):
        process(events[:2], min_hits=5)
    assert snapshot() == before
    process(events[:2], min_hits=5, overwrite=True)
    assert tg.read_results("results").report.counts == counts_of(simulation[:2], min_hits=5)


def test_another_pattern_adds_events_but_replaces_none_of_other_files():
    Path("samples").mkdir()
    muons = simulated(2)
    folder_of(muons, "samples/muons")
    folder_of(simulated(1, first_seed=7), "samples/pions")
    for pattern in ("muons/event0-*", "muons/event1-*"):
        process("samples", pattern=pattern)
    with pytest.raises(ValueError, match="another input"):
        process("samples", pattern="pions/*")
    assert tg.read_results("results").report.counts == counts_of(muons)


def test_new_file_in_a_folder_leaves_the_finished_events_standing():
    events = simulated(3)
    assert [process(folder_of(events[:count])).resumed for count in (1, 2, 3)] == [0, 1, 2]


def test_new_part_of_a_table_leaves_the_finished_events_standing():
    events = simulated(3)
    tables = dict(zip("he", tables_of(events), strict=True))
    for part in range(3):
        for name, table in tables.items():
            Path(name).mkdir(exist_ok=True)
            table[table.event_id == part].to_parquet(f"{name}/part{part}.parquet")
        run = process(tg.read_events("h", "e"))
        assert (run.resumed, run.report.counts) == (part, counts_of(events[: part + 1]))


def test_new_part_with_more_rows_of_a_finished_event_has_it_made_again():
    events = simulated(2)
    hits, edges = tables_of(events)
    hits.to_parquet("h.parquet")
    Path("e").mkdir()
    edges[:-50].to_parquet("e/part0.parquet")
    process(tg.read_events("h.parquet", "e"))
    edges[-50:].to_parquet("e/part1.parquet")
    run = process(tg.read_events("h.parquet", "e"))
    assert (run.resumed, run.report.counts) == (1, counts_of(events))


def test_output_that_0_1_0_made_from_a_misread_file_does_not_resume():
    Path("sample").mkdir()
    saved("sample/e-hits.csv", "r\n30\n70\n110\n")
    edges = "source,target,score\n0,1,0.9\n#SPILL!,2,0.9\n"  # 0.1.0 dropped the last row.
    saved("sample/e-edges.csv", edges)
    inputs = {p.name: [p.stat().st_size, p.stat().st_mtime_ns] for p in Path("sample").iterdir()}
    old = pq.read_schema(STORED / "0.1.0/results/tracks/first.parquet").metadata
    stamp = json.dumps(json.loads(old[b"trackgraph.stamp"]) | {"inputs": inputs})
    metadata = {"trackgraph.format": "1", "trackgraph.totals": "null", "trackgraph.stamp": stamp}
    Path("results/tracks").mkdir(parents=True)
    no_tracks = pa.table({"hits": pa.array([], pa.list_(pa.int32()))}, metadata=metadata)
    pq.write_table(no_tracks, "results/tracks/e.parquet")
    with pytest.warns(RuntimeWarning, match="#SPILL!"):
        run = process("sample")
    assert (run.resumed, run.files) == (0, {})


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_an_old_output_folder_is_made_again_but_only_from_its_own_input(release):
    for folder in ("events", "results"):
        shutil.copytree(STORED / release / folder, folder)
    expected = tg.read_results("results").report.counts
    shutil.copytree("events", "others")
    saved("others/first-edges.csv", "source,target,score\n101,102,0.5\n")
    with pytest.raises(ValueError, match="another input"):
        process("others", min_pt=1.0)
    for resumed in (0, 1):
        run = process("events", min_pt=1.0)
        assert (run.resumed, run.report.counts) == (resumed, expected)
