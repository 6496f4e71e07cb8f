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

from trackgraph._analysis.report import Report
from trackgraph._bridge import frame
from trackgraph._formats import disk, naming
from trackgraph._formats.events import Events
from trackgraph._formats.sources import FileSource, Source, is_graph_file
from trackgraph._interop.caller import warn
from trackgraph._interop.progress import with_bar
from trackgraph._scaling import cluster, stamps, store
from trackgraph._scaling.folder_result import FolderRun
from trackgraph._scaling.recipe import Recipe

_MOST_THREADS = 8  # Each holds an event, and more would only queue for the interpreter.


class Finished(NamedTuple):
    """An event whose output stands."""

    entry: store.Entry
    totals: store.Totals | None
    resumed: bool


class Failed(NamedTuple):
    """An event that has none."""

    label: str
    reason: str


def run(
    events: Events, output: object, recipe: Recipe, device: str, client: Any, progress: bool | None
) -> FolderRun:
    """Do the work of `process_folder`."""
    target, sources = disk.as_path("output", output).resolve(), events._sources
    finding = ("source", "edges", "name", "pattern")  # These show in the files that are read.
    options = {name: value for name, value in events._arguments.items() if name not in finding}
    job = functools.partial(_process, recipe, options | recipe.options(), target)
    files = [source.path for source in sources if isinstance(source, FileSource)]
    if client is None:
        # The events of one table are read in one pass, which more threads would only disturb.
        outcomes = _on_threads(
            functools.partial(job, device), sources, _MOST_THREADS if files else 1
        )
    else:
        cluster.check(client)
        outcomes = cluster.each(client, job, device, sources, _killed_worker)

    inputs = {file.parent for file in files or (sources[0].versions() if sources else ())}
    with store.claimed(target, inputs), contextlib.closing(outcomes):
        result = _gather(with_bar(outcomes, len(sources), "event", progress))
        store.sweep(target, result.files)
    return result


def _process(
    recipe: Recipe, options: dict[str, Any], output: Path, device: str, source: Source
) -> Finished | Failed:
    try:
        # Taken before reading, so that a file that changes meanwhile is done again next time.
        entry = store.Entry(output, source.name, stamps.stamp(options, source.versions()))
        is_graph = isinstance(source, FileSource) and is_graph_file(source.path)
        if entry.is_finished() and not (is_graph and entry.has_wrong_pt()):
            return Finished(entry, entry.totals(), resumed=True)
        tracks, report = recipe.apply(source, device)
    except Exception as error:
        # A missing library or a failing GPU, like a full disk below, is no fault of this event.
        if isinstance(error, ImportError) or type(error) is RuntimeError:
            raise
        return Failed(source.label, str(error) or type(error).__name__)
    entry.write(tracks, report)
    return Finished(entry, entry.totals(), resumed=False)


def _killed_worker(source: Source) -> Failed:
    return Failed(source.label, "every worker that tried it died, perhaps for lack of memory")


def _on_threads(
    job: Callable[[Any], Any], items: Iterable[Any], most: int
) -> Generator[Any, None, None]:
    """Yield job(item) for each item. Reading takes most of the time, and releases the GIL."""
    threads = 1 if most == 1 else frame.threads or min(pa.cpu_count(), most)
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
        # The events in hand must end before the output is unlocked for another run.
        pool.shutdown(cancel_futures=True)


def _gather(outcomes: Iterable[Finished | Failed]) -> FolderRun:
    """Return a result that does not depend on the order in which the events ended."""
    finished, failed = [], {}
    for outcome in outcomes:
        if isinstance(outcome, Failed):
            failed[outcome.label] = outcome.reason
        else:
            finished.append(outcome)
    finished.sort(key=lambda event: naming.natural_order(event.entry.name))
    return FolderRun(
        {event.entry.name: event.entry.path(store.TRACKS) for event in finished},
        {label: failed[label] for label in sorted(failed, key=naming.natural_order)},
        sum(event.resumed for event in finished),
        _summed_report(finished),
    )


def _summed_report(finished: list[Finished]) -> Report | None:
    totals = [event.totals for event in finished if event.totals is not None]
    if not totals:
        return None
    if unjudged := [event.entry.name for event in finished if event.totals is None]:
        warn(
            f"{len(unjudged)} of {len(finished)} events have no truth, and are left out of the "
            f"report; the first is {unjudged[0]}"
        )
    entries = [event.entry for event in finished if event.totals is not None]
    rows: dict[str, list[Any]] = {
        kind: [store.StoredRows(entry, kind) for entry in entries]
        for kind in (store.PARTICLES, store.MATCHES)
    }
    return Report._of(
        totals[0].settings,
        {name: sum(event.counts[name] for event in totals) for name in totals[0].counts},
        (math.fsum(e.weights[0] for e in totals), math.fsum(e.weights[1] for e in totals)),
        list(zip(rows[store.PARTICLES], rows[store.MATCHES], strict=True)),
    )
