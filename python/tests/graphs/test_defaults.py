"""Graphs that must come out right under the default settings."""

import copy
import runpy
import textwrap

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import trackgraph as tg
from graphs.cluster import one_process
from support import edges_of, host, placed, saved

pytestmark = [
    pytest.mark.usefixtures("in_scratch_folder"),
    pytest.mark.filterwarnings("error::UserWarning"),
]

ACCOUNTS = [(100_017, 520_300), (520_300, 999_428), (999_428, 100_017), (731_002, 100_017)]
PAYMENTS = [(0, 1, 5), (0, 1, 70), (0, 1, 70), (0, 2, 20), (1, 2, 8), (2, 0, 3)]
# Two triangles with three rungs between them. The rungs are the heavy edges.
TRIANGLES = [(0, 1, 1), (1, 2, 1), (0, 2, 1), (3, 4, 1), (4, 5, 1), (3, 5, 1)]
PRISM = [*TRIANGLES, (0, 3, 30), (1, 4, 30), (2, 5, 30)]
RUNGS = [{0, 3}, {1, 4}, {2, 5}]


@pytest.fixture(scope="module")
def client():
    with one_process() as client:
        yield client


def table_of(rows, names=("source", "target", "weight")):
    return pd.DataFrame(rows, columns=list(names[: len(rows[0])]))


def from_rows(rows, **options):
    return tg.Graph.from_edges(*map(list, zip(*rows, strict=True)), **options)


def from_table(rows):
    return tg.Graph.from_table(table_of(rows), weight="weight")


def from_csv(rows):
    table_of(rows).to_csv("g.csv", index=False)
    return tg.read_graph("g.csv")


def from_parquet(rows):
    table_of(rows).to_parquet("g.parquet")
    return tg.read_graph("g.parquet")


def in_networkx(kind, rows):
    graph = kind()
    graph.add_weighted_edges_from(rows)
    return graph


def assert_ranks(ranks, reference):
    expected = nx.pagerank(reference, tol=1e-10, max_iter=1000)
    assert {node: ranks[node] for node in reference} == pytest.approx(expected, abs=1e-4)


def read_or_follow_the_advice(path):
    """Read a file, or else run the indented lines of the error."""
    try:
        return tg.read_graph(path)
    except ValueError as error:
        advice = [line for line in str(error).splitlines() if line.startswith(" ")]
        if not advice:
            raise
    names = {"networkx": nx, "nx": nx, "trackgraph": tg, "tg": tg}
    names = runpy.run_path(saved("advice.py", textwrap.dedent("\n".join(advice))), names)
    return [value for value in names.values() if isinstance(value, tg.Graph)][-1]


# Which vertices there are


def test_vertices_of_a_table_are_the_ids_that_occur():
    graph = tg.Graph.from_table(table_of(ACCOUNTS))
    assert graph.num_vertices == 4
    assert graph.vertex_ids.tolist() == [100_017, 520_300, 731_002, 999_428]
    assert tg.connected_components(graph).count == 1
    assert_ranks(tg.pagerank(graph), nx.DiGraph(ACCOUNTS))


def test_from_edges_refuses_ids_that_leave_most_positions_unused():
    with pytest.raises(ValueError, match="renumber"):
        from_rows(ACCOUNTS)


@pytest.mark.parametrize(
    ("used", "highest", "is_refused"),
    [
        (2, 1001, False),
        (2, 1002, True),
        (1500, 2999, False),
        (1500, 3000, True),
        (2, 2**31 - 2, True),
    ],
)
def test_from_edges_refuses_only_if_over_half_and_over_1000_are_isolated(
    device, used, highest, is_refused
):
    source = np.tile(np.arange(used - 1), 3)
    ends = placed(device, source), placed(device, np.full(len(source), highest))
    if is_refused:
        with pytest.raises(ValueError, match=r"renumber=True.*num_vertices"):
            tg.Graph.from_edges(*ends)
    else:
        assert tg.Graph.from_edges(*ends).num_vertices == highest + 1


def test_the_user_may_say_which_vertices_there_are():
    table = table_of(ACCOUNTS)
    assert from_rows(ACCOUNTS, renumber=False).num_vertices == 999_429
    assert tg.Graph.from_table(table, renumber=False).num_vertices == 999_429
    assert tg.Graph.from_table(table, num_vertices=10**6).num_vertices == 10**6
    assert tg.Graph.from_table(table, vertices=[7, *table.source]).num_vertices == 5


# Repeated edges


@pytest.mark.parametrize("build", [from_rows, from_table, from_csv, from_parquet])
def test_repeated_weighted_edges_are_all_kept(build):
    graph = build(PAYMENTS)
    assert edges_of(graph) == PAYMENTS
    assert graph.degrees(weighted=True).tolist() == [165, 8, 3]


