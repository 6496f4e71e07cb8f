"""acorn's graphs, as real PyTorch Geometric makes and saves them."""

import gzip
from pathlib import Path

import numpy as np
import pytest

import trackgraph as tg

BIG = 2**59 + 1
NEW_NAMES = {
    "scores": "edge_scores",
    "y": "edge_y",
    "particle_id": "track_particle_id",
    "pt": "track_particle_pt",
    "eta_particle": "track_particle_eta",
} | {name: f"hit_{name}" for name in ("x", "r", "phi", "z", "eta")}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(params=[{}, NEW_NAMES], ids=["old", "new"])
def graph(request, torch):
    fields = {
        "edge_index": [[0, 2, 2], [1, 1, 3]],
        "scores": [0.75, 0.875, 0.0625],
        "y": [True, True, False],
        "hit_id": [21, 22, 23, 24],
        "x": [3.0, 6.0, 9.0, 1.0],
        "r": [3.0, 6.0, 9.0, 1.0],
        "phi": [0.0] * 4,
        "z": [4.0, 8.0, 12.0, 0.0],
        "eta": [1.1, 1.1, 1.1, 0.0],
        "track_edges": [[0, 1], [1, 2]],
        "particle_id": [BIG, BIG],
        "pt": [1500.0, 1500.0],
        "eta_particle": [1.125, 1.125],
    }
    tensors = {request.param.get(name, name): torch.tensor(v) for name, v in fields.items()}
    data = pytest.importorskip("torch_geometric.data").Data
    return data(**tensors, event_id="000000017", config=[{"stage": "edge_classifier"}])


def check(event):
    assert event.name == "000000017"
    assert event.hits["radius"].tolist() == [25, 100, 225, 1]
    assert event.x.tolist() == [3, 6, 9, 1]
    assert event.particle_id.tolist() == [BIG, BIG, BIG, 0]
    assert event.pt.tolist() == [1.5, 1.5, 1.5, 0]
    assert event.eta.tolist() == [1.125, 1.125, 1.125, 0]
    assert event.edges["truth"].tolist() == [True, True, False]
    tracks = tg.dwalk(event)
    assert tracks.to_arrow().to_pylist() == [[21, 22, 23]]
    assert tg.evaluate(tracks, event, target=event.pt > 1).efficiency == 1
    return tracks


def test_objects_and_files(graph, torch, tmp_path):
    path = tmp_path / "event000000017.pyg"
    torch.save(graph, path)
    path.with_suffix(".pyg.gz").write_bytes(gzip.compress(path.read_bytes()))
    for source in (graph, path, path.with_suffix(".pyg.gz")):
        check(tg.read_event(source))


@pytest.mark.gpu
@pytest.mark.hardware
def test_a_graph_on_the_gpu_stays_there(graph, torch, tmp_path):
    graph = graph.to("cuda")
    assert check(tg.read_event(graph)).hits.is_cuda
    torch.save(graph, tmp_path / "event.pyg")
    assert isinstance(check(tg.read_event(tmp_path / "event.pyg")).hits, np.ndarray)


def test_the_hits_own_particles_come_first(graph, torch):
    graph.hit_particle_id = torch.tensor([BIG, 0, 5, BIG])
    event = tg.read_event(graph)
    assert event.particle_id.tolist() == [BIG, 0, 5, BIG]
    assert np.array_equal(event.pt, [1.5, 0, np.nan, 1.5], equal_nan=True)


def test_a_hit_of_two_particles_is_warned_of(graph):
    graph["particle_id" if "pt" in graph else "track_particle_id"][1] = 5
    with pytest.warns(UserWarning, match="1 hits lie on the track_edges of several particles"):
        assert tg.read_event(graph).particle_id.tolist() == [BIG, BIG, 5, 0]


