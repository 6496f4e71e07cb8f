"""The options of the readers, checked once."""

from __future__ import annotations

import codecs
import dataclasses
from collections.abc import Mapping
from typing import Any

from trackgraph._bridge import checks
from trackgraph._formats.vocabulary import FIELDS
from trackgraph._tracking.particles import checked_noise

# Python's names for the encodings that Go knows by another.
_ENCODINGS = {
    **{"utf-8-sig": "utf-8", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be"},
    **{"mac-roman": "macintosh", "cp932": "shift_jis", "euc_jp": "euc-jp", "euc_kr": "euc-kr"},
}


@dataclasses.dataclass(frozen=True)
class TextOptions:
    """What a file of delimited text leaves open. An empty string leaves it to the file."""

    separator: str = ""
    decimal: str = ""
    skip_lines: int = 0
    encoding: str = ""

    @classmethod
    def of(cls, separator: Any, decimal: Any, skip_lines: Any, encoding: Any) -> TextOptions:
        """Check the user's arguments."""
        if _character("decimal", decimal) not in ("", ".", ","):
            raise ValueError(f'decimal is {decimal!r}, but must be "." or ","')
        lines = checks.at_least("skip_lines", skip_lines, 0)
        return cls(_character("separator", separator), decimal or "", lines, _encoding(encoding))


def _character(name: str, value: Any) -> str:
    if value is not None and len(checks.string(name, value)) != 1:
        raise ValueError(f"{name} is {value!r}, but must be one character")
    return str(value or "")


def _encoding(value: Any) -> str:
    try:
        name = "" if value is None else codecs.lookup(checks.text("encoding", value)).name
    except LookupError:
        raise ValueError(f"encoding is {value!r}, but must be a name such as 'cp1252'") from None
    return _ENCODINGS.get(name, name)


@dataclasses.dataclass(frozen=True)
class EventOptions:
    """The options of `read_event`."""

    columns: Mapping[str, str | int | None] = dataclasses.field(default_factory=dict)
    edges_refer_to: str | None = None
    pt_unit: str | None = None
    truth: bool | None = None
    text: TextOptions = TextOptions()
    noise: int | None = None
    allow_no_edges: bool | None = None

    @classmethod
    def of(
        cls,
        columns: Any = None,
        edges_refer_to: Any = None,
        pt_unit: Any = None,
        truth: Any = None,
        separator: Any = None,
        decimal: Any = None,
        skip_lines: Any = 0,
        encoding: Any = None,
        allow_no_edges: Any = False,
        noise: Any = None,
    ) -> EventOptions:
        """Check the user's arguments."""
        if edges_refer_to is not None:
            edges_refer_to = checks.choice("edges_refer_to", edges_refer_to, ("rows", "ids"))
        pt_unit = None if pt_unit is None else checks.choice("pt_unit", pt_unit, ("GeV", "MeV"))
        truth = None if truth is None else checks.flag("truth", truth)
        text = TextOptions.of(separator, decimal, skip_lines, encoding)
        allow_no_edges = checks.flag("allow_no_edges", allow_no_edges) or None
        noise = None if noise is None else checked_noise(noise)
        return cls(_columns(columns), edges_refer_to, pt_unit, truth, text, noise, allow_no_edges)

    def given(self) -> dict[str, Any]:
        """Return the arguments of `read_event` that are not at their defaults."""
        options = {name: value for name, value in vars(self).items() if value not in (None, {})}
        del options["text"]
        return options | {name: value for name, value in vars(self.text).items() if value}


def _columns(columns: Any) -> dict[str, str | int | None]:
    if columns is not None and not isinstance(columns, Mapping):
        raise TypeError("columns must map fields to columns, as in {'score': 'output'}")
    for field, column in (columns or {}).items():
        if field not in FIELDS:
            raise ValueError(f"columns has {field!r}, but the fields are {', '.join(FIELDS)}")
        if column is not None and type(column) not in (str, int):
            raise TypeError(f"columns[{field!r}] must be a name or a number, not {column!r}")
    return dict(columns or {})
