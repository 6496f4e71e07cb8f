"""Helpers for tests of paged graphs."""

import re

import numpy as np
import pytest

import trackgraph as tg
from support import host

STRATEGIES = ["", "direct", "gather", "stream", "unpinned"]


def least_limit(graph):
    with pytest.raises(MemoryError, match="memory_limit is 0") as refusal:
        graph.to("cuda", memory_limit=0)
    return int(re.search(r"at least (\d+) bytes", str(refusal.value))[1])


def limit_for(graph, share):
    """Return the lowest memory_limit that keeps a share of the edges resident."""
    low = least_limit(graph) - 1
    high = low + 1 + 26 * graph.number_of_edges() + low // 4
    while high - low > 1:
        middle = (low + high) // 2 if share else low + 1
        if graph.to("cuda", memory_limit=middle).resident_share >= share:
            high = middle
        else:
            low = middle
    return high


def skewed_graph(seed, directed, weights=None, vertices=1500, edges=12_000):
    """A graph with a hub of many fragments, loops, repeats, a tail and small components."""
    rng = np.random.default_rng(seed)
    core = vertices * 2 // 3
    source, target = (core * rng.random((2, edges)) ** 2).astype(np.int32)
    source[: edges // 6] = target[edges // 6 : edges // 3] = core // 2
    tail = np.arange(core - 1, core + 6)
    apart = rng.integers(core + 10, vertices - 2, (2, vertices // 8))
    source, target = np.r_[source, tail[:-1], apart[0]], np.r_[target, tail[1:], apart[1]]
    values = {
        None: None,
        "int32": rng.integers(0, 9, len(source)),
        "huge": rng.integers(2**29, 2**31, len(source)),
        "float32": rng.choice([0, 0.1, 0.3, 7], len(source)).astype("f4"),
        "float64": rng.random(len(source)),
    }[weights]
    options = {"directed": directed, "num_vertices": vertices, "repeats": "keep"}
    return tg.Graph.from_edges(source, target, values, **options)


def answers(graph, source=0, **options):
    """Run everything, and return exact arrays and ranks, on the host."""
    exact = []
    for search in (tg.bfs, tg.sssp):
        paths = search(graph, source, predecessors=True, **options)
        exact += [host(paths.distance), host(paths.predecessor)]
        del paths
    exact.append(host(tg.bfs(graph, source, max_depth=2, **options).distance))
    components = tg.connected_components(graph, **options)
    exact += [host(components.labels), components.count]
    del components
    exact.append(host(tg.core_numbers(graph, **options).core))
    for direction in ("out", "in"):
        exact.append(host(graph.degrees(direction=direction)))
        exact.append(graph.number_of_edges([0, source, 0], direction=direction))
    restart = np.arange(graph.num_vertices) % 3 + 1
    ranks = [
        host(tg.pagerank(graph, tol=0, max_iter=2, **more, **options).rank)
        for more in ({"weighted": False}, {"personalization": restart, "dtype": "float64"})
    ]
    return exact, ranks


def assert_same(found, expected):
    for ours, theirs in zip(found[0], expected[0], strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    for ours, theirs, tolerance in zip(found[1], expected[1], (1e-5, 1e-12), strict=True):
        assert ours.dtype == theirs.dtype
        np.testing.assert_allclose(ours, theirs, rtol=tolerance)
