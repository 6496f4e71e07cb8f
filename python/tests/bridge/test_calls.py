"""The one path into Go."""

import ctypes
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import trackgraph as tg
from trackgraph._bridge import engine, layout


def test_python_lays_out_the_frame_as_c_does():
    in_c = engine.frame_layout("cpu")
    assert {offset.struct for offset in in_c} == {"Header", "Slot", "ArrowArray"}
    for struct, field, offset in in_c:
        mirror = getattr(layout, struct)
        assert offset == (
            ctypes.sizeof(mirror) if field == "end" else getattr(mirror, field).offset
        )


def test_host_results_of_every_small_size_are_whole_and_read_only():
    for size in range(20):
        ends = np.arange(size).repeat(np.arange(size))
        degrees = tg.Graph.from_edges(
            ends, ends, num_vertices=size, directed=True, repeats="keep"
        ).degrees()
        assert degrees.tolist() == list(range(size))
        assert not degrees.flags.writeable


def test_results_are_whole_whether_they_are_copied_or_shared():
    chains = [([range(n), range(1, n + 1)], [1] * n, range(n + 1)) for n in range(2, 90)]
    built = tg.dwalk_batch(chains, device="cpu")
    assert [tracks.to_list() for tracks in built] == [[list(chain[2])] for chain in chains]
    arrays = [array for tracks in built for array in (tracks.offsets, tracks.hits, tracks.labels)]
    assert {type(array.base) for array in arrays} == {bytes, pa.Buffer}
    assert all(array.ctypes.data % 8 == 0 and not array.flags.writeable for array in arrays)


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
