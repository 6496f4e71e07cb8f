"""What the real acorn saved gives the figures that it printed."""

import json
import pickle
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from support import host, placed, run_python

FILES = "acts-gev.pyg", "athena-mev.pyg", "trackml-mev.pyg"


@pytest.mark.parametrize("name", FILES)
def test_every_figure_in_every_style(data, name, device):
    answers = json.loads((data / "acorn/answers.json").read_text())["files"][name]
    event = tg.read_event(data / "acorn" / name)
    assert (len(event.radius), len(event.scores)) == (answers["hits"], answers["edges"])
    pt = event.particles["pt"]
    assert np.count_nonzero(pt > 0) == answers["true_particles"]
    assert np.nanmedian(pt) == pytest.approx(answers["median_pt_gev"])
    assert event.name.isdigit()

    tracks = tg.dwalk(event, device=device)
    assert (tracks.device, tracks.to_arrow().to_pylist()) == (device, answers["tracks"])
    # Truth on a GPU makes the counting run there.
    event = event.replace(particle_id=placed(device, event.particle_id))
    rules = {"counting": "acorn", "min_hits": 5, "min_particle_hits": 3}
    for style, figures in answers["evaluation"].items():
        for given in (tracks, answers["tracks"]):
            ids = {} if given is tracks else {"hit_ids": event.hit_ids}
            for selection, mask in [
                ("all", {}),
                ("pt_above_1_gev", {"particles": pt >= 1}),
                ("pt_above_1_gev", {"target": event.pt >= 1}),
            ]:
                report = tg.evaluate(given, event, matching=style, **rules, **mask, **ids)
                assert report.figures == pytest.approx(figures[selection])


def test_the_files_open_without_pytorch(data):
    code = f"""
        import sys, trackgraph as tg
        print(len(tg.read_events({str(data / "acorn")!r})[0].scores), "torch" in sys.modules)
    """
    assert run_python(code) == "3323 False"


@pytest.mark.parametrize("name", FILES)
def test_damage_anywhere_names_the_file_or_changes_nothing(data, name, tmp_path):
    raw, path = (data / "acorn" / name).read_bytes(), tmp_path / "broken.pyg"
    expected, refused = tg.read_event(data / "acorn" / name), 0
    for at in np.random.default_rng(0).integers(len(raw), size=40):
        for damaged in (raw[:at], raw[:at] + bytes([raw[at] ^ 4]) + raw[at + 1 :]):
            path.write_bytes(damaged)
            try:
                event = tg.read_event(path)
            except ValueError as error:
                refused += str(error).startswith(f"{path}: ") or pytest.fail(str(error))
            else:
                assert event.edges.to_arrow() == expected.edges.to_arrow()
                assert np.array_equal(event.pt, expected.pt, equal_nan=True)
    assert refused > 45


@pytest.mark.parametrize("name", ["clean", "loose"])
def test_the_walkthrough_gives_the_tracks_of_acorn(data, name, device):
    event = tg.read_event(
        data / "events/hits-1005.parquet",
        data / f"events/{name}-edges.parquet",
        edges_refer_to="rows",
    )
    expected = pq.read_table(data / f"events/{name}-acorn-tracks.parquet")["hits"].to_pylist()
    arrays = (placed(device, array) for array in (event.edge_index, event.scores, event.radius))
    tracks = tg.walkthrough(*arrays, device=device)
    assert tracks.to_list() == expected
    assert (tracks.device, isinstance(tracks.hits, tg.GpuArray)) == (device, device != "cpu")
    assert np.count_nonzero(host(tracks.labels) >= 0) == sum(map(len, expected))


def test_the_sets_of_a_stage_in_batches_and_folder_runs(data, device, tmp_path):
    for i, (name, part) in enumerate(zip(FILES, ("valset", "testset", "testset"), strict=True)):
        (tmp_path / "scored" / part).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(data / "acorn" / name, tmp_path / "scored" / part / f"event{9 + i}.pyg")
    events = tg.read_events(tmp_path / "scored")
    assert events.names == ["event9", "event10", "event11"]
    assert tg.read_events(tmp_path / "scored", name="testset").names == events[1:].names
    rules = {"counting": "acorn", "matching": "ATLAS", "min_particle_hits": 3}
    for builder in (tg.dwalk, tg.walkthrough, tg.component_tracks, tg.junction_removal):
        alone = [builder(event) for event in events]
        together = tg.build_batch(events, builder, device=device)
        assert [t.to_arrow() for t in together] == [t.to_arrow() for t in alone]
        run = tg.process_folder(events, tmp_path / "out", builder=builder, progress=False, **rules)
        expected = sum(tg.evaluate(t, e, **rules) for t, e in zip(alone, events, strict=True))
        assert (run.resumed, run.report.figures) == (0, expected.figures)


def test_the_true_edges_of_a_graph_are_its_track_edges(data):
    event = tg.read_event(data / "acorn/athena-mev.pyg")
    for same in (event, pickle.loads(pickle.dumps(event)).replace(name="copy")):
        counts = tg.evaluate_edges(same.edge_index, tg.true_edges(same)).counts
        assert (counts["found"], counts["true"]) == (1862, 1920)
    assert tg.true_edges(event.replace(particle_id=np.zeros(len(event.x), int))).size == 0


def test_the_particles_keep_their_other_properties(data):
    athena = tg.read_event(data / "acorn/athena-mev.pyg").particles
    assert athena["primary"].all()
    assert athena["nhits"].min() >= 2
    trackml = tg.read_event(data / "acorn/trackml-mev.pyg").particles
    assert trackml["radius"].min() == pytest.approx(0.00198735, rel=1e-4)
