"""Loading, interrupts and threads."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import trackgraph as tg
from support import run_python


def test_importing_loads_neither_go_nor_optional_libraries():
    code = """
        import sys, trackgraph
        print([m for m in ("trackgraph._core", "pandas", "torch", "scipy") if m in sys.modules])
    """
    assert run_python(code) == "[]"


def test_names_that_are_imported_on_first_use_behave_like_the_others():
    code = """
        import sys, trackgraph as tg
        print("trackgraph._formats" in sys.modules, set(tg.__all__) <= set(dir(tg)))
        from trackgraph._analysis.report import Report
        print(Report.__module__, hasattr(tg, "read_graphs"))
        from trackgraph import *
        values = [globals()[name] for name in tg.__all__]
        print({value.__module__ for value in values if isinstance(value, type)})
    """
    assert run_python(code).split() == ["False", "True", "trackgraph", "False", "{'trackgraph'}"]


def test_a_gpu_that_is_not_there_is_an_error_that_says_why():
    code = """
        import trackgraph as tg
        try:
            tg.dwalk([[], []], [], [], device="cuda")
        except RuntimeError as error:
            print(error, [device.name for device in tg.devices()])
    """
    printed = run_python(code, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert "no NVIDIA driver" in printed or 'CUDA_VISIBLE_DEVICES=""' in printed
    assert printed.endswith("['cpu']")


def quadratic_event(n=300_000):
    """A long, nearly worthless trunk that is valued anew after each of n short paths is taken."""
    trunk, start = np.arange(n), n + np.arange(n)
    middle, end = start + n, start + 2 * n
    rival = start + 3 * n
    value = np.linspace(0.9, 0.5, n)
    parts = [
        (trunk[:-1], trunk[1:], np.full(n - 1, 1e-7)),
        (start, middle, value),
        (middle, end, np.zeros(n)),
        (rival, middle, value - 1e-7),
        (rival, np.zeros(n, int), np.full(n, 1e-7)),
    ]
    source, target, scores = map(np.concatenate, zip(*parts, strict=True))
    radius = np.concatenate([10 + trunk, np.zeros(n), np.ones(n), np.full(n, 2), np.zeros(n)])
    return (source, target), scores, radius


@pytest.mark.large
def test_ctrl_c_stops_a_call_that_would_take_many_minutes(device, press_ctrl_c):
    arrays = quadratic_event()
    press_ctrl_c(0.7)
    with pytest.raises(KeyboardInterrupt):
        tg.dwalk(*arrays, th_add=-1, device=device)
    assert len(tg.dwalk([[0, 1], [1, 2]], [1, 1], [1, 2, 3], device=device)) == 1


@pytest.mark.large
def test_sixteen_threads_get_their_own_answers(device):
    events = [tg.simulate_event(particles=100 + 20 * seed, seed=seed) for seed in range(16)]

    def answers(event, device=device):
        tracks = tg.dwalk(event.edge_index, event.scores, event.radius, device=device)
        kept = tg.resolve_ambiguities(event.candidates, pvalue=event.pvalue, device=device)
        return tracks.to_list(), kept.accepted.tolist()

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(answers, events * 8)) == [answers(e, "cpu") for e in events] * 8


def test_the_tests_of_ctrl_c_end_where_it_is_ignored():
    test = f"{__file__}::test_ctrl_c_stops_a_call_that_would_take_many_minutes[cpu]"
    code = f"""
        import signal, pytest
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise SystemExit(pytest.main(["-q", "-p", "no:cacheprovider", {test!r}]))
    """
    assert "1 passed" in run_python(code)
