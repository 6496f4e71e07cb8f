"""Edges keep the order of the input, through masks and derived graphs too."""

import numpy as np
import pandas as pd
import pytest

import trackgraph as tg
from graphs.edge_rules import expected_edges, rows
from graphs.paging import limit_for
from support import holdings, host, placed
from trackgraph._bridge import engine

# The third and the last row are parallel, and without directions so is the first.
SOURCE, TARGET, AMOUNT = [2, 0, 0, 1, 0], [0, 1, 2, 2, 2], [900, 5, 8, 700, 300]


def payments(device, **options):
    arrays = (placed(device, column) for column in (SOURCE, TARGET, AMOUNT))
    return tg.Graph.from_edges(*arrays, **options)


def amounts(graph):
    return graph.edges()["weight"].tolist()


@pytest.mark.parametrize("directed", [True, False])
def test_a_mask_with_the_original_list_tells_parallel_edges_apart(device, directed):
    graph, amount, ends = payments(device, directed=directed), np.array(AMOUNT), (SOURCE, TARGET)
    large = graph.masked(amount > 100, edges=ends)
    assert amounts(large) == [900, 700, 300]
    assert amounts(large.masked(amount < 800, edges=ends)) == [700, 300]
    assert host(large.degrees(weighted=True, direction="in"))[2] == (1000 if directed else 1900)


def test_a_list_in_another_order_must_treat_parallel_edges_alike(device):
    graph, turned = payments(device), (SOURCE[::-1], TARGET[::-1])
    assert amounts(graph.masked([True, False, True, False, True], edges=turned)) == [900, 8, 300]
    with pytest.raises(
        ValueError, match="keeps some repeats of the edge between the vertex indices 0 and 2"
    ):
        graph.masked([True, False, False, False, True], edges=turned)


def test_a_mask_of_rows_that_merged_is_told_about_edges(device):
    graph = tg.Graph.from_edges(placed(device, SOURCE), placed(device, TARGET))
    with pytest.raises(ValueError, match=r"5 entries, but there are 4 edges.*edges="):
        graph.masked(np.array(AMOUNT) > 100)


@pytest.mark.parametrize("directed", [True, False])
def test_derived_graphs_keep_the_order(device, directed):
    rng = np.random.default_rng(0)
    listed = rng.integers(0, 40, (3000, 3))
    graph = tg.Graph.from_edges(*(placed(device, c) for c in listed.T), directed=directed)
    chosen = rng.random(3000) < 0.6
    expected = expected_edges(listed[chosen].tolist(), directed)
    views = [graph.masked(chosen)]
    if device != "cpu":
        views.append(graph.to(device, memory_limit=limit_for(graph, 0.4)).masked(chosen))
    for view in views:
        assert rows(view) == rows(view.to("cpu")) == expected
        assert rows(view.subgraph(np.arange(5, 30))) == [
            edge for edge in expected if all(5 <= end < 30 for end in edge[:2])
        ]
        assert rows(view.to_undirected("max")) == expected_edges(expected, False, "max")
        if directed:
            assert rows(view.reverse()) == [(b, a, weight) for a, b, weight in expected]


def test_a_mask_keeps_both_arcs_of_an_edge_in_rows_of_any_order(device):
    rng = np.random.default_rng(0)
    first, second, weights = rng.integers(0, 12, (3, 900))
    source, target, weights = np.r_[first, second], np.r_[second, first], np.tile(weights, 2)
    for within_rows in (rng.random(1800), target + rng.random(1800)):
        order = np.lexsort([within_rows, source])
        arrays = np.searchsorted(source[order], np.arange(13)), target[order], weights[order]
        graph = tg.Graph.from_csr(*(placed(device, a) for a in arrays), directed=False)
        for _ in range(2):
            graph = graph.masked(rng.random(graph.number_of_edges()) < 0.5)
            degrees = np.zeros(12)
            for *ends, weight in rows(graph):
                np.add.at(degrees, ends, weight)
            assert host(graph.degrees(weighted=True)).tolist() == degrees.tolist()


def test_a_graph_that_keeps_no_order_passes_that_on(device):
    turned = payments(device, keep_order=False).reverse()
    assert [edge[:2] for edge in rows(turned)] == sorted(zip(TARGET, SOURCE, strict=True))


