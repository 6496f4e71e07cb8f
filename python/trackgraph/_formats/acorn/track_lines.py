"""acorn's track files, which have a line of hit ids for each track."""

from __future__ import annotations

import re
from pathlib import Path

import pyarrow as pa

from trackgraph._formats.tables import file_io
from trackgraph._formats.tables.input_table import InputTable
from trackgraph._formats.tables.row_blocks import Block
from trackgraph._interop.keywords import Options
from trackgraph._tracking.tracks import Tracks

# For tracks that have no ids, we write row indices and put this comment first.
_INDICES_MARK = b"trackgraph.entries=rows"
_INDICES_NOTE = b"# %s (row indices because the hits have no ids)\n" % _INDICES_MARK
_BYTES_SEARCHED = 1000  # for that comment
_LINES_SEARCHED = 100  # for a header


def encode(tracks: Tracks) -> bytes:
    """Return the contents of a file."""
    lines = (" ".join(map(str, ids)) + "\n" for ids in tracks.to_arrow().to_pylist())
    return (_INDICES_NOTE if tracks.refer_to == "rows" else b"") + "".join(lines).encode()


def holds_indices(first_bytes: bytes) -> bool:
    """Tell whether a file begins with our comment, in UTF-8 or UTF-16."""
    return _INDICES_MARK in first_bytes[:_BYTES_SEARCHED].replace(b"\0", b"").lower()


def _opening(lines: Block) -> list[str]:
    cells = lines.columns[0][:_LINES_SEARCHED].cast(pa.large_binary()).to_pylist()
    return [cell.decode("ascii", "ignore") for cell in cells]


def is_table(path: Path, lines: Block) -> bool:
    """Tell whether a file's first lines are those of a table, and not lists of ids."""
    opening = "\n".join(_opening(lines))
    is_acts = file_io.plain_suffix(path) == ".csv" and (
        "prototracks" in path.name or "[" in opening
    )
    has_header = re.search(r"(track|measurements?|hit)[ _-]?id", opening, re.IGNORECASE)
    return bool(is_acts or has_header or (not opening and file_io.plain_suffix(path) == ".csv"))


def from_lines(lines: Block, options: Options) -> Tracks:
    words = [re.findall(r'[^\s,;"]+', line) for line in _opening(lines)]
    titles = next((i for i, line in enumerate(words) if not _is_title(line)), len(words))
    if titles and titles == len(lines):
        raise ValueError(f"{lines.origin}: no line is a list of hit ids")
    table = InputTable(lines.slice(titles, len(lines)), {"a hit id": ()}, options)
    table.assume(["a hit id"])
    return Tracks.from_offsets(*table.lists("a hit id"), refer_to="ids")


def _is_title(line: list[str]) -> bool:
    return not line or (line[0][0].isalpha() and 2 * sum(map(str.isdigit, line)) <= len(line))
