"""Results that are tables."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._interop import extras
from trackgraph._interop.arrow_types import as_arrow
from trackgraph._interop.host import host_array
from trackgraph._results.pickling import Pickled
from trackgraph._results.summary import as_text

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS_SHOWN = 30
_ROWS_OF_PREVIEW = 10


class Tabular:
    """Hands the table from `to_arrow` to other libraries."""

    __slots__ = ()

    def to_arrow(self) -> pa.Table:
        raise NotImplementedError

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def to_pandas(self) -> pd.DataFrame:
        """Return the table of `to_arrow` as a pandas DataFrame."""
        pandas = extras.require("pandas", "pandas")
        table = self.to_arrow()
        frame = table.to_pandas()
        for name, column in zip(table.column_names, table.columns, strict=True):
            # pandas turns integers beside a missing value into floats, which would round large ids.
            is_rounded = pa.types.is_integer(column.type) and frame[name].dtype.kind == "f"
            if is_rounded and frame[name].abs().max() >= 2**53:
                frame[name] = pandas.array(
                    column.to_pylist(), "UInt64" if column.type == pa.uint64() else "Int64"
                )
        # Arrow has no type for NetworkX's nodes, if they are tuples or of several types.
        for name, values in self._objects().items():
            kinds = set(map(type, values)) - {type(None)}
            if tuple in kinds or (pa.types.is_string(table[name].type) and kinds != {str}):
                frame[name] = values
        return frame

    def _objects(self) -> dict[str, NDArray[Any]]:
        """Return the columns that hold Python's objects."""
        return {}

    def to_polars(self) -> Any:
        """Return the table of `to_arrow` as a Polars DataFrame."""
        return extras.require("polars", "polars").DataFrame(self.to_arrow())

    def to_awkward(self) -> Any:
        """Return the table of `to_arrow` as an Awkward array of records."""
        return awkward_from(self.to_arrow())


class Table(Tabular, Pickled):
    """A table of named NumPy columns, all of one length.

    ``table["name"]`` gives a column, and ``len(table)`` the number of rows. To work on the whole
    table, convert it with `to_pandas`, `to_polars`, `to_arrow` or `to_awkward`.

    Parameters
    ----------
    columns : mapping of str to array
        The columns, by name.

    Examples
    --------
    >>> table = tg.Table({"cut": [0.1, 0.5], "tracks": [7830, 7349]})
    >>> table
    cut  tracks
    0.1    7830
    0.5    7349
    >>> len(table), table.column_names, table["tracks"].tolist()
    (2, ['cut', 'tracks'], [7830, 7349])
    """

    __module__ = "trackgraph"
    __slots__ = ("_columns",)

    def __init__(self, columns: Mapping[str, Any]) -> None:
        given = named_arrays("columns", columns)
        self._columns = {name: as_column(name, values) for name, values in given.items()}
        for name, values in self._columns.items():
            if len(values) != len(self):
                raise ValueError(
                    f"the column {name!r} has {len(values)} entries, but the first has {len(self)}"
                )

    @classmethod
    def _of(cls, columns: dict[str, NDArray[Any]]) -> Table:
        table = object.__new__(cls)
        table._columns = columns
        return table

    @property
    def column_names(self) -> list[str]:
        """The names of the columns, in order."""
        return list(self._columns)

    def __len__(self) -> int:
        return next(map(len, self._columns.values()), 0)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            raise KeyError(f"there is no column {name!r} among {self.column_names}")
        return self._columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def to_arrow(self) -> pa.Table:
        """Return an Arrow table, which shares the numeric columns."""
        return pa.table({name: arrow_column(values) for name, values in self._columns.items()})

    def _objects(self) -> dict[str, NDArray[Any]]:
        return {name: values for name, values in self._columns.items() if values.dtype == object}

    def _preview(self) -> tuple[list[list[str]], str]:
        """Return the text of the first rows, and a note on the others."""
        shown = len(self) if len(self) <= _MOST_ROWS_SHOWN else _ROWS_OF_PREVIEW
        cells = [map(_cell, values[:shown].tolist()) for values in self._columns.values()]
        rest = f"and {len(self) - shown:,} more rows" if shown < len(self) else ""
        return [list(row) for row in zip(*cells, strict=True)], rest

    def __repr__(self) -> str:
        rows, rest = self._preview()
        rows.insert(0, self.column_names)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join([*lines, rest]).rstrip() or "<Table of no columns>"

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        rows, rest = self._preview()
        head, body = row("th", self.column_names), "".join(row("td", cells) for cells in rows)
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{rest}"


def named_arrays(name: str, value: object) -> dict[str, Any]:
    """Return an argument that must map strings to arrays."""
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise TypeError(f"{name} must map names to arrays, as in {{'phi': phi}}")
    return dict(value)


def as_column(name: str, values: Any) -> NDArray[Any]:
    """Return numbers as `host_array` does, or anything else that Arrow takes, such as text."""
    is_vector = type(values) is np.ndarray and values.ndim == 1
    if is_vector and len(values) and isinstance(values[0], str):
        return np.asarray(values)
    with contextlib.suppress(TypeError, ValueError):
        return host_array(name, values)
    if isinstance(values, (str, bytes, Mapping)) or not hasattr(values, "__getitem__"):
        raise TypeError(f"{name} must be an array, not {type(values).__name__}")
    try:
        arrow = as_arrow(values)
        arrow = _inferred(values) if arrow is None else arrow
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} cannot be the column of a table: {error}") from None
    # Arrow would turn integers beside a missing value into floats.
    return np.asarray(values) if is_vector else np.fromiter(arrow.to_pylist(), object, len(arrow))


def arrow_column(values: NDArray[Any], mask: NDArray[np.bool_] | None = None) -> pa.Array:
    """Return a column for Arrow. Objects that have no Arrow type in common become their repr."""
    try:
        return _inferred(values, mask)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
        return pa.array(np.array(list(map(repr, values)), object), mask=mask)


def _inferred(values: Any, mask: NDArray[np.bool_] | None = None) -> pa.Array:
    try:
        return pa.array(values, mask=mask)
    except OverflowError:  # Arrow takes every Python integer for an int64.
        return pa.array(values, pa.uint64(), mask=mask)


def _cell(value: object) -> str:
    # Integers may be ids, which must not be grouped into thousands.
    return as_text(value) if isinstance(value, float) else str(value)


def awkward_from(arrow: pa.Array | pa.Table) -> Any:
    """Return an Awkward array whose types allow a missing value only where there is one."""
    awkward = extras.require("awkward", "awkward")
    if isinstance(arrow, pa.Table):
        columns = {name: awkward_from(arrow[name].combine_chunks()) for name in arrow.column_names}
        return awkward.Array(columns or [])
    if pa.types.is_list(arrow.type):
        return awkward.unflatten(awkward_from(arrow.flatten()), arrow.value_lengths().to_numpy())
    array = awkward.from_arrow(arrow)
    return array if arrow.null_count else awkward.drop_none(array)
