"""Helpers that several test modules use."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest


def host(array):
    """Return any result array as NumPy."""
    return np.asarray(array)


def placed(device, array):
    """Return the array where a user of that device would have it."""
    if device == "cpu":
        return np.asarray(array)
    return pytest.importorskip("torch").as_tensor(np.array(array), device=device)


def run_python(code, **options):
    """Run code in a fresh interpreter, and return what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
