"""Tracking inputs of any size whose answers are known: real events overlaid, and awkward shapes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.parquet as pq

import trackgraph as tg
from tracking import read_event

Array = Any


class Case(NamedTuple):
    """An input and its answer."""

    prepare: Callable[..., Callable[..., Any]]
    """Takes the arrays, wherever they have been put, and returns the call."""
    arrays: tuple[Array, ...]
    answer: Array
    """Each hit's label, or the mask of the accepted candidates."""


def answer_of(result: Any) -> Array:
    """Return the part of a result that a case knows, on the host."""
    return tg.to_numpy(result.labels if isinstance(result, tg.Tracks) else result.mask)


def _dwalk(edge_index: Array, scores: Array, radius: Array) -> Callable[..., Any]:
    return partial(tg.dwalk, edge_index, scores, radius)


def _resolve(offsets: Array, ids: Array, pvalue: Array) -> Callable[..., Any]:
    return partial(tg.resolve_ambiguities, tg.Tracks.from_offsets(offsets, ids), pvalue=pvalue)


def overlay(positions: Array, copies: int) -> Array:
    """Repeat positions for copies that are interleaved, so that each spans all the memory."""
    return np.hstack([positions * copies + copy for copy in range(copies)])


def overlaid_events(data: Path, name: str, copies: int) -> Case:
    """Return copies of a reference event as one graph, with ACTS's tracks."""
    (edges, scores, radius), tracks = read_event(data, name)
    labels = np.full(len(radius), -1)
    labels[np.concatenate(tracks)] = np.repeat(np.arange(len(tracks)), list(map(len, tracks)))
    labels = np.maximum(labels[:, None] * copies + np.arange(copies), -1).ravel()
    arrays = overlay(edges, copies), np.tile(scores, copies), np.repeat(radius, copies)
    return Case(_dwalk, arrays, labels)


def overlaid_candidates(data: Path, name: str, copies: int) -> Case:
    """Return copies of reference candidates as one event, with traccc's choice."""
    table = pq.read_table(data / f"candidates/{name}.parquet")
    lists = table["measurements"].combine_chunks()
    offsets = np.append(0, np.tile(np.diff(lists.offsets), copies).cumsum())
    pvalue, mask = (np.tile(table[c].to_numpy(), copies) for c in ("pvalue", "traccc_shared1_min3"))
    ids = overlay(lists.values.to_numpy(), copies)
    return Case(_resolve, (offsets.astype("i4"), ids, pvalue), mask)


def sparse_candidates(data: Path, name: str, copies: int) -> Case:
    """Return the same with ids all over 64 bits. An odd factor keeps them distinct."""
    _, (offsets, ids, pvalue), mask = overlaid_candidates(data, name, copies)
    return Case(_resolve, (offsets, ids * 0x2545F4914F6CDD1D, pvalue), mask)


def _hit_graph(labels: Array, *parts: tuple[Array, Array, Array]) -> Case:
    """Join parts of (inner hits, outer hits, scores). The radius grows with the position."""
    inner, outer, scores = zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
    edges = np.stack([np.hstack(inner), np.hstack(outer)])
    radius = np.arange(len(labels), dtype="f4")
    return Case(_dwalk, (edges, np.hstack(scores).astype("f4"), radius), labels)


def chain(hits: int) -> Case:
    """Return one track."""
    inner = np.arange(hits - 1)
    return _hit_graph(np.zeros(hits, "i4"), (inner, inner + 1, 1.0))


def branched_chain(hits: int) -> Case:
    """Return one track with a dead end halfway, which is too strong to be cut."""
    inner, labels = np.arange(hits - 1), np.append(np.zeros(hits, "i4"), -1)
    return _hit_graph(labels, (inner, inner + 1, 1.0), (hits // 2, hits, 0.75))


def ladder(hits: int) -> Case:
    """Return two rails with rungs. The best path follows the even rail and takes the last rung."""
    rail, rung = np.arange(hits - 2), np.arange(0, hits, 2)
    labels = np.append(np.arange(hits - 1) % 2, 0)
    return _hit_graph(labels, (rail, rail + 2, 1.0), (rung, rung + 1, 0.75))


def hub(hits: int) -> Case:
    """Return one hit that has a strong edge with every other. The first and the last are best."""
    middle = hits // 2
    others = np.delete(np.arange(hits), middle)
    scores = np.random.default_rng(0).uniform(0.7, 0.9, len(others))
    scores[[0, -1]] = 1
    labels = np.full(hits, -1)
    labels[[0, middle, -1]] = 0
    return _hit_graph(labels, (others, middle, scores))


def path_a_round(hits: int) -> Case:
    """Return ever weaker tracks of three hits, each of which could take the next one's last hit."""
    first = np.arange(0, hits - 2, 3)
    scores = np.linspace(1, 0.7, len(first))
    tracks = (first, first + 1, scores), (first + 1, first + 2, scores)
    return _hit_graph(np.arange(3 * len(first)) // 3, *tracks, (first[1:] - 2, first[1:] + 2, 0.65))


def _candidates(mask: Array, *columns: Array) -> Case:
    """Make a candidate of each row. Its p-value grows with its position."""
    ids = np.stack(np.broadcast_arrays(*columns), axis=1).ravel()
    offsets = np.arange(0, len(ids) + 1, len(columns), dtype="i4")
    return Case(_resolve, (offsets, ids, np.linspace(0, 1, len(mask))), mask)


def candidate_chain(candidates: int) -> Case:
    """Return candidates that share with both neighbours, so each removal decides the next."""
    track = np.arange(candidates | 1)
    return _candidates(track % 2 == 0, 2 * track, 2 * track + 1, 2 * track + 2)


def candidate_hub(candidates: int) -> Case:
    """Return candidates that all hold the same measurement."""
    track = np.arange(candidates)
    return _candidates(track == candidates - 1, 0, 2 * track + 1, 2 * track + 2)


HIT_GRAPHS = {
    "chain": chain,
    "branched chain": branched_chain,
    "ladder": ladder,
    "hub": hub,
    "a path a round": path_a_round,
}
CANDIDATES = {"chain": candidate_chain, "hub": candidate_hub}
