"""Sharing a process with other libraries, signal handlers, worker pools and Jupyter."""

import inspect
import os
import shutil
import subprocess
import textwrap
import time
from importlib.util import find_spec

import pytest

from bridge.test_process import quadratic_event
from support import run_python

# Threads that compute and make garbage, so that Go signals them to preempt and to collect.
WORK = """
def work():
    import trackgraph as tg
    from concurrent.futures import ThreadPoolExecutor

    def count(seed):
        return len(tg.dwalk(tg.simulate_event(particles=2000, seed=seed % 2), device="cpu"))

    with ThreadPoolExecutor(2) as pool:
        counts = list(pool.map(count, range(8)))
    assert counts == [count(0), count(1)] * 4 and min(counts) > 1000
"""


def run_with_work(code, **options):
    return run_python(WORK + textwrap.dedent(code), **options)


MAKERS = {
    "torch": "torch.tensor(values, device={device!r})",
    "jax": "jax.numpy.asarray(values)",
    "cupy": "cupy.asarray(values)",
}


@pytest.mark.parametrize("first", ["trackgraph", "the others"])
@pytest.mark.parametrize(
    ("device", "libraries"),
    [
        ("cpu", ["torch", "jax"]),
        pytest.param("cuda:0", ["torch", "cupy"], marks=[pytest.mark.gpu, pytest.mark.hardware]),
    ],
)
def test_either_order_of_import_and_first_use_works(first, device, libraries):
    libraries = [name for name in libraries if find_spec(name)] or pytest.skip("needs PyTorch")
    makers = ", ".join(f"lambda values: {MAKERS[name]}" for name in libraries)
    code = f"""
        if {first == "trackgraph"}:
            import trackgraph as tg
            assert len(tg.dwalk([[0, 1], [1, 2]], [1, 1], [1, 2, 3], device={device!r})) == 1
        import {", ".join(libraries)}
        makers = [{makers.format(device=device)}]
        assert all(make([1, 2]).sum() == 3 for make in makers)

        import trackgraph as tg
        for make in makers:
            tracks = tg.dwalk(*map(make, ([[0, 1], [1, 2]], [1.0, 1.0], [1.0, 2.0, 3.0])))
            print(tracks.to_list(), tracks.device, int(make([1, 2]).sum()))
        work()
    """
    printed = run_with_work(code, env=os.environ | {"JAX_PLATFORMS": "cpu"})
    assert printed.splitlines() == [f"[[0, 1, 2]] {device} 3"] * len(libraries)


@pytest.mark.parametrize("early", [True, False], ids=["before Go", "after Go"])
def test_faulthandler_may_come_and_go(early):
    code = f"""
        import faulthandler, signal
        if {early}:
            faulthandler.enable()
        work()
        faulthandler.enable()
        faulthandler.register(signal.SIGUSR1, file=1, all_threads=False)
        work()
        signal.raise_signal(signal.SIGUSR1)
        faulthandler.disable()
        work()
    """
    assert run_with_work(code).startswith("Stack (most recent call first)")


WORKERS = """
import multiprocessing, trackgraph as tg

def build(radius):
    return tg.dwalk([[0, 1], [1, 2]], [1, 1], radius, device="{device}")

def show(method):
    with multiprocessing.get_context(method).Pool(2) as pool:
        try:
            print(method, [tracks.to_list() for tracks in pool.map(build, [[1, 2, 3], [3, 2, 1]])])
        except RuntimeError as error:
            print(method, "'spawn'" in str(error) and "is refused")

if __name__ == "__main__":
    show("fork")
    kept = build([1, 2, 3])
    for method in "spawn", "forkserver", "fork":
        show(method)
"""


def test_pools_of_workers_return_results_or_say_why_not(device, tmp_path):
    script = tmp_path / "workers.py"
    script.write_text(WORKERS.format(device=device))
    printed = run_python(f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')")
    working = [f"{method} [[[0, 1, 2]], [[2, 1, 0]]]" for method in ("fork", "spawn", "forkserver")]
    assert printed.splitlines() == [*working, working[0] if device == "cpu" else "fork is refused"]


def test_jupyters_interrupt_stops_a_call_and_the_kernel_lives_on():
    pytest.importorskip("ipykernel")
    kernel, client = pytest.importorskip("jupyter_client.manager").start_new_kernel()

    def run(code):
        return client.execute_interactive(code, timeout=60)["content"]["status"]

    try:
        assert (
            run(f"import numpy as np, trackgraph as tg\n{inspect.getsource(quadratic_event)}")
            == "ok"
        )
        assert run("arrays = quadratic_event(); tg.devices()") == "ok"
        client.execute(
            "print(flush=True); tg.dwalk(*arrays, th_add=-1, device='cpu')", stop_on_error=False
        )
        while client.get_iopub_msg(timeout=60)["msg_type"] != "stream":
            pass
        time.sleep(0.3)
        kernel.interrupt_kernel()
        assert client.get_shell_msg(timeout=60)["content"]["ename"] == "KeyboardInterrupt"
        assert run("assert len(tg.dwalk([[0, 1], [1, 2]], [1, 1], [1, 2, 3])) == 1") == "ok"
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


OTHER_GO_LIBRARY = """
package main

import "C"

import "runtime"

var nowhere *int

// Churn needs its runtime's goroutines, collector and signal handler.
//
//export Churn
func Churn() (recovered C.int) {
	done := make(chan []byte)
	go func() { done <- make([]byte, 1<<20) }()
	<-done
	runtime.GC()
	defer func() {
		if recover() != nil {
			recovered = 1
		}
	}()
	return C.int(*nowhere)
}

func main() {}
"""


@pytest.fixture(scope="module")
def other_go_library(tmp_path_factory):
    if not shutil.which("go"):
        pytest.skip("needs Go")
    folder = tmp_path_factory.mktemp("go")
    (folder / "other.go").write_text(OTHER_GO_LIBRARY)
    command = ["go", "build", "-buildmode=c-shared", "-trimpath", "-o", "other.so", "other.go"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "other.so"


@pytest.mark.parametrize("first", ["trackgraph", "the other"])
def test_a_second_go_runtime_works_beside_ours(other_go_library, first):
    code = f"""
        import ctypes, threading
        if {first == "trackgraph"}:
            work()
        churn = ctypes.CDLL({str(other_go_library)!r}, ctypes.RTLD_GLOBAL).Churn
        answers = [churn()]
        beside = threading.Thread(target=lambda: answers.extend(churn() for _ in range(50)))
        beside.start()
        work()
        beside.join()
        print(sum(answers) + churn())
    """
    assert run_with_work(code) == "52"
