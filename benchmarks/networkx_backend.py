"""NetworkX's functions on a graph of a million edges, with and without the backend."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import generators
import trackgraph as tg
from harness import Row, once_ms


def networkx_on_cpu() -> Iterator[Row]:
    """Time a first call, which converts the graph, and a second, which does not."""
    import networkx as nx

    graph = tg.Graph.from_csr(*generators.planted(np, 17)[:3], directed=False).to_networkx()
    edges = graph.number_of_edges()
    converting = once_ms(partial(tg.Graph.from_networkx, graph))
    yield Row(f"from_networkx, {edges:,} weighted edges", converting, target=edges * 0.002)
    calls: list[tuple[Any, dict[str, Any]]] = [
        (nx.number_connected_components, {}),
        (nx.single_source_shortest_path_length, {"source": 0}),
        (nx.single_source_dijkstra_path_length, {"source": 0}),
        (nx.pagerank, {}),
        (nx.triangles, {}),
        (nx.core_number, {}),
        (nx.betweenness_centrality, {"k": 16, "seed": 0}),
    ]
    for function, options in calls:
        graph.__networkx_cache__.clear()
        ours = partial(function, graph, **options, backend="trackgraph")
        first, again, theirs = (
            once_ms(ours),
            once_ms(ours),
            once_ms(partial(function, graph, **options)),
        )
        yield Row(
            function.__name__, again, "NetworkX", theirs, note=f"{first:.0f} ms with conversion"
        )
