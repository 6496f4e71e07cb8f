"""The edges of a NetworkX graph, as arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def arrays(graph: Any, ids: NDArray[Any], weight: Any) -> tuple[Any, Any, list[Any] | None]:
    """Return the positions among `ids` of each edge's ends, and the weights if there are any."""
    edges = list(graph.edges(data=True))
    weights = None
    if callable(weight):
        # In a multigraph NetworkX hands the function the data of all edges between two nodes.
        is_multi = graph.is_multigraph()
        found = [weight(u, v, graph[u][v] if is_multi else data) for u, v, data in edges]
        edges = [edge for edge, value in zip(edges, found, strict=True) if value is not None]
        weights = [value for value in found if value is not None]
    elif any(weight in data for *_, data in edges):
        weights = [data.get(weight, 1) for *_, data in edges]
    position = {node: i for i, node in enumerate(ids.tolist())}
    source, target = (np.array([position[edge[end]] for edge in edges], np.int32) for end in (0, 1))
    return source, target, weights
