"""What became of each event of a folder run, and the sum over them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from trackgraph._analysis.report import Report
from trackgraph._formats import naming
from trackgraph._interop.caller import warn
from trackgraph._scaling import store
from trackgraph._scaling.folder_result import FolderRun


class Finished(NamedTuple):
    """An event whose output is in the folder."""

    entry: store.Entry
    totals: store.Totals | None
    resumed: bool


class Failed(NamedTuple):
    """An event that has no current output."""

    label: str
    reason: str


def stored_in(output: Path) -> Iterator[Finished | Failed]:
    """Yield the outcomes that a folder holds. Raise if it is damaged, or mixes two settings."""
    if not (output / store.TRACKS).is_dir():
        raise FileNotFoundError(f"{output} is no output of process_folder: it has no folder tracks")
    failures = store.files_in(output, store.FAILED)
    yield from (Failed(*store.read_failure(path)) for path in failures.values())
    first = None
    for name, path in sorted(store.files_in(output, store.TRACKS).items()):
        if name in failures:
            continue
        stamp, totals = store.read_header(path)
        first = first or store.Entry(output, name, stamp)
        if stamp.options != first.stamp.options:
            raise ValueError(
                f"{output} mixes two settings: {first.name} was made with {first.stamp.options}, "
                f"and {name} with {stamp.options}; run process_folder on it again, or open single "
                "files with read_tracks"
            )
        shared = stamp._replace(options=first.stamp.options)  # One copy serves all events.
        yield Finished(store.Entry(output, name, shared), totals, resumed=True)


def gather(outcomes: Iterable[Finished | Failed]) -> FolderRun:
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
