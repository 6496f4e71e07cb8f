"""Tracks keep to the right hits where ids are not positions."""

import pickle

import numpy as np
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from support import placed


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


def through_file(name, **options):
    def round_trip(tracks, event, folder):
        tg.write_tracks(folder / name, tracks, event=event, **options)
        return tg.read_tracks(folder / name)

    return round_trip


def through_csv(tracks, event, folder):
    tracks.to_pandas().to_csv(folder / "frame.csv")
    return tg.read_tracks(folder / "frame.csv")


def through_resolver(tracks, event, folder):
    return tg.resolve_ambiguities_batch([tracks.to_arrow()], pvalue=[np.ones(len(tracks))])[
        0
    ].tracks


ROUND_TRIPS = {
    "pandas": lambda tracks, *_: tg.read_tracks(tracks.to_pandas()),
    "polars": lambda tracks, *_: tg.read_tracks(tracks.to_polars()),
    "arrow": lambda tracks, *_: tracks.to_arrow()[::-1],
    "awkward": lambda tracks, *_: tracks.to_awkward()[::-1],
    "pickle": lambda tracks, *_: pickle.loads(pickle.dumps(tracks)),
    "selection": lambda tracks, *_: tracks.select(np.ones(len(tracks), bool)),
    "resolver": through_resolver,
    "csv": through_csv,
    "parquet": through_file("t.parquet"),
    "lines": through_file("t.txt.gz"),
    "proto-tracks": through_file("t.csv"),
    "submission": through_file("s.csv", format="submission"),
}


@pytest.mark.parametrize("way", ROUND_TRIPS)
@pytest.mark.parametrize("has_ids", [False, True], ids=["indices", "ids"])
def test_every_export_and_file_keeps_what_the_entries_are(event, shuffled, tmp_path, way, has_ids):
    source = shuffled if has_ids else event
    tracks = tg.dwalk(source)
    again = ROUND_TRIPS[way](tracks, source, tmp_path)
    expected = tg.evaluate(tracks, source).counts
    assert tg.evaluate(again, shuffled).counts == expected
    if has_ids and getattr(again, "refer_to", None) != "both":
        for bare in (event, event.particle_id):
            with pytest.raises(ValueError, match=r"hold ids, but the hits have none.*hit_ids="):
                tg.evaluate(again, bare)
        assert tg.evaluate(again, event.particle_id, hit_ids=shuffled.hit_ids).counts == expected
    else:
        assert tg.evaluate(again, event.particle_id).counts == expected


def test_a_column_called_hit_id_holds_only_ids(event, shuffled):
    plain = tg.Tracks.from_offsets([0, 2], [4, 5])
    for tracks, column in (
        (tg.dwalk(shuffled), "hit_id"),
        (tg.dwalk(event), "hit_index"),
        (plain, "hit"),
    ):
        assert list(tracks.to_pandas()) == ["track_id", column]
        assert tg.read_tracks(tracks.to_pandas()).refer_to == {
            "hit_id": "ids",
            "hit_index": "rows",
        }.get(column)


@pytest.mark.parametrize("with_truth", [False, True])
def test_plain_lists_beside_ids_need_one_argument(shuffled, tmp_path, with_truth):
    event = shuffled if with_truth else shuffled.replace(particle_id=None)
    tracks = tg.dwalk(event)
    expected = tg.fit_tracks(tracks, event).to_arrow()
    for refer_to, lists in {"rows": tracks.to_list(), "ids": tracks.to_arrow().to_pylist()}.items():
        for call in (
            lambda lists=lists: tg.fit_tracks(lists, event),
            lambda lists=lists: tg.plot_event(event, lists),
            lambda lists=lists: tg.write_tracks(tmp_path / "t.txt", lists, event=event),
        ):
            with pytest.raises(
                ValueError, match=r"row indices or the event's hit_ids.*tracks_refer_to"
            ):
                call()
        assert tg.fit_tracks(lists, event, tracks_refer_to=refer_to).to_arrow() == expected
        declared = tg.Tracks.from_offsets(tracks.offsets, np.concatenate(lists), refer_to=refer_to)
        assert tg.fit_tracks(declared, event).to_arrow() == expected


