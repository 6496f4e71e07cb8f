"""GPU arrays on their way in and out, and the memory pool."""

import gc
import pickle

import numpy as np
import pyarrow as pa
import pytest

import trackgraph as tg
from trackgraph._interop.arrays import as_array, as_pair

pytestmark = [pytest.mark.gpu, pytest.mark.hardware]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def arrays(event):
    return [a.copy() for a in (event.edge_index, event.scores, event.radius)]


@pytest.fixture
def tensors(torch, arrays):
    return [torch.from_numpy(a).cuda() for a in arrays]


@pytest.fixture
def expected(arrays):
    return tg.dwalk(*arrays, device="cpu").to_list()


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_inputs_are_read_in_place(cupy, tensors, expected):
    for wrap in (lambda t: t, cupy.asarray, OnlyDlpack):
        wrapped = [wrap(t) for t in tensors]
        rows = as_pair("edge_index", wrapped[0])
        assert [row.address for row in rows] == [row.data_ptr() for row in tensors[0]]
        assert as_array("scores", wrapped[1]).address == tensors[1].data_ptr()
        assert tg.dwalk(*wrapped).to_list() == expected

        # What comes back through Go is still the caller's memory.
        hits = tg.Tracks.from_offsets([0, tensors[0].shape[1]], wrap(tensors[0][1])).hits
        assert hits.__cuda_array_interface__["data"][0] == tensors[0][1].data_ptr()


def test_only_input_that_needs_converting_takes_memory(tensors):
    def peak(*inputs):
        gc.collect()
        tg.release_memory()
        tg.dwalk(*inputs)
        return tg.memory_usage().peak

    edges, scores, radius = tensors
    plain = peak(*tensors)
    assert plain <= 100 * (len(scores) + len(radius))
    assert peak(edges.int(), scores, radius) == plain
    assert peak(edges, scores.double(), radius) >= plain + 4 * len(scores)


def test_results_are_shared_and_outlive_everything(torch, cupy, tensors, expected):
    gc.collect()
    before = tg.memory_usage().in_use
    tracks = tg.dwalk(*map(OnlyDlpack, tensors))
    views = [torch.from_dlpack(tracks.hits), torch.as_tensor(tracks.hits, device="cuda")]
    views += [cupy.from_dlpack(tracks.hits), cupy.asarray(tracks.hits)]
    addresses = {v.data_ptr() for v in views[:2]} | {v.data.ptr for v in views[2:]}
    assert addresses == {tracks._hits._address}
    unconsumed = tracks.labels.__dlpack__(), tracks.offsets.__dlpack__(max_version=(1, 0))

    del tracks
    while views:
        tg.dwalk(tensors[0], tensors[1], -tensors[2])
        assert views.pop().tolist() == [hit for track in expected for hit in track]
    assert tg.memory_usage().in_use > before
    del unconsumed
    gc.collect()
    assert tg.memory_usage().in_use == before


@pytest.mark.parametrize("device", ["auto", "cpu"])
@pytest.mark.parametrize("producer", ["torch", "dlpack", "cupy"])
def test_a_tensor_from_a_busy_side_stream_is_awaited(
    torch, cupy, tensors, expected, producer, device
):
    edges, scores, radius = tensors
    late = torch.zeros_like(scores)
    tg.dwalk(*tensors)
    torch.cuda.synchronize()
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        torch.cuda._sleep(200_000_000)
        late.copy_(scores)
        if producer != "cupy":
            late = late if producer == "torch" else OnlyDlpack(late)
            tracks = tg.dwalk(edges, late, radius, device=device)
    if producer == "cupy":
        # The other two arrays stay on PyTorch's default stream.
        view = cupy.ndarray(late.shape, "f4", cupy.asarray(late).data)
        with cupy.cuda.ExternalStream(side.cuda_stream):
            tracks = tg.dwalk(edges, view, radius, device=device)
    assert tracks.hits.is_cuda
    assert tracks.to_list() == expected


def test_a_queued_change_to_kept_input_comes_before_the_call(torch):
    offsets = torch.tensor([0, 3, 6], dtype=torch.int32, device="cuda")
    candidates = tg.Tracks.from_offsets(offsets, torch.arange(6, device="cuda"))
    tg.resolve_ambiguities(candidates, pvalue=[1, 1])
    torch.cuda._sleep(200_000_000)
    offsets.add_(1)
    with pytest.raises(ValueError, match=r"offsets\[0\] is 1"):
        tg.resolve_ambiguities(candidates, pvalue=[1, 1])


def test_other_widths_and_strides_are_converted(torch, cupy, tensors, expected):
    edges, scores, radius = tensors
    for variant in (
        (edges.T.contiguous().T, scores[:, None].requires_grad_(), radius.double()),
        (edges.short(), scores.repeat_interleave(2)[::2], radius.cpu()),
        ((edges[0].int(), edges[1].double()), cupy.asarray(scores.flip(0))[::-1], radius),
        (cupy.asarray(edges).astype("uint64"), scores.cpu().numpy(), radius),
    ):
        assert tg.dwalk(*variant).to_list() == expected
    for dtype in (torch.float16, torch.bfloat16):
        rounded = scores.to(dtype)
        on_host = tg.dwalk(edges.cpu(), rounded.cpu(), radius.cpu(), device="cpu")
        assert tg.dwalk(edges, rounded, radius).to_list() == on_host.to_list()


def test_jax_arrays_go_in_and_out(monkeypatch, arrays, expected):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jnp = pytest.importorskip("jax.numpy")
    tracks = tg.dwalk(*map(jnp.asarray, arrays))
    assert tracks.device == "cuda:0"
    assert jnp.from_dlpack(tracks.hits).tolist() == [hit for track in expected for hit in track]


def test_gpu_results_copy_to_the_host_on_request(tensors, expected):
    tracks = tg.dwalk(*tensors)
    assert pa.array(tracks).to_pylist() == expected
    assert tg.to_numpy(tracks[3]).tolist() == expected[3]
    restored = pickle.loads(pickle.dumps(tracks))
    assert isinstance(restored.hits, np.ndarray)
    assert restored.to_list() == expected


def test_a_repeated_call_allocates_nothing(tensors):
    tg.dwalk(*tensors)
    before = tg.memory_usage()
    tg.dwalk(*tensors)
    assert tg.memory_usage().allocations == before.allocations
    assert before.cached > 0
    tg.release_memory()
    assert tg.memory_usage().cached == 0


@pytest.mark.alone
def test_running_out_of_memory_is_survived(torch, tensors, expected):
    huge = 2**31 - 1
    edges = torch.zeros(2, 1, dtype=torch.int64, device="cuda").expand(2, huge)
    scores = torch.zeros(1, device="cuda").expand(huge)
    free, _ = torch.cuda.mem_get_info()
    ballast = torch.empty(max(free - 30 * 2**30, 0), dtype=torch.uint8, device="cuda")
    before = tg.memory_usage().in_use
    with pytest.raises(MemoryError, match=r"\d+ more bytes are needed, \d+ are free"):
        tg.dwalk(edges, scores, tensors[2])
    del ballast
    torch.cuda.empty_cache()
    assert tg.memory_usage().in_use <= before
    assert tg.dwalk(*tensors).to_list() == expected
    tg.release_memory()


def test_a_host_address_is_refused(tensors):
    host = np.zeros(3, np.float32)

    class Liar:
        __cuda_array_interface__ = host.__array_interface__

    with pytest.raises(ValueError, match="not in GPU memory"):
        tg.dwalk(tensors[0], tensors[1], Liar())
