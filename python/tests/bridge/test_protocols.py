"""What DLPack and the CUDA array interface specify, with no other library on the GPU."""

import numpy as np
import pytest

import trackgraph as tg
from support import EMULATED, placed
from trackgraph._bridge import dlpack
from trackgraph._interop import arrays

pytestmark = pytest.mark.gpu
needs_versioned_capsules = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="needs NumPy 2.1"
)


@pytest.fixture
def hits():
    return tg.dwalk(placed("cuda", [[0, 1], [1, 2]]), [1, 1], [3, 2, 1]).hits


class Interface:
    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


class Producer:
    def __init__(self, export, device=(dlpack.CUDA, 0)):
        self.__dlpack__, self.__dlpack_device__ = export, lambda: device


def entries(array):
    return tg.Tracks.from_offsets([0, 3], array).to_list()[0]


def test_an_older_producer_is_asked_again_without_a_version(hits):
    assert entries(Producer(lambda stream: hits.__dlpack__(stream=stream))) == [2, 1, 0]


def test_a_read_only_producer_is_asked_for_a_versioned_capsule(hits):
    def export(stream, max_version=None):
        if max_version is None:
            raise BufferError("the array is read-only")
        return hits.__dlpack__(stream=stream, max_version=max_version)

    assert entries(Producer(export)) == [2, 1, 0]


@needs_versioned_capsules
def test_a_later_major_version_is_refused(hits):
    capsule = hits.__dlpack__(max_version=(1, 0))
    dlpack._versioned_in(capsule).major = 2
    with pytest.raises(TypeError, match="version 2 of DLPack"):
        entries(Producer(lambda **_: capsule))


def test_another_kind_of_device_is_named(hits):
    with pytest.raises(TypeError, match="hits is on DLPack's device type 10"):
        entries(Producer(hits.__dlpack__, device=(10, 0)))


@needs_versioned_capsules
@pytest.mark.parametrize("copy", [None, False, True])
def test_a_capsule_says_whether_it_is_a_copy(hits, copy):
    capsule = hits.__dlpack__(max_version=(1, 0), copy=copy)
    assert dlpack._versioned_in(capsule).flags == (2 if copy else 0)
    assert (dlpack.tensor_in(capsule).data != hits._address) == bool(copy)
    assert entries(Producer(lambda **_: capsule)) == [2, 1, 0]


@needs_versioned_capsules
def test_dlpack_copies_to_the_host_on_request(hits):
    assert np.from_dlpack(hits, device="cpu").tolist() == [2, 1, 0]
    with pytest.raises(BufferError, match="only as a copy"):
        np.from_dlpack(hits, device="cpu", copy=False)


@pytest.mark.parametrize(("named", "used"), [(None, 1), (1, 1), (2, 2), (0x7F00, 0x7F00)])
def test_the_stream_that_an_array_names_is_used(hits, named, used):
    assert arrays.as_array("hits", Interface(hits, stream=named)).stream == used


@pytest.mark.parametrize("address", [None, 0, 12345])
def test_an_empty_array_may_have_any_address(hits, address):
    empty = Interface(hits, shape=(0,), data=(address, False))
    assert tg.Tracks.from_offsets([0, 0], empty).to_list() == [[]]


@pytest.mark.skipif(not EMULATED, reason="only the emulator has a stream that is always captured")
def test_a_stream_that_is_being_captured_is_refused(hits):
    captured = Interface(hits, stream=0xCA9)
    for call in (
        lambda: tg.dwalk((captured, captured), [1, 1, 1], captured),
        lambda: tg.Graph.from_edges(captured, captured),
        lambda: entries(captured),
    ):
        with pytest.raises(RuntimeError, match="CUDA graph is being captured"):
            call()
