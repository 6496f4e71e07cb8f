"""Networks give acorn's answers and those of the definition, with every kind of kernel."""

import ctypes
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import trackgraph as tg
from networks.checkpoints import (
    CHOICES,
    KERNELS,
    MODELS,
    TWELVE,
    Checkpoint,
    random_edges,
    random_hits,
    run,
)
from support import EMULATED, holdings, placed

SHARED = ["embedding", "filter", "gnn-directed", "gnn-undirected", "gnn2-batch-statistics"]
SHARED += ["gnn2-layer-norm", "gnn2-old-names", "gnn2-recurrent", "gnn2-running-statistics"]
HITS, EDGES = random_hits(19), random_edges(19, 45)


def small(model="InteractionGNN2", **settings):
    usual = {"norms": "none", "layernorm": True, "node_features": TWELVE, "n_graph_iters": 2}
    return Checkpoint(model, widths=(8, 17), **usual | settings)


@pytest.mark.parametrize("name", SHARED)
@pytest.mark.parametrize("kernels", CHOICES[:3], indirect=True)  # These fit a small GPU too.
def test_acorns_checkpoints_give_acorns_answers(data, name, kernels, where):
    hits = dict(np.load(data / "networks/inputs.npz"))
    network = tg.read_network(data / f"networks/{name}.ckpt")
    network = network._with_kernels(**KERNELS[kernels]) if kernels else network
    expected = np.load(data / "networks/answers.npz")[name]
    found = run(network, hits, hits["edge_index"], device=where)
    assert (found.dtype, found.shape) == (np.float32, expected.shape)
    assert abs(found - expected).max() < 2e-4


@pytest.mark.parametrize("seed", range(16 if EMULATED else 120))
def test_random_networks_agree_with_the_definition(seed, kernels, where):
    checkpoint = Checkpoint(MODELS[[0, 1, 2, 3, 2, 3, 2, 3][seed % 8]], seed)
    count = 19 if EMULATED and kernels else 19 + 3 * seed
    hits = random_hits(count, seed, "f8" if seed % 3 == 0 else "f4")
    edges = random_edges(count, 2 * count + 7, seed)
    network, expected = checkpoint.network(kernels), checkpoint.expected(hits, edges)
    assert abs(run(network, hits, edges, device=where) - expected).max() < 2e-4
    in_half = abs(run(network, hits, edges, device=where, precision="half") - expected)
    assert np.quantile(in_half, 0.9) < (0.01 if kernels else 2e-4)


@pytest.mark.parametrize("model", ["MetricLearning", "Filter"])
@pytest.mark.parametrize("precision", ["float32", "half"])
def test_wide_layers_over_several_blocks(model, precision, kernels, where):
    tries = (Checkpoint(model, seed, widths=(300,), layernorm=True) for seed in range(99))
    checkpoint = next(c for c in tries if (300, 300) in [w.shape for w in c.state.values()])
    count = 70 if EMULATED else 5000
    hits, edges = random_hits(count), random_edges(count, count)
    found = run(checkpoint.network(kernels), hits, edges, device=where, precision=precision)
    tolerance = 0.01 if precision == "half" else 2e-5
    assert abs(found - checkpoint.expected(hits, edges)).max() < tolerance


