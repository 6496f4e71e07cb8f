"""The names of an event's files: NAME-hits.csv, NAME-edges.csv and so on."""

from __future__ import annotations

import re
from pathlib import Path

from trackgraph._formats import disk

COMPANIONS = ("edges", "truth", "particles")
TABLE_ENDINGS = (".csv", ".parquet", ".arrow", ".feather", ".pq", ".tsv")
_ROLE_AND_ENDING = re.compile(
    r"[-_.]?(hits|edges|truth|particles|gnn-graph|spacepoints?)?(\.[a-z]+)?$", re.IGNORECASE
)


def name_and_role(path: Path) -> tuple[str, str]:
    """Return the event's name and what the file holds. Either may be empty."""
    name = disk.plain_name(path)
    parts = _ROLE_AND_ENDING.search(name)
    return (name[: parts.start()], (parts[1] or "").lower()) if parts else (name, "")


def companion(hits: Path, role: str) -> Path | None:
    """Return the file that is named like a file of hits, but for another role."""
    return _in_role(hits, role) if name_and_role(hits)[1] == "hits" else None


def hits_file(path: Path) -> Path:
    """Return the file of hits for the stem of an event's files, or for another of those files."""
    if not path.exists():
        return _table_at(Path(f"{path}-hits"), "") or path
    return (_in_role(path, "hits") if name_and_role(path)[1] in COMPANIONS else None) or path


def _in_role(path: Path, role: str) -> Path | None:
    name = disk.plain_name(path)
    if not (parts := _ROLE_AND_ENDING.search(name)):
        return None
    own, stem = parts[1], name[: parts.start(1)]
    alike = role.upper() if own.isupper() else role.title() if own.istitle() else role
    stems = (path.with_name(stem + spelling) for spelling in dict.fromkeys([alike, role]))
    return next(filter(None, (_table_at(stem, parts[2] or "") for stem in stems)), None)


def _table_at(stem: Path, ending: str) -> Path | None:
    """Return the table of a name, with the given ending if there are several."""
    for table in (Path(f"{stem}{end}") for end in dict.fromkeys([ending, *TABLE_ENDINGS])):
        if found := disk.existing(table):
            return found
        if table.is_dir() and next(table.rglob("*.parquet"), None):  # It was saved in parts.
            return table
    return None


def natural_order(name: object) -> list[str | int]:
    """Return a key that sorts event9 before event10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split("([0-9]+)", str(name)))]