def test_searches_take_the_lightest_repeat_and_pagerank_their_sum():
    graph = from_rows(PAYMENTS)
    assert tg.sssp(graph, 0).distance.tolist() == [0, 5, 13]
    assert_ranks(tg.pagerank(graph, weighted=True), in_networkx(nx.MultiDiGraph, PAYMENTS))


def test_leiden_and_modularity_take_the_sum_of_repeats():
    graph = from_rows(TRIANGLES + [(0, 3, 1), (1, 4, 1), (2, 5, 1)] * 30, directed=False)
    expected = nx.community.modularity(in_networkx(nx.Graph, PRISM), RUNGS)
    assert tg.modularity(graph, RUNGS, weighted=True) == pytest.approx(expected)
    assert tg.leiden(graph, weighted=True).labels.tolist() == [0, 1, 2, 0, 1, 2]


def test_undirected_rows_merge_with_their_mirrors_only_if_every_row_has_one():
    listing = [(0, 1, 4), (1, 0, 4), (1, 2, 6), (2, 1, 6)]
    assert edges_of(from_rows(listing, directed=False)) == [(0, 1, 4), (1, 2, 6)]
    assert edges_of(from_rows(listing[:3], directed=False)) == [(0, 1, 4), (0, 1, 4), (1, 2, 6)]


def test_to_undirected_keeps_the_weights_of_both_directions():
    graph = from_rows([(0, 1, 90), (1, 0, 2), (1, 2, 7)]).to_undirected()
    assert edges_of(graph) == [(0, 1, 2), (0, 1, 90), (1, 2, 7)]


def test_cluster_graph_keeps_repeated_weighted_edges(client):
    table_of(PAYMENTS).to_parquet("g.parquet")
    spread = tg.ClusterGraph.read_parquet("g.parquet", client)
    assert spread.number_of_edges() == len(PAYMENTS)
    assert tg.sssp(spread, 0).distance.tolist() == [0, 5, 13]
    assert_ranks(tg.pagerank(spread, weighted=True), in_networkx(nx.MultiDiGraph, PAYMENTS))


def test_unweighted_repeats_of_a_multigraph_merge_like_those_of_an_edge_list():
    calls = [(0, 1), (0, 1), (1, 2)]
    assert edges_of(from_rows(calls)) == [(0, 1), (1, 2)]
    assert edges_of(tg.Graph.from_networkx(nx.MultiDiGraph(calls))) == [(0, 1), (1, 2)]


# Weights count


@pytest.mark.parametrize("name", ["weight", "Weight"])
def test_a_table_gives_its_column_of_weights_unless_told_not_to(name):
    table = table_of(PAYMENTS, ("source", "target", name))
    assert edges_of(tg.Graph.from_table(table)) == PAYMENTS
    assert not tg.Graph.from_table(table, weight=None).weighted
    with pytest.raises(ValueError, match="no column 'weight'"):
        tg.Graph.from_table(table[["source", "target"]], weight="weight")


def test_pagerank_uses_the_weights():
    rows = [(0, 1, 99), (0, 2, 1), (1, 0, 1), (2, 0, 1)]
    assert_ranks(tg.pagerank(from_rows(rows)), in_networkx(nx.DiGraph, rows))


def test_leiden_uses_the_weights():
    assert tg.leiden(from_rows(PRISM, directed=False)).labels.tolist() == [0, 1, 2, 0, 1, 2]


def test_modularity_uses_the_weights():
    expected = nx.community.modularity(in_networkx(nx.Graph, PRISM), RUNGS)
    assert tg.modularity(from_rows(PRISM, directed=False), RUNGS) == pytest.approx(expected)


def test_cluster_graph_does_not_drop_a_weight_of_another_name(client):
    table_of([(0, 1, 40), (1, 2, 2)], ("source", "target", "amount")).to_parquet("g.parquet")
    with pytest.raises(ValueError, match=r'"amount" may or may not be the weight.*columns'):
        tg.ClusterGraph.read_parquet("g.parquet", client)
    spread = tg.ClusterGraph.read_parquet(
        "g.parquet", client, columns=["source", "target", "amount"]
    )
    assert tg.sssp(spread, 0)[2] == 42


# Masks


def test_mask_from_the_rows_of_the_table_keeps_those_rows():
    rows = [(2, 0, 900), (0, 1, 5), (1, 2, 700), (0, 2, 8)]
    table = table_of(rows, ("source", "target", "amount"))
    graph = tg.Graph.from_table(table, weight="amount")
    assert edges_of(graph.masked(table["amount"] > 100)) == [(1, 2, 700), (2, 0, 900)]