@pytest.mark.parametrize("aggregation", ["mean", ["sum", "mean", "max", "min", "std"]])
def test_a_hub_gives_the_same_right_bits_on_every_run(aggregation, kernels, where):
    settings = {"aggregation": aggregation, "undirected": False, "output_activation": "Tanh"}
    checkpoint = small("InteractionGNN", norms="event", n_graph_iters=1, **settings)
    count = 1500 if EMULATED else 100_000
    hits, edges = random_hits(300), random_edges(300, count)
    edges[1, count // 9 :] = 7
    network = checkpoint.network(kernels)
    first = run(network, hits, edges, device=where)
    assert abs(first - checkpoint.expected(hits, edges)).max() < 2e-4
    tg.set_num_threads(1)
    try:
        assert run(network, hits, edges, device=where).tobytes() == first.tobytes()
    finally:
        tg.set_num_threads(None)


@pytest.mark.parametrize("size", [1e-6, 1e7])
def test_float32_keeps_its_range_and_its_digits(size, kernels, where):
    checkpoint = small("Filter")
    scales = checkpoint.settings["node_scales"]
    checkpoint.settings["node_scales"] = [scale / size for scale in scales]
    checkpoint.state["net.0.weight"] /= size
    found = run(checkpoint.network(kernels), HITS, EDGES, device=where)
    assert abs(found - checkpoint.expected(HITS, EDGES)).max() < 2e-5


@pytest.mark.parametrize("key", ["node_encoder.0.bias", "edge_decoder.0.weight"])
def test_an_overflow_in_half_precision_is_an_error(key, kernels, where):
    # tanh would turn the infinity into a harmless 1.
    checkpoint = small(layernorm=False, hidden_activation="ReLU", output_activation=None)
    checkpoint.settings["edge_output_transform_final_activation"] = "Tanh"
    checkpoint.state[key].flat[0] = 1e6
    network = checkpoint.network(kernels)
    assert np.isfinite(run(network, HITS, EDGES, device=where)).all()
    if kernels:
        with pytest.raises(
            ValueError, match='too large for half precision; use precision="float32"'
        ):
            run(network, HITS, EDGES, device=where, precision="half")


def test_an_overflow_in_float32_is_an_error(kernels, where):
    hits = HITS | {"r": HITS["r"] * 1e30, "region": np.ones(19)}
    checkpoint = small(output_activation=None, hidden_activation="ReLU")
    checkpoint.state["node_encoder.0.weight"] *= 1e12
    with pytest.raises(ValueError, match="too large for float32"):
        run(checkpoint.network(kernels), hits, EDGES, device=where)


@pytest.mark.parametrize("model", MODELS)
def test_empty_input_gives_an_empty_result(model, device):
    network = small(model, norms="event").network()
    nothing = {name: placed(device, values[:0]) for name, values in HITS.items()}
    shape = run(network, HITS, EDGES, device="cpu").shape
    assert run(network, nothing, EDGES[:, :0], device=device).shape == (0, *shape[1:])
    if model != "MetricLearning":
        assert run(network, HITS, [[], []], device=device).shape == (0,)


def test_bad_input_is_named(device):
    network = small(edge_features=["dz"]).network()

    def refused(message, hits=HITS, edges=EDGES, kind=ValueError, **options):
        with pytest.raises(kind, match=message):
            run(network, hits, edges, device=device, **options)

    lacking = {name: v for name, v in HITS.items() if name not in ("phi", "cluster_z_2")}
    refused("lack columns that the network needs: phi, cluster_z_2; r, phi and eta", lacking)
    refused("the column z has 5 entries, but there are 19 hits", HITS | {"z": HITS["z"][:5]})
    for bad, text in [(np.nan, "NaN"), (-np.inf, "-Inf")]:
        z = np.where(np.arange(19) == 4, bad, HITS["z"])
        refused(f"the column z is {text} at index 4", HITS | {"z": z})
    refused(r"edge_index\[1, 1\] is 19, but there are only 19 hits", edges=[[0, 1], [1, 19]])
    refused(r"edge_index\[0, 0\] is -1, but indices start at 0", edges=[[-1], [1]])
    refused("precision is 'double'", precision="double")
    refused("must be a DataFrame", hits=3, kind=TypeError)
    with pytest.raises(ValueError, match="only a MetricLearning network embeds"):
        tg.embed(HITS, network, device=device)
    with pytest.raises(ValueError, match="only a classifier scores edges"):
        tg.score_edges(HITS, EDGES, small("MetricLearning").network(), device=device)


def test_nan_is_zero_for_an_embedding_and_harmless_where_it_is_replaced(device):
    hits = HITS | {"cluster_r_1": np.where(HITS["region"] == 2, np.nan, HITS["cluster_r_1"])}
    assert np.isnan(hits["cluster_r_1"]).any()
    for checkpoint in (small("MetricLearning"), small()):
        found = run(checkpoint.network(), hits, EDGES, device=device)
        assert abs(found - checkpoint.expected(hits, EDGES)).max() < 2e-5


def test_every_form_of_hits_gives_the_hits_own_r_phi_and_eta(device):
    event = tg.simulate_event(particles=10)
    checkpoint = small("MetricLearning", node_features=["hit_r", "hit_phi", "hit_z", "hit_eta"])
    x, y, z = (values.astype("f8") for values in (event.x, event.y, event.z))
    r = np.hypot(x, y)
    derived = {"r": r, "phi": np.arctan2(y, x), "z": z, "eta": np.arcsinh(z / r)}
    forms = [
        event,  # Its eta is that of the particles, and so is that of its table.
        event.hits,
        event.hits.to_pandas(),
        pa.table(derived),
        {f"hit_{name}": values for name, values in derived.items()},
        {name: placed(device, getattr(event, name)) for name in "xyz"},
    ]
    for hits in forms:
        found = run(checkpoint.network(), hits, None, device=device)
        assert abs(found - checkpoint.expected(derived, None)).max() < 2e-5


def test_series_are_matched_by_label_or_refused():
    network, frame = small().network(), pd.DataFrame(HITS)
    with pytest.raises(ValueError, match="rows were reordered"):
        run(network, frame.sort_values("z"), EDGES)
    by_id = dict(frame.rename_axis("hit_id").items())
    by_id["z"] = by_id["z"].sort_values()
    assert np.array_equal(run(network, by_id, EDGES), run(network, HITS, EDGES))


def test_a_network_can_be_pickled():
    network = small().network()
    copy = pickle.loads(pickle.dumps(network))
    assert repr(copy) == repr(network)
    assert np.array_equal(run(copy, HITS, EDGES), run(network, HITS, EDGES))


@pytest.mark.gpu
@pytest.mark.skipif(not EMULATED, reason="only the emulator can fail an allocation")
def test_a_full_gpu_is_a_memory_error_that_leaks_nothing():
    driver, checkpoint = ctypes.CDLL("libcuda.so.1"), small(norms="event", n_graph_iters=1)
    expected, before = run(checkpoint.network(), HITS, EDGES, device="cuda"), holdings()
    for allowed in range(100):
        tg.release_memory()
        network = checkpoint.network()
        driver.emulatorFailAllocation(ctypes.c_long(allowed))
        try:
            run(network, HITS, EDGES, device="cuda")
        except MemoryError as error:
            message = str(error)
        else:
            message = None
        has_failed = driver.emulatorFailAllocation(ctypes.c_long(-1)) < 0
        assert message is None or "out of GPU memory" in message
        assert np.array_equal(run(network, HITS, EDGES, device="cuda"), expected)
        del network
        assert holdings() == before
        if not has_failed:
            break
    assert 10 < allowed < 99


def test_ctrl_c_stops_a_long_call(press_ctrl_c):
    shared = {"node_net_recurrent": True, "edge_net_recurrent": True, "output_activation": "Tanh"}
    network = Checkpoint("InteractionGNN", widths=(128,), n_graph_iters=250, **shared).network()
    hits, edges = random_hits(1000), random_edges(1000, 200_000)
    press_ctrl_c(0.3)
    with pytest.raises(KeyboardInterrupt):
        run(network, hits, edges, device="cpu")
    assert np.isfinite(run(network, HITS, EDGES, device="cpu")).all()
