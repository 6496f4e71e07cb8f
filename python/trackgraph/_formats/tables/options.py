"""The options of the readers. To add one, declare it here and describe it in `read_event`."""

from __future__ import annotations

import codecs
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypedDict

from trackgraph._bridge import checks
from trackgraph._formats.tables.column_names import FIELDS
from trackgraph._interop.keywords import Option, count, one_of
from trackgraph._tracking.particles import checked_noise

# Go's names for the encodings that Python calls something else.
_ENCODINGS = {
    **{"utf-8-sig": "utf-8", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be"},
    **{"mac-roman": "macintosh", "cp932": "shift_jis", "euc_jp": "euc-jp", "euc_kr": "euc-kr"},
}


def _character(name: str, value: Any) -> str:
    if len(checks.string(name, value)) != 1:
        raise ValueError(f"{name} is {value!r}, but must be one character")
    return str(value)


def _encoding(name: str, value: Any) -> str:
    try:
        known = codecs.lookup(checks.text(name, value)).name
    except LookupError:
        raise ValueError(f"{name} is {value!r}, but must be a name such as 'cp1252'") from None
    return _ENCODINGS.get(known, known)


def _columns(name: str, columns: Any) -> dict[str, str | int | None] | None:
    if not isinstance(columns, Mapping):
        raise TypeError(f"{name} must map fields to columns, as in {{'score': 'output'}}")
    for field, column in columns.items():
        if field not in FIELDS:
            raise ValueError(f"{name} has {field!r}, but the fields are {', '.join(FIELDS)}")
        if column is not None and type(column) not in (str, int):
            raise TypeError(f"{name}[{field!r}] must be a name or a number, not {column!r}")
    return dict(columns) or None


class TextOptions(TypedDict, total=False):
    """The options of every reader of delimited text."""

    separator: Annotated[str | None, Option(None, _character)]
    decimal: Annotated[Literal[".", ","] | None, Option(None, one_of(".", ","))]
    skip_lines: Annotated[int, Option(0, count)]
    encoding: Annotated[str | None, Option(None, _encoding)]


class EventOptions(TextOptions, total=False):
    """The options of `read_event`."""

    columns: Annotated[Mapping[str, str | int | None] | None, Option(None, _columns)]
    edges_refer_to: Annotated[Literal["rows", "ids"] | None, Option(None, one_of("rows", "ids"))]
    pt_unit: Annotated[Literal["GeV", "MeV"] | None, Option(None, one_of("GeV", "MeV"))]
    truth: Annotated[bool | None, Option(None, checks.flag)]
    noise: Annotated[int | None, Option(None, lambda _, noise: checked_noise(noise))]


class ManyEventsOptions(EventOptions, total=False):
    """The options of `read_events`, which `process_folder` takes too."""

    name: Annotated[str | None, Option(None, checks.text)]
    pattern: Annotated[str | None, Option(None, checks.text)]
    allow_no_edges: Annotated[bool, Option(False, checks.flag)]
