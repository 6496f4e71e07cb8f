"""Tracks keep to the right hits where ids are not positions."""

import numpy as np
import pytest

import trackgraph as tg


@pytest.fixture(scope="module")
def shuffled(event):
    return event.replace(hit_ids=np.random.default_rng(0).permutation(len(event.x)))


@pytest.fixture(scope="module")
def without_ids(event):
    return tg.dwalk(event.edge_index, event.scores, event.radius)


@pytest.mark.parametrize("name", ["tracks.txt", "tracks.csv", "tracks.parquet"])
def test_a_file_takes_the_ids_of_its_event(shuffled, without_ids, tmp_path, name):
    tg.write_tracks(tmp_path / name, without_ids, event=shuffled)
    report = tg.evaluate(tg.read_tracks(tmp_path / name), shuffled)
    assert report.counts == tg.evaluate(without_ids, shuffled).counts


def test_positions_that_were_saved_as_ids_are_noticed(shuffled, without_ids):
    with pytest.warns(UserWarning, match="fit its truth far better as positions") as caught:
        tg.evaluate(tg.read_tracks(without_ids.to_pandas()), shuffled)
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_ids_that_were_saved_as_such_pass(shuffled):
    tracks = tg.dwalk(shuffled)
    report = tg.evaluate(tg.read_tracks(tracks.to_pandas()), shuffled)
    assert report.counts == tg.evaluate(tracks, shuffled).counts


def test_built_tracks_meet_a_series_of_truth_by_id(shuffled):
    tracks = tg.dwalk(shuffled)
    truth = shuffled.hits.to_pandas().set_index("hit_id").sort_index().particle_id
    assert tg.evaluate(tracks, truth).counts == tg.evaluate(tracks, shuffled).counts


def test_a_fit_can_be_told_that_lists_hold_ids(shuffled):
    tracks = tg.dwalk(shuffled)
    lists, expected = tracks.to_arrow().to_pylist(), tg.fit_tracks(tracks, shuffled).to_arrow()
    with pytest.raises(ValueError, match=r"say so with hit_ids=event\.hit_ids or read_tracks"):
        tg.fit_tracks(lists, shuffled)
    assert tg.fit_tracks(tg.read_tracks({"hit_ids": lists}), shuffled).to_arrow() == expected
    places = {"x": shuffled.x, "y": shuffled.y, "z": shuffled.z}
    assert tg.fit_tracks(lists, **places, hit_ids=shuffled.hit_ids).to_arrow() == expected
    with pytest.raises(ValueError, match="but hit_ids has 5"):
        tg.fit_tracks(lists, **places, hit_ids=range(5))


def test_strips_that_share_an_id_keep_their_places_through_the_resolver(event):
    count = len(event.x)
    columns = {"measurement_id_2": np.arange(count) + count}
    strips = event.replace(hit_ids=np.arange(count) // 2, columns=columns)
    tracks = tg.dwalk(strips)
    kept = tg.resolve_ambiguities(tracks, pvalue=np.ones(len(tracks)))
    expected = tg.evaluate(tracks.select(kept.mask), strips).counts
    assert tg.evaluate(kept.tracks, strips).counts == tg.evaluate(kept, strips).counts == expected


def test_tracks_of_another_event_are_neither_written_nor_drawn(event, tmp_path):
    tracks = tg.dwalk(tg.simulate_event(particles=20))
    with pytest.raises(ValueError, match="but the tracks were built from"):
        tg.write_tracks(tmp_path / "tracks.csv", tracks, event=event)
    with pytest.raises(ValueError, match="but the tracks were built from"):
        tg.plot_event(event, tracks)
    with pytest.raises(TypeError, match="tracks is an event; give its candidates"):
        tg.fit_tracks(event)