# Files


@pytest.mark.parametrize(
    ("text", "degrees"),
    [
        ("4 3\n2 4\n1 4\n\n1 2\n", [2, 2, 0, 2]),
        ("5 3\n\n\n4 5\n3 5\n3 4\n", [0, 0, 2, 2, 2]),
        ("4 3\n2 3\n1 3\n1 2\n", [2, 2, 2, 0]),
    ],
    ids=["between", "leading", "dropped at the end"],
)
def test_blank_line_of_a_metis_file_is_an_isolated_vertex(text, degrees):
    graph = tg.read_graph(saved("g.graph", text))
    assert (graph.directed, graph.degrees().tolist()) == (False, degrees)


def test_edge_that_a_dynamic_konect_file_removes_is_gone():
    path = saved("out.links", "% asym dynamic\n1 2 +1 10\n2 3 +1 11\n1 2 -1 12\n3 1 +1 13\n")
    assert edges_of(tg.read_graph(path)) == [(2, 3), (3, 1)]
    graph = tg.read_graph(saved("out.ties", "% sym dynamic\n1 9 1\n5 7 1\n9 1 -1\n7 5 -1\n5 7 1\n"))
    assert (edges_of(graph), graph.vertex_ids.tolist()) == ([(5, 7)], [1, 5, 7, 9])


def test_konect_network_with_multiple_edges_keeps_them():
    assert edges_of(tg.read_graph(saved("out.g", "% sym positive\n1 2\n2 1\n"))) == [(1, 2)] * 2


@pytest.mark.parametrize(
    ("ending", "text"),
    [
        ("lgl", "# ash\nelm 2.5\n# elm\nfir 4.5\n"),
        ("tgf", "1 ash\n2 elm\n3 fir\n#\n1 2\n2 3\n"),
        ("gdf", "nodedef>name,label\na,ash\ne,elm\nf,fir\nedgedef>node1,node2\na,e\ne,f\n"),
    ],
    ids=["lgl", "tgf", "gdf"],
)
def test_other_format_is_read_or_named_and_not_taken_for_an_edge_list(ending, text):
    for name in (f"g.{ending}", "g.txt"):
        with pytest.raises(ValueError, match=f"this is {ending.upper()}"):
            tg.read_graph(saved(name, text))


def test_edge_list_with_short_comments_is_no_other_format():
    for text in ("# roads\n1 2\n# ferries\n2 3\n", "1 2\n#\n2 3\n"):
        assert edges_of(tg.read_graph(saved("g.txt", text))) == [(1, 2), (2, 3)]


def test_advice_for_an_adjacency_list_keeps_the_directions():
    arcs = [("a", "b"), ("b", "a"), ("b", "c")]  # Only a directed graph lists a pair twice.
    nx.write_adjlist(nx.DiGraph(arcs), "g.adjlist")
    assert edges_of(read_or_follow_the_advice("g.adjlist")) == arcs


def test_advice_for_a_multiline_adjacency_list_gives_its_graph():
    rows = [("a", "b", 3), ("b", "c", 4)]
    nx.write_multiline_adjlist(in_networkx(nx.Graph, rows), "g.adjlist")
    assert edges_of(read_or_follow_the_advice("g.adjlist")) == rows


def test_advice_for_gml_works_without_labels():
    nodes = "".join(f"  node [ id {i} ]\n" for i in (1, 2, 3))
    edges = "  edge [ source 1 target 2 ]\n  edge [ source 2 target 3 ]\n"
    path = saved("g.gml", f"graph [\n{nodes}{edges}]\n")
    assert edges_of(read_or_follow_the_advice(path)) == [(1, 2), (2, 3)]


def test_graph_saved_under_a_name_without_an_ending_reads_back():
    rows = [(0, 1, 3), (1, 2, 4), (2, 0, 5)]
    tg.write_graph("routes", from_rows(rows), format="bwcsr")
    assert edges_of(tg.read_graph("routes")) == rows


# Algorithms


@pytest.mark.parametrize("leaves", [1, 5], ids=["edge", "star"])
def test_label_propagation_finds_one_community_in_a_star(leaves):
    star = from_rows([(0, leaf + 1) for leaf in range(leaves)], directed=False)
    assert tg.label_propagation(star).count == 1


@pytest.mark.parametrize("alpha", [0, 0.85, 0.99, 0.999])
def test_pagerank_runs_until_it_has_converged(device, alpha):
    ranks = tg.pagerank(tg.Graph.from_edges([0, 1, 2], [1, 0, 0]).to(device), alpha=alpha)
    restart = (1 - alpha) / 3
    first = restart * (1 + 2 * alpha) / (1 - alpha**2)
    assert ranks.converged
    np.testing.assert_allclose(host(ranks.rank), [first, 1 - first - restart, restart], atol=1e-5)


