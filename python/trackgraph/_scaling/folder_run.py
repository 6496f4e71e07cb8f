"""Runs the events of a folder on threads or on a cluster, and gathers what became of them."""

from __future__ import annotations

import collections
import contextlib
import functools
import math
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from trackgraph._analysis.report import COUNTS, Report
from trackgraph._bridge import checks, frame
from trackgraph._formats import disk
from trackgraph._interop.progress import with_bar
from trackgraph._scaling import cluster, sources, store
from trackgraph._scaling.folder import FolderRun
from trackgraph._scaling.recipe import Recipe

_MOST_THREADS = 8  # Each holds an event, and more would only queue for the interpreter.


class Finished(NamedTuple):
    """An event whose output stands."""

    entry: store.Entry
    totals: store.Totals | None
    resumed: bool


class Failed(NamedTuple):
    """An event that has none."""

    source: Path
    reason: str


def run(
    folder: object,
    output: object,
    pattern: str | None,
    recipe: Recipe,
    device: str,
    client: Any,
    progress: bool | None,
) -> FolderRun:
    """Do the work of `process_folder`."""
    # A cluster's client needs no GPU of its own.
    recipe.check(device if client is None else "cpu")
    pattern = None if pattern is None else checks.text("pattern", pattern)
    events = sources.find(disk.as_path("folder", folder).resolve(), pattern)
    target = disk.as_path("output", output).resolve()
    job = functools.partial(_process, recipe, target)
    if client is None:
        outcomes = _on_threads(functools.partial(job, device), events.items())
    else:
        cluster.check(client)
        outcomes = cluster.each(client, job, device, list(events.items()), _killed_workers)

    store.prepare(target, events.values())
    with contextlib.closing(outcomes):
        result = _gather(with_bar(outcomes, len(events), "event", progress))
    store.sweep(target, result.files)
    return result


def _process(
    recipe: Recipe, output: Path, device: str, event: tuple[str, Path]
) -> Finished | Failed:
    name, source = event
    try:
        # Taken before reading, so that a file that changes meanwhile is done again next time.
        stamp = store.stamp(vars(recipe), sources.fingerprint(source))
        entry = store.Entry(output, name, stamp)
        if entry.is_finished():
            return Finished(entry, entry.totals(), resumed=True)
        tracks, report = recipe.apply(source, device)
    except Exception as error:
        # A missing library or a failing GPU, like a full disk below, is no fault of this event.
        if isinstance(error, ImportError) or type(error) is RuntimeError:
            raise
        return Failed(source, str(error) or type(error).__name__)
    entry.write(tracks, report)
    return Finished(entry, entry.totals(), resumed=False)


def _killed_workers(event: tuple[str, Path]) -> Failed:
    return Failed(event[1], "every worker that tried it died, perhaps for lack of memory")


def _on_threads(job: Callable[[Any], Any], items: Iterable[Any]) -> Generator[Any, None, None]:
    """Yield job(item) for each item. Reading takes most of the time, and releases the GIL."""
    threads = frame.threads or min(pa.cpu_count(), _MOST_THREADS)
    pool = ThreadPoolExecutor(threads)
    ahead: collections.deque[Future[Any]] = collections.deque()
    try:
        for item in items:
            ahead.append(pool.submit(job, item))
            if len(ahead) > 4 * threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        # An interrupt does not wait for the events in hand, which end whole or not at all.
        pool.shutdown(wait=False, cancel_futures=True)


def _gather(outcomes: Iterable[Finished | Failed]) -> FolderRun:
    """Return a result that does not depend on the order in which the events ended."""
    finished, failed = [], {}
    for outcome in outcomes:
        if isinstance(outcome, Failed):
            failed[outcome.source.name] = outcome.reason
        else:
            finished.append(outcome)
    finished.sort(key=lambda event: event.entry.name)
    return FolderRun(
        {event.entry.name: event.entry.path(store.TRACKS) for event in finished},
        dict(sorted(failed.items())),
        sum(event.resumed for event in finished),
        _summed_report(finished),
    )


def _summed_report(finished: list[Finished]) -> Report | None:
    totals = [event.totals for event in finished if event.totals is not None]
    if not totals:
        return None
    entries = [event.entry for event in finished if event.totals is not None]
    rows: dict[str, list[Any]] = {
        kind: [store.StoredRows(entry, kind) for entry in entries]
        for kind in (store.PARTICLES, store.MATCHES)
    }
    return Report._of(
        totals[0].settings,
        {name: sum(event.counts[name] for event in totals) for name in COUNTS},
        (math.fsum(e.weights[0] for e in totals), math.fsum(e.weights[1] for e in totals)),
        rows[store.PARTICLES],
        rows[store.MATCHES],
    )
