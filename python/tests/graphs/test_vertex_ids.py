"""The ids and columns that people really have."""

import datetime
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import trackgraph as tg


@pytest.mark.parametrize("nodes", [[1, "a", 2.5], [(0, 0), (0, 1), (1, 1)]])
def test_frames_keep_the_nodes_of_networkx(nodes):
    graph = tg.Graph.from_networkx(nx.path_graph(nodes))
    paths = tg.bfs(graph, nodes[0], predecessors=True).to_pandas()
    assert dict(zip(paths.vertex, paths.predecessor, strict=True)) == dict(
        zip(nodes, [None, *nodes[:2]], strict=True)
    )
    assert set(tg.connected_components(graph).to_pandas().component) == {nodes[0]}
    assert set(tg.pagerank(graph).top(3).to_pandas().vertex) == set(nodes)


def test_decimals_in_pandas():
    ids, weights = [Decimal(2**60 + 1)], [Decimal("1.5")]
    frame = pd.DataFrame({"source": ids, "target": [1], "w": weights})
    edges = tg.Graph.from_table(frame, weight="w", renumber=True).edges().to_arrow().to_pylist()
    assert edges == [{"source": 2**60 + 1, "target": 1, "weight": 1.5}]


def test_an_unused_column_of_polars_may_have_any_type():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"source": [0], "target": [1], "hash": pl.Series([7], dtype=pl.Int128)})
    assert tg.Graph.from_table(frame).has_edge(0, 1)


@pytest.mark.parametrize("directed", [None, "false"])
def test_a_direction_that_would_be_misread_is_refused(directed):
    with pytest.raises(TypeError, match="directed must be True or False"):
        tg.Graph.from_edges([0], [1], directed=directed)
    with pytest.raises(TypeError, match="directed must be True or False"):
        tg.Graph.from_csr([0, 0], [], directed=directed)


def test_what_is_wrong_with_ids_is_named():
    with pytest.raises(TypeError, match=r"target\[1\] is nan"):
        tg.Graph.from_edges(["a", "b"], np.array(["b", np.nan], object))
    for odd in (b"a", datetime.date(2020, 1, 1)):
        with pytest.raises(TypeError, match="vertex ids are integers or strings"):
            tg.Graph.from_edges([odd], [odd])


def test_a_frame_of_dask_is_named():
    frame = pytest.importorskip("dask.dataframe").from_dict({"source": [0], "target": [1]}, 1)
    with pytest.raises(TypeError, match="compute"):
        tg.Graph.from_table(frame)
