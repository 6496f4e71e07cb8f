"""ACTS's and acorn's ways of counting agree with their definitions."""

import statistics
import tracemalloc

import numpy as np
import pytest

import trackgraph as tg
from analysis import acorn_definition, acts_definition
from support import CASES


def random_tracks(rng, hits):
    starts = rng.integers(hits, size=rng.integers(8))
    return [((start + rng.integers(5, size=rng.integers(7))) % hits).tolist() for start in starts]


def test_random_events_are_counted_as_acts_does():
    for seed in range(CASES // 3):
        rng = np.random.default_rng(seed)
        hits = int(rng.integers(1, 25))
        ids = rng.permutation(1000)[:hits] + 100
        made_by = {
            m: (1 + (i // 4 + rng.integers(3, size=rng.integers(4)) // 2)).tolist()
            for i, m in enumerate(ids.tolist())
        }
        made_by[5] = [1]  # a measurement that is no hit
        known = np.flatnonzero(rng.random(10) < 0.8) + 1
        wanted = rng.random(len(known)) < 0.7
        pairs = np.array([(m, p) for m, makers in made_by.items() for p in makers])
        event = tg.Event(
            hit_ids=ids,
            particle_id=[(made_by[m] or [0])[0] for m in ids],
            particles={"particle_id": known},
            contributions={"measurement_id": pairs[:, 0], "particle_id": pairs[:, 1]},
        )
        tracks = [ids[track].tolist() for track in random_tracks(rng, hits)]
        ratio, double = rng.choice([0.2, 0.5, 0.75, 1]), rng.random() < 0.5
        verdicts = acts_definition.match(
            tracks, made_by, ratio=ratio, double=double, known=set(known)
        )
        rules = {"matching": "two_way" if double else "atlas", "fraction": ratio, "hit_ids": ids}
        report = tg.evaluate(tracks, event, counting="acts", particles=wanted, **rules)
        expected = acts_definition.performance(verdicts, set(known[wanted]))
        assert report.figures == pytest.approx(expected, nan_ok=True), seed


def test_random_events_are_counted_as_acorn_does():
    for seed in range(CASES // 3):
        rng = np.random.default_rng(seed)
        hits = int(rng.integers(1, 25))
        particle_id = np.arange(hits) // 4 * (rng.random(hits) < 0.8)
        tracks, event = random_tracks(rng, hits), tg.Event(particle_id=particle_id)
        wanted = rng.random(len(event.particles)) < 0.7 if seed % 2 else None
        style, fraction = rng.choice(["ATLAS", "one_way", "two_way"]), rng.choice([0.3, 0.5, 0.75])
        least_track, least_particle = rng.integers(1, 5, 2)
        expected = acorn_definition.performance(
            acorn_definition.labels_of_hits(range(hits), tracks),
            particle_id.tolist(),
            None if wanted is None else set(event.particles["particle_id"][wanted]),
            style=style,
            fraction=fraction,
            min_track_length=least_track,
            min_particle_length=least_particle,
        )
        rules = {"min_hits": least_track, "min_particle_hits": least_particle, "particles": wanted}
        report = tg.evaluate(
            tracks, event, counting="acorn", matching=style, fraction=fraction, **rules
        )
        assert report.figures == pytest.approx(expected, nan_ok=True), seed


EVENT = tg.Event(
    particle_id=[7, 7, 7, 9, 9, 0],
    pt=[2, 2, 2, 1, 1, 0],
    weight=np.ones(6),
    particles={"particle_id": [5, 7, 9], "pt": [3.0, 2.0, 1.0]},
)


@pytest.mark.parametrize(
    ("options", "targets", "tracks"),
    [
        ({}, 1, 1),
        ({"min_particle_hits": 2}, 2, 1),
        ({"min_particle_hits": 0}, 3, 1),
        ({"counting": "acts"}, 3, 2),
        ({"counting": "acts", "min_hits": 3}, 1, 1),
        ({"counting": "acts", "min_hits": 3, "min_particle_hits": 0}, 3, 1),
        ({"counting": "ACTS", "particles": [True, False, True]}, 2, 2),
        ({"counting": "acorn", "min_hits": 1}, 3, 3),
    ],
)
def test_the_minimums_and_their_defaults(options, targets, tracks):
    report = tg.evaluate([[0, 1, 2], [3, 4]], EVENT, **options)
    assert (report.counts["targets"], report.counts["tracks"]) == (targets, tracks)
    assert report.trackml_score == 5 / 6


def test_a_particle_without_hits_is_in_its_bin():
    report = tg.evaluate([[0, 1, 2]], EVENT, counting="acts")
    assert report.efficiency_by("pt", bins=[0, 1.5, 2.5, 4])["efficiency"].tolist() == [0, 1, 0]
    assert EVENT.particles["hits"].tolist() == [0, 3, 2]
    assert EVENT.replace(particle_id=[1, 1, 1, 1, 2, 0]).particles["hits"].tolist() == [4, 1]


@pytest.mark.parametrize(("noise", "dtype"), [(-1, "i4"), (2**64 - 1, "u8")])
def test_particle_0_is_real_where_noise_has_another_id(noise, dtype):
    particle_id = np.array([0, 0, 0, noise, noise, noise], dtype)
    for truth, options in [
        (particle_id, {"noise": noise}),
        (tg.Event(particle_id=particle_id, noise=noise), {}),
    ]:
        report = tg.evaluate([[0, 1, 2], [3, 4, 5]], truth, **options)
        assert (report.efficiency, report.fake_rate) == (1, 0.5)
        assert report.tracks["particle_id"].tolist() == [0, noise]


def test_reports_that_were_counted_differently_do_not_add():
    ours = tg.evaluate([[0, 1, 2]], EVENT)
    assert (ours + tg.evaluate([], EVENT, min_particle_hits=3)).counts["events"] == 2
    for options in (
        {"counting": "acts", "min_hits": 3},
        {"counting": "acorn"},
        {"min_particle_hits": 2},
    ):
        with pytest.raises(ValueError, match="cannot be added"):
            ours + tg.evaluate([[0, 1, 2]], EVENT, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"counting": "cms"}, "counting is 'cms'"),
        ({"counting": "acts", "matching": "one_way"}, "ACTS has no"),
        ({"particles": [True]}, "particles has 1 entries, but there are 3 particles"),
        ({"min_particle_hits": -1}, "min_particle_hits is -1"),
        ({"noise": 2**64}, "does not fit"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        tg.evaluate([[0, 1, 2]], EVENT, **options)


def test_matching_may_be_spelled_as_acorn_spells_it():
    tracks, particle_id = [[0, 1, 2]], [7] * 8  # pure, but far from complete
    report = tg.evaluate(tracks, particle_id, matching="ATLAS")
    assert (report + tg.evaluate(tracks, particle_id, matching="atlas")).efficiency == 1


def test_adding_a_report_does_not_copy_all_earlier_events():
    report = total = tg.evaluate([[0, 1, 2]], [7, 7, 7])
    for _ in range(15):
        total = total + total
    taken = []
    for _ in range(9):
        tracemalloc.start()
        total = total + report  # as sum does it
        taken.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert total.counts["events"] == len(total.particles) == 2**15 + 9
    assert statistics.median(taken) < 2**15  # less than a byte for each event so far
