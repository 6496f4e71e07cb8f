"""The direct reading of PyTorch's GPU tensors, on CPU tensors that claim to be on a GPU."""

import pytest

import trackgraph as tg
from trackgraph._interop import arrays, tensors

torch = pytest.importorskip("torch")


@pytest.fixture(autouse=True)
def _pretend(request, monkeypatch):
    if request.node.get_closest_marker("gpu"):
        return
    monkeypatch.setattr(torch.Tensor, "is_cuda", True, raising=False)
    monkeypatch.setattr(torch._C, "_cuda_getCurrentRawStream", lambda _: 77, raising=False)


def by_views(edge_index, scores, radius):
    views = *arrays.as_pair("", edge_index), arrays.as_array("", scores)
    return tuple(view._slot() for view in (*views, arrays.as_array("", radius)))


EDGES, SCORES, RADIUS = torch.zeros(2, 6, dtype=torch.int64), torch.ones(6), torch.ones(9)


@pytest.mark.parametrize(
    "event",
    [
        (EDGES, SCORES, RADIUS),
        (EDGES.int()[:, 1:4], SCORES[::2].half(), RADIUS.double()[2::3]),
        (EDGES.T.contiguous().T, SCORES[:1].expand(6), RADIUS[:0]),
        (EDGES[:, ::2], torch.ones(6)[::2].requires_grad_(), RADIUS.short()),
    ],
)
def test_the_shortcut_gives_the_slots_of_the_views(event):
    expected = by_views(*event)
    assert tensors.event_slots(*event) == expected


@pytest.mark.parametrize(
    "event",
    [
        (EDGES.T, SCORES, RADIUS),
        (EDGES[0], SCORES, RADIUS),
        (EDGES[:, :0], SCORES[:0], RADIUS),
        (EDGES.to_sparse(), SCORES, RADIUS),
        (EDGES, SCORES[:, None], RADIUS),
        (EDGES, SCORES[0], RADIUS),
        (EDGES, SCORES.cfloat(), RADIUS),
        (EDGES, SCORES, RADIUS.cfloat().conj().imag),
        (EDGES, SCORES, torch.nn.Parameter(RADIUS)),
        (EDGES, SCORES.numpy(), RADIUS),
    ],
)
def test_the_shortcut_leaves_other_events_to_the_views(event):
    by_views(EDGES, SCORES, RADIUS)
    assert tensors.event_slots(*event) is None


@pytest.mark.gpu
@pytest.mark.hardware
def test_a_call_within_a_captured_graph_is_refused_by_name():
    torch = pytest.importorskip("torch")
    arrays = [
        torch.tensor(a, device="cuda") for a in ([[0, 1], [1, 2]], [1.0, 1.0], [1.0, 2.0, 3.0])
    ]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        doubled = 2 * arrays[2]
        with pytest.raises(RuntimeError, match=r"being captured, as in torch\.cuda\.graph"):
            tg.dwalk(*arrays)
    graph.replay()
    assert (doubled.tolist(), tg.dwalk(*arrays).to_list()) == ([2, 4, 6], [[0, 1, 2]])
