"""Calls work while floating-point traps are on, as they are within ACTS's Sequencer."""

import platform

import pytest

from support import run_python

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="most Arm cores cannot trap")

PROLOGUE = """
    import ctypes
    import numpy as np
    import trackgraph as tg

    libm, invalid, by_zero, overflow = ctypes.CDLL("libm.so.6"), 1, 4, 8
    traps = invalid | by_zero | overflow
    hits = np.arange(180_000)
    x, zeros = 30.0 + 40.0 * (hits % 3), np.zeros(len(hits))

    def straight_tracks_have_infinite_pt():
        tracks = tg.Tracks.from_offsets(np.arange(0, len(hits) + 1, 3), hits)
        return np.isinf(tg.fit_tracks(tracks, x=x, y=zeros, z=zeros, field=2.0).pt).all()
"""


def test_the_engine_loads_and_works_under_traps_and_leaves_them_on():
    code = """
    libm.feenableexcept(traps)
    event = tg.simulate_event(particles=3000)
    tracks = tg.dwalk(event)
    fit = tg.fit_tracks([[0, 1], *tracks.to_list()], event)
    for counting in ("trackgraph", "acts", "acorn"):
        report = tg.evaluate(tracks, event, counting=counting, target=event.pt > 1)
        report.efficiency_by("pt", bins=50), repr(report), repr(fit), report.tracks
    tg.evaluate([], event).fake_rate, tg.radius_graph(np.eye(3), np.inf, max_neighbors=1)
    kept = tg.resolve_ambiguities([[1, 2, 3], [4]], chi2=[1.0, 0.0], ndf=[2, 0])
    print(kept.accepted.tolist(), straight_tracks_have_infinite_pt(), libm.fegetexcept() == traps)
    """
    assert run_python(PROLOGUE + code) == "[0] True True"


def test_the_threads_of_the_engine_do_not_inherit_traps():
    code = """
    libm.feenableexcept(traps)
    tg.dwalk(tg.simulate_event(particles=3000))
    libm.fedisableexcept(traps)
    print(all(straight_tracks_have_infinite_pt() for _ in range(5)))
    """
    assert run_python(PROLOGUE + code) == "True"
