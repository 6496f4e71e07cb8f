"""What a call costs before it does any work."""

from __future__ import annotations

import compileall
import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np

import trackgraph as tg
from harness import Row, median_ms, verify


def _fresh_ms(setup: str, statement: str, runs: int) -> float:
    code = f"{setup}; import time; t = time.perf_counter(); {statement}"
    code += "; print(1e3 * (time.perf_counter() - t))"
    command = [sys.executable, "-c", code]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(runs))


def overheads_on_cpu() -> Iterator[Row]:
    """Time the import, and a call on ten edges."""
    chain = np.stack([np.arange(10), np.arange(1, 11)])
    call = partial(tg.dwalk, chain, np.ones(10, "f4"), np.arange(11, dtype="f4"), device="cpu")
    verify("ten edges", call().to_list() == [list(range(11))])
    yield Row("D-Walk, ten edges", median_ms(call), target=0.05)
    compileall.compile_dir(tg.__path__[0], quiet=1)  # as pip does
    ours = _fresh_ms("import numpy, pyarrow", "import trackgraph", 5)
    yield Row("import, after NumPy and pyarrow", ours, target=50)


def overheads_on_gpu() -> Iterator[Row]:
    """Time a process's first GPU call, which starts the driver and loads cached kernels."""
    setup = "import trackgraph as tg; e = tg.simulate_event()"
    call = "tg.dwalk(e.edge_index, e.scores, e.radius, device='cuda')"
    yield Row("D-Walk, the first call of a process", _fresh_ms(setup, call, 9))
