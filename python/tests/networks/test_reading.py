"""Checkpoints are read exactly, or refused with the cause."""

import os
from collections import deque
from pathlib import Path

import numpy as np
import pytest

import trackgraph as tg
from networks.checkpoints import MODELS, TWELVE, Checkpoint, random_edges, random_hits, run
from support import run_python

HITS, EDGES = random_hits(19), random_edges(19, 45)


def test_another_model_is_refused_by_name(data):
    with pytest.raises(ValueError, match=r"exatrkx\.ckpt: the model is ResAGNN"):
        tg.read_network(data / "networks/exatrkx.ckpt")


def test_no_pytorch_is_needed(data):
    printed = run_python(f"""
        import sys
        sys.modules["torch"] = None
        import numpy as np, trackgraph as tg
        hits = np.load("{data}/networks/inputs.npz")
        network = tg.read_network("{data}/networks/gnn2-layer-norm.ckpt")
        expected = np.load("{data}/networks/answers.npz")["gnn2-layer-norm"]
        print(abs(tg.score_edges(hits, hits["edge_index"], network) - expected).max() < 2e-4)
    """)
    assert printed == "True"


@pytest.mark.parametrize("model", MODELS)
def test_the_weights_tell_a_model_that_is_not_named(model):
    checkpoint = Checkpoint(model)
    del checkpoint.settings["model"]
    assert checkpoint.network().model == model


@pytest.mark.parametrize("variant", ["Chained", "Recurrent"])
def test_the_variants_sum_and_ignore_the_region(variant):
    shared = dict.fromkeys(["node_net_recurrent", "edge_net_recurrent"], variant == "Recurrent")
    checkpoint = Checkpoint("InteractionGNN2", node_features=TWELVE, aggr="sum", **shared)
    expected = checkpoint.expected({k: v for k, v in HITS.items() if k != "region"}, EDGES)
    checkpoint.settings |= {"model": f"{variant}InteractionGNN2", "aggr": "mean"}
    del checkpoint.settings["node_net_recurrent"]
    assert abs(run(checkpoint.network(), HITS, EDGES) - expected).max() < 2e-5


@pytest.mark.parametrize(
    ("settings", "weights", "message"),
    [
        ({"model": "GNNFilter"}, {}, "the model is GNNFilter"),
        ({"hidden_activation": "Mish"}, {}, 'hidden_activation is "Mish"'),
        ({"edge_features": ["edge_dtheta"]}, {}, 'edge_features is "dtheta"'),
        ({"node_scales": [0.0]}, {}, r"node_scales\[0\] is 0"),
        ({"node_features": ["r", "hit_r"]}, {}, 'names "r" twice'),
        ({"node_features": ["r"]}, {}, r"node_encoder\.0\.weight has the shape"),
        ({"n_graph_iters": 10**9}, {}, "n_graph_iters is 1000000000"),
        ({"n_graph_iters": 1}, {}, r"does not use the weights edge_network\.1\."),
        ({"n_graph_iters": 3}, {}, r"edge_network\.2\.0\.weight is missing"),
        ({"layernorm": True}, {}, "no room for a layer norm"),
        ({}, {"attention.weight": np.ones(3)}, r"does not use the weights attention\.weight"),
        ({}, {"edge_decoder.0.bias": np.full(8, np.nan)}, r"edge_decoder\.0\.bias holds NaN"),
    ],
)
def test_what_cannot_be_run_exactly_is_named(settings, weights, message):
    fixed = {"n_graph_iters": 2, "edge_net_recurrent": False, "layernorm": False}
    checkpoint = Checkpoint("InteractionGNN2", widths=(8,), norms="none", **fixed)
    checkpoint.settings |= settings
    checkpoint.state |= weights
    with pytest.raises(ValueError, match=message):
        checkpoint.network()


@pytest.mark.parametrize("prefix", ["", "hit_"])
def test_an_event_from_acorns_graph_has_the_features(prefix):
    torch, geometric = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
    graph = geometric.Data(**{prefix + n: torch.tensor(HITS[n]) for n in [*TWELVE, "region"]})
    network = Checkpoint("InteractionGNN2", node_features=TWELVE).network()
    for hits in (graph, tg.read_event(graph)):
        assert np.array_equal(run(network, hits, EDGES), run(network, HITS, EDGES))


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("made",)


@pytest.mark.usefixtures("in_scratch_folder")
def test_files_and_modules_of_pytorch():
    torch = pytest.importorskip("torch")
    module = torch.nn.Module()
    norm = torch.nn.LayerNorm(9, elementwise_affine=False)
    layers = torch.nn.Linear(3, 9), norm, torch.nn.GELU(), torch.nn.Linear(9, 4)
    module.network = torch.nn.Sequential(*layers)
    with pytest.raises(TypeError, match="has no hparams"):
        tg.read_network(module)
    features = ["cell_0", "cell_1", "cell_2"]
    module.hparams = {"model": "MetricLearning", "node_features": features, "activation": "GELU"}
    points = module.network(torch.tensor(np.column_stack([HITS[name] for name in features])))
    expected = torch.nn.functional.normalize(points).detach().numpy()

    saved = {"state_dict": module.state_dict(), "hyper_parameters": module.hparams}
    torch.save(saved | {"callbacks": MakesAFolder()}, "network.ckpt")
    for source in (module, "network.ckpt"):
        assert abs(tg.embed(HITS, tg.read_network(source)) - expected).max() < 2e-6
    assert not Path("made").exists()

    torch.save(module.state_dict(), "weights.pt")
    with pytest.raises(ValueError, match="there is no state_dict"):
        tg.read_network("weights.pt")
    Path("cut.ckpt").write_bytes(Path("network.ckpt").read_bytes()[:-50])
    with pytest.raises(ValueError, match="damaged"):
        tg.read_network("cut.ckpt")


def test_a_subclass_with_its_own_forward_is_refused():
    checkpoint = Checkpoint("Filter")

    class Filter:
        hparams = checkpoint.settings

        def state_dict(self):
            return checkpoint.state

    assert tg.read_network(type("Retrained", (Filter,), {})()).model == "Filter"
    with pytest.raises(ValueError, match="Changed replaces the method forward of Filter"):
        tg.read_network(type("Changed", (Filter,), {"forward": print})())


def test_the_state_of_a_callback_may_hold_any_list(tmp_path):
    torch, checkpoint = pytest.importorskip("torch"), Checkpoint("Filter")
    state = {name: torch.tensor(values) for name, values in checkpoint.state.items()}
    saved = {"state_dict": state, "hyper_parameters": checkpoint.settings}
    torch.save(saved | {"callbacks": {"losses": deque([1.0, 2.0])}}, tmp_path / "f.ckpt")
    found = run(tg.read_network(tmp_path / "f.ckpt"), HITS, EDGES)
    assert abs(found - checkpoint.expected(HITS, EDGES)).max() < 2e-4
