"""What a finder tells of itself: its steps, and the profile of one run."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._analysis.edge_rates import evaluate_edges
from trackgraph._bridge.gpu_array import on_host
from trackgraph._results.table import Table
from trackgraph._tracking.event import Event
from trackgraph._tracking.hit_graphs import true_edges
from trackgraph._tracking.tracks import Tracks


def steps(known: Any, embed: Any, classify: Any) -> dict[str, object]:
    """Describe each step of a finder, given Go's facts and any Python functions."""
    options, lines = known.options, dict[str, object]()
    if known.has_map:
        lines["module map"] = f"{known.triplets:,} triplets"
    else:
        nearest = f", at most {options.max_neighbors} neighbours" if options.max_neighbors else ""
        lines["embedding"] = _name(known.embedding, embed)
        lines["radius graph"] = f"radius {options.radius:g}{nearest}"
    if known.edge_filter.model:
        lines["filter"] = f"{known.edge_filter.model}, keeping scores above {options.filter_cut:g}"
    lines["classifier"] = _name(known.classifier, classify)
    cut = f"scores above {options.score_cut:g}" if options.score_cut >= 0 else "all edges"
    return lines | {"builder": f"{options.builder}, on {cut}"}


def _name(network: Any, function: Any) -> str:
    return network.model or f"the function {getattr(function, '__name__', type(function).__name__)}"


def profile(
    options: Any, seconds: dict[str, float], built: Any, scored: Event, tracks: Tracks
) -> Table:
    """Return the table of `TrackFinder.profile`. `built` is the graph before any filter."""
    first, final = Event(built)._host_edge_index(), scored._host_edge_index()
    edges_after = {
        **dict.fromkeys(["module map", "radius graph"], first),
        "filter": final,
        "classifier": final[:, scored._host("scores")[0] > np.float32(options.score_cut)],
        options.builder: _edges_along(tracks),
    }
    graphs = [edges_after.get(step) for step in seconds]
    columns: dict[str, Any] = {
        "step": np.array(list(seconds), object),
        "milliseconds": 1e3 * np.array(list(seconds.values())),
        "edges": np.array([0 if edges is None else edges.shape[1] for edges in graphs]),
    }
    if scored.particle_id is not None:
        truth = true_edges(scored)
        reports = [None if edges is None else evaluate_edges(edges, truth) for edges in graphs]
        for rate in ("efficiency", "purity"):
            columns[rate] = np.array([getattr(report, rate, np.nan) for report in reports])
    return Table(columns)


def _edges_along(tracks: Tracks) -> NDArray[Any]:
    hits, offsets = on_host(tracks.hits), on_host(tracks.offsets)
    return np.stack([np.delete(hits, offsets[1:] - 1), np.delete(hits, offsets[:-1])])
