"""Host arrays on their way in and out."""

import copy
import ctypes
import gc
import pickle
import re

import numpy as np
import pyarrow as pa
import pytest

import trackgraph as tg
from support import run_python
from trackgraph._bridge import layout, native
from trackgraph._interop import arrays


def library(name):
    return pytest.importorskip(name)


def only_protocol(array, *names):
    # NumPy 1 looks these methods up on the type.
    methods = {n: lambda _, *a, n=n, **k: getattr(array, n)(*a, **k) for n in names}
    return type("OnlyProtocol", (), methods)()


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)


SHARING = {
    "numpy": lambda a: a,
    "column": lambda a: a[:, None],
    "pyarrow": pa.array,
    "one chunk": lambda a: pa.chunked_array([a]),
    "pandas": lambda a: library("pandas").Series(a, copy=False),
    "polars": lambda a: library("polars").Series(a),
    "awkward": lambda a: library("awkward").Array(a),
    "torch": lambda a: library("torch").from_numpy(a),
    "arrow capsule": lambda a: only_protocol(pa.array(a), "__arrow_c_array__"),
    "arrow stream": lambda a: only_protocol(pa.chunked_array([a]), "__arrow_c_stream__"),
    "dlpack": lambda a: only_protocol(a, "__dlpack__", "__dlpack_device__"),
}
COPYING = {
    "list": lambda a: a.tolist(),
    "objects": lambda a: a.astype(object),
    "strided": lambda a: np.repeat(a, 2)[::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "big-endian": lambda a: a.astype(a.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "float64": lambda a: a.astype(np.float64),
    "long double": lambda a: a.astype(np.longdouble),
    "narrow": lambda a: a.astype(np.uint16) if a.dtype.kind == "i" else a,
    "sliced": lambda a: pa.array(np.concatenate([a[:3], a]))[3:],
    "chunked": lambda a: pa.chunked_array([a[:5], a[5:5], a[5:]]),
    "dictionary": lambda a: pa.array(a).dictionary_encode(),
    "nullable": lambda a: library("pandas").Series(a).convert_dtypes(),
    "unmasked": np.ma.array,
}


@pytest.mark.parametrize("form", SHARING | COPYING)
def test_every_form_gives_the_same_tracks(event, device, form):
    convert = (SHARING | COPYING)[form]
    source, target, scores, radius = (
        convert(a.copy()) for a in (*event.edge_index, event.scores, event.radius)
    )
    tracks = tg.dwalk((source, target), scores, radius, device=device)
    assert tracks.to_list() == tg.dwalk(event.edge_index, event.scores, event.radius).to_list()


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32"])
@pytest.mark.parametrize("form", SHARING)
def test_go_is_handed_the_callers_memory(monkeypatch, form, dtype):
    values = np.arange(3, dtype=dtype)
    addresses = []
    find, real = native.function, native.function("Call")

    def spy(frame, *options):
        # The first slot's ArrowArray, its list of buffers, and the second of those.
        buffers = layout.Slot.from_address(frame + ctypes.sizeof(layout.Header)).host.buffers
        addresses.append(ctypes.c_void_p.from_address(buffers + 8).value)
        return real(frame, *options)

    monkeypatch.setattr(native, "function", lambda name: spy if name == "Call" else find(name))
    tracks = tg.dwalk((SHARING[form](values), [1, 2, 3]), [1, 1, 1], range(4))
    assert tracks.to_list() == [[0, 1, 2, 3]]
    assert addresses == [values.ctypes.data]


def test_rows_of_an_edge_index_are_views(event):
    source, target = arrays.as_pair("edge_index", event.edge_index)
    assert [a.ctypes.data for a in (source, target)] == [a.ctypes.data for a in event.edge_index]


def test_results_are_views_of_gos_buffers(event):
    before = pa.total_allocated_bytes()
    tracks = tg.dwalk(event.edge_index, event.scores, event.radius)
    assert isinstance(tracks.hits.base, pa.Buffer)
    assert tracks.hits.base.address == tracks.hits.ctypes.data
    assert pa.total_allocated_bytes() - before < tracks.hits.nbytes
    assert pa.array(tracks).values.buffers()[1].address == tracks.hits.ctypes.data


def test_results_outlive_inputs_and_each_other(event):
    inputs = [a.copy() for a in (event.edge_index, event.scores, event.radius)]
    tracks = tg.dwalk(*inputs)
    assert np.array_equal(inputs[0], event.edge_index)
    hits, expected = tracks.hits, tracks.hits.copy()
    for array in inputs:
        array[:] = 0
    del tracks, inputs
    gc.collect()
    tg.dwalk(event.edge_index, event.scores, -event.radius)
    assert np.array_equal(hits, expected)


def test_half_precision_and_gradients_are_accepted():
    torch = library("torch")
    for dtype in (torch.float16, torch.bfloat16, torch.float32):
        scores = torch.full((2, 1), 0.75, dtype=dtype, requires_grad=True)
        assert len(tg.dwalk(torch.tensor([[0, 1], [1, 2]]), scores, torch.arange(3))) == 1


@pytest.mark.parametrize(
    ("scores", "error", "message"),
    [
        (pa.array([0.5, None]), ValueError, "scores[1] is null"),
        ([0.5, None], ValueError, "scores[1] is null"),
        (np.ma.array([0.5, 0.5], mask=[0, 1]), ValueError, "scores[1] is masked"),
        (["a", "b"], TypeError, "scores must hold real numbers"),
        (pa.array(["a", "b"]), TypeError, "scores must hold numbers"),
        ([[0.5], [0.5, 0.5]], ValueError, "scores has rows of different lengths"),
        (None, TypeError, "scores must be an array"),
        (0.5, TypeError, "scores must be an array"),
    ],
)
def test_unusable_arrays_are_named(scores, error, message):
    with pytest.raises(error, match=re.escape(message)):
        tg.dwalk([[0, 1], [1, 2]], scores, [1, 2, 3])


@pytest.mark.parametrize(
    "radius", [np.broadcast_to(np.float32(0), 2**50), np.broadcast_to(None, 2**50), range(2**50)]
)
def test_a_copy_that_cannot_fit_is_refused_by_name(radius):
    with pytest.raises(MemoryError, match=r"^radius: "):
        tg.dwalk([[0], [1]], [1.0], radius)


def test_arrays_in_the_place_of_other_arguments_are_named(event):
    with pytest.raises(TypeError, match="th_min must be a number"):
        tg.dwalk(event, th_min=np.ones((3, 3)))
    with pytest.raises(TypeError, match="events must have an entry for each event"):
        tg.resolve_ambiguities_batch(np.array(1))


def test_arrow_input_needs_no_pandas():
    code = """
        import sys, numpy as np, pyarrow as pa, trackgraph as tg
        scores = pa.Array.from_buffers(pa.float64(), 2, [None, pa.py_buffer(np.ones(2))])
        print(len(tg.dwalk([[0, 1], [1, 2]], scores, [1, 2, 3])), "pandas" in sys.modules)
    """
    assert run_python(code) == "1 False"


def test_the_bfloat16_of_jax_is_widened():
    scores = np.array([0.75, 0.5], library("ml_dtypes").bfloat16)
    assert arrays.as_array("scores", scores).tolist() == [0.75, 0.5]


def test_lossy_indices_are_refused():
    with pytest.raises(ValueError, match=r"edge_index\[1, 0\] is 18446744073709551615"):
        tg.dwalk(np.uint64([[0], [2**64 - 1]]), [1], [1, 2])


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_results_copy_and_pickle(event, clone):
    tracks = tg.dwalk(event.edge_index, event.scores, event.radius)
    assert clone(tracks).to_list() == tracks.to_list()
    assert np.array_equal(clone(tracks).labels, tracks.labels)
    kept = tg.resolve_ambiguities(event.candidates, pvalue=event.pvalue)
    assert clone(kept).to_arrow() == kept.to_arrow()


def test_tracks_become_tables_of_ids():
    tracks = tg.dwalk([[0, 1], [1, 2]], [1, 1], [3, 2, 1], hit_ids=[10, 11, 12])
    assert tracks.to_list() == [[2, 1, 0]]
    assert tracks[-1].tolist() == [2, 1, 0]
    assert pa.array(tracks).to_pylist() == [[12, 11, 10]]
    assert tracks.to_pandas().to_dict("list") == {"track_id": [0, 0, 0], "hit_id": [12, 11, 10]}
    assert "tracks: 1" in repr(tracks)
    assert "<td>3</td>" in tracks._repr_html_()
    with pytest.raises(IndexError):
        tracks[1]
