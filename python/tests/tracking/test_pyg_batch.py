import numpy as np
import pytest

import trackgraph as tg
from support import host

pytestmark = pytest.mark.filterwarnings("ignore:Unable to accurately infer")

NAMES = {"old": ("scores", "r", "z"), "new": ("edge_scores", "hit_r", "hit_z")}


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=[pytest.mark.gpu, pytest.mark.hardware])])
def side(request):
    return request.param


def graphs(names=NAMES["new"], num_nodes=True):
    """Graphs as acorn stores them. Without num_nodes, PyG guesses it from the edges."""
    torch = pytest.importorskip("torch")
    if not hasattr(torch.jit, "script"):
        # PyG 2.8 calls this on import, and PyTorch 2.16 has dropped it.
        torch.jit.script = lambda code: code
    data = pytest.importorskip("torch_geometric.data")
    made = []
    for seed, particles in enumerate([40, 0, 300, 1, 7]):
        e = tg.simulate_event(particles=particles, noise=2, false_edges=0.6, seed=seed)
        arrays = dict(zip(names, (e.scores, np.hypot(e.x, e.y), e.z), strict=True))
        arrays |= {"edge_index": e.edge_index, "hit_id": 1000 + np.arange(len(e.z))}
        graph = data.Data(**{name: torch.tensor(a) for name, a in arrays.items()})
        if num_nodes:
            graph.num_nodes = len(e.z)
        made.append(graph)
    return made, data.Batch.from_data_list(made)


def alone(graph, names=NAMES["new"], **options):
    scores, r, z = (graph[name] for name in names)
    return tg.dwalk(graph.edge_index, scores, r**2 + z**2, hit_ids=graph.hit_id, **options)


def assert_same(batch, singles):
    assert [t.to_arrow() for t in batch] == [t.to_arrow() for t in singles]
    assert [host(t.labels).tolist() for t in batch] == [t.labels.tolist() for t in singles]
    assert sum(map(len, batch)) > 200


@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
@pytest.mark.parametrize("num_nodes", [True, False])
def test_a_batch_works_as_it_is(side, names, num_nodes):
    events, batch = graphs(names, num_nodes=num_nodes)
    tracks = tg.dwalk_batch(batch.to(side))
    assert_same(tracks, [alone(event, names) for event in events])
    assert tracks[0].hits.device == batch.edge_index.device


def test_a_model_may_score_and_filter_the_edges_after_batching(side):
    events, batch = graphs()
    batch = batch.to(side)
    scores = batch.edge_scores.clone().requires_grad_()
    del batch.edge_scores
    batch.edge_index, batch.scores = batch.edge_index[:, scores > 0.5], scores[scores > 0.5, None]
    assert_same(tg.dwalk_batch(batch), [alone(event, score_cut=0.5) for event in events])


def test_edges_may_be_reordered_or_assigned_after_batching(side):
    events, batch = graphs()
    order = batch.edge_scores.argsort(stable=True)
    edge_index, scores = batch.edge_index[:, order], batch.edge_scores[order]
    expected = [alone(event) for event in events]
    for event in events:
        del event.edge_index, event.edge_scores
    for given in (batch, type(batch).from_data_list(events)):
        given.edge_index, given.edge_scores = edge_index, scores
        assert_same(tg.dwalk_batch(given.to(side)), expected)


def test_hits_may_be_dropped_after_batching(side):
    events, batch = graphs()
    expected = [alone(event.subgraph(event.hit_r < 600)) for event in events]
    assert_same(tg.dwalk_batch(batch.subgraph(batch.hit_r < 600).to(side)), expected)


def test_what_is_wrong_with_a_batch_is_named():
    _, batch = graphs()
    batch.edge_index[1, 0] = batch.ptr[1]
    with pytest.raises(ValueError, match=r"events\[0\]: edge_index\[1, 0\]"):
        tg.dwalk_batch(batch)
    batch.edge_index = batch.edge_index[:, 1:]
    with pytest.raises(ValueError, match=r"scores has \d+ entries, but there are \d+ edges"):
        tg.dwalk_batch(batch)
    del batch.edge_scores
    with pytest.raises(ValueError, match="no field edge_scores or scores"):
        tg.dwalk_batch(batch)


def test_the_radius_of_true_edges_does_not_order_the_hits():
    torch, geometric = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
    edges = [[0, 1], [1, 2]]
    fields = {"edge_index": edges, "scores": [0.9, 0.9], "r": [30.0, 70, 110], "z": [0.0] * 3}
    fields |= {"track_edges": edges, "radius": [0.01, 0.01]}
    graph = geometric.Data(**{name: torch.tensor(v) for name, v in fields.items()}, num_nodes=3)
    found = tg.dwalk_batch(geometric.Batch.from_data_list([graph, graph]))
    assert [tracks.to_list() for tracks in found] == [[[0, 1, 2]]] * 2
