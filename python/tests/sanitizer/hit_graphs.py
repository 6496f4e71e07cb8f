"""The kernels from hits to a graph, and from tracks to a fit."""

import numpy as np

import trackgraph as tg
from sanitizer.both import upload
from tracking.test_hit_graphs import neighbours, random_points


def radius_graphs():
    for seed in range(12):
        points, radius, options = random_points(seed)
        for typed in (points, points.astype("f8")):
            found = tg.radius_graph(typed, radius, **options, device="cuda")
            assert np.array_equal(found, neighbours(typed, radius, **options))


def whole_chain():
    event = tg.simulate_event(particles=150)
    points = np.stack([event.x, event.y, event.z], axis=1)
    answers = []
    for device in ("cpu", "cuda"):
        edges = tg.radius_graph(points, 150, device=device)
        truth = tg.true_edges(event, module=event.radius.astype(int) // 90, device=device)
        labels = tg.label_edges(edges, truth, device=device)
        scan = tg.scan_edges(edges, truth, labels * 0.5, target=event.pt > 1, device=device)
        fit = tg.fit_tracks(tg.dwalk(event), event, device=device)
        answers.append(
            [edges.tolist(), labels.tolist(), scan["found"].tolist(), fit.charge.tolist()]
        )
    assert answers[0] == answers[1]
    tracks = tg.dwalk(event.edge_index, upload(event.scores), event.radius)
    assert tracks.select(fit.pt > 1).to_list() == tg.dwalk(event).select(fit.pt > 1).to_list()


PARTS = [radius_graphs, whole_chain]
