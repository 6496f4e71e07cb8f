"""The keywords that say how to read events, declared once for the functions that take them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypedDict


class ReadingOptions(TypedDict, total=False):
    """The keywords of `EventOptions.of`, which checks them."""

    columns: Mapping[str, str | int | None] | None
    edges_refer_to: Literal["rows", "ids"] | None
    pt_unit: Literal["GeV", "MeV"] | None
    truth: bool | None
    noise: int | None
    separator: str | None
    decimal: Literal[".", ","] | None
    skip_lines: int
    encoding: str | None
    allow_no_edges: bool
