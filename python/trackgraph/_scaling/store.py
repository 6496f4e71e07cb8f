"""The output folder. Each file carries a stamp that says what it was made from, and how.

An event is finished if all of its files are whole and bear the stamp that it would get now. So the
files are their own record, and there is no journal that could disagree with them.
"""

from __future__ import annotations

import contextlib
import errno
import fcntl
import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from trackgraph._analysis.report import Report
from trackgraph._formats import columnar, disk
from trackgraph._formats.acorn_truth import SURELY_MEV_ABOVE
from trackgraph._formats.tracks import as_columns
from trackgraph._interop.caller import warn
from trackgraph._scaling import stamps
from trackgraph._tracking.tracks import Tracks

TRACKS, PARTICLES, MATCHES = KINDS = "tracks", "particles", "matches"
_STAMP_KEY, _TOTALS_KEY = b"trackgraph.stamp", b"trackgraph.totals"


class Totals(NamedTuple):
    """An event's report, without its rows."""

    settings: dict[str, object]
    counts: dict[str, int]
    weights: tuple[float, float]


class Entry(NamedTuple):
    """The files of one event."""

    output: Path
    name: str
    stamp: bytes

    def path(self, kind: str) -> Path:
        """Return where one of them belongs."""
        # A name from a table's column may have slashes in it, and must not lead out of the folder.
        return self.output / kind / f"{self.name.replace('/', '%2F')}.parquet"

    def is_finished(self) -> bool:
        """Tell whether they can stand. Raise if one of them is not ours to replace."""
        current = {kind for kind in KINDS if stamps.agree(self._stamp_of(kind), self.stamp)}
        return TRACKS in current and (len(current) == len(KINDS) or self.totals() is None)

    def has_wrong_pt(self) -> bool:
        """Tell whether 0.1.0 finished one of acorn's graphs, and took its GeV for MeV."""
        stored = self._stamp_of(PARTICLES)
        if stored is None or not stamps.is_old(stored):
            return False
        pt = StoredRows(self, PARTICLES).get("pt", np.zeros(0))
        return bool((pt > 0).any() and np.median(pt[pt > 0]) <= SURELY_MEV_ABOVE / 1000)

    def totals(self) -> Totals | None:
        """Return the totals of a finished event, or None if it has no truth."""
        stored = json.loads(pq.read_schema(self.path(TRACKS)).metadata[_TOTALS_KEY])
        return None if stored is None else Totals(**stored)

    def write(self, tracks: Tracks, report: Report | None) -> None:
        """Write them, each under a temporary name first."""
        totals = None
        if report is not None:
            totals = Totals(report._settings, report._counts, report._weights)._asdict()
            particles, matches = next(report._each_event())
            self._write(PARTICLES, particles, {})
            self._write(MATCHES, matches, {})
        self._write(TRACKS, as_columns(tracks), {_TOTALS_KEY: json.dumps(totals)})

    def _write(self, kind: str, columns: Mapping[str, Any], metadata: dict[bytes, Any]) -> None:
        contents = columnar.encode(columns, metadata | {_STAMP_KEY: self.stamp})
        disk.replace_contents(self.path(kind), contents)

    def _stamp_of(self, kind: str) -> bytes | None:
        try:
            schema = pq.read_schema(self.path(kind))
        except (OSError, pa.ArrowException):
            return None  # It is missing, or was cut short.
        metadata: dict[bytes, bytes] = schema.metadata or {}
        if _STAMP_KEY not in metadata or columnar.is_newer(schema):
            raise FileExistsError(
                f"{self.path(kind)} is in the way, and was written by something else or by a newer "
                "trackgraph; move it, or choose another output folder"
            )
        return metadata[_STAMP_KEY]


class StoredRows(Mapping[str, NDArray[Any]]):
    """One event's columns in a report, which stay on disk between uses."""

    __slots__ = ("_entry", "_kind")

    def __init__(self, entry: Entry, kind: str) -> None:
        self._entry, self._kind = entry, kind

    def __getitem__(self, name: str) -> NDArray[Any]:
        with self._open() as file, columnar.blaming(self._entry.path(self._kind)):
            if name not in file.schema_arrow.names:
                raise KeyError(name)
            values: NDArray[Any] = file.read([name], use_threads=False)[name].to_numpy()
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._names()

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __reduce__(self) -> Any:
        return dict, (dict(self),)  # A pickle must not depend on the output folder.

    def _names(self) -> list[str]:
        with self._open() as file:
            return list(file.schema_arrow.names)

    def _open(self) -> pq.ParquetFile:
        path = self._entry.path(self._kind)
        file = columnar.open_parquet(path)
        if not stamps.agree((file.schema_arrow.metadata or {}).get(_STAMP_KEY), self._entry.stamp):
            file.close()
            raise ValueError(f"{path} has been replaced since the run that made this report")
        return file


@contextlib.contextmanager
def claimed(output: Path, inputs: Collection[Path]) -> Iterator[None]:
    """Make the folders, unless they hold the input, and keep other runs out of them meanwhile."""
    folders = [output / kind for kind in KINDS]
    if shared := {folder.resolve() for folder in inputs} & {f.resolve() for f in folders}:
        raise ValueError(f"the output would be written among the events in {shared.pop()}")
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    # The system lets go of the lock when its process ends, so a killed run leaves none behind.
    with (output / ".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RuntimeError(
                f"{output} is in use by another process_folder; wait, or choose another output"
            ) from None
        except OSError as error:
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            warn(f"{output} cannot be locked, so start no other run on it")
        try:
            yield
        finally:
            # A process that was forked meanwhile shares the lock, and closing alone would keep it.
            with contextlib.suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_UN)


def sweep(output: Path, finished: Collection[str]) -> None:
    """Remove the temporary files that killed processes left of events that are now finished."""
    for kind in KINDS:
        for path in (output / kind).glob(".*.parquet.*.tmp"):
            if path.name[1:].rpartition(".parquet.")[0] in finished:
                path.unlink(missing_ok=True)
