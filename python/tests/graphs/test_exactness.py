"""Weights and repeats that must not give a wrong answer quietly."""

import pickle

import pytest

import trackgraph as tg
from support import edges_of, host

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def test_mask_over_own_edges_drops_one_of_two_kept_repeats(device):
    source, target = [0, 0, 1], [1, 1, 2]
    graph = tg.Graph.from_edges(source, target, [1, 9, 2], repeats="keep").to(device)
    view = graph.masked([False, True, True], edges=(source, target))
    assert edges_of(view) == [(0, 1, 9), (1, 2, 2)]
    assert edges_of(graph.masked([True, True, False], edges=(source, target))) == [
        (0, 1, 1),
        (0, 1, 9),
    ]


def test_unpickled_integer_weights_still_refuse_an_inexact_distance():
    graph = tg.Graph.from_edges([0, 1], [1, 2], [2**52 + 1, 2**52 + 2])
    for same in (graph, pickle.loads(pickle.dumps(graph))):
        with pytest.raises(ValueError, match="exact"):
            tg.sssp(same, 0)


@pytest.mark.parametrize("weight", [1e-320, 1e308])
def test_weighted_pagerank_does_not_depend_on_the_scale_of_the_weights(device, weight):
    ends = [0, 0, 1, 2], [1, 2, 2, 0]
    expected = tg.pagerank(tg.Graph.from_edges(*ends)).rank
    ranks = tg.pagerank(tg.Graph.from_edges(*ends, [weight] * 4).to(device), weighted=True)
    assert host(ranks.rank) == pytest.approx(expected, abs=1e-5)


def test_weighted_pagerank_refuses_an_infinite_weight(device):
    graph = tg.Graph.from_edges([0, 0], [1, 2], [1, float("inf")]).to(device)
    with pytest.raises(ValueError, match="infinite weight"):
        tg.pagerank(graph, weighted=True)
