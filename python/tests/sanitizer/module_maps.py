"""The kernels that build a graph from a module map."""

import numpy as np

import trackgraph as tg
from module_maps import cases


def same_edges(module_map, **hits):
    found = tg.module_map_graph(module_map.to("cuda"), **hits)
    assert found.shape[1]
    assert np.array_equal(found, tg.module_map_graph(module_map, **hits, device="cpu"))


def simulated_event():
    events = [tg.simulate_event(particles=60, seed=seed) for seed in range(20)]
    same_edges(tg.ModuleMap.learn(events, progress=False), event=events[0])


def crowded_modules():
    """The middle hits have more partners, and the graph more edges, than there is room for."""
    same_edges(cases.open_map([0, 1, 2]), **cases.crowd([600, 140, 1]))


PARTS = [simulated_event, crowded_modules]
