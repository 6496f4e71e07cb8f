"""Every way of counting stays on a GPU, and gives the CPU's counts and tables there."""

import numpy as np
import pytest

import trackgraph as tg
from analysis.test_counting import random_tracks
from support import CASES, placed
from trackgraph._bridge import engine

pytestmark = pytest.mark.gpu


def random_evaluation(seed):
    """Return tracks, an event on the host and the options of evaluate."""
    rng = np.random.default_rng(seed)
    hits, counting = int(rng.integers(1, 90)), ["acts", "acorn", "acts", "trackgraph"][seed % 4]
    # As unsigned numbers, the negative ids come last.
    ids = np.array([0, *rng.permutation(np.r_[-9:-1, 1:20])]).astype(rng.choice(["i8", "u8", "i4"]))
    particle_id = ids[(1 + np.arange(hits) // 4) * (rng.random(hits) < 0.8)]
    fields = {"particle_id": particle_id, "pt": rng.integers(64, size=hits).astype("f4") / 8}
    if rng.random() < 0.5:
        fields["weight"] = rng.integers(9, size=hits) / 8
    if rng.random() < 0.5:
        fields["particles"] = {"particle_id": rng.permutation(ids[1:])[: rng.integers(28)]}
    if seed % 4 == 2:
        made = rng.integers(hits + 3, size=rng.integers(3 * hits))
        makers = ids[(1 + made // 4 + rng.integers(3, size=len(made)) // 2) % len(ids)]
        fields["contributions"] = {"measurement_id": made, "particle_id": makers}
        second = np.where(rng.random(hits) < 0.3, rng.integers(hits, size=hits), -1)
        columns = {"measurement_id": rng.integers(hits, size=hits), "measurement_id_2": second}
        fields["columns"] = {name: c for name, c in columns.items() if rng.random() < 0.7}
    event = tg.Event(**fields)
    options = {
        "counting": counting,
        "matching": rng.choice(["atlas", "two_way", "atlas" if counting == "acts" else "one_way"]),
        "fraction": rng.choice([0, 0.3, 0.5, 0.75]),
        "min_hits": rng.integers(counting != "acts", 4),
        "min_particle_hits": rng.integers(4),
        "target": rng.random(hits) < 0.5 if rng.random() < 0.4 else None,
        "particles": rng.random(len(event.particles)) < 0.7 if rng.random() < 0.6 else None,
    }
    return random_tracks(rng, hits) + random_tracks(rng, hits), event, options


def assert_stays_on_gpu(lists, event, options, upload):
    entries = np.array([hit for track in lists for hit in track], "i4")
    offsets = np.cumsum([0, *map(len, lists)], dtype="i4")
    tracks = tg.Tracks.from_offsets(upload(offsets), upload(entries), refer_to="rows")
    there = event.replace(particle_id=upload(event.particle_id))
    before = engine.memory_usage("cuda").downloaded
    found = tg.evaluate(tracks, there, **options)
    assert engine.memory_usage("cuda").downloaded == before

    expected = tg.evaluate(lists, event, tracks_refer_to="rows", **options)
    assert found.counts == expected.counts
    np.testing.assert_equal(found.trackml_score, expected.trackml_score)
    for table in ("particles", "tracks"):
        columns = (getattr(report, table).to_arrow().to_pydict() for report in (found, expected))
        np.testing.assert_equal(*columns)


@pytest.mark.parametrize("kind", range(4), ids=["acts", "acorn", "measurements", "trackgraph"])
def test_random_events(kind):
    for seed in range(kind, CASES, 4):
        assert_stays_on_gpu(*random_evaluation(seed), lambda array: placed("cuda", array))


@pytest.mark.parametrize("counting", ["acts", "acorn"])
@pytest.mark.parametrize(
    ("listed", "mask", "error", "message"),
    [
        (None, [True], ValueError, "particles has 1 entries, but there are 2 particles"),
        (None, [1, 0], TypeError, "particles must hold booleans"),
        ([7, 9, 7], None, ValueError, r"particle_id\[2\] is 7, and so is"),
        ([7, 5, 5], None, ValueError, r"particle_id\[2\] is 5, and so is"),
    ],
)
def test_a_bad_list_of_particles(counting, listed, mask, error, message):
    table = listed and {"particle_id": listed}
    event = tg.Event(particle_id=placed("cuda", [7, 7, 9]), particles=table)
    with pytest.raises(error, match=message):
        tg.evaluate([[0, 1]], event, counting=counting, particles=mask)


def test_a_measurement_with_very_many_particles_is_counted_by_the_cpu():
    made = {"measurement_id": np.zeros(2000, int), "particle_id": 1 + np.arange(2000) // 2}
    event = tg.Event(particle_id=placed("cuda", [1]), contributions=made)
    report = tg.evaluate([[0]], event, counting="acts")
    assert (report.counts["targets"], report.tracks["particle_id"].tolist()) == (1000, [1])
