"""Arrow's device arrays go in and out without a copy."""

import ctypes
import gc

import numpy as np
import pyarrow as pa
import pytest

import trackgraph as tg
from support import holdings, host, placed
from trackgraph._bridge import arrow_device, dlpack, engine

pytestmark = pytest.mark.gpu

CHAINS = [[0, 1, 3, 4], [1, 2, 4, 5]], np.ones(4, "f4"), np.arange(6, dtype="f4")


class DeviceArray(ctypes.Structure):
    """ArrowDeviceArray, as its specification lays it out."""

    _fields_ = (
        *[
            (name, ctypes.c_int64)
            for name in ("length", "nulls", "offset", "buffer_count", "child_count")
        ],
        ("buffers", ctypes.POINTER(ctypes.c_void_p)),
        ("children", ctypes.POINTER(ctypes.c_void_p)),
        *[(name, ctypes.c_void_p) for name in ("dictionary", "release", "private_data")],
        ("device_id", ctypes.c_int64),
        ("device_type", ctypes.c_int32),
        ("sync_event", ctypes.c_void_p),
    )


def struct_in(capsule):
    return DeviceArray.from_address(dlpack.capsule_pointer(capsule, b"arrow_device_array"))


class Foreign:
    """Another library's array, which offers nothing but the device interface."""

    def __init__(self, arrow, event=None):
        self.arrow, self.event, self.uploads = arrow, event, {}

    def __arrow_c_device_array__(self, requested_schema=None, **options):
        schema, capsule = self.arrow.__arrow_c_device_array__()
        array = struct_in(capsule)
        array.device_type, array.device_id = 2, 0
        array.sync_event = self.event and ctypes.addressof(self.event)
        levels = [array] + [
            DeviceArray.from_address(array.children[0]) for _ in range(array.child_count)
        ]
        for level, buffer in zip(levels, self.arrow.buffers()[1::2], strict=True):
            if buffer.address not in self.uploads:
                self.uploads[buffer.address] = engine.copy(
                    "cuda", array=np.frombuffer(buffer, "u1")
                )
            level.buffers[1] = self.uploads[buffer.address]._address
        return schema, capsule


def built():
    return tg.dwalk(
        *(placed("cuda", array) for array in CHAINS), hit_ids=placed("cuda", np.arange(6) + 10)
    )


def test_results_describe_their_own_memory():
    tracks = built()
    schema, capsule = tracks.__arrow_c_device_array__()
    lists = struct_in(capsule)
    entries = DeviceArray.from_address(lists.children[0])
    assert pa.Field._import_from_c_capsule(schema).type == pa.list_(pa.int64())
    assert (lists.device_type, lists.device_id, lists.sync_event) == (2, 0, None)
    assert (lists.length, lists.nulls, lists.buffers[1]) == (2, 0, tracks.offsets._address)
    assert (entries.length, entries.buffers[1]) == (6, tracks.hit_ids._address)
    assert pa.array(tracks).to_pylist() == [[10, 11, 12], [13, 14, 15]]
    assert pa.table({"label": tracks.labels})["label"].to_pylist() == [0, 0, 0, 1, 1, 1]


class Only:
    def __init__(self, value):
        self.__arrow_c_device_array__ = value.__arrow_c_device_array__


def test_results_come_back_in_place_and_live_as_long_as_they_are_used():
    before = holdings()
    tracks = built()
    again = tg.Event(candidates=Only(tracks)).candidates
    assert again.hit_ids._address == tracks.hit_ids._address
    kept = tg.resolve_ambiguities(Only(tracks), pvalue=[1, 1])
    graph = tg.Graph.from_edges([0, 1], [1, 2]).to("cuda").masked(Only(kept.mask))
    del tracks, kept
    gc.collect()
    built()
    assert (again.to_list(), graph.number_of_edges()) == ([[10, 11, 12], [13, 14, 15]], 2)
    del again, graph
    assert holdings() == before


@pytest.mark.parametrize("kind", [pa.list_, pa.large_list])
@pytest.mark.parametrize("rows", [slice(None), slice(1, 3), slice(0, 2), slice(2, 2)])
def test_slices_of_foreign_lists_and_numbers(kind, rows):
    candidates = pa.array([[7, 8, 9], [1, 2, 3], [3, 4, 5], [5, 6, 7]], kind(pa.uint32()))[rows]
    fits = pa.array([0.9, 0.2, 0.8, 0.1])[rows]
    kept = tg.resolve_ambiguities(Foreign(candidates), pvalue=Foreign(fits))
    assert isinstance(kept.mask, tg.GpuArray)
    assert kept.tracks.to_list() == tg.resolve_ambiguities(candidates, pvalue=fits).tracks.to_list()


def test_foreign_bits_nulls_and_other_types():
    graph = tg.Graph.from_edges([0, 1, 2], [1, 2, 3]).to("cuda")
    bits = pa.array([False] * 7 + [True, False, True])[7:]
    assert host(graph.masked(Foreign(bits)).degrees()).tolist() == [1, 0, 1, 0]
    with pytest.raises(ValueError, match="no missing values"):
        graph.degrees(Foreign(pa.array([1, None])))
    with pytest.raises(TypeError, match="must hold numbers"):
        graph.degrees(Foreign(bits))
    assert arrow_device.imported(Only(pa.array([1]))) is None
    assert host(graph.degrees(Only(pa.array([3, 0])))).tolist() == [0, 1]


@pytest.mark.hardware
def test_the_event_of_a_foreign_array_is_waited_for():
    torch = pytest.importorskip("torch")
    graph = tg.Graph.from_edges([0, 0, 1], [1, 2, 2]).to("cuda")
    handle = ctypes.c_void_p()
    vertices = Foreign(pa.array([2]))
    assert host(graph.degrees(vertices)).tolist() == [0]
    memory = torch.from_dlpack(next(iter(vertices.uploads.values())))
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(300_000_000)
        memory.zero_()
        (event := torch.cuda.Event()).record()
    handle.value, vertices.event = event.cuda_event, handle
    assert host(graph.degrees(vertices)).tolist() == [2]
