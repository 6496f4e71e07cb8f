"""Launches the kernels of the other track builders on small inputs, for compute-sanitizer."""

import numpy as np
from run_tracking import same_on_both

import trackgraph as tg
from tracking import test_builders


def analysis():
    event = tg.simulate_event(particles=400, false_edges=1)
    for builder in (tg.component_tracks, tg.junction_removal):
        for seed in range(16):
            arrays, options = test_builders.shared_case(seed)
            same_on_both(builder, *arrays, **options)
        same_on_both(builder, event, hit_ids=np.arange(len(event.radius)))


if __name__ == "__main__":
    analysis()
    print("every answer matched the CPU's")
