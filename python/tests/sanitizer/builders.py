"""The kernels of the other track builders."""

import numpy as np

import trackgraph as tg
from sanitizer.both import same_on_both
from tracking import test_builders


def builders():
    event = tg.simulate_event(particles=400, false_edges=1)
    for builder in (tg.component_tracks, tg.junction_removal, tg.walkthrough):
        for seed in range(16):
            arrays, options = test_builders.shared_case(seed)
            same_on_both(builder, *arrays, **options)
        same_on_both(builder, event, hit_ids=np.arange(len(event.radius)))


PARTS = [builders]
