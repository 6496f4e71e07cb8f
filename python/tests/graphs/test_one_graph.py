"""One table gives one graph by every way in, which answers as NetworkX's multigraph does."""

import pickle
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import trackgraph as tg
from graphs.cluster import one_process
from graphs.edge_rules import expected_edges, rows
from graphs.paging import limit_for
from support import EMULATED, host, placed

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
SEEDS = range(6 if EMULATED else 24)


def random_table(seed):
    """Return rows with gaps between the ids, loops, repeats and mirrors, and whether they point."""
    rng = np.random.default_rng(seed)
    ids = np.sort(rng.choice(10**6, 14, replace=False))
    table = pd.DataFrame(dict(zip(("source", "target"), rng.choice(ids, (2, 60)), strict=True)))
    if seed % 4:
        table["weight"] = rng.integers(1, 4, 60) * (0.25 if seed % 4 == 3 else 1)
    mirrors = table[table.source != table.target].rename(
        columns={"source": "target", "target": "source"}
    )
    # A third of the tables are symmetric listings, and a third are one row short of it.
    mirrors = [mirrors, mirrors[1:], mirrors[::3]][seed % 3]
    table = pd.concat([table, mirrors]).sample(frac=1, random_state=seed)
    if seed % 5 == 4:
        table = table.sort_values(["source", "target"], kind="stable")
    return table.reset_index(drop=True), seed % 8 in (5, 6)


def in_networkx(edges, directed):
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    graph.add_edges_from((*e[:2], {"weight": e[2]} if len(e) > 2 else {}) for e in edges)
    return graph


def every_way(device, table, directed):
    """Yield a name and a graph for each entry point that keeps the order of the rows."""
    columns, options = [table[name].to_numpy() for name in table], {"directed": directed}
    arrays, ids = [placed(device, column) for column in columns], np.unique(columns[:2])
    yield "renumber", tg.Graph.from_edges(*arrays, renumber=True, **options)
    yield "vertices", tg.Graph.from_edges(*arrays, vertices=ids, **options)
    yield "columns", tg.Graph.from_table(dict(zip(table, arrays, strict=True)), **options)
    yield "pandas", tg.Graph.from_table(table, **options)
    yield "arrow", tg.Graph.from_table(pa.table(table), **options)
    table.to_csv("g.csv", index=False)
    table.to_csv("g.txt", sep=" ", header=False, index=False)
    table.to_parquet("g.parquet")
    for name in ("g.csv", "g.txt", "g.parquet"):
        yield name, tg.read_graph(name, **options)
    if not directed:
        arrows = tg.Graph.from_edges(*arrays, renumber=True, repeats="keep")
        yield "to_undirected", arrows.to_undirected()
    graph = tg.Graph.from_table(table, **options).to(device)
    yield "pickle", pickle.loads(pickle.dumps(graph))
    yield "subgraph", graph.subgraph(ids)
    yield "reverse", graph.reverse().reverse()
    for name in ("stored.parquet", "stored.csv", "stored.txt"):
        tg.write_graph(name, graph)
        yield name, tg.read_graph(name)


def assert_answers(graph, reference):
    ids = graph.vertex_ids.tolist()
    assert ids == sorted(reference)
    lengths = nx.single_source_dijkstra_path_length(reference, ids[0])
    assert host(tg.sssp(graph, ids[0]).distance).tolist() == [lengths.get(i, np.inf) for i in ids]
    hops = nx.single_source_shortest_path_length(reference, ids[0])
    assert host(tg.bfs(graph, ids[0]).distance).tolist() == [hops.get(i, -1) for i in ids]
    ranks = nx.pagerank(reference, tol=1e-12, max_iter=1000)
    np.testing.assert_allclose(host(tg.pagerank(graph).rank), [ranks[i] for i in ids], atol=1e-5)
    assert tg.connected_components(graph).count == nx.number_connected_components(
        reference.to_undirected()
    )
    degree = reference.out_degree if reference.is_directed() else reference.degree
    assert host(graph.degrees()).tolist() == [degree(i) for i in ids]
    if isinstance(graph, tg.ClusterGraph):
        return
    assert host(graph.degrees(weighted=True)).tolist() == [degree(i, "weight") for i in ids]
    halves = [set(ids[::2]), set(ids[1::2])]
    assert tg.modularity(graph, halves) == pytest.approx(nx.community.modularity(reference, halves))
    if not graph.directed:
        found = tg.leiden(graph)
        groups = found.to_pandas().groupby("community").vertex.apply(set)
        assert found.modularity == pytest.approx(nx.community.modularity(reference, groups))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_way_in_gives_the_same_graph(device, seed):
    table, directed = random_table(seed)
    expected = expected_edges(table.itertuples(index=False), directed)
    reference = in_networkx(expected, directed)
    for name, graph in every_way(device, table, directed):
        assert (rows(graph), graph.directed) == (expected, directed), name
        assert graph.vertex_ids.tolist() == sorted(reference), name

    # NetworkX has an order of its own, and so has a graph that was told to keep none.
    converted = tg.Graph.from_networkx(reference)
    assert [e[:2] for e in rows(converted)] == [
        edge if directed else tuple(sorted(edge)) for edge in reference.edges()
    ]
    by_ends = tg.Graph.from_table(table, directed=directed, keep_order=False).to(device)
    assert [e[:2] for e in rows(by_ends)] == sorted(e[:2] for e in expected)
    assert Counter(rows(converted)) == Counter(rows(by_ends)) == Counter(expected)

    graph = next(every_way(device, table, directed))[1]
    forms = [graph, by_ends]
    if device != "cpu":
        forms.append(graph.to(device, memory_limit=limit_for(graph, 0.4) + 8000))
    chosen = np.random.default_rng(seed).random(len(expected)) < 0.8
    for form in forms:
        assert form.device == device
        assert_answers(form, reference)
        kept = [edge for edge, is_kept in zip(rows(form), chosen, strict=True) if is_kept]
        view, part = form.masked(placed(device, chosen)), in_networkx(kept, directed)
        part.add_nodes_from(reference)
        assert rows(view) == kept
        assert_answers(view, part)


def test_a_cluster_builds_the_same_graph():
    with one_process() as client:
        for seed in range(7):
            table, directed = random_table(seed)
            table.to_parquet(f"{seed}.parquet")
            spread = tg.ClusterGraph.read_parquet(
                f"{seed}.parquet", client, directed=directed, device="cpu"
            )
            edges = expected_edges(table.itertuples(index=False), directed)
            assert spread.number_of_edges() == len(edges)
            assert_answers(spread, in_networkx(edges, directed))
