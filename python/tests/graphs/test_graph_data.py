"""Public graph files give Graphalytics' expected output, or NetworkX's."""

import networkx as nx
import numpy as np
import pytest
import scipy.io

import trackgraph as tg

# The algorithm, the input, the expected output, and the source or the number of iterations.
GRAPHALYTICS = [
    *[("BFS", f"bfs/{kind}-input", f"bfs/{kind}-output", 1) for kind in ("dir", "undir")],
    *[("SSSP", f"sssp/{kind}-input.e", f"sssp/{kind}-output", 1) for kind in ("dir", "undir")],
    *[("WCC", f"wcc/{kind}-input", f"wcc/{kind}-output", None) for kind in ("dir", "undir")],
    ("PR", "pr/dir-input", "pr/dir-output", 14),
    ("PR", "pr/undir-input", "pr/undir-output", 26),
    *[
        (name, f"example/example-{kind}.e", f"example/example-{kind}-{name}", parameter)
        for kind, source in [("directed", 1), ("undirected", 2)]
        for name, parameter in [("BFS", source), ("SSSP", source), ("WCC", None), ("PR", 2)]
    ],
]
FILES = [
    "csv/email-Eu-core.csv",
    "csv/karate-disjoint.csv",
    "csv/karate.csv",
    "csv/karate_multi_edge.csv",
    "csv/karate_s_loop.csv",
    "csv/netscience.csv",
    "dimacs/gap4.gr",
    "mtx/cover.mtx",
    "mtx/jagmesh7.mtx",
    "mtx/karate.mtx",
    "mtx/netscience.mtx",
    "mtx/west0067.mtx",
    "snap/as20graph.txt",
    "snap/p2p-Gnutella08.txt",
    "snap/votes.txt",
]


def rows_of(path):
    return [line.split() for line in path.read_text().splitlines() if line.strip()]


def on_host(array):
    return array if isinstance(array, np.ndarray) else array.to_numpy()


def read_graphalytics(path, directed, scratch):
    if path.suffix == ".e":
        return tg.read_graph(path, directed=directed)
    lists = rows_of(path)
    vertices = {vertex for row in lists for vertex in row}
    (scratch / "g.v").write_text("\n".join(vertices))
    (scratch / "g.e").write_text("\n".join(f"{u} {v}" for u, *ends in lists for v in ends))
    return tg.read_graph(scratch / "g.e", directed=directed)


def first_with_the_same(labels):
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first[inverse].tolist()


@pytest.mark.parametrize(
    ("algorithm", "name", "output", "parameter"), GRAPHALYTICS, ids=[c[2] for c in GRAPHALYTICS]
)
def test_graphalytics(data, device, tmp_path, algorithm, name, output, parameter):
    folder = data / "graphs/graphalytics"
    graph = read_graphalytics(folder / name, "undir" not in name, tmp_path)
    ids, written = zip(*sorted((int(v), x) for v, x in rows_of(folder / output)), strict=True)
    assert graph.vertex_ids.tolist() == list(ids)
    graph, expected = graph.to(device), [float(value) for value in written]
    if algorithm == "BFS":
        hops = [-1 if int(value) == 2**63 - 1 else int(value) for value in written]
        assert on_host(tg.bfs(graph, parameter).distance).tolist() == hops
    elif algorithm == "SSSP":
        np.testing.assert_allclose(on_host(tg.sssp(graph, parameter).distance), expected, rtol=1e-4)
    elif algorithm == "WCC":
        labels = on_host(tg.connected_components(graph).labels)
        assert labels.tolist() == first_with_the_same(expected)
    else:
        rank = tg.pagerank(graph, alpha=0.85, tol=0, max_iter=parameter, weighted=False).rank
        np.testing.assert_allclose(on_host(rank), expected, rtol=1e-4)


def read_independently(path):
    """Return a NetworkX multigraph with ascending nodes."""
    graph = nx.MultiDiGraph()
    if path.suffix == ".mtx":
        matrix = scipy.io.mmread(path)
        graph = nx.MultiGraph() if scipy.io.mminfo(path)[-1] == "symmetric" else graph
        graph.add_nodes_from(range(1, matrix.shape[0] + 1))
        edges = np.column_stack([matrix.row + 1, matrix.col + 1, matrix.data])
        edges = edges if graph.is_directed() else edges[matrix.row >= matrix.col]
    elif path.suffix == ".gr":
        (n,) = (int(row[2]) for row in rows_of(path) if row[0] == "p")
        graph.add_nodes_from(range(1, n + 1))
        edges = np.loadtxt(path, comments=["c", "p"], usecols=[1, 2, 3])
    else:
        edges = np.loadtxt(path)
        graph.add_nodes_from(np.unique(edges[:, :2]).astype(int).tolist())
    for u, v, *weight in edges.tolist():
        graph.add_edge(int(u), int(v), weight=weight[0] if weight else 1)
    return graph


def test_every_file_is_listed(data):
    folders = {name.split("/")[0] for name in FILES}
    found = [
        f"{folder}/{p.name}" for folder in folders for p in (data / "graphs" / folder).iterdir()
    ]
    assert sorted(found) == FILES


@pytest.mark.parametrize("name", FILES)
def test_files_agree_with_networkx(data, device, name):
    graph, reference = (
        tg.read_graph(data / "graphs" / name),
        read_independently(data / "graphs" / name),
    )
    ids = list(reference)
    assert graph.vertex_ids.tolist() == ids
    assert graph.number_of_edges() == reference.number_of_edges()
    graph, source = graph.to(device), max(ids, key=lambda vertex: len(reference[vertex]))

    hops = nx.single_source_shortest_path_length(reference, source)
    assert on_host(tg.bfs(graph, source).distance).tolist() == [hops.get(v, -1) for v in ids]

    if nx.is_negatively_weighted(reference):
        with pytest.raises(ValueError, match="negative"):
            tg.sssp(graph, source)
    else:
        lengths = nx.single_source_dijkstra_path_length(reference, source)
        expected = [lengths.get(v, np.inf) for v in ids]
        np.testing.assert_allclose(on_host(tg.sssp(graph, source).distance), expected, rtol=1e-12)

    parts = nx.connected_components(reference.to_undirected(as_view=True))
    part_of = {vertex: number for number, part in enumerate(parts) for vertex in part}
    labels = on_host(tg.connected_components(graph).labels)
    assert labels.tolist() == first_with_the_same([part_of[v] for v in ids])

    weight = None if nx.is_negatively_weighted(reference) else "weight"
    ranks = nx.pagerank(reference, weight=weight, tol=1e-12 / len(ids), max_iter=1000)
    rank = tg.pagerank(graph, tol=1e-12, weighted=bool(weight), dtype=np.float64).rank
    np.testing.assert_allclose(on_host(rank), [ranks[v] for v in ids], rtol=1e-7)
