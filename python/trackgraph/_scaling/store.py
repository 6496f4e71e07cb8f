"""The output folder. Each file carries a stamp that says what it was made from, and how.

An event is finished if all of its files are whole and bear the stamp that it would get now. So the
files are their own record, and there is no journal that could disagree with them.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from trackgraph._analysis.report import Report
from trackgraph._formats import columnar, disk
from trackgraph._formats.tracks import as_columns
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
        return self.output / kind / f"{self.name}.parquet"

    def is_finished(self) -> bool:
        """Tell whether they can stand. Raise if one of them is not ours to replace."""
        current = {kind for kind in KINDS if self._stamp_of(kind) == self.stamp}
        return TRACKS in current and (len(current) == len(KINDS) or self.totals() is None)

    def totals(self) -> Totals | None:
        """Return the totals of a finished event, or None if it has no truth."""
        stored = json.loads(pq.read_schema(self.path(TRACKS)).metadata[_TOTALS_KEY])
        return None if stored is None else Totals(**stored)

    def write(self, tracks: Tracks, report: Report | None) -> None:
        """Write them, each under a temporary name first."""
        totals = None
        if report is not None:
            totals = Totals(report._settings, report._counts, report._weights)._asdict()
            self._write(PARTICLES, report._particles[0], {})
            self._write(MATCHES, report._tracks[0], {})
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
        with self._open() as file:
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
        file = pq.ParquetFile(path)
        if (file.schema_arrow.metadata or {}).get(_STAMP_KEY) != self._entry.stamp:
            file.close()
            raise ValueError(f"{path} has been replaced since the run that made this report")
        return file


def stamp(options: dict[str, Any], inputs: dict[str, list[int]]) -> bytes:
    """Return the stamp of output that is made with these options from these files."""
    return json.dumps({"options": options, "inputs": inputs}, sort_keys=True).encode()


def prepare(output: Path, sources: Collection[Path]) -> None:
    """Make the folders, unless they hold the input."""
    folders = [output / kind for kind in KINDS]
    if shared := {source.parent for source in sources} & {f.resolve() for f in folders}:
        raise ValueError(f"the output would be written among the events in {shared.pop()}")
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)


def sweep(output: Path, finished: Collection[str]) -> None:
    """Remove the temporary files that killed processes left of events that are now finished."""
    for kind in KINDS:
        for path in (output / kind).glob(".*.parquet.*.tmp"):
            if path.name[1:].rpartition(".parquet.")[0] in finished:
                path.unlink(missing_ok=True)
