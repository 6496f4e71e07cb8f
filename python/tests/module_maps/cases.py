"""Maps and events for the tests, and conversions between the definition's types and ours."""

import functools

import numpy as np

import trackgraph as tg
from module_maps import definition, detector

CONVENTIONS = ("mmg", "acorn")


def ours(defined):
    arrays = defined.modules, defined.low, defined.high
    return tg.ModuleMap.from_arrays(*arrays, count=defined.count, convention=defined.convention)


def event_of(hits, **fields):
    return tg.Event(**hits._asdict(), **fields)


def assert_same_map(found, expected):
    assert found.convention == expected.convention
    for name in ("modules", "count", "low", "high"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), strict=True)


@functools.cache
def small_detector(convention="mmg"):
    """Return the benchmark's map and event at a hundredth of their size."""
    return detector.module_map(0, 0.01, convention), detector.event(0, 0.01)[0]


def open_map(*triplets):
    """Return a map that every triple of hits on these modules passes."""
    bounds = np.full((len(triplets), 10), np.inf)
    return tg.ModuleMap.from_arrays(np.uint64(triplets), -bounds, bounds, convention="mmg")


def awkward_hits(seed, count=60):
    """Return hits of a few particles, with equal coordinates, extreme sizes, and phi near pi."""
    random = np.random.default_rng(seed)
    position = [
        random.integers(-3, 4, (3, count)) * 25.0,
        random.normal(0, 200, (3, count)),
        random.normal([[-100], [0], [0]], [[30], [1e-4], [100]], (3, count)),
        random.normal(0, 1, (3, count)) * 10.0 ** random.choice([-42, -20, 0, 20, 37], (3, count)),
    ][seed % 4].astype(np.float32)
    position[0, (position[0] == 0) & (position[1] == 0)] = -25
    ids = np.uint64([0, 5, 2**53 + 1, 2**53 + 2, 2**63, 2**64 - 1])
    particle_id, radius = random.integers(0, 9, count), random.integers(0, 20, count)
    return definition.Hits(*position, random.choice(ids, count), particle_id, radius)


def awkward_case(seed):
    """Return hits and a map whose bounds are values of those hits, with some rows changed."""
    hits, random = awkward_hits(seed), np.random.default_rng([seed, 1])
    with np.errstate(all="ignore"):
        learned = definition.learn([hits], convention=CONVENTIONS[seed // 4 % 2])
    rows = random.integers(len(learned.count), size=40)  # Some triplets are there twice.
    modules, count, low, high = (array[rows] for array in learned[:4])
    modules[:3, 0], modules[3:6, 2] = modules[:3, 1], modules[3:6, 0]
    is_open = random.random(low.shape) < random.choice([0.1, 0.9], (len(rows), 1))
    low[is_open], high[is_open] = -np.inf, np.inf
    return definition.ModuleMap(modules, count, low, high, learned.convention), hits


def defined_edges(defined, hits):
    with np.errstate(all="ignore"):
        return definition.edges(defined, hits)


def crowd(hits_on_each):
    """Return the arguments for hits at random places, with so many on the modules 0, 1, 2..."""
    module = np.repeat(np.arange(len(hits_on_each)), hits_on_each)
    x, y, z = np.random.default_rng(0).normal(0, 100, (3, len(module))).astype(np.float32)
    return {"x": x, "y": y, "z": z, "module": module}
