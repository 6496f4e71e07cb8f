"""A table that a user gave us. Its columns are found by name, and checked when they are used."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from trackgraph._bridge import engine
from trackgraph._formats.tables import file_io, root_files, row_blocks
from trackgraph._formats.tables.column_names import EVENT, Vocabulary, normal_name
from trackgraph._formats.tables.root_tables import TreeTable
from trackgraph._formats.tables.row_blocks import Block
from trackgraph._interop.arrays import as_array
from trackgraph._interop.arrow_types import is_lists, is_text, plain
from trackgraph._interop.ids import find_ids, first_inexact
from trackgraph._interop.keywords import Options

# Gives the row of a value. The two differ where the values are the entries of lists.
RowOf: TypeAlias = Callable[[int], int]

_ROW_LABELS = ("", "Unnamed: 0")
_MISSING = ("", "na", "nan", "null", "none", "<na>")  # as pandas, R and databases write a null


class InputTable:
    """A table whose errors give the file, the line or row, and the column."""

    def __init__(self, block: Block, vocabulary: Vocabulary, options: Options) -> None:
        self.block, self.origin, self.has_header = block, block.origin, block.names is not None
        self.names = list(block.names or [""] * len(block.columns))
        self._vocabulary, self.options = {**vocabulary, **EVENT}, options
        chosen = options.get("columns", {})
        self._chosen = {f: c for f, c in chosen.items() if f in self._vocabulary}
        if block.is_exploded:
            self._chosen.pop("event", None)
        self._used: set[int] = set()

    def __len__(self) -> int:
        return len(self.block)

    def __contains__(self, field: str) -> bool:
        return self._find(field) is not None

    @property
    def width(self) -> int:
        """The number of columns, apart from row labels and the event's number."""
        return len(self.own_names if self.has_header else self.names) - ("event" in self)

    @property
    def own_names(self) -> list[str]:
        """The header, without the column of row labels that pandas or R may have added."""
        return [name for name in self.block.names or () if name not in _ROW_LABELS]

    def assume(self, fields: Sequence[str]) -> None:
        """Give a table without a header these names, if they fit and the user chose no columns."""
        if not self.has_header and not self._chosen and len(fields) == len(self.names):
            self.names = list(fields)

    def name_of(self, field: str) -> str:
        """Return what the table calls a field."""
        return self.names[self._require(field)] or field

    def column(self, field: str) -> pa.Array:
        """Return a column as the table has it."""
        return self.block.columns[self._require(field)]

    def error(self, row: int, cause: str) -> ValueError:
        """Return an error about one row."""
        unit = "line" if self.block.is_text else "row"
        return ValueError(f"{self.origin}, {unit} {self.block.places[row]}: {cause}")

    def lacks(self, field: str, what: str) -> ValueError:
        """Return an error about a missing column."""
        if not self.names:
            return ValueError(f"{self.origin}: there is no table here")
        has = f"the columns {self.names}" if self.has_header else "no header"
        return ValueError(
            f"{self.origin}: there is no {what}, and the table has {has}; "
            f"say which it is with columns={{{field!r}: name or number}}"
        )

    def refuse_repeats(self, field: str, ids: NDArray[Any]) -> None:
        """Raise for the first row whose id has come before."""
        if len(repeats := np.flatnonzero(find_ids(ids, ids) != np.arange(len(ids)))):
            row = int(repeats[0])
            name = self.name_of(field) if field in self else "the label"
            raise self.error(row, f"{name} {ids[row]} is listed twice")

    def refuse_several_events(self, way_out: str) -> None:
        """Raise if the table has a column of events, and more than one in it."""
        if "event" in self and len(events := np.unique(self.labels("event"))) > 1:
            raise ValueError(
                f"{self.origin}: {self.name_of('event')} shows that there are {len(events)} "
                f"events in this table; {way_out}"
            )

    def integers(self, field: str) -> NDArray[Any]:
        """Return a column of integers, none of which has been rounded on the way."""
        return self._integers(self.name_of(field), self._take(field))

    def reals(self, field: str) -> NDArray[Any]:
        """Return a column of numbers. Text becomes float64."""
        return self._numbers(self.name_of(field), self._take(field))

    def particle_ids(self) -> NDArray[Any]:
        """Return the column particle_id, with -1 for each cell that is empty, as noise often is."""
        name, (column, is_missing) = self.name_of("particle_id"), self._with_gaps("particle_id")
        ids = self._integers(name, column)
        if not is_missing.any():
            return ids
        ids = ids.astype(np.uint64 if ids.dtype == np.uint64 else np.int64)
        ids.view(np.int64)[is_missing] = -1
        return ids

    def reals_or_nan(self, field: str) -> NDArray[Any]:
        """Return a column of numbers, with NaN for each cell that is empty."""
        column, is_missing = self._with_gaps(field)
        values = self._numbers(self.name_of(field), column)
        return np.where(is_missing, np.nan, values) if is_missing.any() else values

    def row_labels(self) -> NDArray[Any] | None:
        """Return the integer labels that pandas or R wrote before each row, if there are any."""
        if self.has_header and "index" in self.names:  # as reset_index and uproot call them
            labels = self._inferred("index", self.names.index("index"))
        elif self.has_header and self.names and self.names[0] in _ROW_LABELS:
            labels = self._inferred(self.names[0], 0)
        else:
            return self.block.row_labels
        return labels if labels.dtype.kind in "iu" else None

    def labels(self, field: str) -> NDArray[Any]:
        """Return a column of integers, or else of strings. `others` still returns it."""
        name, column = self.name_of(field), self.column(field)
        self._refuse_nulls(name, column)
        if is_text(column) and pc.any(pc.match_substring_regex(column, "^[A-Za-z]")).as_py():
            return self._strings(name, column)
        return self._integers(name, column)

    def flags(self, field: str) -> NDArray[Any]:
        """Return a column of booleans, which may be written as words or as numbers."""
        name, column = self.name_of(field), self._take(field)
        if is_text(column):
            column = pc.replace_substring(pc.ascii_lower(column), "true", "1")
            column = pc.replace_substring(column, "false", "0")
        return self._integers(name, column).astype(bool)

    def lists(self, field: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the offsets and entries of a column of integer lists, such as ``[12,57,]``."""
        name, column = self.name_of(field), self._take(field)
        if is_text(column):
            if (row := column.index("").as_py()) >= 0:
                raise self.error(row, f"{name} is missing")
            spaced = pc.replace_substring_regex(column, r'[][,;"\s]+', " ")
            spaced = pc.ascii_trim_whitespace(spaced)
            no_entries = pa.scalar([], pa.list_(column.type))
            column = pc.if_else(pc.equal(spaced, ""), no_entries, pc.split_pattern(spaced, " "))
        if not is_lists(column):
            raise ValueError(f"{self.origin}: {name} holds {column.type}, and not lists of hits")
        offsets = np.zeros(len(column) + 1, np.int64)
        np.cumsum(column.value_lengths().to_numpy(), out=offsets[1:])
        return offsets, self._integers(name, plain(column.flatten()), row_of_entry(offsets))

    def others(self, leaving_out: str = "") -> dict[str, NDArray[Any]]:
        """Return the named columns that have not been asked for, as numbers where they are."""
        columns: dict[str, NDArray[Any]] = {}
        for i, name in enumerate(self.names):
            if name not in ("", leaving_out) and i not in self._used:
                columns[f"{name}.{i}" if name in columns else name] = self._inferred(name, i)
        return columns

    def _find(self, field: str) -> int | None:
        choice = self._chosen.get(field, "")
        if choice is None:
            return None
        if isinstance(choice, int):
            if not 0 <= choice < len(self.names):
                raise self.lacks(field, f"column {choice}")
            return choice
        taken = {normal_name(name) for name in self._chosen.values() if isinstance(name, str)}
        for name in [choice] if choice else [field, *self._vocabulary[field]]:
            found = [i for i, n in enumerate(self.names) if normal_name(n) == normal_name(name)]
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
        if (index := self._find(field)) is None:
            raise self.lacks(field, f"column for {field}")
        return index

    def _take(self, field: str) -> pa.Array:
        """Return a column without nulls, and leave it out of `others` from now on."""
        self._used.add(index := self._require(field))
        self._refuse_nulls(self.name_of(field), column := self.block.columns[index])
        return column

    def _with_gaps(self, field: str) -> tuple[pa.Array, NDArray[np.bool_]]:
        """Return a column with 0 in its empty cells, and which those are."""
        self._used.add(index := self._require(field))
        column = self.block.columns[index]
        if pa.types.is_null(column.type):
            column = column.cast(pa.int64())
        is_missing = column.is_null(nan_is_null=True)
        if is_text(column):
            is_word = pc.is_in(pc.ascii_lower(column), pa.array(_MISSING, column.type))
            is_missing = pc.or_(is_missing, is_word)
        if is_missing.true_count:
            column = pc.if_else(is_missing, pa.scalar(0).cast(column.type), column)
        return column, is_missing.to_numpy(zero_copy_only=False)

    def _refuse_nulls(self, name: str, column: pa.Array, row_of: RowOf = int) -> None:
        if column.null_count:
            raise self.error(row_of(column.is_null().index(True).as_py()), f"{name} is missing")

    def _integers(self, name: str, column: pa.Array, row_of: RowOf = int) -> NDArray[Any]:
        self._refuse_nulls(name, column, row_of)
        values = self._numbers(name, column, row_of, ids=True)
        if values.dtype.kind != "f":
            return values
        # Half precision has been widened by now, but had already rounded the ids.
        narrowest = np.float16 if pa.types.is_float16(column.type) else values.dtype
        if (bad := first_inexact(values, narrowest)) is not None:
            cause = f"{name} is {values[bad]}, which is not an integer that a float holds exactly"
            raise self.error(row_of(bad), cause)
        return values.astype(np.int64)

    def _numbers(
        self, name: str, column: pa.Array, row_of: RowOf = int, ids: bool = False
    ) -> NDArray[Any]:
        if not is_text(column):
            try:
                return np.asarray(as_array(name, column))
            except (TypeError, ValueError) as error:
                raise ValueError(f"{self.origin}: {error}") from None
        reply = self._parsed(column, ids)
        if reply.refusal:
            cell, cause = reply.refusal
            shown = column[cell].as_buffer().to_pybytes().decode(errors="backslashreplace")
            raise self.error(row_of(cell), f"{name} is {shown!r}, which {cause}")
        values: NDArray[Any] = reply.values
        return values

    def _parsed(self, column: pa.Array, ids: bool) -> Any:
        _, offsets, text = (buffer or b"" for buffer in column.buffers())
        cells = {
            "offsets": np.frombuffer(offsets, np.int64)[column.offset :][: len(column) + 1],
            "text": np.frombuffer(text, np.uint8),
        }
        decimal = self.options.get("decimal", "")
        options = {"ids": ids, "decimal": decimal, "decimal_comma": self.block.decimal_comma}
        return engine.read_numbers("cpu", cells=cells, options=options)

    def _strings(self, name: str, column: pa.Array) -> NDArray[Any]:
        """Return text, unless some of its bytes are not text."""
        with contextlib.suppress(pa.ArrowInvalid):
            column.validate(full=True)
            if not self.block.replaced or not pc.any(pc.match_substring(column, "\ufffd")).as_py():
                return np.asarray(column.to_numpy(zero_copy_only=False))
        cells = column.cast(pa.large_binary()).to_pylist()
        row = next(i for i, cell in enumerate(cells) if "\ufffd" in cell.decode(errors="replace"))
        raise self.error(
            row, f"{name} is not UTF-8; name the file's encoding, as in encoding='cp1252'"
        )

    def _inferred(self, name: str, index: int) -> NDArray[Any]:
        column = self.block.columns[index]
        if self.block.is_text:
            # A column such as 3.0 holds real numbers, though it would do for ids.
            text = column.buffers()[2].to_pybytes() if len(column) else b""
            is_whole = not any(mark in text for mark in b".,eE")
            for ids in (True, False)[not is_whole :]:
                if not (reply := self._parsed(column, ids)).refusal:
                    return np.asarray(reply.values)
            return self._strings(name, column)
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            if not column.null_count:
                return self._numbers(name, column)
            extremes = pc.min_max(column).as_py().values()
            if pa.types.is_integer(column.type) and any(abs(v or 0) >= 2**53 for v in extremes):
                return np.array(column.to_pylist(), object)  # Floats would round these.
        return np.asarray(column.to_numpy(zero_copy_only=False))


def row_of_entry(offsets: NDArray[Any]) -> RowOf:
    """Return a function that gives the row of an entry in a column of lists."""
    return lambda entry: int(np.searchsorted(offsets, entry, "right")) - 1


def expected_names(vocabulary: Vocabulary, options: Options) -> list[str]:
    """Return the names that may be in a header, which tell it from a title."""
    fields, chosen = {**vocabulary, **EVENT}, options.get("columns", {})
    names = [*fields, *(name for others in fields.values() for name in others)]
    return names + [name for name in chosen.values() if isinstance(name, str)]


def open_table(name: str, source: Any, vocabulary: Vocabulary, options: Options) -> InputTable:
    """Open the table of one event: a file, a table in memory, or rows that were cut from either."""
    if isinstance(source, str | os.PathLike):
        source = file_io.as_path(name, source)
    if root_files.is_tree(source):
        source = TreeTable(source, vocabulary, options).whole()
    elif not isinstance(source, Block):
        source = row_blocks.read(name, source, expected_names(vocabulary, options), options)
    table = InputTable(source, vocabulary, options)
    table.refuse_several_events(
        "read it with read_events, or pass columns={'event': None} to ignore that column"
    )
    return table


def open_fixed(source: Any, columns: Sequence[str], options: Options) -> InputTable:
    """Open a table whose columns a format fixes, so that it needs no header."""
    table = open_table("source", source, dict.fromkeys(columns, ()), for_fixed_columns(options))
    table.assume(columns)
    return table


def for_fixed_columns(options: Options) -> Options:
    """Return the options without the user's choice of columns, apart from that of the events."""
    chosen = {f: column for f, column in options.get("columns", {}).items() if f == "event"}
    return {**options, "columns": chosen}