def test_pagerank_refuses_a_limit_that_is_too_low(device, client):
    graph = tg.Graph.from_edges([0, 1, 2], [1, 0, 0])
    for form in (graph.to(device), tg.ClusterGraph(graph.partition(2), client, device="cpu")):
        with pytest.raises(ValueError, match="in 5 iterations; raise max_iter"):
            tg.pagerank(form, max_iter=5)
        fixed = tg.pagerank(form, tol=0, max_iter=5)
        assert (fixed.iterations, fixed.converged) == (5, False)
        assert tg.pagerank(form, alpha=0.5, tol=1e-3).converged


@pytest.mark.parametrize("call", [tg.pagerank, tg.leiden])
def test_weights_that_cannot_be_used_name_the_way_to_ignore_them(call):
    graph = from_rows([(0, 1, -1)], directed=False)
    with pytest.raises(ValueError, match=r"negative.*weighted=False"):
        call(graph)
    assert len(call(graph, weighted=False)) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"payer": [1, None]}, r"source\[1\] is null \(source is the column 'payer'\)"),
        ({"payee": [1.5, 2]}, r"target\[0\] is 1.5.* \(target is the column 'payee'\)"),
        ({"amount": ["1,5", "2"]}, r"must hold .* \(weights is the column 'amount'\)"),
    ],
)
def test_an_error_in_a_table_names_its_column(change, message):
    table = {"payer": [1, 2], "payee": [2, 3], "amount": [5, 8]} | change
    with pytest.raises((TypeError, ValueError), match=message):
        tg.Graph.from_table(table, source="payer", target="payee", weight="amount")


def test_a_mask_must_come_from_the_sorted_frame_that_made_the_graph():
    frame = pd.DataFrame({"source": [3, 1, 2, 1], "target": [1, 2, 3, 3], "weight": [9, 1, 7, 2]})
    ordered = frame.sort_values("weight")
    graph = tg.Graph.from_table(ordered)
    heavy = graph.masked(ordered.weight > 1)
    assert heavy.edges()["weight"].tolist() == [2, 7, 9]
    assert heavy.masked(ordered.weight.iloc[1:] > 5).edges()["weight"].tolist() == [7, 9]
    with pytest.raises(ValueError, match="take both from one frame"):
        graph.masked(frame.weight > 5)


def test_a_column_of_an_unsorted_vertex_table_needs_its_ids():
    nodes = pd.DataFrame({"id": [2, 0, 1], "vip": [True, True, False]})
    edges = {"source": [0, 1], "target": [1, 2]}
    graph = tg.Graph.from_table(edges, vertices=nodes.id)
    for same_vertices in (graph, graph.reverse().to("cpu").masked([True, True]).to_undirected()):
        assert same_vertices.subgraph(nodes.set_index("id").vip).vertex_ids.tolist() == [0, 2]
        for column in (nodes.vip, nodes.vip[[1, 0, 2]]):
            with pytest.raises(ValueError, match="set_index"):
                same_vertices.subgraph(column)
    with pytest.raises(ValueError, match="set_index"):
        tg.pagerank(graph, personalization=nodes.vip * 1.0)
    ordered = nodes.sort_values("id", ignore_index=True)
    graph = tg.Graph.from_table(edges, vertices=ordered.id)
    assert graph.subgraph(ordered.vip).vertex_ids.tolist() == [0, 2]


def test_a_weight_that_no_networkx_edge_has_is_refused():
    roads = pytest.importorskip("networkx").Graph([(1, 2, {"km": 4})])
    assert not tg.Graph.from_networkx(roads).weighted
    with pytest.raises(ValueError, match="no edge has the attribute 'kms'"):
        tg.Graph.from_networkx(roads, weight="kms")


def test_a_graph_that_has_lost_the_labels_of_its_rows_refuses_a_series():
    frame = pd.DataFrame({"source": [3, 2, 0, 1], "target": [0, 1, 2, 3], "weight": [4, 1, 3, 2]})
    frame, nodes = frame.rename_axis("id"), pd.Series([3, 0, 2, 1])
    graph = tg.Graph.from_table(frame.sort_values("weight"), vertices=nodes)
    assert graph.reverse().masked(frame.weight > 2).edges()["weight"].tolist() == [3, 4]
    for derived in (copy.deepcopy(graph), graph.to_undirected(), graph.subgraph([0, 1, 2, 3])):
        with pytest.raises(ValueError, match="no longer has the index"):
            derived.masked(frame.weight > 2)
        with pytest.raises(ValueError, match="set_index"):
            derived.subgraph(nodes > 1)
