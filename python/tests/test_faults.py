"""Driver failures, which the emulated driver produces on request."""

import ctypes
import gc
import itertools
import os

import numpy as np
import pytest

import trackgraph as tg
from support import EMULATED, host, placed, run_python

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not EMULATED, reason="needs the emulated driver")]


def fail_allocation(after):
    """Make one allocation fail, and return whether the last such request was still waiting."""
    return ctypes.CDLL("libcuda.so.1").emulatorFailAllocation(ctypes.c_long(after)) >= 0


def ring(**options):
    arrays = [0, 1, 2, 2], [1, 2, 0, 2], [1, 2, 3, 4]
    return tg.Graph.from_edges(*(placed("cuda", a) for a in arrays), **options)


CALLS = {
    "dwalk": lambda: tg.dwalk([[0, 1], [1, 2]], [1, 1], [1, 2, 3], device="cuda").hits,
    "resolve": lambda: tg.resolve_ambiguities([[1, 2, 3]] * 2, pvalue=[2, 1], device="cuda").mask,
    "bfs": lambda: tg.bfs(ring(renumber=True), 0, predecessors=True).predecessor,
    "sssp": lambda: tg.sssp(ring(), 0, predecessors=True).distance,
    "components": lambda: tg.connected_components(ring(directed=False)).labels,
    "pagerank": lambda: tg.pagerank(ring(), weighted=True, personalization=[1, 1, 2]).rank,
    "masked": lambda: ring(directed=False).masked([True, False, True, True]).degrees([2, 0]),
    "partition": lambda: ring().partition(2)[0].to("cuda").degrees(),
}


@pytest.mark.parametrize("name", CALLS)
def test_each_allocation_may_fail(name):
    expected = host(CALLS[name]())
    gc.collect()
    before, failures = tg.memory_usage().in_use, 0
    for point in itertools.count():
        tg.release_memory()
        fail_allocation(point)
        try:
            # The pool may survive by emptying its cache and asking again.
            assert np.array_equal(CALLS[name](), expected)
        except MemoryError:
            failures += 1
        unreached = fail_allocation(-1)
        assert tg.memory_usage().in_use == before, point
        if unreached:
            break
    assert failures >= 3


def test_an_old_driver_is_named():
    code = """
        import trackgraph as tg
        try:
            tg.memory_usage("cuda")
        except RuntimeError as error:
            print(error)
    """
    printed = run_python(code, env=os.environ | {"TRACKGRAPH_EMULATED_VERSION": "11080"})
    assert "too old: it supports CUDA 11.8" in printed
