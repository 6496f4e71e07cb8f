"""Turns values into what crosses to Go and back, following the shapes that Go describes.

pybind/internal/binding is the other half. Arrays travel in the frame, and all else as text.
"""

from __future__ import annotations

import json
from collections import namedtuple
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from trackgraph._bridge import checks, native

Shape: TypeAlias = dict[str, Any]
Writer: TypeAlias = Callable[[Any, "Request"], None]
Reader: TypeAlias = Callable[[Iterator[Any], Iterator[Any]], Any]  # from arrays and other values

_AS_LINE: dict[str, Callable[[str, Any], Any]] = {
    "bool": lambda name, value: bool(value),
    "integer": checks.integer,
    "real": checks.real,
    "text": lambda name, value: json.dumps(checks.string(name, value)),
    "handle": lambda name, value: int(value),
}


class Request:
    """A call's arguments, flattened."""

    __slots__ = ("arrays", "lines", "longest_list")

    def __init__(self) -> None:
        self.arrays: list[Any] = []
        self.lines: list[Any] = []
        self.longest_list = 1


def struct_writer(fields: list[Shape]) -> Writer:
    """Return what adds a dictionary to a request. A field that it leaves out is zero in Go."""
    names = {field["name"] for field in fields}
    plan = [(f["name"], f["kind"], _AS_LINE.get(f["kind"]) or _writer(f)) for f in fields]

    def write(values: dict[str, Any], request: Request) -> None:
        if not values.keys() <= names:
            raise TypeError(f"the engine takes no {sorted(values.keys() - names)} here")
        for name, kind, convert in plan:
            if kind == "array":
                request.arrays.append(values.get(name))
            elif kind == "struct":
                convert(values.get(name, {}), request)
            elif name not in values:
                request.lines.append("")
            elif kind == "list":
                convert(values[name], request)
            else:
                request.lines.append(convert(name, values[name]))

    return write


def _writer(shape: Shape) -> Callable[[Any, Any], Any]:
    name, kind = shape["name"], shape["kind"]
    if kind == "struct":
        return struct_writer(shape.get("parts", []))
    if kind == "array":
        return lambda value, request: request.arrays.append(value)
    if kind != "list":
        return lambda value, request: request.lines.append(_AS_LINE[kind](name, value))
    write_item = _writer(shape["parts"][0])

    def write(items: list[Any], request: Request) -> None:
        request.lines.append(len(items))
        request.longest_list = max(request.longest_list, len(items))
        for item in items:
            write_item(item, request)

    return write


def reader(shape: Shape) -> Reader:
    """Return what rebuilds a result. A struct becomes a named tuple."""
    kind, parts = shape["kind"], [reader(part) for part in shape.get("parts", [])]
    if kind == "array":
        return lambda arrays, values: next(arrays)
    if kind == "struct":
        names = [part["name"] for part in shape["parts"]]
        reply: Any = namedtuple("Reply", names)  # type: ignore[misc]
        return lambda arrays, values: reply._make([read(arrays, values) for read in parts])
    if kind == "list":
        return lambda arrays, values: [parts[0](arrays, values) for _ in range(next(values))]
    if kind == "optional":
        return lambda arrays, values: parts[0](arrays, values) if next(values) else None
    if kind == "handle":
        return lambda arrays, values: native.Handle(next(values))
    if kind == "real":  # JSON writes a whole float as an integer.
        return lambda arrays, values: float(next(values))
    return lambda arrays, values: next(values)


def count_arrays(shape: Shape) -> int:
    """Return the number of arrays in a value whose lists have one item each."""
    return int(shape["kind"] == "array") + sum(map(count_arrays, shape.get("parts", [])))
