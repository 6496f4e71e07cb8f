"""Runs the events of a folder on threads or on a cluster.

An event goes through three steps: it is loaded unless its output is current, its tracks are built
and encoded, and they are saved. Each step passes on what needs no more work from it.
"""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import errno
import functools
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from trackgraph._bridge import frame
from trackgraph._formats.events import Events
from trackgraph._formats.sources import FileSource, RowSource, Source
from trackgraph._interop.progress import with_bar
from trackgraph._scaling import cluster, output_folder, stamps, store
from trackgraph._scaling.folder_result import FolderRun
from trackgraph._scaling.outcomes import Failed, Finished, gather
from trackgraph._scaling.recipe import Recipe
from trackgraph._tracking.event import Event

_MOST_THREADS = 8  # Each holds an event, and more would only queue for the interpreter.


class _Loaded(NamedTuple):
    entry: store.Entry
    label: str
    event: Event


class _Built(NamedTuple):
    entry: store.Entry
    totals: store.Totals | None
    files: dict[str, bytes]


class _Faulty(NamedTuple):
    entry: store.Entry
    failure: Failed
    # False if the input could not be compared with the old output, which may then still be right.
    is_outdated: bool


def run(
    events: Events,
    output: Path,
    recipe: Recipe,
    *,
    device: str,
    client: Any,
    progress: bool | None,
    overwrite: bool,
) -> FolderRun:
    """Do the work of `process_folder`."""
    if client is not None:
        cluster.check(client)
    sources = events._sources
    if not sources:
        return gather([])
    reading = {"name": events._arguments.get("name"), **dataclasses.asdict(sources[0].options)}
    settings = stamps.as_stored({"reading": reading, **recipe.options()})
    job = _Job(recipe, settings, output, device, client)
    with output_folder.claimed(output, _folders_of(sources)):
        takeover = output_folder.Takeover(output, events, settings, overwrite)
        with contextlib.closing(_outcomes(job, sources, takeover)) as outcomes:
            result = gather(with_bar(outcomes, len(sources), "event", progress))
        output_folder.sweep(output, events.names)
    return result


def _folders_of(sources: list[Source]) -> set[Path]:
    if isinstance(sources[0], RowSource):
        return {f.path.parent for table in sources[0].whole.tables.values() for f in table.files}
    return {source.path.parent for source in sources if isinstance(source, FileSource)}


def _outcomes(
    job: _Job, sources: list[Source], takeover: output_folder.Takeover
) -> Generator[Finished | Failed, None, None]:
    # Older results are removed only once an event has succeeded. So a mistake in the call, such
    # as the wrong name of a column, costs the user nothing.
    held: list[Any] = []
    while takeover.outdated and (not held or isinstance(held[-1], _Faulty)):
        if len(held) == len(sources):
            yield from (faulty.failure for faulty in held)
            return
        held += job.each([sources[len(held)]], saving=False)
    takeover.carry_out()
    yield from map(_save, held)
    yield from job.each(sources[len(held) :], saving=True)


@dataclasses.dataclass(frozen=True)
class _Job:
    """What is the same for all events of a run."""

    recipe: Recipe
    settings: dict[str, Any]
    output: Path
    device: str
    client: Any

    def each(self, sources: list[Source], saving: bool) -> Iterator[Any]:
        """Yield what becomes of each event, on threads or on the cluster."""
        work = functools.partial(dataclasses.replace(self, client=None)._process, saving)
        # The events of one table are read in one pass, by one thread of this process.
        is_table = any(isinstance(source, RowSource) for source in sources[:1])
        if self.client is None:
            threads = 1 if is_table else _MOST_THREADS
            return _on_threads(functools.partial(work, self.device), sources, threads)
        items = map(self._load, sources) if is_table else sources
        if_fatal = functools.partial(self._killed_workers, saving)
        return cluster.each(self.client, work, self.device, items, if_fatal, are_large=is_table)

    def _process(self, saving: bool, device: str, item: Any) -> Any:
        if isinstance(item, (FileSource, RowSource)):
            item = self._load(item)
        if isinstance(item, _Loaded):
            item = self._build(item, device)
        return _save(item) if saving else item

    def _load(self, source: Source) -> Finished | _Loaded | _Faulty:
        entry, is_outdated = self._entry(source.name, None), False
        try:
            entry = self._entry(source.name, stamps.inputs_of(source))
            if header := entry.finished():
                return Finished(entry, header.totals, resumed=True)
            is_outdated = True
            return _Loaded(entry, source.label, source.read())
        except Exception as error:
            return _Faulty(entry, _failure(source.label, error), is_outdated)

    def _build(self, loaded: _Loaded, device: str) -> _Built | _Faulty:
        try:
            tracks, report = self.recipe.apply(loaded.event, device)
        except Exception as error:
            return _Faulty(loaded.entry, _failure(loaded.label, error), is_outdated=True)
        return _Built(loaded.entry, *loaded.entry.encode(tracks, report))

    def _entry(self, name: str, inputs: str | None) -> store.Entry:
        return store.Entry(self.output, name, stamps.Stamp(self.settings, inputs))

    def _killed_workers(self, saving: bool, item: Any) -> Any:
        if not isinstance(item, (Finished, _Faulty)):
            entry = item.entry if isinstance(item, _Loaded) else self._entry(item.name, None)
            reason = "every worker that tried it died, perhaps for lack of memory"
            item = _Faulty(entry, Failed(item.label, reason), isinstance(item, _Loaded))
        return _save(item) if saving else item


def _failure(label: str, error: Exception) -> Failed:
    # A missing library, a failing GPU or a full disk is no fault of this event, and ends the run.
    is_full = getattr(error, "errno", None) == errno.ENOSPC
    if isinstance(error, ImportError) or type(error) is RuntimeError or is_full:
        raise error
    return Failed(label, str(error) or type(error).__name__)


def _save(item: Finished | _Built | _Faulty) -> Finished | Failed:
    """Write an event's files. An error here, such as a full disk, ends the run."""
    if isinstance(item, _Built):
        item.entry.replace(item.files)
        return Finished(item.entry, item.totals, resumed=False)
    if isinstance(item, Finished):
        item.entry.path(store.FAILED).unlink(missing_ok=True)
        return item
    if item.is_outdated:
        item.entry.replace({})
    item.entry.write_failure(*item.failure)
    return item.failure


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
