"""Write docs/reference.md from the docstrings."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import trackgraph as tg

_HEAD = """\
# Reference

`make api` writes this page from the docstrings. `help(tg.dwalk)` also shows examples. The
[ACTS adapters](pipelines.md#in-a-running-job) and the [Go packages](go.md#packages) have their own
pages."""
_TOPICS = {
    "Tracking": "_tracking",
    "Analysis": "_analysis",
    "Graphs": "_graphs",
    "Files": "_formats",
    "Scaling": "_scaling",
    "Plots": "_plots",
    "Arrays, tables and devices": "",
}


class _Text(str):
    __repr__ = str.__str__


def _call(name: str, function: Any) -> str:
    """Return a function's name and parameters, without the annotations."""
    parameters = [
        p.replace(
            annotation=p.empty,
            default=_Text(p.default.__name__) if inspect.isfunction(p.default) else p.default,
        )
        for p in inspect.signature(function).parameters.values()
        if p.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def _markdown(documented: Any) -> str:
    """Turn the sections of a docstring into lists. Its examples are left to `help`."""
    parts = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", inspect.getdoc(documented) or "")
    blocks = [parts[0]]
    for title, body in zip(parts[1::2], parts[2::2], strict=True):
        if title != "Examples":
            entries = (entry.partition("\n") for entry in re.split(r"\n(?=\S)", body))
            items = [f"- `{head}` {' '.join(text.split())}".rstrip() for head, _, text in entries]
            blocks += [f"{title}:", "\n".join(items)]
    return "\n\n".join(blocks).replace("``", "`")


def _entries(name: str, public: Any) -> Iterator[str]:
    yield f"### {name}"
    if inspect.isfunction(public) or name in ("ClusterGraph", "Event", "Table"):
        yield f"`{_call(name, public)}`"
    yield _markdown(public)
    for attribute in dir(public) if inspect.isclass(public) else ():
        member = getattr(public, attribute)
        if attribute.startswith("_") or getattr(tuple, attribute, None) is member:
            continue
        if isinstance(member, property) and member.__doc__:
            yield f"**`.{attribute}`** {_markdown(member)}"
        elif inspect.isroutine(member):
            yield f"**`.{_call(attribute, member)}`** {_markdown(member)}"


def _topic_of(name: str) -> str:
    """Return a public name's topic, by the folder that it is defined in."""
    return next(topic for topic, folder in _TOPICS.items() if folder in tg._MODULE_OF[name])


def reference() -> str:
    """Return the page."""
    blocks = [_HEAD]
    for topic in _TOPICS:
        names = [name for name in sorted(tg.__all__, key=str.lower) if _topic_of(name) == topic]
        blocks += [
            f"## {topic}",
            *(entry for name in names for entry in _entries(name, getattr(tg, name))),
        ]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    (Path(__file__).parent.parent / "docs/reference.md").write_text(reference())
