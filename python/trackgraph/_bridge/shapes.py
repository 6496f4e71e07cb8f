"""Turns values into what crosses to Go and back, following the shapes that Go describes.

pybind/internal/binding is the other half. Arrays travel in the frame, and all else as text.

Walking a shape on every call would add half to the time of a small one. So each shape is turned
into Python source once, as the standard library does for dataclasses.
"""

from __future__ import annotations

import json
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from trackgraph._bridge import checks, native

Shape: TypeAlias = dict[str, Any]

# How each kind of value is written as a line, and how it is read from a reply.
_LINES = {
    "bool": "bool({value})",
    "integer": "checks.integer({name!r}, {value})",
    "real": "checks.real({name!r}, {value})",
    "text": "quoted(checks.string({name!r}, {value}))",
    "handle": "int({value})",
}
_RESULTS = {
    "array": "next(arrays)",
    "handle": "native.Handle(next(values))",
    "real": "float(next(values))",  # JSON writes a whole float as an integer.
}


def writer(parameters: list[Shape]) -> Callable[[dict[str, Any]], tuple[list[Any], list[Any], int]]:
    """Return what flattens arguments into arrays and lines, and finds their longest list.

    A field that a dictionary leaves out is zero in Go, and one that Go lacks is an error.
    """
    body = _writing({"kind": "struct", "name": "arguments", "parts": parameters}, "arguments")
    lines = ["arrays, lines, longest = [], [], 1", *body, "return arrays, lines, longest"]
    return _compiled("arguments", lines, {})


def _writing(shape: Shape, value: str) -> Iterator[str]:
    """Yield the statements that write the value of an expression."""
    name, kind = shape["name"], shape["kind"]
    if kind == "array":
        yield f"arrays.append({value})"
    elif kind == "list":
        yield f"lines.append(len({value}))"
        yield f"longest = max(longest, len({value}))"
        yield f"for {name}_item in {value}:"
        yield from _indented(_writing(shape["parts"][0], f"{name}_item"))
    elif kind == "struct":
        fields, own = shape.get("parts", []), f"{name}_fields"
        names = {field["name"] for field in fields}
        yield f"{own} = {value}"
        yield f"for key in {own}:"
        yield f"    if key not in {names or ()}:"
        yield "        raise TypeError(f'the engine takes no {key!r} here')"
        for field in fields:
            yield from _writing_field(field, own)
    else:
        yield f"lines.append({_LINES[kind].format(name=name, value=value)})"


def _writing_field(field: Shape, fields: str) -> Iterator[str]:
    name, kind = field["name"], field["kind"]
    if kind in ("array", "struct"):
        yield from _writing(field, f"{fields}.get({name!r}, {None if kind == 'array' else {}})")
    else:
        yield f"if {name!r} in {fields}:"
        yield from _indented(_writing(field, f"{fields}[{name!r}]"))
        yield "else:"
        yield "    lines.append('')"


def reader(shape: Shape | None) -> Callable[[Iterator[Any], Iterator[Any]], Any]:
    """Return what rebuilds a result from its arrays and other values. A struct is a named tuple."""
    tuples: dict[str, type] = {}
    return _compiled("arrays, values", [f"return {shape and _reading(shape, tuples)}"], tuples)


def _reading(shape: Shape, tuples: dict[str, type]) -> str:
    """Return the expression that reads a value, and add the named tuples that it needs."""
    kind, parts = shape["kind"], [_reading(part, tuples) for part in shape.get("parts", [])]
    if kind == "struct":
        name = f"Reply{len(tuples)}"
        tuples[name] = namedtuple(name, [part["name"] for part in shape["parts"]])
        return f"tuple.__new__({name}, [{', '.join(parts)}])"
    if kind == "list":
        return f"[{parts[0]} for _ in range(next(values))]"
    if kind == "optional":
        return f"({parts[0]} if next(values) else None)"
    return _RESULTS.get(kind, "next(values)")


def count_arrays(shape: Shape) -> int:
    """Return the number of arrays in a value whose lists have one item each."""
    return int(shape["kind"] == "array") + sum(map(count_arrays, shape.get("parts", [])))


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)


def _compiled(parameters: str, body: list[str], names: dict[str, Any]) -> Callable[..., Any]:
    names = names | {
        "checks": checks,
        "native": native,
        "quoted": json.encoder.encode_basestring_ascii,
    }
    exec("\n".join([f"def function({parameters}):", *_indented(body)]), names)
    function: Callable[..., Any] = names["function"]
    return function
