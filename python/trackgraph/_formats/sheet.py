"""One table from a file or from memory, whose columns are found by name and checked on use."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from trackgraph._formats import columnar, disk, text, words
from trackgraph._formats.text import normal_name
from trackgraph._interop.arrays import as_array
from trackgraph._results.table import as_column, named_arrays
from trackgraph._tracking.hit_ids import find_ids

Vocabulary: TypeAlias = Mapping[str, Sequence[str]]  # a field's other names
Chosen: TypeAlias = Mapping[str, str | int]  # the user's column for a field


class Sheet:
    """A table whose errors give the file, the line or row, and the column."""

    def __init__(
        self,
        origin: str,
        names: Sequence[str] | None,
        columns: Sequence[pa.ChunkedArray],
        vocabulary: Vocabulary,
        chosen: Chosen,
        rows: text.Rows | None = None,
    ) -> None:
        self.origin, self.width, self.has_header = origin, len(columns), names is not None
        self._names = [*(names or ()), *[""] * (len(columns) - len(names or ()))]
        self._columns, self._vocabulary, self._rows = columns, vocabulary, rows
        self._chosen = {field: column for field, column in chosen.items() if field in vocabulary}
        self._used: set[int] = set()

    def __len__(self) -> int:
        return next(map(len, self._columns), 0)

    def __contains__(self, field: str) -> bool:
        return self._find(field) is not None

    def assume(self, fields: Sequence[str]) -> None:
        """Name the columns of a table without a header, if it has as many and the user has not."""
        if not self.has_header and not self._chosen and len(fields) == len(self._columns):
            self._names = list(fields)

    def name_of(self, field: str) -> str:
        """Return what the table calls a field."""
        return self._names[self._require(field)] or field

    def error(self, row: int, cause: str) -> ValueError:
        """Return an error about one row."""
        place = f"line {self._rows.line_of(row)}" if self._rows else f"row {row}"
        return ValueError(f"{self.origin}, {place}: {cause}")

    def lacks(self, field: str, what: str) -> ValueError:
        """Return an error about a missing column."""
        has = f"the columns {self._names}" if self.has_header else "no header"
        return ValueError(
            f"{self.origin}: there is no {what}, and the table has {has}; "
            f"say which it is with columns={{{field!r}: name or number}}"
        )

    def refuse_repeats(self, field: str, ids: NDArray[Any]) -> None:
        """Raise for the first row whose id has come before."""
        if len(repeats := np.flatnonzero(find_ids(ids, ids) != np.arange(len(ids)))):
            row = int(repeats[0])
            raise self.error(row, f"{self.name_of(field)} {ids[row]} is listed twice")

    def integers(self, field: str) -> NDArray[Any]:
        """Return a column of integers, none of which has been rounded on the way."""
        return self._integers(self.name_of(field), self._take(field), lambda entry: entry)

    def reals(self, field: str) -> NDArray[Any]:
        """Return a column of numbers. Text becomes float64."""
        name, column = self.name_of(field), self._take(field)
        if _is_text(column):
            column = words.reals(
                self._with_points(column), lambda row, cause: self.error(row, f"{name} {cause}")
            )
        return self._numpy(name, column)

    def flags(self, field: str) -> NDArray[Any]:
        """Return a column of booleans, which may be written as words or as numbers."""
        name, column = self.name_of(field), self._take(field)
        if _is_text(column):
            column = pc.replace_substring(pc.utf8_lower(column), "true", "1")
            column = pc.replace_substring(column, "false", "0")
        return self._integers(name, column, int).astype(bool)

    def lists(self, field: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the offsets and entries of a column of integer lists, such as ``[12,57,]``."""
        name, column = self.name_of(field), self._take(field)
        if _is_text(column):
            if (row := column.index("").as_py()) >= 0:
                raise self.error(row, f"{name} is missing")
            spaced = pc.utf8_trim_whitespace(pc.replace_substring_regex(column, r"[][,;\s]+", " "))
            no_entries = pa.scalar([], pa.list_(column.type))
            column = pc.if_else(pc.equal(spaced, ""), no_entries, pc.split_pattern(spaced, " "))
        if not hasattr(column, "value_lengths"):
            raise ValueError(f"{self.origin}: {name} holds {column.type}, and not lists of hits")
        offsets = np.zeros(len(column) + 1, np.int64)
        np.cumsum(as_array(name, column.value_lengths()), out=offsets[1:])  # type: ignore[arg-type]

        def row_of(entry: int) -> int:
            return int(np.searchsorted(offsets, entry, "right")) - 1

        return offsets, self._integers(name, column.flatten(), row_of)

    def others(self) -> dict[str, NDArray[Any]]:
        """Return the named columns that have not been asked for, as numbers where they are."""
        columns: dict[str, NDArray[Any]] = {}
        for i, name in enumerate(self._names):
            if name and i not in self._used:
                values = self._inferred(self._columns[i].combine_chunks())
                columns[f"{name}.{i}" if name in columns else name] = values
        return columns

    def _find(self, field: str) -> int | None:
        choice = self._chosen.get(field)
        if isinstance(choice, int):
            if not 0 <= choice < len(self._names):
                raise self.lacks(field, f"column {choice}")
            return choice
        taken = {normal_name(name) for name in self._chosen.values() if isinstance(name, str)}
        for name in [choice] if choice else [field, *self._vocabulary[field]]:
            found = [i for i, n in enumerate(self._names) if normal_name(n) == normal_name(name)]
            if not choice:
                found = [i for i in found if i not in self._chosen.values()]
                found = [] if normal_name(name) in taken else found
            if len(found) > 1:
                raise ValueError(
                    f"{self.origin}: the columns {found[0]} and {found[1]} are both called "
                    f"{name!r}; choose one with columns={{{field!r}: {found[0]}}}"
                )
            if found:
                return found[0]
        if choice:
            raise self.lacks(field, f"column {choice!r}")
        return None

    def _require(self, field: str) -> int:
        position = self._find(field)
        if position is None:
            raise self.lacks(field, f"column for {field}")
        return position

    def _take(self, field: str) -> pa.Array:
        position = self._require(field)
        self._used.add(position)
        column = self._columns[position].combine_chunks()
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        self._refuse_nulls(self.name_of(field), column, int)
        return pc.utf8_trim(column, ' \t\xa0"') if _is_text(column) else column

    def _refuse_nulls(self, name: str, column: pa.Array, row_of: Callable[[int], int]) -> None:
        if column.null_count:
            raise self.error(row_of(column.is_null().index(True).as_py()), f"{name} is missing")

    def _integers(self, name: str, column: pa.Array, row_of: Callable[[int], int]) -> NDArray[Any]:
        self._refuse_nulls(name, column, row_of)
        if _is_text(column):
            column = words.integers(
                self._with_points(column),
                lambda entry, cause: self.error(row_of(entry), f"{name} {cause}"),
            )
        values = self._numpy(name, column)
        if values.dtype.kind != "f":
            return values
        limit = 2.0 ** (np.finfo(values.dtype).nmant + 1)
        if len(bad := np.flatnonzero(~(abs(values) < limit) | (values != np.rint(values)))):
            cause = (
                f"{name} is {values[bad[0]]}, which is not an integer that a float holds exactly"
            )
            raise self.error(row_of(int(bad[0])), cause)
        return values.astype(np.int64)

    def _with_points(self, column: pa.Array) -> pa.Array:
        """Replace decimal commas. Beside points or between commas, they may mark thousands."""
        if self._rows is None or self._rows.layout.delimiter == ",":
            return column
        if pc.any(pc.match_substring(column, ".")).as_py():
            return column
        return pc.replace_substring(column, ",", ".")

    def _numpy(self, name: str, column: pa.Array) -> NDArray[Any]:
        try:
            return np.asarray(as_array(name, column))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{self.origin}: {error}") from None

    def _inferred(self, column: pa.Array) -> NDArray[Any]:
        if self._rows is not None:
            numbers = words.numbers(self._with_points(pc.utf8_trim_whitespace(column)))
            column = column if numbers is None else numbers
        is_numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        if is_numeric and not column.null_count:
            return self._numpy("", column)
        values: NDArray[Any] = column.to_numpy(zero_copy_only=False)
        return values


