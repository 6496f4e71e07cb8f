"""What each process of a Dask cluster holds of a graph, as workers are added."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import trackgraph as tg
from harness import Row, once_ms, peak_mib, verify

VERTICES, FILES, EDGES_IN_A_FILE = 250_000, 64, 500_000


def _run(device: str, counts: tuple[int, ...]) -> Iterator[Row]:
    import distributed

    with tempfile.TemporaryDirectory() as folder:
        rng, answers = np.random.default_rng(0), set()
        for i in range(FILES):
            ends = rng.integers(0, VERTICES, (2, EDGES_IN_A_FILE)) * 1009
            columns = {
                "source": ends[0],
                "target": ends[1],
                "weight": rng.integers(1, 256, EDGES_IN_A_FILE),
            }
            pq.write_table(pa.table(columns), Path(folder, f"part-{i}.parquet"))
        for workers in counts:
            options = {
                "threads_per_worker": 1,
                "memory_limit": 0,
                "dashboard_address": "127.0.0.1:0",
            }
            with distributed.Client(n_workers=workers, **options) as client:
                idle, graphs = peak_mib(), []
                read = partial(tg.ClusterGraph.read_parquet, folder, client, device=device)
                reading = once_ms(lambda read=read, graphs=graphs: graphs.append(read()))
                times = [
                    f"{call.func.__name__} {once_ms(call):.0f} ms"
                    for call in (
                        partial(tg.bfs, graphs[0], 0),
                        partial(tg.sssp, graphs[0], 0),
                        partial(tg.connected_components, graphs[0]),
                        partial(tg.pagerank, graphs[0], weighted=False),
                    )
                ]
                answers.add(tg.sssp(graphs[0], 0).distance.sum())
                worker, growth = max(client.run(peak_mib).values()), peak_mib() - idle
                peaks = f"a worker's peak {worker:.0f} MiB, the client's +{growth:.0f}"
                edges = graphs.pop().number_of_edges()
                yield Row(
                    f"Reading {edges:,} edges, {workers} workers",
                    reading,
                    note="; ".join([peaks, *times]),
                )
        verify("cluster", answers == {tg.sssp(tg.read_graph(folder), 0).distance.sum()})


def cluster_on_cpu() -> Iterator[Row]:
    """Read 32 million edges with 1, 2 and 4 workers."""
    yield from _run("cpu", (1, 2, 4))


def cluster_on_gpu() -> Iterator[Row]:
    """Do the same with two workers that keep their parts on a GPU."""
    yield from _run("cuda", (2,))
