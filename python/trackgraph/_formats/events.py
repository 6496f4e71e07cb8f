"""Many events, each read when it is asked for."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

from trackgraph._bridge import checks
from trackgraph._formats.reading_options import ReadingOptions
from trackgraph._results import pickling
from trackgraph._results.summary import Summarised
from trackgraph._tracking.event import Event

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from trackgraph._formats.sources import Source


class Events(Summarised):
    """The result of `read_events`: a sequence that holds no events, but reads each on demand.

    A slice is again an Events. A pickle holds the paths and the options, not the files' contents.
    Reading an event raises ValueError if its files have changed since `read_events` was called.
    """

    __slots__ = ("_arguments", "_found", "_names")
    _arguments: dict[str, Any]  # of read_events
    _names: list[str]
    _found: list[Source] | None  # None after unpickling, until an event is wanted

    def __init__(self) -> None:
        raise TypeError("Events are the result of read_events")

    @classmethod
    def _of(cls, arguments: dict[str, Any], sources: list[Source]) -> Events:
        events = object.__new__(cls)
        events._arguments, events._found = arguments, sources
        events._names = [source.name for source in sources]
        return events

    @property
    def _sources(self) -> list[Source]:
        if self._found is None:
            by_name = {source.name: source for source in read_events(**self._arguments)._sources}
            if lost := [name for name in self._names if name not in by_name]:
                raise FileNotFoundError(f"{self._arguments['source']} has lost the event {lost[0]}")
            self._found = [by_name[name] for name in self._names]
        return self._found

    def _refuse_change(self) -> None:
        """Raise if the files of any event have changed."""
        for source in self._sources:
            source.files()

    @property
    def names(self) -> list[str]:
        """The name of each event. It is known without reading the event."""
        return list(self._names)

    def __len__(self) -> int:
        return len(self._names)

    @overload
    def __getitem__(self, index: int) -> Event: ...

    @overload
    def __getitem__(self, index: slice) -> Events: ...

    def __getitem__(self, index: int | slice) -> Event | Events:
        if isinstance(index, slice):
            return Events._of(self._arguments, self._sources[index])
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no event {index} among {len(self)}")
        return self._sources[index].read()

    def __iter__(self) -> Iterator[Event]:
        return (source.read() for source in self._sources)

    def __getstate__(self) -> dict[str, Any]:
        return {"format": pickling.FORMAT, "arguments": self._arguments, "names": self.names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        pickling.check_format(Events, state)
        self._arguments, self._names, self._found = state["arguments"], state["names"], None

    def _facts(self) -> dict[str, object]:
        ends = {"first": self._names[0], "last": self._names[-1]} if self else {}
        return {"events": len(self), **ends}


Sequence.register(Events)


def read_events(
    source: str | os.PathLike[str] | Any,
    edges: str | os.PathLike[str] | Any | None = None,
    *,
    name: str | None = None,
    pattern: str | None = None,
    **options: Unpack[ReadingOptions],
) -> Events:
    """Find the events in a folder or in a table, in the order of their numbers.

    An event is read when it is asked for, so memory does not grow with their number. Batches and
    `process_folder` take the result.

    Parameters
    ----------
    source : path or table
        A folder of any files that `read_event` reads, ACTS's Parquet output, or a table with a
        column such as event_id. A folder of Parquet parts is a table.
    edges : path or table, optional
        The edges of a table of hits, with a column of events too. Their rows count within an event.
    name : str, optional
        How the wanted files or folders end, such as ``"tracks_ckf"``, if there are several kinds.
    pattern : str, optional
        A glob that selects a folder's files, such as ``"event00*.pyg"``.
    allow_no_edges : bool
        By default, an event that has hits but an empty list of edges raises ValueError when it is
        read, since missing edges would lower the efficiency. Pass True if such events are real.
    **options
        The options of `read_event`. If the column of event numbers has an unusual name, give it as
        ``columns={"event": name}``.

    Examples
    --------
    >>> hits = {"event_id": [7, 7, 3], "r": [30.0, 70.0, 110.0]}
    >>> events = tg.read_events(hits)
    >>> events.names, events[1].radius.tolist()
    (['event000000003', 'event000000007'], [30.0, 70.0])
    """
    from trackgraph._formats import blocks, disk, folders
    from trackgraph._formats.options import EventOptions

    if unknown := sorted(options.keys() - ReadingOptions.__annotations__.keys()):
        raise TypeError(f"read_events has no option {unknown[0]!r}")
    checked = EventOptions.of(**options)
    # The events are read later, perhaps from another working directory.
    source, edges = (
        disk.as_path("source", table).absolute() if blocks.is_path(table) else table
        for table in (source, edges)
    )
    choice = {
        key: checks.text(key, v)
        for key, v in {"name": name, "pattern": pattern}.items()
        if v is not None
    }
    if len(choice) > 1:
        raise ValueError("give either name or pattern")
    sources = folders.find(source, edges, name, pattern, checked)
    return Events._of({"source": source, "edges": edges, **choice, **checked.given()}, sources)
