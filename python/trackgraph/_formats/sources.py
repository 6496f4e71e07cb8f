"""Where each event of a folder or of a table comes from."""

from __future__ import annotations

import dataclasses
import itertools
import sys
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from trackgraph._formats import acorn, acts_truth, columnar, disk, naming, tables, trackml
from trackgraph._formats.event_tables import EventTable
from trackgraph._formats.options import EventOptions
from trackgraph._formats.tables import Tables
from trackgraph._formats.vocabulary import EDGES
from trackgraph._interop.caller import warn
from trackgraph._interop.ids import find_ids
from trackgraph._tracking.event import Event


class Source(Protocol):
    """One event that has not been read yet."""

    @property
    def name(self) -> str:
        """The event's name, which no other event of the same folder or table has."""

    @property
    def label(self) -> str:
        """What to call it in a list of failures."""

    def read(self) -> Event:
        """Read it."""

    def versions(self) -> dict[Path, list[int]]:
        """Return the size and the time of last change of each file that it is read from."""


def is_graph_file(path: Path) -> bool:
    """Tell whether a file is named as PyTorch's are."""
    return disk.plain_suffix(path) in (".pyg", ".pt")


def read_one(source: Any, edges: Any, options: EventOptions) -> Event:
    """Read a file, a table or a graph that holds one event."""
    pyg = sys.modules.get("torch_geometric.data")
    is_path = isinstance(source, Path)
    if not (is_graph_file(source) if is_path else pyg and isinstance(source, pyg.Data)):
        return tables.read(Tables.around(source, edges, options.truth), options)
    if edges is not None or options.given().keys() - {"pt_unit", "truth"}:
        raise ValueError("of the options, only pt_unit and truth are for acorn's graphs")
    if is_path:
        return acorn.read(source, options.pt_unit, options.truth)
    return acorn.from_fields(source.to_dict(), None, options.pt_unit, options.truth)


def with_truth(event: Event, options: EventOptions, origin: object) -> Event:
    """Return an event, unless the truth was demanded and it has none."""
    if options.truth and event.particle_id is None:
        raise ValueError(f"{origin} has no truth, in it or beside it, though truth=True")
    return event


@dataclasses.dataclass(frozen=True)
class FileSource:
    """An event with files of its own."""

    name: str
    path: Path
    edges: Path | None
    options: EventOptions

    @property
    def label(self) -> str:
        return self.path.name

    def read(self) -> Event:
        event = read_one(self.path, self.edges, self.options)
        event.name = event.name or self.name
        return with_truth(event, self.options, self.path)

    def versions(self) -> dict[Path, list[int]]:
        files = [
            self.path,
            self.edges,
            *(naming.companion(self.path, r) for r in naming.COMPANIONS),
        ]
        if naming.name_and_role(self.path)[1] != "hits":
            files += acts_truth.Siblings(self.path, False).found.values()
        parts = (columnar.parts_of(file) if file.is_dir() else [file] for file in files if file)
        return {file: disk.version(file) for file in itertools.chain.from_iterable(parts)}


class TableSet:
    """A table of many events, with the tables of their edges and truth."""

    def __init__(self, found: Tables, options: EventOptions) -> None:
        self.options = options
        vocabularies = {
            "main": found.main_vocabulary,
            "edges": EDGES,
            "truth": dict.fromkeys(trackml.TRUTH_COLUMNS, ()),
            "particles": dict.fromkeys(trackml.PARTICLE_COLUMNS, ()),
        }
        self.tables = {
            role: EventTable(role.replace("main", "source"), table, vocabularies[role], options)
            for role, table in found._asdict().items()
            if table is not None
        }
        self.main = self.tables["main"]

    def read(self, number: int | str, name: str) -> Event:
        """Read one event."""
        rows = {role: table.rows_of(number) for role, table in self.tables.items()}
        event = tables.read(Tables(**rows), self.options, name)
        if (repeated := _id_of_two_hits(event)) is not None:
            warn(
                f"{self.main.origin}: in the event {number}, different hits have the id "
                f"{repeated}; if several events share that number, give each its own"
            )
        return event

    def compare_events(self) -> None:
        """Refuse events that have no hits, and warn of those that have no edges."""
        events = self.main.places.keys()
        for table in self.tables.values():
            if lost := table.places.keys() - events:
                raise ValueError(
                    f"{table.origin} has the event {min(lost)}, which {self.main.origin} lacks"
                )
        if (edges := self.tables.get("edges")) and (bare := events - edges.places.keys()):
            warn(
                f"{edges.origin} has no rows for {len(bare)} of {len(events)} events, which "
                f"therefore get no tracks; the first is {min(bare)}"
            )


def _id_of_two_hits(event: Event) -> int | None:
    """Find an id at two radii. A strip's can be, and a hit may have a row for each particle."""
    if event.hit_ids is None or "measurement_id_2" in event.columns:
        return None
    moved = np.abs(event.radius - event.radius[find_ids(event.hit_ids, event.hit_ids)]) > 0
    return int(event.hit_ids[moved][0]) if moved.any() else None


class ManyEvents(Protocol):
    """Tables from which any of their events can be read."""

    options: EventOptions
    main: EventTable
    tables: dict[str, EventTable]

    def read(self, number: int | str, name: str) -> Event:
        """Read one event."""


@dataclasses.dataclass(frozen=True)
class RowSource:
    """An event that has some rows of larger tables."""

    whole: ManyEvents
    number: int | str

    @property
    def name(self) -> str:
        return f"event{self.number:09}" if isinstance(self.number, int) else self.number

    @property
    def label(self) -> str:
        return self.name

    def read(self) -> Event:
        event = self.whole.read(self.number, self.name)
        return with_truth(event, self.whole.options, self.whole.main.origin)

    def versions(self) -> dict[Path, list[int]]:
        return {
            file: v for table in self.whole.tables.values() for file, v in table.versions.items()
        }


def rows_of(whole: ManyEvents) -> list[Source]:
    """Return a source for each event, in the order of their numbers."""
    if isinstance(whole, TableSet):
        whole.compare_events()
    return [RowSource(whole, number) for number in whole.main.places]
