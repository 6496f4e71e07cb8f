"""Track building."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from trackgraph._bridge import checks, engine
from trackgraph._interop import tensors
from trackgraph._interop.arrays import ArrayLike, as_array, as_optional, as_pair
from trackgraph._interop.labels import aligned, named_labels
from trackgraph._tracking.event import Event
from trackgraph._tracking.tracks import Tracks

_NO_SCORE_CUT = -1.0


def dwalk(
    edge_index: Event | ArrayLike,
    scores: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    *,
    score_cut: float | None = None,
    th_min: float = 0.1,
    th_add: float = 0.6,
    min_hits: int = 3,
    metric: Literal["score_weighted_length", "length"] = "score_weighted_length",
    hit_ids: ArrayLike | None = None,
    device: str = "auto",
) -> Tracks:
    """Build tracks from a scored hit graph, exactly as ACTS's D-Walk does.

    Parameters
    ----------
    edge_index : Event, array of shape (2, E), or a pair of arrays
        The indices of each edge's two hits, in either order. An event also supplies whichever of
        `scores`, `radius` and `hit_ids` are not given.
    scores : array of shape (E,) or (E, 1)
        A score in [0, 1] for each edge.
    radius : array of shape (N,)
        For each hit, any quantity that grows along a track.
    score_cut : float, optional
        Drop every edge whose score is not above this, before anything else.
    th_min : float
        In a branched component, keep an edge of at least this score if it is the best at both ends.
    th_add : float
        In a branched component, keep every edge above this score.
    min_hits : int
        The length of the shortest track, at least 2.
    metric : {"score_weighted_length", "length"}
        Value a path by the sum of its scores, or by the number of its edges.
    hit_ids : array of shape (N,), optional
        An integer id for each hit, which the result repeats beside the indices.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where to run. The result lives where the input did.

    Returns
    -------
    Tracks
        Each runs inside out, and they are sorted by the index of their first hit.

    Examples
    --------
    Hit 1 has two ways out, and the better one wins.

    >>> edges = [[0, 1, 1], [1, 2, 3]]
    >>> tracks = tg.dwalk(edges, [0.9, 0.7, 0.8], [10.0, 20.0, 30.0, 30.0])
    >>> tracks.to_list(), tracks.labels.tolist()
    ([[0, 1, 3]], [0, 0, -1, 0])
    """
    event = event_inputs(edge_index, scores, radius, hit_ids)
    options = builder_options(score_cut, min_hits, th_min=th_min, th_add=th_add, metric=metric)
    return _built(engine.dwalk, device, event, options)


def component_tracks(
    edge_index: Event | ArrayLike,
    scores: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    *,
    score_cut: float | None = 0.5,
    min_hits: int = 3,
    hit_ids: ArrayLike | None = None,
    device: str = "auto",
) -> Tracks:
    """Make a track of every connected component, with its hits sorted by (radius, index).

    The arguments and the result are those of `dwalk`. One false edge joins two particles into one
    track, so `score_cut` is 0.5 by default. None keeps every edge.

    Examples
    --------
    >>> edges, scores, radius = [[0, 1, 1], [1, 2, 3]], [0.9, 0.7, 0.8], [10.0, 20.0, 40.0, 30.0]
    >>> tg.component_tracks(edges, scores, radius).to_list()
    [[0, 1, 3, 2]]
    >>> tg.component_tracks(edges, scores, radius, score_cut=0.75).to_list()
    [[0, 1, 3]]
    """
    event = event_inputs(edge_index, scores, radius, hit_ids)
    options = builder_options(score_cut, min_hits)
    return _built(engine.component_tracks, device, event, options)


def junction_removal(
    edge_index: Event | ArrayLike,
    scores: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    *,
    score_cut: float | None = 0.1,
    min_hits: int = 3,
    hit_ids: ArrayLike | None = None,
    device: str = "auto",
) -> Tracks:
    """Keep the edges that are the best at both their ends, and make a track of each chain.

    The earliest edge wins a tie. The arguments and the result are those of `dwalk`, but
    `score_cut` is 0.1 by default. None keeps every edge.

    Examples
    --------
    >>> edges, scores, radius = [[0, 1, 1], [1, 2, 3]], [0.9, 0.8, 0.8], [10.0, 20.0, 30.0, 30.0]
    >>> tg.junction_removal(edges, scores, radius).to_list()
    [[0, 1, 2]]
    """
    event = event_inputs(edge_index, scores, radius, hit_ids)
    options = builder_options(score_cut, min_hits)
    return _built(engine.junction_removal, device, event, options)


def walkthrough(
    edge_index: Event | ArrayLike,
    scores: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    *,
    score_cut: float | None = 0.01,
    th_min: float = 0.1,
    th_add: float = 0.6,
    min_hits: int = 2,
    hit_ids: ArrayLike | None = None,
    device: str = "auto",
) -> Tracks:
    """Build tracks exactly as acorn's FastWalkthrough does, in mode 0 and without reusing hits.

    The hits take turns from the inside out, and each takes the longest path that is still free.

    The arguments and the result are those of `dwalk`, with two differences. An edge of at least
    `th_min` is kept if it is the best way out of its inner hit. And `min_hits` is 2, because acorn
    keeps tracks of two hits that it walks out of a branched component.

    Examples
    --------
    The longer way out of hit 1 wins, whatever its scores.

    >>> edges, scores = [[0, 1, 1, 2], [1, 2, 3, 4]], [0.9, 0.7, 0.99, 0.7]
    >>> tg.walkthrough(edges, scores, [10.0, 20.0, 30.0, 30.0, 40.0]).to_list()
    [[0, 1, 2, 4]]
    """
    event = event_inputs(edge_index, scores, radius, hit_ids)
    options = builder_options(score_cut, min_hits, th_min=th_min, th_add=th_add)
    return _built(engine.walkthrough, device, event, options)


BUILDERS = (dwalk, component_tracks, junction_removal, walkthrough)


def _built(run: Callable[..., Any], device: str, event: dict[str, Any], options: Any) -> Tracks:
    return Tracks._built(run(device, event=event, options=options), event["hit_ids"])


def event_inputs(edge_index: Any, scores: Any, radius: Any, hit_ids: Any) -> dict[str, Any]:
    """Return the engine's form of one event."""
    if isinstance(edge_index, Event):
        event, (edge_index,) = edge_index, edge_index._require("edge_index")
        scores = event._require("scores")[0] if scores is None else aligned("scores", scores)
        radius = event._require("radius")[0] if radius is None else event._by_hit("radius", radius)
        hit_ids = event.hit_ids if hit_ids is None else event._by_hit("hit_ids", hit_ids)
    elif scores is None or radius is None:
        missing = "scores" if scores is None else "radius"
        raise TypeError(f"{missing} must be an array, unless the first argument is an Event")
    elif hasattr(scores, "keys") or hasattr(radius, "keys") or hasattr(hit_ids, "keys"):
        source = edge_index[0] if isinstance(edge_index, (tuple, list)) and edge_index else None
        scores = aligned("scores", scores, beside=source)
        # An index with a name holds ids, so it says nothing of an earlier order of the rows.
        hit_ids = hit_ids if named_labels(hit_ids) else aligned("hit_ids", hit_ids)
        if hit_ids is not None or not named_labels(radius):
            radius = aligned("radius", radius, hit_ids)
    source, target, scores, radius = tensors.event_slots(edge_index, scores, radius) or (
        *as_pair("edge_index", edge_index),
        as_array("scores", scores),
        as_array("radius", radius),
    )
    ids = as_optional("hit_ids", hit_ids)
    return {"source": source, "target": target, "scores": scores, "radius": radius, "hit_ids": ids}


def builder_options(score_cut: float | None, min_hits: int, **others: Any) -> dict[str, Any]:
    """Return the engine's form of a builder's options."""
    cut = _NO_SCORE_CUT if score_cut is None else score_cut
    return {"score_cut": cut, "min_hits": checks.at_least("min_hits", min_hits, 2), **others}
