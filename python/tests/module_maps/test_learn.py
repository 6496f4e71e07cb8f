"""Learning a map, and adding maps up."""

import weakref

import numpy as np
import pytest

import trackgraph as tg
from module_maps import cases, definition, detector
from support import placed
from trackgraph._bridge import engine


def learn(events, **options):
    return tg.ModuleMap.learn(events, progress=False, **options)


@pytest.mark.parametrize("convention", cases.CONVENTIONS)
def test_the_map_of_awkward_events_is_that_of_the_definition(convention):
    events = [cases.awkward_hits(seed) for seed in range(16)]
    with np.errstate(all="ignore"):
        expected = definition.learn(events, convention=convention)
    assert expected.count.sum() < sum(len(definition.true_triples(hits)) for hits in events)
    cases.assert_same_map(learn(map(cases.event_of, events), convention=convention), expected)


@pytest.mark.parametrize("convention", cases.CONVENTIONS)
def test_the_map_of_the_small_benchmark_is_learned(convention):
    found = learn(map(cases.event_of, detector.training(0, 0.01)), convention=convention)
    cases.assert_same_map(found, cases.small_detector(convention)[0])


def test_min_pt_keeps_the_particles_above_it(device):
    hits = cases.awkward_hits(1, 200)
    of_particle = np.float32([0, 0.1, 0.3, 0.3, 0.31, 2, 2, np.nan, 5])
    pt = of_particle[hits.particle_id]
    expected = definition.learn([hits._replace(particle_id=hits.particle_id * (pt > 0.3))])
    arrays = hits._replace(module=hits.module.view(np.int64))._asdict() | {"pt": pt}
    event = tg.Event(**{name: placed(device, values) for name, values in arrays.items()})
    cases.assert_same_map(learn(event, min_pt=0.3), expected)
    listed = cases.event_of(hits, particles={"particle_id": np.arange(9), "pt": of_particle})
    cases.assert_same_map(learn([listed], min_pt=0.3), expected)


def test_an_events_own_noise_is_left_out():
    hits = cases.awkward_hits(1)
    event = cases.event_of(hits._replace(particle_id=hits.particle_id - 3), noise=-3)
    # The id -1 is noise as well.
    expected = definition.learn(
        [hits._replace(particle_id=hits.particle_id * (hits.particle_id != 2))]
    )
    cases.assert_same_map(learn(event), expected)


def test_maps_that_were_learned_apart_add_up_to_the_whole():
    events = [cases.event_of(cases.awkward_hits(seed)) for seed in range(9)]
    parts = [learn(events[first::3]) for first in range(3)]
    cases.assert_same_map(sum([*parts, learn([])]), learn(events))
    with pytest.raises(ValueError, match='convention "acorn" cannot be added to one in "mmg"'):
        parts[0] + learn(events, convention="acorn")


def test_memory_does_not_grow_with_the_events():
    alive, heaps = [], []

    def events():
        for _ in range(40):
            event = tg.simulate_event(particles=500)
            alive.append(weakref.ref(event.radius))
            assert sum(reference() is not None for reference in alive) <= 2
            held = engine.holdings("cpu")
            heaps.append(held.heap_bytes + held.host_result_bytes)
            yield event

    assert learn(events()).count.min() >= 40
    # Anything that kept one number for each hit would grow by a megabyte.
    assert min(heaps[-5:]) < max(heaps[2:7]) + 500_000


def test_progress_is_shown(capsys):
    pytest.importorskip("tqdm")
    events = [tg.simulate_event(particles=5)] * 3
    tg.ModuleMap.learn(events)
    assert "3/3" in capsys.readouterr().err
    tg.ModuleMap.learn(iter(events))
    assert "3event" in capsys.readouterr().err


def test_a_bad_event_is_named():
    good = tg.simulate_event(particles=5)
    with pytest.raises(ValueError, match=r"events\[1\] \(late\): the event has no module"):
        learn([good, good.replace(module=None, name="late")])
    with pytest.raises(ValueError, match=r"events\[0\]: hit 0 has x and y of 0"):
        learn(good.replace(x=0 * good.x, y=0 * good.y))
    with pytest.raises(TypeError, match=r"events\[1\] must be an Event"):
        learn([good, "event.csv"])
    with pytest.raises(ValueError, match="min_pt is NaN"):
        learn(good, min_pt=np.nan)
    with pytest.raises(ValueError, match="convention is 'acts', but must be 'mmg' or 'acorn'"):
        learn(good, convention="acts")
