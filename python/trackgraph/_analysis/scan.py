"""The threshold scan."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import numpy as np

from trackgraph._analysis.evaluate import evaluate
from trackgraph._bridge import checks, engine
from trackgraph._bridge.gpu_view import GpuView
from trackgraph._interop.arrays import ArrayLike, as_array, as_pair
from trackgraph._interop.host import host_array
from trackgraph._interop.progress import with_bar
from trackgraph._results.table import Table, as_column
from trackgraph._tracking.building import dwalk
from trackgraph._tracking.event import Event, as_event
from trackgraph._tracking.tracks import Tracks


def scan_thresholds(
    event: Event,
    grid: Mapping[str, Iterable[Any]],
    *,
    builder: Callable[..., Tracks] = dwalk,
    target: ArrayLike | None = None,
    matching: Literal["two_way", "one_way", "atlas"] = "two_way",
    fraction: float = 0.5,
    min_hits: int = 3,
    device: str = "auto",
    progress: bool | None = None,
) -> Table:
    """Build and evaluate tracks for every combination of some options.

    Parameters
    ----------
    event : Event
        The graph and its truth. If the tracks are built on a GPU, the graph is uploaded once.
    grid : mapping of str to values
        The values to try for each option of the builder. The last option varies fastest.
    builder : function
        `dwalk`, `component_tracks` or `junction_removal`.
    target, matching, fraction, min_hits
        As for `evaluate`. The builder's own ``min_hits`` belongs in the grid.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where to build.
    progress : bool, optional
        Whether to show a progress bar. By default it is shown if tqdm is installed.

    Returns
    -------
    Table
        A row for each combination, with the options, the rates and the counts.

    Examples
    --------
    >>> event = tg.simulate_event(particles=200)
    >>> scan = tg.scan_thresholds(event, {"th_min": [0.1, 0.3], "th_add": [0.5, 0.7, 0.9]})
    >>> len(scan), scan.column_names[:4]
    (6, ['th_min', 'th_add', 'efficiency', 'fake_rate'])
    """
    if not callable(builder):
        raise TypeError(f"builder must be a function such as dwalk, not {builder!r}")
    points, device = _points(grid), checks.device(device)
    edge_index, scores, radius = as_event("event", event)._require("edge_index", "scores", "radius")
    graph = edge_index, scores, radius
    truth: dict[str, Any] = {
        name: None if values is None else host_array(name, values)
        for name, values in {"target": target, "weight": event.weight}.items()
    }
    truth |= {"matching": matching, "fraction": fraction, "min_hits": min_hits}
    (particle_id,) = event._host("particle_id")

    if device == "auto":
        # The engine knows from what size a GPU pays, and shows it by where it runs.
        ran_on = builder(*graph, **points[0]).device
        device = device if ran_on == "cpu" else ran_on
    if device.startswith("cuda"):
        graph = _uploaded(*graph, device)
    rows = []
    for point in with_bar(points, len(points), "setting", progress):
        report = evaluate(builder(*graph, **point, device=device), particle_id, **truth)
        rows.append(point | report._row())
    return Table({name: [row[name] for row in rows] for name in rows[0] if name != "events"})


def _points(grid: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping):
        raise TypeError("grid must map options to their values, as in {'th_add': [0.5, 0.7]}")
    axes = []
    for name, values in grid.items():
        if values is None or np.isscalar(values):
            values = [values]
        elif isinstance(values, Iterable) and not hasattr(values, "__getitem__"):
            values = list(values)  # A set or a generator.
        axes.append(as_column(f"grid[{name!r}]", values).tolist())
        if not axes[-1]:
            raise ValueError(f"grid[{name!r}] has no values")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def _uploaded(edge_index: Any, scores: Any, radius: Any, device: str) -> tuple[Any, Any, Any]:
    def upload(name: str, values: Any) -> Any:
        array = as_array(name, values)
        return values if isinstance(array, GpuView) else engine.copy(device, array=array)

    ends = as_pair("edge_index", edge_index)
    if not any(isinstance(end, GpuView) for end in ends):
        edge_index = [upload("edge_index", end) for end in ends]
    return edge_index, upload("scores", scores), upload("radius", radius)
