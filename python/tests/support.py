"""Helpers that several test modules use."""

import ctypes
import gc
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import trackgraph as tg
from trackgraph._bridge import engine

EMULATED = "TRACKGRAPH_EMULATED" in os.environ
CASES = 300 if EMULATED else 3000


class EmulatedTensor:
    """An array in the memory of the emulated GPU, where PyTorch cannot go."""

    def __init__(self, array):
        raw = np.frombuffer(array.tobytes(), np.uint8)
        self.memory = engine.copy("cuda", array=raw)
        layout = {"shape": array.shape, "typestr": array.dtype.str}
        self.__cuda_array_interface__ = self.memory.__cuda_array_interface__ | layout

    def __setitem__(self, everything, other):
        ctypes.memmove(self.memory._address, other.memory._address, len(self.memory))


class PlainTensor:
    """A tensor that hides its library, so that results are GpuArrays as they are when emulated."""

    def __init__(self, tensor):
        self.tensor, self.__cuda_array_interface__ = tensor, tensor.__cuda_array_interface__

    def __setitem__(self, everything, other):
        self.tensor[everything] = other.tensor


def host(array):
    """Return any result array as NumPy."""
    return tg.to_numpy(array) if hasattr(array, "__dlpack__") else np.asarray(array)


def placed(device, array):
    """Return the array where a user of that device would have it."""
    if device == "cpu":
        return np.asarray(array)
    if EMULATED:
        return EmulatedTensor(np.asarray(array))
    return PlainTensor(pytest.importorskip("torch").as_tensor(np.array(array), device=device))


def holdings():
    """Return the number of Go's live handles, and the bytes of host and of GPU results."""
    gc.collect()
    held = engine.holdings("cpu")
    return held.handles, held.host_result_bytes, tg.memory_usage().in_use


def run_python(code, timeout=120, **options):
    """Run code in a fresh interpreter, and return what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def saved(name, text, encoding="utf-8"):
    """Write a file, and return its name."""
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
    return name


def edges_of(graph):
    """Return a graph's edges as sorted tuples."""
    return sorted(tuple(row.values()) for row in graph.edges().to_arrow().to_pylist())
