"""Truth matching and the other track builders on the reference events."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import trackgraph as tg
from harness import Row, median_ms, to_gpu, verify
from tracking import EVENTS


def _read(data: Path, name: str) -> tg.Event:
    hits = data / f"events/hits-{EVENTS[name][0]}.parquet"
    return tg.read_event(hits, data / f"events/{name}-edges.parquet")


def evaluation_on_cpu(data: Path) -> Iterator[Row]:
    """Time evaluate with its tables and two variables, beside reading the event."""
    for name in EVENTS:
        event = _read(data, name)
        tracks = tg.dwalk(event, device="cpu")
        call = partial(tg.evaluate, tracks, event, target=event.pt > 1)
        particles, hits = np.unique(event.particle_id[event.pt > 1], return_counts=True)
        verify(name, call().counts["targets"] == np.count_nonzero(particles[hits >= 3]))
        theirs = median_ms(partial(_read, data, name))
        yield Row(f"Evaluate, {name}", median_ms(call), "reading the files", theirs, target=theirs)


def builders_on_cpu(data: Path) -> Iterator[Row]:
    """Time the other builders, beside labelling the components alone."""

    def labels(event: tg.Event) -> np.ndarray:
        matrix = coo_array((event.scores, tuple(event.edge_index)), (len(event.radius),) * 2)
        return connected_components(matrix, directed=False)[1]

    for name in EVENTS:
        event = _read(data, name)
        sizes = np.bincount(labels(event))
        lengths = np.diff(tg.component_tracks(event, score_cut=None, device="cpu").offsets)
        verify(name, sorted(lengths) == sorted(sizes[sizes >= 3]))
        theirs = median_ms(partial(labels, event))
        for builder in (tg.component_tracks, tg.junction_removal):
            ours = median_ms(partial(builder, event, score_cut=None, device="cpu"))
            yield Row(f"{builder.__name__}, {name}", ours, "SciPy components", theirs)


def builders_on_gpu(data: Path) -> Iterator[Row]:
    """Time the other builders from GPU tensors."""
    for name in EVENTS:
        event = _read(data, name)
        arrays = event.edge_index, event.scores, event.radius
        for builder in (tg.component_tracks, tg.junction_removal):
            call = partial(builder, *map(to_gpu, arrays), score_cut=None)
            expected = builder(*arrays, score_cut=None, device="cpu").to_list()
            verify(name, call().to_list() == expected and call().device != "cpu")
            yield Row(f"{builder.__name__}, {name}", median_ms(call, 0.2))
