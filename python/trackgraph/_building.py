"""Track building."""

from __future__ import annotations

from typing import Literal

from trackgraph import _frame, _options
from trackgraph._arrays import ArrayLike, as_array, as_optional, as_pair
from trackgraph._tracks import Tracks

_NO_SCORE_CUT = -1.0


def dwalk(
    edge_index: ArrayLike,
    scores: ArrayLike,
    radius: ArrayLike,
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
    edge_index : array of shape (2, E), or a pair of arrays
        The positions of each edge's two hits, in either order.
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
        An integer id for each hit, which the result repeats beside the positions.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where to run. The result lives where the input did.

    Returns
    -------
    Tracks
        Each runs inside out, and they are sorted by the position of their first hit.

    Examples
    --------
    Hit 1 has two ways out, and the better one wins.

    >>> edges = [[0, 1, 1], [1, 2, 3]]
    >>> tracks = tg.dwalk(edges, [0.9, 0.7, 0.8], [10.0, 20.0, 30.0, 30.0])
    >>> tracks.to_list(), tracks.labels.tolist()
    ([[0, 1, 3]], [0, 0, -1, 0])
    """
    inputs = (
        *as_pair("edge_index", edge_index),
        as_array("scores", scores),
        as_array("radius", radius),
        as_optional("hit_ids", hit_ids),
    )
    (offsets, hits, ids, labels), (ran_on,) = _frame.call(
        "DWalk",
        _options.device(device),
        inputs,
        4,
        _NO_SCORE_CUT if score_cut is None else _options.real("score_cut", score_cut),
        _options.real("th_min", th_min),
        _options.real("th_add", th_add),
        _options.integer("min_hits", min_hits),
        _options.text("metric", metric),
    )
    return Tracks._of(offsets, hits, ids, labels, ran_on)
