import numpy as np
import pytest

import trackgraph as tg


def test_the_seed_decides_the_event():
    first, again, other = (tg.simulate_event(particles=50, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.edge_index, again.edge_index)
    assert np.array_equal(first.scores, again.scores)
    assert not np.array_equal(first.scores[:20], other.scores[:20])


def test_true_edges_join_hits_of_one_particle_and_score_higher(event):
    source, target = event.particle_id[event.edge_index[:, event.edge_truth]]
    assert np.array_equal(source, target)
    assert source.min() > 0
    assert event.scores[event.edge_truth].mean() > 0.9
    assert event.scores[~event.edge_truth].mean() < 0.2
    assert np.allclose(event.radius**2, event.x**2 + event.y**2 + event.z**2, rtol=1e-5)


def test_full_size_is_that_of_an_lhc_event():
    event = tg.simulate_event()
    assert 100_000 < len(event.radius) < 120_000
    assert 70_000 < len(event.scores) < 105_000
    assert 0.1 < np.mean(event.particle_id == 0) < 0.2
    assert len(np.unique(event.candidates.hits)) < len(event.candidates.hits) / 2


def test_limits():
    assert len(tg.simulate_event(particles=0).radius) == 0
    with pytest.raises(ValueError, match="noise is -1"):
        tg.simulate_event(noise=-1)


def test_the_true_edges_give_every_particle_whole():
    event = tg.simulate_event(particles=2000)
    edges = event.edge_index[:, event.edge_truth]
    report = tg.evaluate(tg.dwalk(edges, np.ones(edges.shape[1]), event.radius), event, fraction=1)
    assert (report.efficiency, report.fake_rate) == (1, 0)
    assert len(event.particles) == 2000
    assert event.particles["hits"].sum() == np.count_nonzero(event.particle_id)


def test_dwalk_finds_most_particles_with_few_fakes_and_beats_components():
    event = tg.simulate_event(particles=2000)
    report = tg.evaluate(tg.dwalk(event), event)
    assert 0.93 < report.efficiency < 0.97
    assert report.fake_rate < 0.02
    for cut in (None, 0.1, 0.5, 0.8):
        plain = tg.evaluate(tg.component_tracks(event, score_cut=cut), event)
        assert plain.efficiency < report.efficiency
        assert plain.fake_rate > report.fake_rate
