"""The kernels of networks and of the track finder."""

import functools

import numpy as np

import trackgraph as tg
from networks.checkpoints import MODELS, Checkpoint, random_edges, random_hits, run
from support import EMULATED


def _agrees(checkpoint, hits, edges, precision, plain):
    # The engine takes the tensor cores where there are any. On the emulator it must be told to.
    network = checkpoint.network("plain" if plain else "large" if EMULATED else None)
    found = run(network, hits, edges, device="cuda", precision=precision)
    error = abs(found - checkpoint.expected(hits, edges))
    assert error.max() < 2e-4 if precision == "float32" else np.median(error) < 0.01


def every_width(precision, plain):
    hits, edges = random_hits(19), random_edges(19, 37)
    models = ["MetricLearning", "InteractionGNN", *["InteractionGNN2"] * 3]
    for model, width in zip(models, (300, 20, 50, 100, 130), strict=True):
        checkpoint = Checkpoint(model, 3, (width,), n_graph_iters=1, edge_features=["dr", "dphi"])
        _agrees(checkpoint, hits, edges, precision, plain)


def hubs_and_statistics():
    hits, edges = random_hits(19), random_edges(19, 1100)
    edges[1] = 3
    for aggregation in ("mean", ["max", "std"]):
        settings = {"n_graph_iters": 1, "undirected": False, "aggregation": aggregation}
        checkpoint = Checkpoint("InteractionGNN", 0, (8,), "event", **settings)
        _agrees(checkpoint, hits, edges, "float32", plain=False)


def finder():
    settings = {"widths": (8,), "node_features": ["r", "phi", "z", "eta"]}
    embedding, sieve = (Checkpoint(model, 1, **settings).network() for model in MODELS[:2])
    options = {"radius": 0.3, "max_neighbors": 3, "edge_filter": sieve, "filter_cut": 0.0}
    chain = tg.TrackFinder(embedding, sieve, score_cut=0.0, **options)
    event = tg.simulate_event(particles=8).replace(radius=None)
    assert chain(event, device="cuda").to_list() == chain(event, device="cpu").to_list() != []


PARTS = [
    *(
        functools.partial(every_width, p, plain)
        for p in ("float32", "half")
        for plain in (False, True)
    ),
    hubs_and_statistics,
    finder,
]
