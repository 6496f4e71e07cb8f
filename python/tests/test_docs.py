"""The examples in docstrings, docs and notebooks run."""

import doctest
import importlib
import inspect
import json
import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest

import trackgraph as tg
from support import EMULATED

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def python_samples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


def needs_gpu(notebook):
    return json.loads(notebook.read_bytes())["metadata"].get("accelerator") == "GPU"


@pytest.fixture(autouse=True)
def figures_off_screen():
    matplotlib = pytest.importorskip("matplotlib")
    with matplotlib.rc_context({"figure.max_open_warning": 0}):
        matplotlib.use("agg")
        yield
    importlib.import_module("matplotlib.pyplot").close("all")


def test_docstring_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [m.name for m in pkgutil.walk_packages(tg.__path__, "trackgraph.")]
    modules = [importlib.import_module(name) for name in names if name != "trackgraph._core"]
    results = [doctest.testmod(module, extraglobs={"tg": tg, "np": np}) for module in modules]
    assert sum(result.failed for result in results) == 0
    functions = [f for f in map(vars(tg).get, tg.__all__) if inspect.isfunction(f)]
    assert [f.__name__ for f in functions if ">>>" not in f.__doc__] == []


@pytest.mark.parametrize(
    "page", [p for p in PAGES if python_samples(p)], ids=lambda page: page.name
)
def test_samples_in_the_docs(page, device, tmp_path, monkeypatch):
    """A page's samples run in order. Those that begin with "# On a GPU" need one."""
    monkeypatch.chdir(tmp_path)
    names = {}
    for sample in python_samples(page):
        if (device != "cpu" and not EMULATED) or not sample.startswith("# On a GPU"):
            exec(compile(sample, page.name, "exec"), names)
    assert "tg" in names


@pytest.mark.parametrize(
    "path", [p for p in NOTEBOOKS if not needs_gpu(p)], ids=lambda path: path.stem
)
def test_notebooks_run_in_jupyter(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    assert any(cell.get("outputs") for cell in notebook.cells)


@pytest.mark.gpu
@pytest.mark.hardware
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_run_on_a_gpu_host_without_jupyter(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in json.loads(path.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec(compile("".join(cell["source"]), f"{path.name}, {cell['id']}", "exec"), names)
    assert "tg" in names
    if path.stem == "pytorch_to_tracks":
        assert isinstance(names["tracks"].hits, tg.GpuArray)
        assert tg.evaluate(names["tracks"], names["event"]).efficiency > 0.8
