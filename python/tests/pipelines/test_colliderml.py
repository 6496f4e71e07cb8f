"""ColliderML's real files give the figures that were computed from them with NumPy alone."""

import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from support import host, placed

HITS = [1481, 1725, 2968, 3022, 2720, 5288, 5466, 3708, 3427, 5145]
TRACKS = [16, 28, 38, 46, 35, 65, 55, 43, 45, 52]
FOLDERS = {"tracker_hits": "reco", "tracks": "reco", "particles": "truth"}


@pytest.fixture
def sample(data):
    return data / "colliderml"


def table_of(sample, kind):
    return pq.read_table(next((sample / FOLDERS[kind] / kind).iterdir()))


def download(cache, name, kind, table):
    """Save a table where a download of Release 1 would be."""
    folder = cache / f"{name}_{kind}" / "data" / f"{name}_{kind}"
    folder.mkdir(parents=True)
    pq.write_table(table, folder / "train-00000-of-01000.parquet")
    return folder


def rotated(table):
    """Return the same events under other numbers, as another sample has."""
    return table.set_column(0, "event_id", [np.roll(table["event_id"], 1)])


def test_the_sample_gives_its_figures(sample):
    events = list(tg.read_events(sample))
    assert [len(event.x) for event in events] == HITS
    assert [len(event.candidates) for event in events] == TRACKS
    assert sum(len(event.particles) for event in events) == 4730
    assert sum(np.isnan(event.pt).sum() for event in events) == 12_017  # of unlisted particles
    counts = sum(tg.evaluate(event.candidates, event) for event in events).counts
    assert (counts["events"], counts["tracks"], counts["matched"]) == (10, 423, 421)


def test_the_tracks_can_be_fitted_and_then_resolved(sample, device):
    ratios, report = [], 0
    kalman = table_of(sample, "tracks").to_pylist()
    for event, theirs in zip(tg.read_events(sample), kalman, strict=True):
        event = event.replace(**{axis: placed(device, getattr(event, axis)) for axis in "xyz"})
        with pytest.raises(TypeError, match=r"field=3\.0 for ColliderML"):
            tg.fit_tracks(event.candidates, event)
        fit = tg.fit_tracks(event.candidates, event, field=3.0)
        kept = tg.resolve_ambiguities(event, chi2=fit.chi2, ndf=fit.ndf, max_shared=3)
        assert fit.device == kept.device == device
        ratios += list(host(fit.pt) * np.abs(theirs["qop"]) / np.sin(theirs["theta"]))
        report += tg.evaluate(kept.tracks, event)
    assert np.median(ratios) == pytest.approx(1, abs=0.01)
    assert (report.counts["tracks"], report.counts["matched"]) == (423, 421)


@pytest.mark.parametrize("start", ["reco/tracks", "reco/tracks/*", "reco/tracker_hits", "reco"])
def test_any_path_within_the_sample_finds_the_truth(sample, start):
    event = tg.read_events(next(sample.glob(start)))[0]
    pt = dict(zip(event.particles["particle_id"].tolist(), event.particles["pt"], strict=True))
    assert (len(event.x), pt[77]) == (1481, pytest.approx(0.46722, rel=1e-4))
    assert (event.candidates is None) == start.endswith("hits")


def test_a_table_of_tracks_alone_gives_its_candidates(sample, tmp_path):
    path = shutil.copyfile(next((sample / "reco/tracks").iterdir()), tmp_path / "found.parquet")
    assert [len(event.candidates) for event in tg.read_events(path)] == TRACKS


def test_samples_in_one_folder_stay_apart(sample, tmp_path):
    for kind in ("tracker_hits", "particles"):
        download(tmp_path, "ttbar_pu0", kind, table_of(sample, kind))
    other = download(tmp_path, "ggf_pu0", "tracks", rotated(table_of(sample, "tracks")))
    with pytest.raises(ValueError, match=r"samples 'ggf_pu0' and 'ttbar_pu0'.*name="):
        tg.read_events(tmp_path)
    assert tg.read_events(tmp_path, name="ttbar_pu0")[0].candidates is None
    assert tg.read_events(other)[0].particle_id is None
    download(tmp_path, "ttbar_pu0", "tracks", table_of(sample, "tracks"))
    for name in ("ttbar_pu0", "ttbar_pu0_tracks"):
        assert [len(event.candidates) for event in tg.read_events(tmp_path, name=name)] == TRACKS


def test_tracks_of_another_sample_under_the_same_name_are_refused(sample, tmp_path):
    for kind in FOLDERS:
        table = table_of(sample, kind)
        download(tmp_path, "mix", kind, rotated(table) if kind == "tracks" else table)
    events = tg.read_events(tmp_path)
    for number in range(len(events)):
        with pytest.raises(ValueError, match="one run and one sample"):
            events[number]


def test_a_folders_name_does_not_make_its_tables_part_of_a_run(tmp_path):
    folder = tmp_path / "x_tracks_y"
    folder.mkdir()
    frame = pytest.importorskip("pandas").DataFrame
    hits = {"event_id": [0, 1], "x": [[3.0], [6.0]], "y": [[4.0], [8.0]], "z": [[0.0], [0.0]]}
    frame(hits).to_parquet(folder / "mine.parquet")
    for source in (folder, folder / "mine.parquet"):
        assert [event.radius.tolist() for event in tg.read_events(source)] == [[5], [10]]
