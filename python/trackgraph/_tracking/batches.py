"""Many events in one call."""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TYPE_CHECKING, Any

from trackgraph._bridge import checks, engine
from trackgraph._interop.arrays import ArrayLike
from trackgraph._interop.caller import warn
from trackgraph._interop.keywords import takes
from trackgraph._interop.origins import Origin, origin_of
from trackgraph._tracking import pyg_batch
from trackgraph._tracking.ambiguity import (
    Resolution,
    candidate_inputs,
    resolution_of,
    resolve_ambiguities,
    resolve_options,
)
from trackgraph._tracking.builder_choice import Builder, DWalkOptions, WholeChain
from trackgraph._tracking.building import builder_options, dwalk, event_inputs
from trackgraph._tracking.event import Event
from trackgraph._tracking.tracks import Tracks

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Events that are read on demand go to the engine in groups of this size, which limits the memory.
_LAZY_EVENTS_AT_ONCE = 32


def build_batch(
    events: Iterable[Any],
    builder: Callable[..., Any] = dwalk,
    *,
    hit_ids: Iterable[ArrayLike | None] | None = None,
    device: str = "auto",
    **options: Any,
) -> list[Any]:
    """Run a track builder on many events at once, with the same results as single calls.

    Parameters
    ----------
    events, hit_ids, device
        As in `dwalk_batch`.
    builder : function
        `dwalk`, `walkthrough`, `component_tracks`, `junction_removal` or `resolve_ambiguities`, or
        a `TrackFinder`. A function of your own is called with one event after another.
    **options
        The builder's options, which apply to all events.

    Returns
    -------
    list of Tracks, or of Resolution

    Examples
    --------
    >>> chain = [[0, 1], [1, 2]], [0.9, 0.3], [10.0, 20.0, 30.0]
    >>> [tracks.to_list() for tracks in tg.build_batch([chain, chain], tg.walkthrough, th_min=0.2)]
    [[[0, 1, 2]], [[0, 1, 2]]]
    """
    chosen = Builder.of(builder, options)
    given: dict[str, Any] = {"device": checks.device(device)} | chosen.options
    if hit_ids is not None and "hit_ids" not in (chosen.defaults if chosen.is_ours else ()):
        raise TypeError("hit_ids is only for the library's track builders")
    if chosen.function is resolve_ambiguities:
        return resolve_ambiguities_batch(events, **given)
    if isinstance(chosen.function, WholeChain):
        whole: Any = events
        events = whole.to_data_list() if pyg_batch.is_batch(events) else events
        return chosen.function._batch(events, given["device"])
    if not chosen.is_ours:
        return [chosen.run(event, device) for event in _iterable("events", events)]
    if pyg_batch.is_batch(events):
        events, own_ids = pyg_batch.split(events)
        hit_ids = own_ids if hit_ids is None else hit_ids
    settings = chosen.defaults | given
    device, _ = settings.pop("device"), settings.pop("hit_ids")
    build = functools.partial(_built, getattr(engine, f"{chosen.function.__name__}_batch"))
    options = builder_options(**settings)
    return in_calls(build, device, options, _graph_inputs, events, hit_ids=hit_ids)


@takes(DWalkOptions)
def dwalk_batch(
    events: Iterable[Any],
    *,
    hit_ids: Iterable[ArrayLike | None] | None = None,
    device: str = "auto",
    **options: Unpack[DWalkOptions],
) -> list[Tracks]:
    """Run `dwalk` on many events at once. Each gets the same result as from a single call.

    On the CPU, the events are spread over the cores. On a GPU, each kernel launch works on as many
    events as fit its memory. Keeping one result does not keep the memory of the others. If an event
    is bad, the error gives its index.

    Parameters
    ----------
    events : sequence, the result of `read_events`, or a PyTorch Geometric Batch
        Each event is an `Event`, or a triple ``(edge_index, scores, radius)``.

        A Batch needs ``edge_index``, and ``edge_scores`` or ``scores``. Its hits are ordered by
        ``radius``, or else by r² + z² from ``hit_r`` and ``hit_z``, or from ``r`` and ``z``. Any
        ``hit_id`` gives their ids. You may assign, reorder or filter its edges and scores after
        batching. The row indices in each result count from that event's first hit.
    score_cut, th_min, th_add, min_hits, metric
        As in `dwalk`, for all events.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        "auto" picks one device for the whole batch. It leaves events that are on the host to the
        CPU if more than eight threads can share them. Each result lives where its event did.
    hit_ids : sequence of arrays, optional
        An array of hit ids for each event. With None in place of an array, that event uses its own
        ids, if it has any.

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
    return build_batch(events, dwalk, hit_ids=hit_ids, device=device, **options)


def resolve_ambiguities_batch(
    events: Iterable[Event | Tracks | ArrayLike],
    *,
    pvalue: Iterable[ArrayLike] | None = None,
    chi2: Iterable[ArrayLike] | None = None,
    ndf: Iterable[ArrayLike] | None = None,
    min_measurements: int = 3,
    max_shared: int = 1,
    max_iterations: int | None = None,
    track_ids: Iterable[ArrayLike] | None = None,
    device: str = "auto",
) -> list[Resolution]:
    """Run `resolve_ambiguities` on many events at once, with the same results as single calls.

    Two events never share a measurement, even if they use the same id. Keeping one result does not
    keep the memory of the others. If an event is bad, the error gives its index.

    On a GPU, events share kernel launches only with ``max_shared=1``, no `max_iterations`, and
    measurement ids from 0 to below 2**56. Other events have launches of their own, three at a time.

    Parameters
    ----------
    events : sequence, or the result of `read_events`
        Each event's candidates, in any form that `resolve_ambiguities` takes.
    pvalue, chi2, ndf, track_ids : sequence of arrays, optional
        One array for each event. They are not needed for an `Event` that has them.
    min_measurements, max_shared, max_iterations, device
        As in `resolve_ambiguities`, applied to each event separately.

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
    options = resolve_options(min_measurements, max_shared, max_iterations)
    columns = {"pvalue": pvalue, "chi2": chi2, "ndf": ndf, "track_ids": track_ids}
    results = in_calls(_resolved, device, options, candidate_inputs, events, **columns)
    if capped := [i for i, result in enumerate(results) if not result.converged]:
        warn(
            f"max_iterations={max_iterations} ended ambiguity resolution while tracks still share "
            f"measurements in {len(capped)} of {len(results)} events, first in events[{capped[0]}]",
            RuntimeWarning,
        )
    return results