def open_sheet(name: str, source: Any, vocabulary: Vocabulary, chosen: Chosen) -> Sheet:
    """Open Parquet, Arrow IPC or delimited text by its contents, or a table in memory."""
    if not isinstance(source, (str, os.PathLike)):
        if not isinstance(source, Mapping) and not hasattr(source, "__arrow_c_stream__"):
            raise TypeError(f"{name} must be a path or a table, not {type(source).__name__}")
        if isinstance(source, Mapping):
            source = {key: _column(key, part) for key, part in named_arrays(name, source).items()}
        try:
            table = pa.table(source)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OverflowError) as error:
            raise ValueError(f"{name} is not a table: {error}") from None
        return Sheet(f"the table {name}", table.column_names, table.columns, vocabulary, chosen)
    path = disk.as_path(name, source)
    return sheet_in(path, disk.contents(path), vocabulary, chosen)


def _column(name: str, values: Any) -> Any:
    """Leave lists of hits as they are, since those of one entry each would pass for numbers."""
    is_lists = isinstance(values, list) and all(isinstance(row, list) for row in values)
    is_arrow = isinstance(values, (pa.Array, pa.ChunkedArray))
    return values if is_arrow or (is_lists and values) else as_column(name, values)


def sheet_in(path: Path, raw: bytes, vocabulary: Vocabulary, chosen: Chosen) -> Sheet:
    """Return the table in a file's contents."""
    if columnar.is_columnar(raw):
        table = columnar.decode(path, raw)
        return Sheet(str(path), table.column_names, table.columns, vocabulary, chosen)
    names = [*vocabulary, *(name for others in vocabulary.values() for name in others)]
    names += [name for name in chosen.values() if isinstance(name, str)]
    rows = text.read_rows(path, raw, set(map(normal_name, names)))
    return Sheet(str(path), rows.layout.header, rows.columns, vocabulary, chosen, rows)


def _is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))
