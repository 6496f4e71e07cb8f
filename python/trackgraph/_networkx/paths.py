"""Shortest paths and reachability, under NetworkX's names and signatures."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

from trackgraph._bridge.gpu_array import on_host
from trackgraph._graphs.searches import bfs, sssp
from trackgraph._networkx.converted import NETWORKX, Converted

ByNode = dict[Any, Any]


class _Search:
    """One search. With `backwards`, its paths lead to the sources."""

    def __init__(
        self,
        graph: Converted,
        sources: Any,
        weight: Any = None,
        cutoff: Any = None,
        target: Any = None,
        *,
        paths: bool = False,
        backwards: bool = False,
    ) -> None:
        self.graph, self.target, self.backwards = graph, target, backwards
        edges = graph.graph(weight)
        options: dict[str, Any] = {
            "sources": [graph.position[source] for source in sources],
            "target": None if target is None else graph.position[target],
            "direction": "in" if backwards else "out",
            "predecessors": paths,
        }
        if edges.weighted:
            self.found = sssp(edges, cutoff=cutoff, **options)
        else:
            depth = None if cutoff is None else int(min(cutoff, len(graph.nodes)))
            self.found = bfs(edges, max_depth=depth, **options)
        self.kind = float if edges.weighted and not edges._integer_weights else int

    def _nearest_first(self) -> tuple[Any, Any]:
        distances = on_host(self.found.distance)
        reached = np.flatnonzero((distances >= 0) & (distances < np.inf))
        reached = reached[distances[reached].argsort(kind="stable")]
        return reached, distances[reached].astype(self.kind)

    def lengths(self) -> ByNode:
        reached, distances = self._nearest_first()
        return dict(zip(self.graph.nodes[reached].tolist(), distances.tolist(), strict=True))

    def paths(self) -> ByNode:
        positions, nodes = self._nearest_first()[0], self.graph.nodes
        reached, predecessors = positions.tolist(), np.asarray(self.found.predecessor)[positions]
        before = dict(zip(reached, predecessors.tolist(), strict=True))
        paths: dict[int, list[Any]] = {-1: []}
        for last in reached:
            # Over edges of no length, a vertex may be listed ahead of its predecessor.
            waiting = [last]
            while before[waiting[-1]] not in paths:
                waiting.append(before[waiting[-1]])
            for vertex in reversed(waiting):
                paths[vertex] = [*paths[before[vertex]], nodes[vertex]]
        return {
            nodes[vertex]: paths[vertex][::-1] if self.backwards else paths[vertex]
            for vertex in reached
        }

    def has_arrived(self) -> bool:
        return bool(0 <= self.found[self.graph.position[self.target]] < np.inf)

    def length(self) -> Any:
        if not self.has_arrived():
            raise nx.NetworkXNoPath(f"No path to {self.target}.")
        return self.kind(self.found[self.graph.position[self.target]])

    def path(self) -> list[Any]:
        self.length()
        return list(self.graph.nodes[self.found.path_to(self.graph.position[self.target])])


def has_path(G: Converted, source: Any, target: Any) -> bool:
    return _Search(G, [source], target=target).has_arrived()


def descendants(G: Converted, source: Any) -> set[Any]:
    return _Search(G, [source]).lengths().keys() - {source}


def ancestors(G: Converted, source: Any) -> set[Any]:
    return _Search(G, [source], backwards=True).lengths().keys() - {source}


def descendants_at_distance(G: Converted, source: Any, distance: int) -> set[Any]:
    lengths = _Search(G, [source], cutoff=distance).lengths()
    return {node for node, hops in lengths.items() if hops == distance}


def shortest_path(
    G: Converted,
    source: Any = None,
    target: Any = None,
    weight: Any = None,
    method: str = "dijkstra",
) -> Any:
    if source is None and target is None:
        by_source = all_pairs_dijkstra_path(G, weight=weight)
        return dict(by_source) if NETWORKX < (3, 5) else by_source
    if source is None:
        return _Search(G, [target], weight, paths=True, backwards=True).paths()
    search = _Search(G, [source], weight, target=target, paths=True)
    return search.paths() if target is None else search.path()


def shortest_path_length(
    G: Converted,
    source: Any = None,
    target: Any = None,
    weight: Any = None,
    method: str = "dijkstra",
) -> Any:
    if source is None and target is None:
        return all_pairs_dijkstra_path_length(G, weight=weight)
    if source is None:
        return _Search(G, [target], weight, backwards=True).lengths()
    search = _Search(G, [source], weight, target=target)
    return search.lengths() if target is None else search.length()


def single_source_shortest_path_length(G: Converted, source: Any, cutoff: Any = None) -> ByNode:
    return _Search(G, [source], cutoff=cutoff).lengths()


def single_target_shortest_path_length(G: Converted, target: Any, cutoff: Any = None) -> Any:
    lengths = _Search(G, [target], cutoff=cutoff, backwards=True).lengths()
    return iter(lengths.items()) if NETWORKX < (3, 5) else lengths


def single_source_shortest_path(G: Converted, source: Any, cutoff: Any = None) -> ByNode:
    return _Search(G, [source], cutoff=cutoff, paths=True).paths()


def single_target_shortest_path(G: Converted, target: Any, cutoff: Any = None) -> ByNode:
    return _Search(G, [target], cutoff=cutoff, paths=True, backwards=True).paths()


def bidirectional_shortest_path(G: Converted, source: Any, target: Any) -> list[Any]:
    return dijkstra_path(G, source, target, None)


def all_pairs_shortest_path_length(G: Converted, cutoff: Any = None) -> Iterator[Any]:
    return all_pairs_dijkstra_path_length(G, cutoff, None)


def all_pairs_shortest_path(G: Converted, cutoff: Any = None) -> Iterator[Any]:
    return all_pairs_dijkstra_path(G, cutoff, None)


def multi_source_dijkstra(
    G: Converted, sources: Any, target: Any = None, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    search = _Search(G, sources, weight, cutoff, target, paths=True)
    return (
        (search.lengths(), search.paths()) if target is None else (search.length(), search.path())
    )


def multi_source_dijkstra_path(
    G: Converted, sources: Any, cutoff: Any = None, weight: Any = "weight"
) -> ByNode:
    return _Search(G, sources, weight, cutoff, paths=True).paths()


def multi_source_dijkstra_path_length(
    G: Converted, sources: Any, cutoff: Any = None, weight: Any = "weight"
) -> ByNode:
    return _Search(G, sources, weight, cutoff).lengths()


def single_source_dijkstra(
    G: Converted, source: Any, target: Any = None, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    return multi_source_dijkstra(G, [source], target, cutoff, weight)


def single_source_dijkstra_path(
    G: Converted, source: Any, cutoff: Any = None, weight: Any = "weight"
) -> ByNode:
    return multi_source_dijkstra_path(G, [source], cutoff, weight)


def single_source_dijkstra_path_length(
    G: Converted, source: Any, cutoff: Any = None, weight: Any = "weight"
) -> ByNode:
    return multi_source_dijkstra_path_length(G, [source], cutoff, weight)


def bidirectional_dijkstra(G: Converted, source: Any, target: Any, weight: Any = "weight") -> Any:
    return multi_source_dijkstra(G, [source], target, weight=weight)


def dijkstra_path(G: Converted, source: Any, target: Any, weight: Any = "weight") -> list[Any]:
    return _Search(G, [source], weight, target=target, paths=True).path()


def dijkstra_path_length(G: Converted, source: Any, target: Any, weight: Any = "weight") -> Any:
    return _Search(G, [source], weight, target=target).length()


def all_pairs_dijkstra(G: Converted, cutoff: Any = None, weight: Any = "weight") -> Iterator[Any]:
    return ((node, single_source_dijkstra(G, node, None, cutoff, weight)) for node in G.position)


def all_pairs_dijkstra_path(
    G: Converted, cutoff: Any = None, weight: Any = "weight"
) -> Iterator[Any]:
    return ((node, single_source_dijkstra_path(G, node, cutoff, weight)) for node in G.position)


def all_pairs_dijkstra_path_length(
    G: Converted, cutoff: Any = None, weight: Any = "weight"
) -> Iterator[Any]:
    return ((node, _Search(G, [node], weight, cutoff).lengths()) for node in G.position)


# Negative weights are declined, so Bellman and Ford's answers are Dijkstra's.
bellman_ford_path, bellman_ford_path_length = dijkstra_path, dijkstra_path_length


def single_source_bellman_ford(
    G: Converted, source: Any, target: Any = None, weight: Any = "weight"
) -> Any:
    return single_source_dijkstra(G, source, target, weight=weight)


def single_source_bellman_ford_path(G: Converted, source: Any, weight: Any = "weight") -> ByNode:
    return single_source_dijkstra_path(G, source, weight=weight)


def single_source_bellman_ford_path_length(
    G: Converted, source: Any, weight: Any = "weight"
) -> ByNode:
    return single_source_dijkstra_path_length(G, source, weight=weight)


def all_pairs_bellman_ford_path(G: Converted, weight: Any = "weight") -> Iterator[Any]:
    return all_pairs_dijkstra_path(G, weight=weight)


def all_pairs_bellman_ford_path_length(G: Converted, weight: Any = "weight") -> Iterator[Any]:
    return all_pairs_dijkstra_path_length(G, weight=weight)
