"""The graph that a map gives, compared with the definition and with the peers."""

import pickle
import re

import numpy as np
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from module_maps import cases, definition, detector
from support import EMULATED, holdings, host, placed


@pytest.mark.parametrize(
    ("file", "tolerance", "answer"),
    [
        ("mmg.txt", 0, "mmg"),
        ("mmg.triplets.root", 0, "mmg"),
        ("acorn.txt", 0, "acorn"),
        ("acorn.triplets.root", 0, "acorn"),
        ("acorn.txt", 0.1, "acorn-tolerance"),
        ("acorn.triplets.root", 0.1, "acorn-tolerance"),
    ],
)
def test_the_edges_are_those_of_the_peers(device, data, file, tolerance, answer):
    if file.endswith(".root"):
        pytest.importorskip("uproot")
    folder = data / "module-map"
    module_map = tg.read_module_map(folder / file, tolerance=tolerance).to(device)
    found = tg.module_map_graph(module_map, tg.read_event(folder / "event.parquet"))
    np.testing.assert_array_equal(
        host(found), pq.read_table(folder / f"{answer}-edges.parquet").columns
    )


@pytest.mark.parametrize(
    ("convention", "checksum"), [("mmg", "29357ef94a870b79"), ("acorn", "3d2ca5cf0bd19805")]
)
def test_the_small_benchmark_has_its_checksum(device, convention, checksum):
    defined, hits = cases.small_detector(convention)
    found = tg.module_map_graph(cases.ours(defined), cases.event_of(hits), device=device)
    assert found.dtype == np.int64
    assert detector.checksum(found) == checksum


def test_awkward_hits_get_the_edges_of_the_definition(device):
    for seed in range(16 if EMULATED else 80):
        defined, hits = cases.awkward_case(seed)
        expected = cases.defined_edges(defined, hits)
        assert expected.size
        arrays = {name: getattr(hits, name) for name in ("x", "y", "z")}
        arrays = {name: placed(device, values) for name, values in arrays.items()}
        module = placed(device, hits.module.view(np.int64))
        # The cuts of such hits need not show their convention, so it is set as a pickle sets it.
        module_map = object.__new__(tg.ModuleMap)
        module_map.__setstate__({"format": 1, "counts": defined.count} | defined._asdict())
        found = tg.module_map_graph(module_map, **arrays, module=module)
        np.testing.assert_array_equal(host(found), expected, f"seed {seed}")


@pytest.mark.large
def test_ten_times_the_density_gives_the_edges_of_the_definition(device):
    defined, _ = cases.small_detector()
    defined = definition.ModuleMap(*(array[::16] for array in defined[:4]), "mmg")
    events = [detector.event(seed, 0.01)[0] for seed in range(10)]
    hits = definition.Hits(*map(np.concatenate, zip(*events, strict=True)))
    found = tg.module_map_graph(cases.ours(defined), cases.event_of(hits), device=device)
    np.testing.assert_array_equal(found, definition.edges(defined, hits))


@pytest.mark.large
def test_crowded_modules_give_every_pair_once(device):
    found = tg.module_map_graph(cases.open_map([0, 1, 2]), **cases.crowd([900] * 3), device=device)
    pairs = np.indices((900, 900)).reshape(2, -1) + np.array([[0], [900]])
    np.testing.assert_array_equal(found, np.hstack([pairs, pairs + 900]))


@pytest.mark.large
def test_a_graph_past_the_limit_is_refused_with_its_size(device):
    with pytest.raises(ValueError, match="edges, and the limit is 2147483647") as refusal:
        tg.module_map_graph(cases.open_map([0, 1, 2]), **cases.crowd([40_000] * 3), device=device)
    assert int(re.search(r"about (\d+)", str(refusal.value))[1]) == pytest.approx(3.2e9, rel=0.02)


@pytest.mark.large
def test_ctrl_c_stops_an_endless_search(device, press_ctrl_c):
    # Every pair passes and no triple does, and there are 10¹³ triples in 30 triplets.
    low, high = np.full((30, 10), -np.inf), np.full((30, 10), np.inf)
    low[:, 9] = high[:, 9] = 1e30
    endless = tg.ModuleMap.from_arrays([[0, 1, 2]] * 30, low, high, convention="mmg")
    press_ctrl_c(0.5)
    with pytest.raises(KeyboardInterrupt):
        tg.module_map_graph(endless, **cases.crowd([4000, 20_000, 4000]), device=device)
    after = tg.module_map_graph(cases.open_map([0, 1, 2]), **cases.crowd([1] * 3), device=device)
    assert after.tolist() == [[0, 1], [1, 2]]


