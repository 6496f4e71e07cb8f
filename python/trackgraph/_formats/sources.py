"""Where each event of a folder or of a table comes from."""

from __future__ import annotations

import contextlib
import dataclasses
import sys
from pathlib import Path
from typing import Any, Protocol

from trackgraph._formats import (
    acorn,
    acts_truth,
    disk,
    event_checks,
    input_files,
    naming,
    tables,
    trackml,
)
from trackgraph._formats.event_tables import EventTable
from trackgraph._formats.input_files import InputFile
from trackgraph._formats.options import EventOptions
from trackgraph._formats.tables import Tables
from trackgraph._formats.vocabulary import EDGES
from trackgraph._tracking.event import Event


class Source(Protocol):
    """One event that has not been read yet."""

    @property
    def name(self) -> str:
        """The event's name, which no other event of the same folder or table has."""

    @property
    def label(self) -> str:
        """What to call it in a list of failures."""

    @property
    def options(self) -> EventOptions:
        """How it is read."""

    def read(self) -> Event:
        """Read it."""

    def files(self) -> list[InputFile] | None:
        """Return the files that it is read from, or None if any of it is in memory.

        This raises ValueError if they have changed since the event was found.
        """


def is_graph_file(path: Path) -> bool:
    """Tell whether a file is named as PyTorch's are."""
    return disk.plain_suffix(path) in (".pyg", ".pt")


def read_one(source: Any, edges: Any, options: EventOptions) -> Event:
    """Read a file, a table or a graph that holds one event."""
    pyg = sys.modules.get("torch_geometric.data")
    is_path = isinstance(source, Path)
    if not (is_graph_file(source) if is_path else pyg and isinstance(source, pyg.Data)):
        event = tables.read(Tables.around(source, edges, options.truth), options)
        if event_checks.is_numbered(event, options):
            event_checks.refuse_shared_number(event, options, source if is_path else "source")
        return event
    if edges is not None or options.given().keys() - {"pt_unit", "truth", "allow_no_edges"}:
        raise ValueError("of the options, only pt_unit and truth are for acorn's graphs")
    if is_path:
        return acorn.read(source, options.pt_unit, options.truth)
    return acorn.from_fields(source.to_dict(), None, options.pt_unit, options.truth)


def with_truth(event: Event, options: EventOptions, origin: object) -> Event:
    """Return an event, unless the truth was demanded and it has none."""
    if options.truth and event.particle_id is None:
        raise ValueError(f"{origin} has no truth, in it or beside it, though truth=True")
    return event


@dataclasses.dataclass
class FileSource:
    """An event with files of its own."""

    name: str
    path: Path
    edges: Any  # a path, a table in memory, or None
    options: EventOptions

    def __post_init__(self) -> None:
        self._found = self._list_files()

    @property
    def label(self) -> str:
        return self.path.name

    def read(self) -> Event:
        try:
            event = read_one(self.path, self.edges, self.options)
        finally:
            self.files()  # If a file has changed, that explains any other error too.
        event.name = event.name or self.name
        event_checks.refuse_no_edges(event, self.options, self.path)
        return with_truth(event, self.options, self.path)

    def files(self) -> list[InputFile] | None:
        files = self._list_files()
        if files != self._found:
            different = set(files or ()) ^ set(self._found or ())
            raise input_files.changed(min((file.path for file in different), default=self.path))
        return files if self.edges is None or isinstance(self.edges, Path) else None

    def _list_files(self) -> list[InputFile] | None:
        """Return None if that fails. Reading the event then gives the reason, for it alone."""
        with contextlib.suppress(OSError, ValueError):
            roles = (r for r in naming.COMPANIONS if r != "edges" or self.edges is None)
            paths = [self.path, self.edges, *(naming.companion(self.path, r) for r in roles)]
            if naming.name_and_role(self.path)[1] != "hits":
                paths += acts_truth.Siblings(self.path, False).found.values()
            on_disk = dict.fromkeys(path for path in paths if isinstance(path, Path))
            return [file for path in on_disk for file in input_files.of_table(path, path.parent)]
        return None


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
        event_checks.refuse_shared_number(event, self.options, self.main.origin)
        edges = self.tables.get("edges", self.main)
        event_checks.refuse_no_edges(event, self.options, edges.origin)
        return event

    def compare_events(self) -> None:
        """Refuse events that have edges or truth, but no hits."""
        events = self.main.places.keys()
        for table in self.tables.values():
            if lost := table.places.keys() - events:
                raise ValueError(
                    f"{table.origin} has the event {min(lost)}, which {self.main.origin} lacks"
                )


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

    @property
    def options(self) -> EventOptions:
        return self.whole.options

    def read(self) -> Event:
        event = self.whole.read(self.number, self.name)
        return with_truth(event, self.options, self.whole.main.origin)

    def files(self) -> list[InputFile] | None:
        by_table = [table.files_of(self.number) for table in self.whole.tables.values()]
        return [file for files in by_table for file in files] if all(by_table) else None


def rows_of(whole: ManyEvents) -> list[Source]:
    """Return a source for each event, in the order of their numbers."""
    if isinstance(whole, TableSet):
        whole.compare_events()
    return [RowSource(whole, number) for number in whole.main.places]
