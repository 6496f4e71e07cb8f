"""Events know their modules, whichever reader made them."""

import pickle

import numpy as np
import pytest

import trackgraph as tg
from support import saved

PLACES = {"x": [30.0, 70.0], "y": [1.0, 4.0], "z": [5.0, 9.0]}
TRACKML = {"volume_id": [8, 18], "layer_id": [2, 12], "module_id": [97, 97]}
PACKED = [8 * 2**56 + 2 * 2**36 + 97 * 2**8, 18 * 2**56 + 12 * 2**36 + 97 * 2**8]
LARGE = [2**63 + 1, 2**53 + 1]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (TRACKML, PACKED),
        ({name.upper(): np.float64(values) for name, values in TRACKML.items()}, PACKED),
        (TRACKML | {"module": np.uint64(LARGE)}, LARGE),
        ({"geometry_id_1": np.uint64(LARGE), "geometry_id_2": [1, 2]}, LARGE),
        ({"module_id": np.uint64(LARGE), "layer_id": [1, 2]}, LARGE),
        ({"module_id": [4, 5]}, [4, 5]),
    ],
)
def test_a_table_gives_the_modules(columns, expected, in_scratch_folder):
    table = PLACES | columns
    lines = (",".join(map(str, row)) for row in [table, *zip(*table.values(), strict=True)])
    for event in (tg.read_event(table), tg.read_event(saved("hits.csv", "\n".join(lines)))):
        assert event.module.tolist() == expected
        assert event.columns.keys() == columns.keys()
        assert "columns.module" not in event.hits
        assert pickle.loads(pickle.dumps(event)).replace(name="a").module.tolist() == expected


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"layer_id": [2, 4], "module_id": [97, 97]}, "may count anew in each layer"),
        (TRACKML | {"volume_id": [8, 256]}, r"volume_id\[1\] is 256, which does not fit"),
        (TRACKML | {"module_id": [-1, 3]}, r"module_id\[0\] is -1, which does not fit"),
        ({"geometry_id": np.float64(LARGE)}, "not an integer that a float holds exactly"),
        ({"module": ["a", "b"]}, "does not hold an integer for every hit"),
    ],
)
def test_columns_that_identify_no_module_are_explained(columns, cause):
    event = tg.read_event(PLACES | columns | {"particle_id": [1, 1]})
    assert event.module is None
    with pytest.raises(ValueError, match=f"the event has no module; .*{cause}"):
        tg.ModuleMap.learn(event, progress=False)


def test_the_column_can_be_chosen_or_denied():
    table = PLACES | TRACKML | {"sensor": [3, 4]}
    assert tg.read_event(table, columns={"module": "sensor"}).module.tolist() == [3, 4]
    assert tg.read_event(table, columns={"module": None}).module is None


def test_acts_and_colliderml_give_geometry_ids(data):
    for name, column in {"tracks_ckf": "geometry_id", "spacepoint": "geometry_id_1"}.items():
        event = tg.read_event(data / f"acts/small/csv/event000000000-{name}.csv")
        assert event.module.tolist() == event.columns[column].tolist()
    surfaces = set(event.module.tolist())
    simulated = tg.read_events(data / "acts/small/parquet", name="tracks_ckf")[0]
    assert surfaces <= set(simulated.module.tolist())

    event = tg.read_events(data / "colliderml")[0]
    assert event.module[0] == 16 * 2**56 + 4 * 2**36 + 2 * 2**8
    edges = tg.module_map_graph(tg.ModuleMap.learn(event, progress=False), event)
    assert tg.evaluate_edges(edges, tg.true_edges(event, module=event.module)).efficiency > 0.9


@pytest.mark.parametrize(
    ("reader", "fields", "expected"),
    [
        ("AthenaReader", {"hit_module_id": [2**60 + 1, 7]}, [2**60 + 1, 7]),
        ("AthenaReader", {"module_id": [2**60 + 1, 7]}, [2**60 + 1, 7]),
        ("TrackMLReader", {f"hit_{name}": v for name, v in TRACKML.items()}, PACKED),
        ("TrackMLReader", {"hit_module_id": [97, 97]}, None),
    ],
)
def test_acorns_graphs_give_their_modules(reader, fields, expected, in_scratch_folder):
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
    fields = fields | {f"hit_{axis}": values for axis, values in PLACES.items()}
    fields |= {"hit_r": [30.0, 70.0], "hit_phi": [0.03, 0.06]}
    graph = pyg.Data(**{name: torch.tensor(v) for name, v in fields.items()})
    graph.config = [{"model": reader}]
    torch.save(graph, "event.pyg")
    for event in (tg.read_event(graph), tg.read_event("event.pyg")):
        assert (None if event.module is None else event.module.tolist()) == expected
        assert (event.x.tolist(), event.y.tolist()) == (PLACES["x"], PLACES["y"])


def test_a_simulated_module_is_a_patch_of_one_layer():
    event = tg.simulate_event(particles=3000)
    ids, first, module = np.unique(event.module, return_index=True, return_inverse=True)
    assert 1900 < len(ids) <= 2112
    np.testing.assert_array_equal(event.columns["layer"], event.columns["layer"][first][module])
    phi = np.arctan2(event.y, event.x)
    assert abs(phi - phi[first][module]).max() < 2 * np.pi / 16 + 1e-5