HITS = {"x": [30.0, 70, 110], "y": [1.0, 4, 0], "z": [5.0, 9, 13], "module": [1, 2, 3]}


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"z": [5, np.nan, np.inf]}, ValueError, "hit 1 has x, y and z of 70, 4 and NaN"),
        ({"x": [30, 70, 1e39]}, ValueError, r"hit 2 has x, y and z of \+Inf, 0 and 13"),
        ({"x": [30, 70, 0], "module": [1, 2, 9]}, ValueError, "hit 2 has x and y of 0"),
        ({"module": [7, 8, 9]}, ValueError, r"no hit lies on a module .* module\[0\] is 7"),
        ({"module": [1.0, 2, 3]}, TypeError, "module must hold integers, not float64"),
        ({"y": [1.0, 2]}, ValueError, "y has 2 entries, but there are 3 hits"),
    ],
)
def test_bad_hits_are_refused(device, change, error, words):
    module_map = cases.open_map([1, 2, 3])
    arrays = {name: placed(device, values) for name, values in (HITS | change).items()}
    with pytest.raises(error, match=words):
        tg.module_map_graph(module_map, **arrays)
    assert tg.module_map_graph(module_map, **HITS, device=device).tolist() == [[0, 1], [1, 2]]


def test_no_hits_or_no_triples_give_no_edges(device):
    module_map = cases.open_map([1, 2, 3]).to(device)
    assert tg.module_map_graph(module_map, x=[], y=[], z=[], module=[]).shape == (2, 0)
    assert tg.module_map_graph(module_map, **HITS | {"module": [1, 2, 9]}).shape == (2, 0)
    with pytest.raises(ValueError, match="the map has no triplets"):
        tg.module_map_graph(tg.ModuleMap.learn([], progress=False).to(device), **HITS)


def test_what_is_missing_is_named():
    with pytest.raises(ValueError, match="the event has no module"):
        tg.module_map_graph(cases.open_map([1, 2, 3]), tg.Event(**HITS | {"module": None}))
    with pytest.raises(TypeError, match="z is missing"):
        tg.module_map_graph(cases.open_map([1, 2, 3]), **HITS | {"z": None})
    with pytest.raises(TypeError, match="must be a ModuleMap, not str; see read_module_map"):
        tg.module_map_graph("map.txt", **HITS)


def test_a_series_is_matched_by_its_labels():
    frame = pytest.importorskip("pandas").DataFrame(HITS | {"hit_id": [7, 8, 9]})
    frame, module_map = frame.set_index("hit_id"), cases.open_map([1, 2, 3])
    event, backwards = tg.Event(**HITS, hit_ids=[7, 8, 9]), frame.module[::-1]
    assert tg.module_map_graph(module_map, event, module=backwards).tolist() == [[0, 1], [1, 2]]
    found = tg.module_map_graph(module_map, x=frame.x, y=frame.y, z=frame.z, module=backwards)
    assert found.tolist() == [[0, 1], [1, 2]]
    with pytest.raises(ValueError, match="module is a Series whose index shows"):
        tg.module_map_graph(module_map, event, module=frame.reset_index().module[::-1])


def test_a_map_moves_and_pickles_whole_and_leaves_nothing_behind(device):
    defined, hits = cases.small_detector("acorn")
    before = holdings()
    module_map = cases.ours(defined).to(device)
    assert (module_map.device, module_map.to(device)) == (device, module_map)
    assert repr(module_map).startswith("<ModuleMap triplets: 32,843, modules: ")
    copy = pickle.loads(pickle.dumps(module_map))
    assert (copy.device, module_map.to("cpu").device) == ("cpu", "cpu")
    cases.assert_same_map(copy, defined)
    assert copy.to_arrow()["deta_23_max"].to_pylist() == defined.high[:, 7].tolist()
    found = tg.module_map_graph(module_map, cases.event_of(hits), device="cpu")
    assert detector.checksum(host(found)) == "3d2ca5cf0bd19805"
    with pytest.raises(ValueError, match="upgrade trackgraph"):
        copy.__setstate__(copy.__getstate__() | {"format": 99})
    del module_map, copy, found
    assert holdings() == before
