"""The threshold scan."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import numpy as np

from trackgraph._analysis.counting import DEFAULT_MIN_HITS, Counting, settings_of
from trackgraph._analysis.judge import Judge
from trackgraph._bridge import checks, engine
from trackgraph._bridge.gpu_view import GpuView
from trackgraph._interop.arrays import ArrayLike, as_array, as_pair
from trackgraph._interop.progress import with_bar
from trackgraph._results.table import Table, as_column
from trackgraph._tracking.ambiguity import resolve_ambiguities
from trackgraph._tracking.builder_choice import Builder
from trackgraph._tracking.building import dwalk
from trackgraph._tracking.event import Event, as_event
from trackgraph._tracking.tracks import Tracks, as_tracks


def scan_thresholds(
    event: Event,
    grid: Mapping[str, Iterable[Any]],
    *,
    builder: Callable[..., Any] = dwalk,
    target: ArrayLike | None = None,
    matching: Literal["two_way", "one_way", "atlas"] | str = "two_way",
    fraction: float = 0.5,
    min_hits: int = DEFAULT_MIN_HITS,
    device: str = "auto",
    progress: bool | None = None,
    counting: Counting = "trackgraph",
    min_particle_hits: int | None = None,
    particles: ArrayLike | None = None,
) -> Table:
    """Build and evaluate tracks for every combination of some options.

    Parameters
    ----------
    event : Event
        The graph and its truth. If the tracks are built on a GPU, the graph is uploaded once.
    grid : mapping of str to values
        The values to try for each option of the builder. The last option varies fastest.
    builder : function
        `dwalk`, `walkthrough`, `component_tracks`, `junction_removal` or `resolve_ambiguities`. A
        function of your own is called as ``builder(edge_index, scores, radius, **options)``.
    target, matching, fraction, min_hits, counting, min_particle_hits, particles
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
    is_resolver = Builder.of(builder, {}).function is resolve_ambiguities
    points, device, event = _points(grid), checks.device(device), as_event("event", event)
    inputs = [event] if is_resolver else event._require("edge_index", "scores", "radius")

    parameters = inspect.signature(builder).parameters.values()
    takes_device = any(p.name == "device" or p.kind is p.VAR_KEYWORD for p in parameters)

    def build(point: dict[str, Any], **where: str) -> Tracks:
        return as_tracks("tracks", builder(*inputs, **point, **(where if takes_device else {})))

    settings = settings_of(matching, fraction, min_hits, counting, min_particle_hits)
    # A scan does not show the variables, so it need not average them.
    judge = Judge(
        event.replace(pt=None, eta=None, x=None), settings, target=target, particles=particles
    )

    if device == "auto":
        # The engine knows from what size a GPU pays, and shows it by where it runs.
        device = build(points[0]).device
    if device.startswith("cuda") and not is_resolver:
        inputs = _uploaded(device, *inputs)
        judge.move_to(device)
    rows = [
        point | judge.row(build(point, device=device))
        for point in with_bar(points, len(points), "setting", progress)
    ]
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


def _uploaded(device: str, edge_index: Any, scores: Any, radius: Any) -> list[Any]:
    def upload(name: str, values: Any) -> Any:
        array = as_array(name, values)
        return values if isinstance(array, GpuView) else engine.copy(device, array=array)

    ends = as_pair("edge_index", edge_index)
    if not any(isinstance(end, GpuView) for end in ends):
        edge_index = [upload("edge_index", end) for end in ends]
    return [edge_index, upload("scores", scores), upload("radius", radius)]
