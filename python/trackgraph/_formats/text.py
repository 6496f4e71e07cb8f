"""Delimited text, as people and spreadsheets save it."""

from __future__ import annotations

import codecs
import csv
import functools
import itertools
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from trackgraph._bridge.memory import afford

_DELIMITERS = ";\t|, "  # Between the first three, a comma may be a decimal mark.
_LINES_SEARCHED = 100  # for the first row, after any opening comments
_MEMORY_PER_BYTE = 8  # for copies of the text, its fields and their numbers
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_COMMENT = r"(?:#(?!N/A|[A-Z/0]+[!?])|%|//)"  # A spreadsheet's #N/A or #REF! is a damaged row.
_EMPTY_OR_COMMENT = re.compile(rf'\n(?:[ \t,;"]*|[ \t"]*{_COMMENT}[^\n]*)(?=\n)')
_COMMENT_MARK = re.compile(rf"^\s*{_COMMENT}+\s*")


class Layout(NamedTuple):
    """How a text is a table."""

    delimiter: str
    header: list[str] | None
    lines_before: int  # the first row


class Rows(NamedTuple):
    """A text's fields as strings, and the means to say where they stood."""

    columns: list[pa.ChunkedArray]
    layout: Layout
    body: str  # every line after the layout's lines_before, emptied unless it is a row

    def line_of(self, row: int) -> int:
        """Return the number of a row's line in the file."""
        return next(
            itertools.islice(numbered_lines(self.body, self.layout.lines_before), row, None)
        )[0]


def decode(raw: bytes) -> str:
    """Return text whose every line ends in a line feed."""
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Other encodings differ only in titles and comments.
    text = raw.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a") + "\n"


def without_comments(text: str) -> str:
    """Empty the lines that hold only a comment or only delimiters."""
    return _EMPTY_OR_COMMENT.sub("\n", "\n" + text)[1:]


def numbered_lines(text: str, lines_before: int = 0) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not empty, with their numbers."""
    return ((n, line) for n, line in enumerate(text.split("\n"), lines_before + 1) if line)


def normal_name(name: str) -> str:
    """Return what ``hit_id``, ``Hit ID`` and ``hitId`` have in common."""
    return re.sub(r"[\s_-]", "", name).lower()


def read_rows(path: Path, raw: bytes, expected: Collection[str]) -> Rows:
    """Split a text into columns. The `expected` names, in normal form, help to find its header."""
    afford(path, _MEMORY_PER_BYTE * len(raw))
    text = decode(raw)
    if "\0" in text:
        raise ValueError(f"{path}: this is not text, Parquet or Arrow IPC")
    uncommented = without_comments(text)
    layout = _find_layout(path, text, uncommented, expected)
    body = uncommented.split("\n", layout.lines_before)[-1]
    if layout.delimiter == " ":
        body = re.sub(r"[ \t]+", " ", body).replace("\n ", "\n").replace(" \n", "\n").lstrip(" ")
    first = re.search(r".+", body)
    if first is None:
        return Rows([pa.chunked_array([], pa.string()) for _ in layout.header or ()], layout, body)

    fields = _split(first[0], layout.delimiter)
    width = len(layout.header or fields)
    if len(fields) > width and not any(fields[width:]):
        width = len(fields)  # The rows end in a delimiter, and the header does not.
    names = [str(i) for i in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode()),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=layout.delimiter),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        raise _explain(path, body, layout, width, str(error)) from None
    if '"' in body and table.num_rows != sum(1 for _ in numbered_lines(body)):
        raise _explain(path, body, layout, width, "a quoted field spans several lines")
    return Rows(table.columns, layout, body)


def _explain(path: Path, body: str, layout: Layout, width: int, otherwise: str) -> ValueError:
    for number, line in numbered_lines(body, layout.lines_before):
        if line.count('"') % 2:
            return ValueError(f"{path}, line {number}: a quote is not closed")
        if (found := len(_split(line, layout.delimiter))) != width:
            return ValueError(f"{path}, line {number}: there are {found} fields, and not {width}")
    return ValueError(f"{path}: {otherwise}")


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = " ".join(line.split())
    try:
        return [field.strip() for field in next(csv.reader([line], delimiter=delimiter), [])]
    except csv.Error:
        return [line]


def _find_layout(path: Path, text: str, uncommented: str, expected: Collection[str]) -> Layout:
    """Find the first row of numbers, and take the likeliest line above it as the header."""
    opening_comments = len(uncommented) - len(uncommented.lstrip("\n"))
    lines = text.split("\n", opening_comments + _LINES_SEARCHED)[:-1]
    first, delimiter = _first_row(lines)
    width = len(_split(lines[first], delimiter)) if delimiter else None

    headers = {}
    for number, line in enumerate(lines[:first], 1):
        for mark in delimiter or _DELIMITERS:
            names = _split(_COMMENT_MARK.sub("", line), mark)
            known = len({normal_name(name) for name in names}.intersection(expected))
            is_live, fits = not _COMMENT_MARK.match(line), len(names) == width
            is_named = known > 1 or (known == len(names) == 1 and not delimiter)
            # A line as wide as the rows must not pass for a title: it may be a damaged row.
            if (is_named and (is_live or fits)) or (is_live and fits and all(names)):
                headers[is_named, is_live, fits, known, -number] = Layout(mark, names, number)
    if headers:
        return headers[max(headers)]
    if not delimiter:
        raise ValueError(f"{path}: there is no table here, with a header or with rows of numbers")
    return Layout(delimiter, None, first)


def _first_row(lines: list[str]) -> tuple[int, str]:
    """Return where the rows of numbers begin and their delimiter, or the end and nothing."""

    def numbers_in_row(line: str, delimiter: str) -> int:
        fields = _split(line, delimiter)
        numbers = sum(bool(_NUMBER.fullmatch(field)) for field in fields)
        is_row = numbers > 1 and 2 * numbers > sum(map(bool, fields))
        return numbers if is_row and not _COMMENT_MARK.match(line) else 0

    # A title may have numbers in it, so the last row is the one to trust.
    for line in reversed(lines):
        mark = max(_DELIMITERS, key=functools.partial(numbers_in_row, line))
        if numbers_in_row(line, mark):
            return next(n for n, row in enumerate(lines) if numbers_in_row(row, mark)), mark
    return len(lines), ""