def _built(run: Callable[..., Any], device: str, events: list[Any], options: Any) -> list[Tracks]:
    replies = run(device, events=events, options=options)
    return list(map(Tracks._built, replies, [event["hit_ids"] for event in events]))


def _resolved(device: str, events: list[Any], options: Any) -> list[Resolution]:
    replies = engine.resolve_batch(device, events=[inputs for inputs, _ in events], options=options)
    return list(map(resolution_of, replies, [candidates for _, candidates in events]))


def _iterable(name: str, values: Any) -> Iterable[Any]:
    if not isinstance(values, Iterable) or getattr(values, "ndim", None) == 0:
        raise TypeError(
            f"{name} must have an entry for each event, but is a {type(values).__name__}"
        )
    return values


def in_calls(
    run: Callable[..., list[Any]],
    device: str,
    options: dict[str, Any],
    convert: Callable[..., Any],
    events: Any,
    **columns: Any,
) -> list[Any]:
    """Return the engine's reply for each event. Each column has an entry for each event."""
    events = _iterable("events", events)
    at_once = None if isinstance(events, (list, tuple)) else _LAZY_EVENTS_AT_ONCE
    given = {name: list(_iterable(name, c)) for name, c in columns.items() if c is not None}
    if given and not isinstance(events, Sized):
        events = list(events)
    for name, column in given.items():
        if len(column) != len(events):
            raise ValueError(
                f"{name} has {len(column)} entries, but there are {len(events)} events"
            )

    origins: list[Origin] = []

    def inputs() -> Iterator[Any]:
        filled = (given.get(name, itertools.repeat(None)) for name in columns)
        for i, row in enumerate(zip(events, *filled, strict=False)):
            try:
                origins.append(origin_of(row))
                yield convert(*row)
            except (TypeError, ValueError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"events[{i}]: {error}") from None

    waiting = inputs()
    replies: list[Any] = []
    while True:
        group = list(itertools.islice(waiting, at_once))
        with _counting_from(len(replies)):
            replies += run(device, events=group, options=options)
        if len(group) != at_once:
            for reply, origin in zip(replies, origins, strict=True):
                reply._stamp = origin  # The events may come from different libraries.
            return replies
        del group  # so that it is freed before the next one is read


@contextlib.contextmanager
def _counting_from(first: int) -> Iterator[None]:
    """Correct the event's number in an error, since the engine saw only some of the events."""
    try:
        yield
    except (TypeError, ValueError, MemoryError) as error:
        text = re.sub(r"^events\[(\d+)\]", lambda i: f"events[{first + int(i[1])}]", str(error))
        error.args = (text,)
        raise


def _graph_inputs(event: Any, hit_ids: ArrayLike | None) -> dict[str, Any]:
    if not isinstance(event, (tuple, list)):
        if isinstance(event, Event):
            return event_inputs(event, None, None, hit_ids)
        raise TypeError(
            f"an event must be (edge_index, scores, radius) or an Event, "
            f"not {type(event).__name__}; see read_event"
        )
    if len(event) != 3:
        raise ValueError(f"an event must be (edge_index, scores, radius), not {len(event)} items")
    return event_inputs(event[0], event[1], event[2], hit_ids)
