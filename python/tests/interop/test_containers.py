"""The tables, ids and labels that other libraries hold."""

import pickle
import sys
import types

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from support import edges_of, placed

ak = pytest.importorskip("awkward")
nx = pytest.importorskip("networkx")
pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def test_callable_networkx_weight_is_used():
    roads = nx.DiGraph([(1, 2, {"km": 4}), (2, 3, {"km": 5})])
    graph = tg.Graph.from_networkx(roads, weight=lambda u, v, data: 2 * data["km"])
    assert edges_of(graph) == [(1, 2, 8), (2, 3, 10)]


def test_personalization_series_is_taken_by_its_index():
    graph = tg.Graph.from_edges([10, 20, 30], [20, 30, 10], renumber=True)
    restart = {30: 1.0, 10: 0.0, 20: 0.0}
    expected = tg.pagerank(graph, personalization=restart).rank
    ranks = tg.pagerank(graph, personalization=pd.Series(restart))
    assert ranks.rank == pytest.approx(expected)


def test_radius_from_float16_r_and_z_does_not_overflow(monkeypatch):
    class Data(dict):  # as much of PyTorch Geometric's as is read
        to_dict = dict.copy

    monkeypatch.setitem(sys.modules, "torch_geometric.data", types.SimpleNamespace(Data=Data))
    r, z = np.array([[100, 300, 500], [0, 400, 1200]], np.float16)
    graph = Data(edge_index=np.array([[0, 1], [1, 2]]), edge_scores=np.ones(2), hit_r=r, hit_z=z)
    assert tg.read_event(graph).radius.tolist() == [100**2, 500**2, 1300**2]


def test_float_ids_beyond_2_to_the_53_are_refused():
    source = np.array([2**53 + 4, 2**53 + 5], np.float64)
    with pytest.raises((TypeError, ValueError), match=r"exact|float|round"):
        tg.Graph.from_edges(source, [1, 2], renumber=True)


def test_nullable_int64_column_of_hits_keeps_its_ids():
    modules = pd.array([2**60 + 1, 2**60 + 2, None], "Int64")
    event = tg.read_event(pd.DataFrame({"r": [30.0, 70.0, 110.0], "module_id": modules}))
    assert [int(module) for module in event.columns["module_id"][:2]] == [2**60 + 1, 2**60 + 2]


def test_predecessors_in_pandas_keep_their_ids():
    a, b, c = 2**60 + 1, 2**60 + 2, 2**60 + 3
    graph = tg.Graph.from_edges([a, b], [b, c], renumber=True)
    before = tg.bfs(graph, a, predecessors=True).to_pandas()["predecessor"]
    assert [int(vertex) for vertex in before.dropna()] == [a, b]


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["c", "b", "a"])], ids=["cat", "enum"])
def test_polars_categories_are_vertex_ids(dtype):
    table = pl.DataFrame({"source": ["a", "b"], "target": ["b", "c"]}).cast(dtype)
    assert edges_of(tg.Graph.from_table(table)) == [("a", "b"), ("b", "c")]


def test_hit_ids_as_string_views_are_read_like_other_strings():
    hits = pa.table({"hit_id": pa.array(["11", "12"], pa.string_view()), "r": [30.0, 70.0]})
    assert tg.read_event(hits).hit_ids.tolist() == [11, 12]


def test_awkward_lists_with_arrow_extension_types_are_candidates():
    candidates = ak.to_arrow(ak.Array([[1, 2, 3], [3, 4, 5]]))
    assert tg.resolve_ambiguities(candidates, pvalue=[0.2, 0.7]).accepted.tolist() == [1]


def test_parquet_with_awkward_extension_types_is_an_event():
    hits = ak.Array({"hit_id": [11, 12], "r": [30.0, 70.0]})
    pq.write_table(ak.to_arrow_table(hits), "h.parquet")
    assert tg.read_event("h.parquet").hit_ids.tolist() == [11, 12]


def test_networkx_nodes_may_be_tuples():
    graph = tg.Graph.from_networkx(nx.grid_2d_graph(2, 3))
    assert tg.bfs(graph, (0, 0))[1, 2] == 3


def test_networkx_nodes_may_mix_integers_and_strings():
    graph = tg.Graph.from_networkx(nx.path_graph([1, "hub", "1"]))
    assert tg.bfs(graph, 1, predecessors=True).path_to("1") == [1, "hub", "1"]


def test_a_series_with_a_named_index_is_matched_by_hit_id():
    truth = pd.DataFrame({"particle_id": [9, 9, 9, 7, 7, 7], "wanted": [False] * 3 + [True] * 3})
    truth.index = pd.Index([16, 15, 14, 13, 12, 11], name="hit_id")
    tracks, ids = [[11, 12, 13]], np.arange(11, 17)
    for options in ({}, {"hit_ids": ids}):
        report = tg.evaluate(tracks, truth["particle_id"], target=truth["wanted"], **options)
        assert (report.efficiency, report.tracks["particle_id"].tolist()) == (1, [7])
    with pytest.raises(ValueError, match="no entry for the id 11"):
        tg.evaluate(tracks, truth["particle_id"][:5], hit_ids=ids)


def test_results_over_nodes_of_any_kind_are_tables():
    graph = pickle.loads(pickle.dumps(tg.Graph.from_networkx(nx.path_graph([(0, 1), "hub", 2]))))
    rows = tg.bfs(graph, 2, predecessors=True).to_arrow().to_pydict()
    assert (rows["vertex"], rows["distance"]) == (["(0, 1)", "2", "'hub'"], [2, 0, 1])
    assert graph.edges()["source"].tolist() == [(0, 1), 2]
    with pytest.raises(ValueError, match="not a vertex"):
        tg.bfs(graph, (1, 0))


def test_a_mask_over_an_array_of_string_ids():
    ends = np.array([["a", "b"], ["b", "c"]])
    for edges in (ends, ends.astype(object)):
        assert edges_of(tg.Graph.from_edges(*ends).masked([False, True], edges=edges)) == [
            ("b", "c")
        ]


@pytest.mark.parametrize(("dtype", "digits"), [("float32", 24), ("float64", 53)])
def test_floats_that_may_be_rounded_are_no_ids_on_any_device(dtype, digits, device):
    def ids(largest):
        ends = (placed(device, np.array(end, dtype)) for end in ([largest], [1]))
        return tg.Graph.from_edges(*ends, renumber=True).vertex_ids.tolist()

    assert ids(2**digits - 1) == [1, 2**digits - 1]
    with pytest.raises(ValueError, match="may have rounded"):
        ids(2**digits)
