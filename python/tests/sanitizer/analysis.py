"""Launches the kernels of the further graph analyses on small inputs, for compute-sanitizer."""

import numpy as np
from run_tracking import same_on_both

import trackgraph as tg
from graphs.awkward import awkward_graph
from trackgraph._bridge import engine


def analysis():
    for shape, form, directed in [
        ("skewed", "masked", True),
        ("star", "plain", False),
        ("chain of cycles", "paged", True),
    ]:
        graph = awkward_graph("cuda", shape, form, directed)
        same_on_both(tg.strongly_connected_components, graph)
        same_on_both(tg.label_propagation, graph, max_iter=2)
        for search in (tg.bfs, tg.sssp):
            same_on_both(search, graph, sources=[0, 5], target=3, direction="in", predecessors=True)
        devices = "cpu", "cuda"
        first, second = (tg.betweenness(graph, samples=2, device=device) for device in devices)
        assert np.allclose(first.to_arrow()["centrality"], second.to_arrow()["centrality"])
        assert len(second.top(3)) == 3
        for step, name in ((engine.spread, "values"), (engine.relax, "distances")):
            given = {"graph": graph._handle, name: np.ones(graph.num_vertices)}
            assert np.array_equal(*(np.asarray(step(device, **given)) for device in devices))
        components = tg.connected_components(graph)
        assert len({tg.modularity(graph, components, device=device) for device in devices}) == 1
        part = graph.subgraph(components.largest()).to("cuda").reverse().to_undirected("sum")
        assert part.degrees(weighted=True).to_numpy().sum() > 0
        same_on_both(tg.triangles, part)
    pair = tg.Graph.from_edges([0, 1, 2, 2, 3], [1, 2, 0, 3, 4], [1, 2, 3, 1, 4], directed=False)
    same_on_both(tg.leiden, pair, weighted=True, progress=False)


if __name__ == "__main__":
    analysis()
    print("every answer matched the CPU's")