@pytest.mark.parametrize("first", [0, 10**6])
def test_plain_lists_need_no_argument_if_one_reading_is_possible_or_both_agree(event, first):
    event = event.replace(hit_ids=np.arange(len(event.x)) + first)
    tracks = tg.dwalk(event)
    for lists in (tracks.to_list(), tracks.to_arrow().to_pylist()):
        assert tg.evaluate(lists, event).counts == tg.evaluate(tracks, event).counts


def test_truth_does_not_choose_the_reading_that_flatters_the_tracks():
    edges, radius = [[0, 1, 3, 4], [1, 2, 4, 5]], [30.0, 70.0, 110.0] * 2
    tracks = tg.dwalk(edges, [0.9] * 4, radius, hit_ids=[1, 2, 3, 4, 5, 6])
    by_particle = tg.Event(hit_ids=[1, 3, 5, 2, 4, 6], particle_id=[7, 7, 7, 9, 9, 9])
    assert tg.evaluate(tracks, by_particle, fraction=1).efficiency == 0
    assert tg.evaluate(tracks, by_particle, fraction=1, tracks_refer_to="rows").efficiency == 1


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
    assert tg.fit_tracks(tg.read_tracks({"hit_ids": lists}), shuffled).to_arrow() == expected
    places = {"x": shuffled.x, "y": shuffled.y, "z": shuffled.z, "field": 2.0}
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


def in_another_order(event):
    order = np.random.default_rng(1).permutation(len(event.x))
    fields = "hit_ids", "x", "y", "z", "particle_id", "pt", "eta"
    return tg.Event(**{name: getattr(event, name)[order] for name in fields}, field=2.0)


def on(device, event):
    fields = "edge_index", "scores", "radius", "hit_ids", "particle_id", "x", "y", "z"
    present = (name for name in fields if getattr(event, name) is not None)
    return event.replace(**{name: placed(device, getattr(event, name)) for name in present})


def test_built_tracks_follow_their_ids_into_a_reordered_event(shuffled, device, tmp_path):
    event, sorted_anew = on(device, shuffled), in_another_order(shuffled)
    for tracks in (tg.dwalk(event), tg.dwalk_batch([event])[0]):
        for other in (sorted_anew, on(device, sorted_anew)):
            assert tg.evaluate(tracks, other).counts == tg.evaluate(tracks, event).counts
            ours, expected = (tg.fit_tracks(tracks, e, device=device) for e in (other, event))
            assert ours.to_arrow() == expected.to_arrow()
    for name, hits in (("a.csv", shuffled), ("b.csv", sorted_anew)):
        tg.write_tracks(tmp_path / name, tracks, event=hits)
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()


def test_ids_that_are_not_the_events_leave_built_tracks_in_place(shuffled):
    tracks = tg.dwalk(shuffled, hit_ids=np.roll(shuffled.hit_ids, 1) * 10**6)
    assert tg.evaluate(tracks, shuffled).counts == tg.evaluate(tg.dwalk(shuffled), shuffled).counts


@pytest.mark.gpu
def test_tracks_meet_their_own_event_without_a_download(shuffled):
    event = on("cuda", shuffled)
    tracks = tg.dwalk(event)
    chosen = tracks.select(placed("cuda", np.ones(len(tracks), bool)))
    for built in (tracks, chosen, tg.dwalk_batch([event])[0]):
        before = tg._bridge.engine.memory_usage("cuda").downloaded
        assert tg.evaluate(built, event.replace(name="again")).efficiency > 0.5
        assert tg._bridge.engine.memory_usage("cuda").downloaded == before


def test_a_folder_run_stores_positions_and_ids_whatever_the_builder(shuffled, tmp_path):
    tracks = tg.dwalk(shuffled)
    pq.write_table(shuffled.hits.to_arrow(), tmp_path / "e-hits.parquet")
    as_ids = tg.read_tracks(tracks.to_pandas())
    for built in (
        tg.dwalk(shuffled.replace(hit_ids=None)),
        tg.resolve_ambiguities(as_ids, pvalue=np.ones(len(tracks))),
    ):
        run = tg.process_folder(
            tmp_path, tmp_path / "out", builder=lambda event, built=built: built, progress=False
        )
        stored = pq.read_table(run.files["e"]).to_pydict()
        assert stored == {"hits": tracks.to_list(), "hit_ids": tracks.to_arrow().to_pylist()}
