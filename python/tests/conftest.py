import functools
import os
import signal
import threading
from pathlib import Path

import pytest

import trackgraph as tg


@functools.cache
def why_no_gpu():
    try:
        tg.memory_usage("cuda")
    except RuntimeError as error:
        return str(error)
    return None


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and why_no_gpu():
        if os.environ.get("TRACKGRAPH_REQUIRE_GPU"):
            pytest.fail(why_no_gpu())
        pytest.skip(why_no_gpu())


@pytest.fixture(params=["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture(scope="session")
def data():
    if "TRACKGRAPH_DATA" not in os.environ:
        give_up = pytest.fail if os.environ.get("TRACKGRAPH_REQUIRE_DATA") else pytest.skip
        give_up("TRACKGRAPH_DATA does not name the folder of reference data")
    return Path(os.environ["TRACKGRAPH_DATA"])


@pytest.fixture(scope="session")
def event():
    return tg.simulate_event(particles=300, false_edges=0.6, seed=1)


@pytest.fixture
def press_ctrl_c():
    """Return a function that sends SIGINT after some seconds, even where that is ignored."""
    # Under nohup or in the background, Python starts without its handler.
    handler, timers = signal.signal(signal.SIGINT, signal.default_int_handler), []

    def after(seconds):
        timers.append(threading.Timer(seconds, os.kill, [os.getpid(), signal.SIGINT]))
        timers[-1].start()

    yield after
    for timer in timers:
        timer.cancel()
    signal.signal(signal.SIGINT, handler)


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    """Keep paths relative, so that a folder's name cannot pass for the cause of an error."""
    monkeypatch.chdir(tmp_path)
