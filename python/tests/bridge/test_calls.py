"""The one path into Go."""

import ctypes
import re
from pathlib import Path

import pytest

from trackgraph._bridge import engine, layout


def test_python_lays_out_the_frame_as_c_does():
    in_c = engine.frame_layout("cpu")
    assert {offset.struct for offset in in_c} == {"Header", "Slot", "ArrowArray"}
    for struct, field, offset in in_c:
        mirror = getattr(layout, struct)
        assert offset == (
            ctypes.sizeof(mirror) if field == "end" else getattr(mirror, field).offset
        )


def test_every_function_that_the_package_calls_exists():
    sources = Path(layout.__file__).parents[1].rglob("*.py")
    names = {
        name for path in sources for name in re.findall(r"\bengine\.(\w+)\(", path.read_text())
    }
    assert "pagerank" in names
    assert all(callable(getattr(engine, name)) for name in names)


def test_a_misspelt_name_is_an_error_and_not_a_default():
    with pytest.raises(TypeError, match="sead"):
        engine.simulate("cpu", options={"sead": 1})
    with pytest.raises(RuntimeError, match="no function"):
        engine.simulated("cpu")
