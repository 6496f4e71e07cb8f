"""Finds the events in a folder or in a table."""

from __future__ import annotations

import dataclasses
import re
from pathlib import Path
from typing import Any

from trackgraph._formats import acts_layout, acts_parquet, acts_truth, columnar, disk, naming
from trackgraph._formats.options import EventOptions
from trackgraph._formats.sources import FileSource, Source, TableSet, is_graph_file, rows_of
from trackgraph._formats.tables import Tables

_ACORN_SETS = ("trainset", "valset", "testset")
_ACTS_KINDS = re.compile(r"spacepoints?|(?!proto)\w*tracks\w*", re.IGNORECASE)


def find(
    source: Any, edges: Any, name: str | None, pattern: str | None, options: EventOptions
) -> list[Source]:
    """Return a source for each event, in the order of their numbers."""
    if not isinstance(source, Path):
        return _in_table(source, edges, name, options)
    if not source.exists() and not naming.hits_file(source).exists():
        raise FileNotFoundError(f"there is no folder or file {source}")
    if pattern is None and edges is None and (run := acts_layout.tables_of(source, name)):
        return rows_of(acts_parquet.Run(run, options))
    if not source.is_dir() or edges is not None or naming.companion(source, "edges"):
        if is_graph_file(source):
            return [FileSource(naming.name_and_role(source)[0], source, edges, options)]
        return _in_table(source, edges, name or pattern, options)

    files = _matching(source, pattern) if pattern else _by_name(source, name)
    found = _sources(files, options)
    if not found and not (name or pattern):
        return _in_unnamed_tables(source, options)
    if not found:
        raise FileNotFoundError(f"{source} has no file like {pattern or name!r}")
    return _expanded(found)


def _expanded(found: list[FileSource]) -> list[Source]:
    """Return the events within a folder's only table, if it has several."""
    if len(found) == 1 and not is_graph_file(found[0].path) and _holds_many(found[0]):
        return _in_table(found[0].path, None, None, found[0].options)
    return list(found)


def _in_table(source: Any, edges: Any, name: str | None, options: EventOptions) -> list[Source]:
    if name is not None:
        raise ValueError(
            "name and pattern choose among the files of a folder, but this is one table"
        )
    whole = TableSet(Tables.around(source, edges, options.truth), options)
    if "event" not in whole.main.header and isinstance(source, Path) and source.is_file():
        return [FileSource(naming.name_and_role(source)[0] or "event", source, edges, options)]
    return rows_of(whole)


def _holds_many(source: FileSource) -> bool:
    """Tell whether a file is a table of several events. Any damage is left for its reader."""
    try:
        table = TableSet(Tables(source.path), source.options).main
        return "event" in table.header and len(table.places) > 1
    except ValueError:
        return False


def _files_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if path.name[0] != "." and not path.is_dir()]


def _matching(folder: Path, pattern: str) -> list[tuple[str, Path]]:
    if Path(pattern).is_absolute() or not Path(pattern).parts:
        raise ValueError(f"pattern is {pattern!r}, but must name files within the folder")
    files = (path for path in folder.glob(pattern) if path.name[0] != "." and not path.is_dir())
    found = list(dict.fromkeys(map(_named, files)))
    if len(dict(found)) == len(found):
        return found
    # Files in different folders may have one name, or none but their role.
    return [(_name_within(folder, path), path) for _, path in found]


def _name_within(folder: Path, path: Path) -> str:
    levels = [*path.relative_to(folder).parts[:-1], naming.name_and_role(path)[0]]
    return "-".join(filter(None, levels)) or "event"


def _named(path: Path) -> tuple[str, Path]:
    """Return the name of a file's event, and the file from which that event is read."""
    main = naming.hits_file(path)
    return naming.name_and_role(main)[0] or "event", main


def _by_name(folder: Path, name: str | None) -> list[tuple[str, Path]]:
    if name in _ACORN_SETS:
        return _by_name(folder / name, None) if (folder / name).is_dir() else []
    files = _files_in(folder)
    sets = [folder / part for part in _ACORN_SETS if (folder / part).is_dir()]
    found = _with_ending(files, name) if name else _usual(folder, files)
    if found or not sets:
        return found
    by_set = [(part.name, *event) for part in sets for event in _by_name(part, name)]
    is_unique = len({event for _, event, _ in by_set}) == len(by_set)
    return [(event if is_unique else f"{part}-{event}", path) for part, event, path in by_set]


