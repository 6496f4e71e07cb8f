"""Launches every kernel on small inputs, for compute-sanitizer. It loads no other CUDA library."""

import warnings

import numpy as np

import trackgraph as tg
from trackgraph._bridge import engine
from tracking import test_ambiguity, test_dwalk

warnings.simplefilter("ignore")


def upload(array):
    return engine.copy("cuda", array=np.ascontiguousarray(array))


def same_on_both(function, *arguments, **options):
    results = [function(*arguments, **options, device=device) for device in ("cpu", "cuda")]
    assert results[1].device == "cuda:0"
    assert results[0].to_arrow() == results[1].to_arrow()


def tracking():
    for seed in range(24):
        arrays, options = test_dwalk.random_case(seed)
        same_on_both(tg.dwalk, *arrays, **options)
        tracks, fits, _, options = test_ambiguity.random_case(seed)
        same_on_both(tg.resolve_ambiguities, tracks, **fits, **options)

    event = tg.simulate_event(particles=400, false_edges=1)
    ends = [upload(row.astype(np.uint32)) for row in event.edge_index]
    ids = np.arange(len(event.radius))
    same_on_both(tg.dwalk, ends, upload(event.scores.astype(float)), event.radius, hit_ids=ids)
    same_on_both(tg.resolve_ambiguities, event.candidates, pvalue=event.pvalue, max_shared=2)
    tracks, truth = tg.dwalk(event), event.replace(particle_id=upload(event.particle_id), eta=None)
    assert tg.evaluate(tracks, truth).counts == tg.evaluate(tracks, event).counts


if __name__ == "__main__":
    tracking()
    print("every answer matched the CPU's")
