"""What pandas and R add to a table is not data, but an index with a name is."""

import numpy as np
import pytest

import trackgraph as tg
from support import edges_of, saved

pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def test_unnamed_index_of_a_pandas_csv_is_not_the_source():
    pd.DataFrame({"caller": [10, 20, 30], "callee": [20, 30, 10]}).to_csv("g.csv")
    assert edges_of(tg.read_graph("g.csv")) == [(10, 20), (20, 30), (30, 10)]


def test_row_labels_under_the_short_header_of_r_are_not_the_source():
    path = saved("g.txt", '"V1" "V2"\n"1" 10 20\n"2" 20 30\n"3" 30 10\n')
    assert edges_of(tg.read_graph(path)) == [(10, 20), (20, 30), (30, 10)]


def test_index_level_0_in_parquet_is_not_the_weight():
    frame = pd.DataFrame({"caller": [10, 20, 30, 40], "callee": [20, 30, 40, 10]})
    frame[frame.caller != 30].to_parquet("g.parquet")
    assert edges_of(tg.read_graph("g.parquet")) == [(10, 20), (20, 30), (40, 10)]


def test_hit_ids_kept_as_a_range_index_in_parquet_are_read():
    index = pd.RangeIndex(100, 103, name="hit_id")
    pd.DataFrame({"r": [30.0, 70.0, 110.0]}, index).to_parquet("h.parquet")
    np.testing.assert_array_equal(tg.read_event("h.parquet").hit_ids, [100, 101, 102])


def test_edges_between_range_index_ids_are_not_taken_for_rows():
    index = pd.RangeIndex(1, 5, name="hit_id")
    pd.DataFrame({"r": [30.0, 70.0, 110.0, 150.0]}, index).to_parquet("h.parquet")
    edges = {"source": [1, 2], "target": [2, 3], "score": [0.9, 0.8]}
    with pytest.raises(ValueError, match=r"edges_refer_to"):
        tg.read_event("h.parquet", edges)
    assert tg.read_event("h.parquet", edges, edges_refer_to="ids").edge_index.tolist() == [
        [0, 1],
        [1, 2],
    ]


def test_sources_kept_as_a_range_index_in_parquet_are_read():
    index = pd.RangeIndex(1, 4, name="source")
    pd.DataFrame({"target": [20, 30, 40], "km": [7, 8, 9]}, index).to_parquet("g.parquet")
    with pytest.raises(ValueError, match=r"may or may not be the weight"):
        tg.read_graph("g.parquet")
    assert edges_of(tg.read_graph("g.parquet", columns=["source", "target"])) == [
        (1, 20),
        (2, 30),
        (3, 40),
    ]


def test_edges_from_a_filtered_pandas_frame_are_read():
    edges = pd.DataFrame({"source": [0, 1, 3, 2], "target": [1, 2, 3, 3]})
    edges[edges.source != edges.target].to_parquet("e.parquet")
    assert tg.read_event({"r": [30.0, 70.0, 110.0, 150.0]}, "e.parquet").edge_index.tolist() == [
        [0, 1, 2],
        [1, 2, 3],
    ]


def test_weighted_graph_from_a_filtered_pandas_frame_is_read():
    edges = pd.DataFrame({"a": [1, 2, 3, 4], "b": [2, 3, 4, 1], "weight": [5, 6, 0, 7]})
    edges[edges.weight > 0].to_parquet("g.parquet")
    assert edges_of(tg.read_graph("g.parquet")) == [(1, 2, 5), (2, 3, 6), (4, 1, 7)]


def test_short_header_of_r_names_the_columns_after_the_row_labels():
    path = saved("g.txt", '"from" "to" "weight"\n"1" 10 20 4\n"2" 20 30 5\n')
    assert edges_of(tg.read_graph(path)) == [(10, 20, 4), (20, 30, 5)]


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("names", [["caller", "callee"], ["source", "target"], [0, 1]])
def test_the_index_of_pandas_with_any_separator(separator, names):
    if separator in " \t" and names == [0, 1]:
        pytest.skip("between blanks, that header is an edge")
    pd.DataFrame([[10, 20], [20, 30], [30, 10]], columns=names).to_csv("g.csv", sep=separator)
    assert edges_of(tg.read_graph("g.csv")) == [(10, 20), (20, 30), (30, 10)]


def test_unquoted_labels_under_two_names_could_be_edges():
    with pytest.raises(ValueError, match="row labels"):
        tg.read_graph(saved("g.txt", "V1 V2\n1 10 20\n2 20 30\n"))
    assert edges_of(tg.read_graph(saved("g.txt", "Road network\n1 10 20\n2 20 30\n")))[0] == (
        1,
        10,
        20,
    )


def test_an_index_with_an_unknown_name_may_be_the_source():
    frame = pd.DataFrame({"caller": [10, 20, 40], "callee": [20, 40, 10], "km": [1, 2, 3]})
    frame[["caller", "callee"]].set_index("caller").to_parquet("g.parquet")
    assert edges_of(tg.read_graph("g.parquet")) == [(10, 20), (20, 40), (40, 10)]
    frame.set_index("caller").to_parquet("g.parquet")
    with pytest.raises(ValueError, match=r"which are the source and the target; choose.*columns"):
        tg.read_graph("g.parquet")
    frame.rename(columns={"km": "weight"}).set_index("caller").to_parquet("g.parquet")
    assert edges_of(tg.read_graph("g.parquet")) == [(10, 20, 1), (20, 40, 2), (40, 10, 3)]
    frame.set_axis(["a", "b", "weight"], axis=1).set_index("a").to_parquet("g.parquet")
    with pytest.raises(ValueError, match="the index may or may not be the source"):
        tg.read_graph("g.parquet")
    graph = tg.Graph.from_table(frame.set_index("caller"), source="caller", target="callee")
    assert edges_of(graph) == [(10, 20), (20, 40), (40, 10)]