def _with_ending(files: list[Path], name: str) -> list[tuple[str, Path]]:
    ending = re.compile(rf"(?P<event>.*?)[-_.]?{re.escape(name)}(\.\w+)?")
    matches = ((ending.fullmatch(disk.plain_name(path)), path) for path in files)
    return [(_event_of(path, parts["event"]), path) for parts, path in matches if parts]


def _event_of(path: Path, otherwise: str) -> str:
    parts = acts_truth.FILE_NAME.fullmatch(disk.plain_name(path))
    return parts["event"] if parts else otherwise or "event"


def _usual(folder: Path, files: list[Path]) -> list[tuple[str, Path]]:
    """Return acorn's graphs and tables of hits, or else the one kind of event that ACTS wrote."""
    roles = {path: naming.name_and_role(path)[1] for path in files}
    # Edges count, so that an event whose hits are missing is reported.
    own = [p for p in files if disk.plain_suffix(p) == ".pyg" or roles[p] in ("hits", "edges")]
    matches = (acts_truth.FILE_NAME.fullmatch(disk.plain_name(path)) for path in files)
    kinds = sorted({m["kind"] for m in matches if m and _ACTS_KINDS.fullmatch(m["kind"])})
    hits = [path for path in own if roles[path] == "hits"]
    has_own_hits = not _is_simulated(hits[0]) if hits else any(map(is_graph_file, own))
    if not kinds or has_own_hits:
        return list(map(_named, own))
    if len(kinds) > 1:
        raise ValueError(f"{folder} has events as {' and as '.join(kinds)}; choose one with name=")
    return _with_ending(files, kinds[0])


def _is_simulated(hits: Path) -> bool:
    """Tell ACTS's simulated hits, which are named as TrackML's measured ones are."""
    return b"deltapx" in next(disk.pieces(hits), b"")[:1000]


def _sources(files: list[tuple[str, Path]], options: EventOptions) -> list[FileSource]:
    paths: dict[str, Path] = {}
    for name, path in files:
        if paths.setdefault(name, path) != path:
            raise ValueError(
                f"{paths[name]} and {path} are both the event {name}; choose with name= or pattern="
            )
    # If one of ACTS's events has its truth, no other may drop out of the figures for lack of it.
    is_joined = (not acts_truth.Siblings(p, "spacepoint" in p.name).missing for p in paths.values())
    if options.truth is None and any(is_joined):
        options = dataclasses.replace(options, truth=True)
    names = sorted(paths, key=naming.natural_order)
    return [
        FileSource(name, paths[name], _edges_of(paths[name], options), options) for name in names
    ]


def _edges_of(path: Path, options: EventOptions) -> Path | None:
    """Return the edges beside ACTS's space points. Its own graph counts only if the user agrees."""
    name, role = naming.name_and_role(path)
    if not role.startswith("spacepoint"):
        return None
    if edges := naming.only_table(path.with_name(f"{name}-edges")):
        return edges
    is_agreed = options.edges_refer_to == "rows"
    return naming.only_table(path.with_name(f"{name}-gnn-graph")) if is_agreed else None


def _in_unnamed_tables(folder: Path, options: EventOptions) -> list[Source]:
    """Return the events of a table in Parquet parts, or else take each table for one event."""
    # A folder such as event_id=7 is a part of the table. Any other may be where the events are.
    folders = (path.name for path in sorted(folder.iterdir()) if path.is_dir())
    inner = ", ".join(name for name in folders if "=" not in name and name[0] not in "._")
    if not inner:
        if (
            columnar.parts_of(folder)
            and "event" in (whole := TableSet(Tables(folder), options)).main.header
        ):
            return rows_of(whole)
        files = [
            path for path in _files_in(folder) if disk.plain_suffix(path) in naming.TABLE_ENDINGS
        ]
        if found := _sources(list(map(_named, files)), options):
            return _expanded(found)
    raise FileNotFoundError(
        f"{folder} has no file like NAME.pyg, NAME-hits.* or ACTS's; choose others with name="
        + (f", or give one of its folders: {inner}" if inner else "")
    )
