"""The one path by which every function of the Go engine is called."""

from __future__ import annotations

import builtins
import json
from collections.abc import Callable
from typing import Any

from trackgraph._bridge import checks, frame, native, shapes

_decode = json.JSONDecoder().raw_decode


class Engine:
    """Has a method for each function in pybind/functions.go.

    ``engine.bfs("auto", graph=handle, source=0, options={"max_depth": 3}).distances`` shows the
    pattern: a device, and then Go's parameters by name. A struct goes in as a dictionary and comes
    out as a named tuple, both with Go's field names in snake case.
    """

    def __init__(self, on_gpu: frame.OnGpu) -> None:
        self._on_gpu = on_gpu

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        function = _bind(name, self._on_gpu)
        setattr(self, name, function)
        return function


def _bind(name: str, on_gpu: frame.OnGpu) -> Callable[..., Any]:
    (signature,) = _values_of(native.function("Describe")(name))
    result = signature["result"]
    read, result_arrays = shapes.reader(result), shapes.count_arrays(result) if result else 0

    def send(device: Any, inputs: list[Any], text: str, longest_list: int) -> Any:
        device, run = checks.device(device), native.function("Call")
        # A list of arrays in a result is never longer than a list among the arguments.
        memory, address = frame.build(inputs, result_arrays * longest_list)
        try:
            values = _values_of(run(address, name, device, text))
            arrays = frame.take_results(memory, address, on_gpu)
            return read(iter(arrays), iter(values))
        except BaseException:
            # Ctrl-C may strike while some results have no owner yet.
            native.function("Abandon")(address)
            raise

    return shapes.caller(signature["parameters"] or [], send)


def _values_of(reply: str) -> list[Any]:
    """Return the values in one of Go's replies, or raise its error."""
    values: list[Any] | dict[str, str] = _decode(reply)[0]
    if isinstance(values, dict):
        raise getattr(builtins, values["exception"])(values["message"])
    return values
