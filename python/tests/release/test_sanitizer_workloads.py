"""The workloads for compute-sanitizer give right answers without it, too."""

import subprocess
import sys
from pathlib import Path

import pytest

from sanitizer import PARTS


@pytest.mark.gpu
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", PARTS)
def test_workload(name):
    PARTS[name]()


def test_the_command_lists_every_part():
    command = [sys.executable, "-m", "sanitizer"]
    listed = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    assert listed.split() == list(PARTS)
