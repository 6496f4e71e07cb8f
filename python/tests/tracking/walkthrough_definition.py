"""The walkthrough, written to be read: slow, and plainly right.

It gives the tracks of acorn's FastWalkthrough (mode 0, no hit reuse, no lookback). It begins as
D-Walk does, so unlike acorn it drops self-loops and sees no branch in a pair that is listed twice.
Every tie goes to the edge that comes earliest in the input.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cache

import numpy as np

from tracking.definitions import Edge, _components, _follow, _oriented, _sources


def walkthrough(
    edge_index: np.ndarray,
    scores: np.ndarray,
    radius: np.ndarray,
    *,
    score_cut: float = 0.01,
    th_min: float = 0.1,
    th_add: float = 0.6,
) -> list[list[int]]:
    """Return tracks as lists of hit positions, inside out, ordered by first hit.

    A component needs three hits, but a track walked out of a branching one may have only two.
    """
    tracks: list[list[int]] = []
    edges = _oriented(edge_index, scores, radius.astype(np.float32))
    for part in _components([e for e in edges if e.score > np.float32(score_cut)]):
        pairs = {(e.inner, e.outer) for e in part}
        if len(pairs) < 2:
            continue
        if len({a for a, _ in pairs}) == len({b for _, b in pairs}) == len(pairs):
            tracks.append(_follow(_sources(part).pop(), dict(pairs)))
            continue
        onward = _ways_onward(part, np.float32(th_min), np.float32(th_add))
        taken: set[int] = set()
        for hit in _turns(onward):
            if hit not in taken and len(path := _longest(hit, onward, taken)) > 1:
                tracks.append(path)
                taken.update(path)
    return sorted(tracks)


def _ways_onward(edges: list[Edge], th_min: np.float32, th_add: np.float32) -> dict[int, list[int]]:
    """Where each hit may lead. Keys and lists are both in the order of the edges that are kept."""
    best: dict[int, Edge] = {}
    for e in edges:
        if e.inner not in best or e.score > best[e.inner].score:
            best[e.inner] = e
    kept = [e for e in edges if e.score > th_add or (e is best[e.inner] and e.score >= th_min)]
    onward: dict[int, list[int]] = {}
    for inner, outer in dict.fromkeys((e.inner, e.outer) for e in kept):
        onward.setdefault(inner, []).append(outer)
    return onward


def _turns(onward: dict[int, list[int]]) -> list[int]:
    """Line the hits up. A hit joins the end of the line when its last predecessor has its turn."""
    waits_for: dict[int, set[int]] = defaultdict(set)
    for inner, outers in onward.items():
        for outer in outers:
            waits_for[outer].add(inner)
    line = [hit for hit in onward if not waits_for[hit]]
    for hit in line:  # which grows as we go
        for outer in onward.get(hit, []):
            waits_for[outer].remove(hit)
            if not waits_for[outer]:
                line.append(outer)
    return line


def _longest(start: int, onward: dict[int, list[int]], taken: set[int]) -> list[int]:
    """The path with the most hits that avoids those taken. Scores play no part."""

    @cache
    def path_from(hit: int) -> list[int]:
        tails = [path_from(outer) for outer in onward.get(hit, []) if outer not in taken]
        return [hit, *max(tails, key=len, default=[])]  # max keeps the first of equals

    return path_from(start)