class Toucher:
    """Makes a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_other_classes_are_refused_and_not_run(graph, torch, tmp_path):
    path, marker = tmp_path / "event.pyg", tmp_path / "ran"
    graph.extra = Toucher(marker)
    for contents in (graph, graph.extra):
        torch.save(contents, path)
        with pytest.raises(ValueError, match=r"event\.pyg: refused"):
            tg.read_event(path)
    assert not marker.exists()
    torch.load(path, weights_only=False)
    assert marker.exists()


def test_damaged_files(graph, torch, tmp_path):
    path = tmp_path / "event.pyg"
    torch.save(graph.to_dict(), path)
    with pytest.raises(ValueError, match="holds a dict, and not a Data object"):
        tg.read_event(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match="damaged"):
        tg.read_event(path)
    graph.track_edges[1, 1] = 4
    torch.save(graph, path)
    with pytest.raises(ValueError, match=r"event\.pyg: track_edges\[1, 1\] is 4"):
        tg.read_event(path)


def config_of(reader):
    return [[[{"stage": "data_reading", "model": reader}], {"stage": "graph"}], {"stage": "gnn"}]


@pytest.mark.parametrize(
    ("reader", "stored", "in_gev"),
    [
        ("ActsReader", 50, 50),
        ("AthenaRootReader", 50, 0.05),
        ("TrackMLReader", 1.5, 1.5),
        ("TrackMLReader", 400, 0.4),
        ("TrackMLReader", 50, None),
        ("AthenaReader", 1.5, None),
    ],
)
def test_the_unit_of_pt_is_told_or_asked_for(graph, torch, tmp_path, reader, stored, in_gev):
    graph.config = config_of(reader)
    graph["pt" if "pt" in graph else "track_particle_pt"][:] = stored
    torch.save(graph, path := tmp_path / "event.pyg")
    assert tg.read_event(path, pt_unit="mev").pt[0] == pytest.approx(stored / 1000)
    if in_gev is None:
        with pytest.raises(ValueError, match=r"event\.pyg: .*median pT.*pt_unit="):
            tg.read_event(path)
    else:
        assert tg.read_event(path).particles["pt"] == pytest.approx([in_gev])


@pytest.mark.parametrize(
    "how", [{}, {"pickle_protocol": 5}, {"_use_new_zipfile_serialization": False}]
)
def test_numpy_fields_batches_and_views(graph, torch, tmp_path, how):
    batch = pytest.importorskip("torch_geometric.data").Batch
    graph = batch.from_data_list([graph])
    graph.hit_id, graph.hit_weight = (
        graph.hit_id.numpy().astype(">i4"),
        torch.ones(9)[1::2].bfloat16(),
    )
    graph.edge_index = graph.edge_index.T.contiguous().T
    torch.save(graph, path := tmp_path / "event.pyg", **how)
    event = tg.read_event(path)
    assert tg.evaluate(check(event), event).trackml_score == 0.75


def test_a_batch_of_several_graphs_is_not_one_event(graph, torch, tmp_path):
    batch = pytest.importorskip("torch_geometric.data").Batch.from_data_list([graph, graph])
    torch.save(batch, tmp_path / "event.pyg")
    for source in (batch, tmp_path / "event.pyg"):
        with pytest.raises(ValueError, match="a batch of 2 graphs"):
            tg.read_event(source)


def test_reading_leaves_what_pytorch_accepts_as_it_was(graph, torch, tmp_path):
    torch.save(graph, tmp_path / "event.pyg")
    before = set(torch.serialization.get_safe_globals())
    tg.read_event(tmp_path / "event.pyg")
    assert set(torch.serialization.get_safe_globals()) == before


@pytest.mark.filterwarnings("ignore:1 hits lie on")
def test_acorn_counts_a_shared_hit_for_its_last_mention(graph):
    graph["particle_id" if "pt" in graph else "track_particle_id"][:] = graph.hit_id[:2]
    graph.track_edges[:] = graph.track_edges.new_tensor([[1, 0], [2, 1]])
    event = tg.read_event(graph)
    report = tg.evaluate([[0, 1]], event, counting="acorn", min_hits=2, fraction=1)
    assert (event.particle_id.tolist(), report.counts["reconstructed"]) == ([22, 21, 21, 0], 1)


@pytest.mark.parametrize("dtype", ["int64", "float32"])
def test_the_truth_of_edges_as_numbers(graph, torch, dtype):
    name = "edge_y" if "edge_y" in graph else "y"
    graph[name] = graph[name].to(getattr(torch, dtype))
    check(tg.read_event(graph))


def test_an_edge_index_of_its_own_class(graph, torch, tmp_path):
    graph.edge_index = pytest.importorskip("torch_geometric").EdgeIndex(graph.edge_index)
    torch.save(graph, tmp_path / "event.pyg")
    check(tg.read_event(tmp_path / "event.pyg"))
    check(tg.read_event(graph))
