"""Finds the events in a folder."""

from __future__ import annotations

from pathlib import Path

from trackgraph._formats import disk, naming


def find(folder: Path, pattern: str | None) -> dict[str, Path]:
    """Return the file to read for each event, in the order of their names."""
    if not folder.is_dir():
        raise FileNotFoundError(f"there is no folder {folder}")
    if pattern and (Path(pattern).is_absolute() or not Path(pattern).parts):
        raise ValueError(f"pattern is {pattern!r}, but must name files within the folder")
    sources: dict[str, Path] = {}
    for path in folder.glob(pattern or "*"):
        if path.name.startswith(".") or path.is_dir() or not (pattern or _is_event(path)):
            continue
        source = naming.hits_file(path)
        name = naming.name_and_role(source)[0] or "event"
        if sources.setdefault(name, source) != source:
            raise ValueError(
                f"{sources[name]} and {source} are both the event {name}; choose with pattern="
            )
    if not sources:
        wanted = repr(pattern) if pattern else "NAME.pyg or NAME-hits.*; name others with pattern="
        raise FileNotFoundError(f"{folder} has no file like {wanted}")
    return dict(sorted(sources.items()))


def _is_event(path: Path) -> bool:
    # Edges count, so that an event whose hits are missing is reported.
    return disk.plain_suffix(path) == ".pyg" or naming.name_and_role(path)[1] in ("hits", "edges")


def fingerprint(source: Path) -> dict[str, list[int]]:
    """Return the size and the time of last change of each of an event's files."""
    paths = [source, *(naming.companion(source, role) for role in naming.COMPANIONS)]
    stats = {path.name: path.stat() for path in paths if path is not None}
    return {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}
