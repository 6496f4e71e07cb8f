"""The kernels of D-Walk, the resolver and truth matching."""

import numpy as np

import trackgraph as tg
from sanitizer.both import same_on_both, upload
from tracking import test_ambiguity, test_dwalk


def random_cases():
    for seed in range(24):
        arrays, options = test_dwalk.random_case(seed)
        same_on_both(tg.dwalk, *arrays, **options)
        tracks, fits, _, options = test_ambiguity.random_case(seed)
        same_on_both(tg.resolve_ambiguities, tracks, **fits, **options)


def simulated_event():
    event = tg.simulate_event(particles=400, false_edges=1)
    ends = [upload(row.astype(np.uint32)) for row in event.edge_index]
    ids = np.arange(len(event.radius))
    same_on_both(tg.dwalk, ends, upload(event.scores.astype(float)), event.radius, hit_ids=ids)
    same_on_both(tg.resolve_ambiguities, event.candidates, pvalue=event.pvalue, max_shared=2)
    tracks, truth = tg.dwalk(event), event.replace(particle_id=upload(event.particle_id), eta=None)
    assert tg.evaluate(tracks, truth).counts == tg.evaluate(tracks, event).counts


PARTS = [random_cases, simulated_event]
