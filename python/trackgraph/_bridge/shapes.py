"""Turns values into what crosses to Go and back, following the shapes that Go describes.

pybind/internal/binding is the other half. Arrays travel in the frame, and all else as text.

Walking a shape on every call would add half to the time of a small one. So each shape is turned
into Python source once, as the standard library does for dataclasses. Its own variables begin
with an underscore, which no name from Go does.
"""

from __future__ import annotations

import json
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from trackgraph._bridge import checks, native

Shape: TypeAlias = dict[str, Any]
# Makes a call from its device, its arrays, its other values as lines, and its longest list's size.
Send: TypeAlias = Callable[[Any, list[Any], str, int], Any]

# How each kind of value is written as a line, and how it is read from a reply. A value of the usual
# type skips its check.
_LINES = {
    "bool": "'True' if _value else 'False'",
    "integer": "str(_value if type(_value) is int and 0 <= _value < 2**62"
    " else checks.integer({name!r}, _value))",
    "real": "repr(_value if type(_value) is float else checks.real({name!r}, _value))",
    "text": "quoted(_value if type(_value) is str else checks.string({name!r}, _value))",
    "handle": "str(native.number_of(_value))",
}
_DEFAULTS = {"array": "None", "struct": "{}"}
_RESULTS = {
    "array": "next(arrays)",
    "handle": "native.Handle(next(values))",
    "real": "float(next(values))",  # JSON writes a whole float as an integer.
}


def caller(parameters: list[Shape], send: Send) -> Callable[..., Any]:
    """Return a function that takes a device and the parameters by name, and sends them flattened.

    A parameter or field that is left out is zero in Go, and one that Go lacks is an error.
    """
    known: dict[str, Any] = {"LEFT_OUT": object(), "send": send}
    header = [f"{part['name']}={_DEFAULTS.get(part['kind'], 'LEFT_OUT')}" for part in parameters]
    body = ["_arrays, _lines, _longest = [], [], 1"]
    for part in parameters:
        body += _writing(part, part["name"], known)
    body.append(r"return send(_device, _arrays, '\n'.join(_lines), _longest)")
    return _compiled(", ".join(["_device", "/", *header]), body, known)


def _writing(shape: Shape, value: str, known: dict[str, Any]) -> Iterator[str]:
    """Yield the statements that write the value of an expression, and add the names they need."""
    name, kind = shape["name"], shape["kind"]
    if kind == "array":
        yield f"_arrays.append({value})"
    elif kind == "optional":
        yield from _writing(shape["parts"][0] | {"name": name}, value, known)
    elif kind == "list":
        yield f"{name}_items = {value}"
        yield f"_lines.append('' if {name}_items is LEFT_OUT else str(len({name}_items)))"
        yield f"{name}_items = () if {name}_items is LEFT_OUT else {name}_items"
        yield f"_longest = max(_longest, len({name}_items))"
        yield f"for {name}_item in {name}_items:"
        yield from _indented(_writing(shape["parts"][0], f"{name}_item", known))
    elif kind == "struct":
        own, names = f"fields{len(known)}", f"names{len(known)}"
        known[names] = {field["name"] for field in shape.get("parts", [])}
        yield f"{own} = {value}"
        yield f"if not {names}.issuperset({own}):"
        yield f"    raise TypeError(f'the engine takes no {{min({own}.keys() - {names})!r}} here')"
        for field in shape.get("parts", []):
            default = _DEFAULTS.get(field["kind"], "LEFT_OUT")
            yield from _writing(field, f"{own}.get({field['name']!r}, {default})", known)
    else:
        yield f"_value = {value}"
        yield f"_lines.append('' if _value is LEFT_OUT else {_LINES[kind].format(name=name)})"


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
