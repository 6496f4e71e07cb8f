"""Summaries of results, for terminals and for Jupyter."""

from __future__ import annotations

from html import escape

from trackgraph._results.boundary import Remembering


class Summarised(Remembering):
    """Shows the facts from `_facts` as text and as an HTML table."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # A pickle names its class's module. With the public name there, private files can move.
        if cls.__module__.startswith("trackgraph._"):
            cls.__module__ = "trackgraph"

    def _facts(self) -> dict[str, object]:
        raise NotImplementedError

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}: {as_text(value)}" for name, value in self._facts().items())
        return f"<{type(self).__name__} {facts}>"

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th style="text-align:left">{escape(name)}</th>'
            f"<td>{escape(as_text(value))}</td></tr>"
            for name, value in self._facts().items()
        )
        return f"<table><caption>{escape(type(self).__name__)}</caption>{rows}</table>"


def as_text(value: object) -> str:
    """Return a value as a summary shows it."""
    if type(value) is int:
        return f"{value:,}"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