@pytest.mark.gpu
@pytest.mark.parametrize("directed", [True, False])
def test_only_shuffled_edges_take_memory_for_their_order(directed):
    keys = np.unique(np.random.default_rng(0).integers(0, 200 * 200, 9000))
    keys = np.union1d(keys, keys % 200 * 200 + keys // 200)  # Both directions, sorted.

    def memory(keys, **options):
        ends, before = [placed("cuda:0", end) for end in np.divmod(keys, 200)], holdings()[2]
        graph = tg.Graph.from_edges(*ends, directed=directed, **options)
        return holdings()[2] - before, graph.number_of_edges()

    least, edges = memory(keys[::-1], keep_order=False)
    assert memory(keys) == (least, edges)
    assert memory(keys[::-1])[0] >= least + 4 * len(keys)


@pytest.mark.gpu
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("keep_order", [True, False])
def test_parallel_edges_stay_on_the_gpu(directed, keep_order):
    rng, count = np.random.default_rng(0), 50_000
    source, target, weights = (placed("cuda:0", a) for a in rng.integers(1, 20, (3, count)))
    before = engine.memory_usage("cuda").downloaded
    graph = tg.Graph.from_edges(source, target, weights, directed=directed, keep_order=keep_order)
    chosen, all_rows = (placed("cuda:0", rng.random(count) < share) for share in (0.5, 1))
    graph.masked(all_rows, edges=(source, target))
    view = graph.masked(chosen, edges=graph.edge_arrays()[:2]).to_undirected()
    for call in (tg.pagerank, tg.core_numbers, tg.triangles, tg.label_propagation, tg.betweenness):
        assert call(graph.masked(chosen)).device == "cuda:0"
    assert tg.sssp(view, 1, predecessors=True).device == tg.leiden(view).device == "cuda:0"
    # Each new graph or view brings a sample of 8 KiB of its weights to the host, and no edges.
    assert engine.memory_usage("cuda").downloaded - before < 2 * count


def test_a_series_with_a_named_index_goes_by_its_labels():
    table = pd.DataFrame({"source": SOURCE, "target": TARGET, "weight": AMOUNT})
    table = table.set_axis(pd.Index(list("ecabd"), name="payment"))
    graph, by_amount = tg.Graph.from_table(table), table.sort_values("weight").weight
    large = graph.masked(by_amount > 100)
    assert amounts(large) == [900, 700, 300]
    assert amounts(large.masked(by_amount.sort_index() < 800)) == [700, 300]
    assert amounts(tg.Graph.from_edges(table.source, table.target, by_amount)) == AMOUNT
    with pytest.raises(ValueError, match="each label of the edges exactly once"):
        graph.masked(by_amount[1:] > 100)


def test_a_series_that_is_indexed_by_the_ends_names_its_edges():
    graph = tg.Graph.from_edges(list("cab"), list("abc"), [9, 1, 5])
    weight = graph.edges().to_pandas().set_index(["source", "target"]).weight.sort_values()
    assert rows(graph.masked(weight > 3)) == [("c", "a", 9), ("b", "c", 5)]


def test_any_other_series_goes_by_row_order_unless_it_was_reordered():
    table = pd.DataFrame({"source": SOURCE, "target": TARGET, "weight": AMOUNT})
    filtered, by_amount = table[table.weight > 5], table.sort_values("weight")
    assert amounts(tg.Graph.from_table(filtered).masked(filtered.weight < 800)) == [8, 700, 300]
    assert amounts(tg.Graph.from_table(by_amount)) == sorted(AMOUNT)
    graph, ends = tg.Graph.from_table(table), (table.source, table.target)
    for call in (
        lambda: graph.masked(by_amount.weight > 100),
        lambda: graph.masked(by_amount.weight > 100, edges=ends),
        lambda: tg.Graph.from_edges(*ends, by_amount.weight),
        lambda: tg.Graph.from_edges(SOURCE, TARGET, by_amount.weight),
        lambda: tg.Graph.from_edges(by_amount.source, by_amount.target, table.weight),
    ):
        with pytest.raises(ValueError, match=r"reordered.*to_numpy\(\)"):
            call()
