"""The workloads for compute-sanitizer give right answers without it, too."""

import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "sanitizer"


@pytest.mark.gpu
@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.py")), ids=lambda path: path.stem)
def test_workload(path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(FOLDER)
    runpy.run_path(str(path), run_name="__main__")
    assert "matched" in capsys.readouterr().out
