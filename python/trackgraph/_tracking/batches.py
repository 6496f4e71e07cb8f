"""Many events in one call."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from typing import Any, Literal

from trackgraph._bridge import engine
from trackgraph._interop.arrays import ArrayLike
from trackgraph._tracking import pyg_batch
from trackgraph._tracking.ambiguity import (
    Resolution,
    candidate_inputs,
    resolution_of,
    resolve_options,
)
from trackgraph._tracking.building import builder_options, event_inputs
from trackgraph._tracking.event import Event
from trackgraph._tracking.tracks import Tracks


def dwalk_batch(
    events: Iterable[Any],
    *,
    score_cut: float | None = None,
    th_min: float = 0.1,
    th_add: float = 0.6,
    min_hits: int = 3,
    metric: Literal["score_weighted_length", "length"] = "score_weighted_length",
    hit_ids: Iterable[ArrayLike | None] | None = None,
    device: str = "auto",
) -> list[Tracks]:
    """Return what `dwalk` would for each event, in one call that fills the device.

    On the CPU the events spread over the cores. On a GPU they share launches, in groups that fit
    its memory. Each result owns its memory, and an error names the first bad event.

    Parameters
    ----------
    events : sequence, or a PyTorch Geometric Batch
        Each is a triple ``(edge_index, scores, radius)`` or an `Event`.
    score_cut, th_min, th_add, min_hits, metric, device
        As in `dwalk`, for all events.
    hit_ids : sequence of arrays, optional
        Each event's ids, or None for an event that has none or brings its own.

    Returns
    -------
    list of Tracks

    Examples
    --------
    >>> chain = [[0, 1], [1, 2]], [0.9, 0.8], [10.0, 20.0, 30.0]
    >>> empty = [[], []], [], []
    >>> [tracks.to_list() for tracks in tg.dwalk_batch([chain, empty, chain])]
    [[[0, 1, 2]], [], [[0, 1, 2]]]
    """
    if pyg_batch.is_batch(events):
        events, own_ids = pyg_batch.split(events)
        hit_ids = own_ids if hit_ids is None else hit_ids
    events = _listed("events", events)
    inputs = _inputs(_graph_inputs, events, hit_ids=hit_ids)
    options = builder_options(
        score_cut, th_min=th_min, th_add=th_add, min_hits=min_hits, metric=metric
    )
    return list(
        map(Tracks._from_engine, engine.dwalk_batch(device, events=inputs, options=options))
    )


def resolve_ambiguities_batch(
    events: Iterable[Tracks | ArrayLike],
    *,
    pvalue: Iterable[ArrayLike] | None = None,
    chi2: Iterable[ArrayLike] | None = None,
    ndf: Iterable[ArrayLike] | None = None,
    min_measurements: int = 3,
    max_shared: int = 1,
    max_iterations: int | None = None,
    device: str = "auto",
) -> list[Resolution]:
    """Return what `resolve_ambiguities` would for each event, in one call that fills the device.

    Events never share a measurement, even where their ids are equal. Each result owns its memory,
    and an error names the first bad event.

    Parameters
    ----------
    events : sequence
        Each event's candidates, in any form that `resolve_ambiguities` takes.
    pvalue, chi2, ndf : sequence of arrays, optional
        The fits, with one array for each event.
    min_measurements, max_shared, max_iterations, device
        As in `resolve_ambiguities`, for each event apart.

    Returns
    -------
    list of Resolution

    Examples
    --------
    >>> rivals = [[1, 2, 3], [3, 4, 5]]
    >>> kept = tg.resolve_ambiguities_batch([rivals, rivals], pvalue=[[0.2, 0.9], [0.7, 0.1]])
    >>> [event.accepted.tolist() for event in kept]
    [[1], [0]]
    """
    events = _listed("events", events)
    inputs = _inputs(candidate_inputs, events, pvalue=pvalue, chi2=chi2, ndf=ndf)
    options = resolve_options(min_measurements, max_shared, max_iterations)
    results = list(map(resolution_of, engine.resolve_batch(device, events=inputs, options=options)))
    if capped := [i for i, result in enumerate(results) if not result.converged]:
        warnings.warn(
            f"max_iterations={max_iterations} ended ambiguity resolution while tracks still share "
            f"measurements in {len(capped)} of {len(results)} events, first in events[{capped[0]}]",
            RuntimeWarning,
            stacklevel=2,
        )
    return results


def _listed(name: str, values: Any) -> list[Any]:
    if not isinstance(values, Iterable) or getattr(values, "ndim", None) == 0:
        raise TypeError(f"{name} must have an entry for each event, not be {type(values).__name__}")
    return list(values)


def _inputs(convert: Callable[..., dict[str, Any]], events: list[Any], **columns: Any) -> list[Any]:
    """Return the arrays of all events in one list. Each column has an entry for each event."""
    table = [events]
    for name, column in columns.items():
        table.append([None] * len(events) if column is None else _listed(name, column))
        if len(table[-1]) != len(events):
            raise ValueError(
                f"{name} has {len(table[-1])} entries, but there are {len(events)} events"
            )
    inputs: list[Any] = []
    for i, row in enumerate(zip(*table, strict=True)):
        try:
            inputs.append(convert(*row))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"events[{i}]: {error}") from None
    return inputs


def _graph_inputs(event: Any, hit_ids: ArrayLike | None) -> dict[str, Any]:
    if not isinstance(event, (tuple, list)):
        if isinstance(event, Event):
            return event_inputs(event, None, None, hit_ids)
        raise TypeError(
            f"expected (edge_index, scores, radius) or an Event, not {type(event).__name__}; "
            "see read_event"
        )
    if len(event) != 3:
        raise ValueError(f"expected (edge_index, scores, radius), not {len(event)} items")
    return event_inputs(event[0], event[1], event[2], hit_ids)
