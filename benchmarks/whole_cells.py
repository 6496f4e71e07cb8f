"""The calls right before and after the fast ones, and the same calls on less tidy input."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse
from scipy.sparse import csgraph

import generators
import trackgraph as tg
from harness import Row, median_ms, once_ms, to_gpu, verify
from tracking import read_event


def uploaded_event(event: tg.Event) -> tg.Event:
    """Return an event with all its hits' and edges' fields as tensors."""
    names = "edge_index", "scores", "radius", "particle_id", "x", "y", "z", "pt", "eta", "weight"
    fields = {name: getattr(event, name) for name in names}
    return tg.Event(**{name: to_gpu(a) for name, a in fields.items() if a is not None})


def tracking_cells_on_gpu(data: Path) -> Iterator[Row]:
    """Time the judging of tracks, and D-Walk with the scores of an untrained network."""
    host = tg.read_event(data / "events/hits-1005.parquet", data / "events/loose-edges.parquet")
    event = uploaded_event(host)
    call = partial(tg.evaluate, tg.dwalk(event), event)
    verify("evaluate", call().counts == tg.evaluate(tg.dwalk(host, device="cpu"), host).counts)
    yield Row("Evaluate, loose", median_ms(call), target=0.4)
    yield Row("Evaluate, loose, and its particles", median_ms(lambda: call().particles))
    grid = {"score_cut": np.linspace(0.02, 0.98, 25)}
    call = partial(tg.scan_thresholds, event, grid, progress=False)
    expected = tg.scan_thresholds(host, grid, device="cpu", progress=False)
    verify("scan", np.array_equal(call()["efficiency"], expected["efficiency"]))
    yield Row("Scan of 25 score cuts, loose", median_ms(call), target=12)

    (edges, scores, radius), _ = read_event(data, "dense")
    for name, untrained, target in [
        ("random scores", np.random.default_rng(0).random(len(scores), "f4"), 8),
        ("every score 1", np.ones_like(scores), 30),
    ]:
        call = partial(tg.dwalk, *map(to_gpu, (edges, untrained, radius)))
        verify(name, call().to_list() == tg.dwalk(edges, untrained, radius, device="cpu").to_list())
        yield Row(
            f"D-Walk, dense, {name}", median_ms(call, 0.1, 3), target=target, note=call().device
        )


def graph_cells_on_gpu() -> Iterator[Row]:
    """Time trees, sizes and masks on kron24."""
    import cupy

    csr = generators.kronecker(cupy, 24)
    graph, source = tg.Graph.from_csr(*csr[:3], directed=False), int(csr.sources[0])
    for search in (tg.bfs, tg.sssp):
        paths = search(graph, source, predecessors=True)
        distance, before = cupy.asarray(paths.distance), cupy.asarray(paths.predecessor)
        verify("tree", int((distance[before] < distance)[before >= 0].sum()) == 8_862_318 - 1)
        plain = median_ms(partial(search, graph, source), 0.1)
        ours = median_ms(partial(search, graph, source, predecessors=True), 0.1)
        job, target = (
            f"{search.__name__.upper()} with predecessors, kron24",
            2 if search is tg.bfs else 1.25 * plain,
        )
        yield Row(job, ours, "without", plain, target=target)
    sizes = tg.connected_components(graph).sizes
    verify("sizes", (len(sizes), sizes.sum()) == (7_912_026, 2**24))
    ours = median_ms(lambda: tg.connected_components(graph).sizes, 0.1)
    yield Row("Components and their sizes, kron24", ours, target=15)
    mask = cupy.asarray(graph.edge_arrays()[2]) < 128
    verify("mask", 2 * graph.masked(mask).number_of_edges() == int((csr.weights < 128).sum()))
    yield Row("edge_arrays, kron24", median_ms(graph.edge_arrays, 0, 3), target=10)
    yield Row("masked, kron24", median_ms(partial(graph.masked, mask), 0, 3), target=100)


def _weighted(xp: Any, csr: generators.Csr, kind: str) -> tuple[tg.Graph, Any]:
    weights = generators.weights_of(xp, csr, kind)
    return tg.Graph.from_csr(csr.offsets, csr.targets, weights, directed=False), weights


def weights_on_gpu() -> Iterator[Row]:
    """Time SSSP on a grid whose weights are not tidy."""
    import cupy

    csr, times = generators.grid(cupy, 2048), {}
    for kind in generators.WEIGHTINGS:
        call = partial(tg.sssp, _weighted(cupy, csr, kind)[0], int(csr.sources[0]))
        verify(kind, cupy.array_equal(call().distance, call(device="cpu").distance))
        times[kind] = median_ms(call, 0, 3)
        yield Row(f"SSSP, grid2048, {kind}", times[kind], target=3 * times["uniform"])


def weights_on_cpu() -> Iterator[Row]:
    """Time SSSP on one thread, beside SciPy's Dijkstra."""
    tg.set_num_threads(1)
    for name, csr in {
        "grid(1024)": generators.grid(np, 1024),
        "kronecker(18)": generators.kronecker(np, 18),
    }.items():
        for kind in generators.WEIGHTINGS:
            (graph, weights), source = _weighted(np, csr, kind), int(csr.sources[0])
            arrays = weights.astype(float), csr.targets, csr.offsets.astype("i4")
            matrix = scipy.sparse.csr_array(arrays, shape=(graph.num_vertices,) * 2)
            dijkstra = partial(csgraph.dijkstra, matrix, indices=source)
            verify(kind, np.array_equal(tg.sssp(graph, source).distance, dijkstra()))
            ours, theirs = (
                median_ms(partial(tg.sssp, graph, source), 0, 3),
                min(once_ms(dijkstra), once_ms(dijkstra)),
            )
            yield Row(f"SSSP, {name}, {kind}, one thread", ours, "SciPy", theirs, target=theirs)
    tg.set_num_threads(None)


def vertex_ids_on_cpu() -> Iterator[Row]:
    """Time the building of a graph from the kinds of id that real edge lists have."""
    random, vertices = np.random.default_rng(1), 2**19
    ends = random.integers(vertices, size=(2, 4_000_000))
    degrees = tg.Graph.from_edges(*ends).degrees()
    for kind, ids in {
        "positions": pa.array(np.arange(vertices)),
        "ten digits": pa.array(np.arange(vertices) + 10**9),
        "hashes": pa.array(np.sort(random.integers(2**63, size=vertices))),
        "strings": pa.array([f"user{i:06}" for i in range(vertices)]),
    }.items():
        call = partial(
            tg.Graph.from_edges,
            *map(ids.take, ends),
            renumber=kind != "positions",
            keep_order=False,
        )
        verify(kind, np.array_equal(call().degrees(), degrees))
        yield Row(f"from_edges, 4M edges, {kind}", median_ms(call, least=3))
