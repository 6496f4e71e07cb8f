"""The boundary between users and the package, where results become the caller's kind of array.

Inside the package an array is always a NumPy array or a GpuArray. Every public function, and every
public method and attribute of a result, is wrapped here. When a user's code calls one, the wrapper
finds the library of the arguments and hands the result to that library. A call from the package's
own code passes straight through.

A new function or class needs nothing but its annotations:

- A function in ``trackgraph.__all__`` is wrapped, and so is every subclass of `Remembering`, which
  includes every subclass of `Summarised`.
- What is annotated as ``Array`` is converted, also within a tuple, a list or an iterator. That
  holds for return values, and for the slots that a class annotates. An ``NDArray`` stays one.
- A result object remembers the origin of the arguments, and converts its arrays when they are read.
"""

from __future__ import annotations

import collections
import functools
import inspect
import itertools
import re
import sys
from collections.abc import Callable
from types import FunctionType, GeneratorType, MemberDescriptorType
from typing import Any

import numpy as np

from trackgraph._bridge.gpu_array import GpuArray
from trackgraph._interop import dynamo
from trackgraph._interop.origins import NO_ARRAYS, PLAIN_ON_HOST, Origin, origin_of

_PACKAGE = "trackgraph"
_INSIDE = _PACKAGE + "."
_SPECIAL_METHODS = ("__call__", "__getitem__", "__iter__", "__len__")
_ARRAY = re.compile(r"(?<![\w.])Array\b")

_wrapped: dict[Callable[..., Any], Callable[..., Any]] = {}  # each wrapper's function


class Remembering:
    """A result that remembers which library its inputs came from. A pickle does not."""

    __slots__ = ("_stamp",)
    _stamp: Origin  # It is not set for NumPy input.

    def _origin(self) -> Origin:
        return getattr(self, "_stamp", PLAIN_ON_HOST)

    def __init_subclass__(cls) -> None:
        if not f"{cls.__module__}.".startswith(_INSIDE):
            return
        for name, member in list(vars(cls).items()):
            if not name.startswith("_") or name in _SPECIAL_METHODS:
                setattr(cls, name, _public_member(cls, name, member))


def published(value: Any) -> Any:
    """Return a function or a class as the package exports it."""
    if isinstance(value, FunctionType):
        value = public(value)
        value.__module__ = _PACKAGE  # A pickle looks the wrapper up by its module and name.
    return value


def unwrapped(function: Any) -> Any:
    """Return the package's own function behind a public one, and anything else as it is."""
    return _wrapped.get(function, function) if isinstance(function, FunctionType) else function


def public(function: dynamo.Function) -> dynamo.Function:
    """Wrap a function for users. Only a constructor that takes arrays needs this decorator."""
    if function in _wrapped:
        return function
    returns_arrays = bool(_ARRAY.search(str(function.__annotations__.get("return"))))
    is_constructor = function.__name__ == "__init__"
    parameters = inspect.unwrap(function).__code__.co_varnames
    places = collections.defaultdict(lambda: len(parameters), zip(parameters, itertools.count()))

    def serve(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = function(*args, **kwargs)
        made = args[0] if is_constructor else result
        if not (returns_arrays or _needs_origin(made)):
            return result
        if kwargs:  # The first array is the first in the signature, whatever the order of the call.
            args = *args, *map(kwargs.get, sorted(kwargs, key=places.__getitem__))
        origin = origin_of(args[1:] if is_constructor else args)
        if origin in (PLAIN_ON_HOST, NO_ARRAYS):
            return result
        made = _delivered(made, origin, returns_arrays)
        return None if is_constructor else made

    @dynamo.opaque
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if _is_called_from_inside():
            return function(*args, **kwargs)
        return dynamo.untraced(serve, args, kwargs)

    _wrapped[wrapper] = function
    return wrapper  # type: ignore[return-value]


@dynamo.opaque
def _is_called_from_inside() -> bool:
    """Tell a wrapper whether its caller is code of the package.

    Dynamo may trace a wrapper once, before it is told not to. It leaves this function alone even
    then, because it has no tensors among its arguments.
    """
    try:
        if sys._getframe(2).f_globals["__name__"].startswith(_INSIDE):
            return True
    except (ValueError, KeyError, AttributeError):
        pass  # The call comes straight from C, or from code that belongs to no module.
    dynamo.prepare()
    return False


def _public_member(cls: type, name: str, member: Any) -> Any:
    if isinstance(member, FunctionType):
        return public(member)
    if isinstance(member, (classmethod, staticmethod)):
        return type(member)(public(member.__func__))
    if isinstance(member, property) and isinstance(member.fget, FunctionType):
        return property(public(member.fget), member.fset, member.fdel, member.__doc__)
    if isinstance(member, MemberDescriptorType) and name in inspect.get_annotations(cls):

        def read(result: Any) -> Any:
            return member.__get__(result)

        read.__annotations__["return"] = inspect.get_annotations(cls)[name]
        return property(public(read), member.__set__)
    return member


def _needs_origin(value: Any) -> bool:
    if type(value) in (list, tuple) and value:
        value = value[0]
        return isinstance(value, Remembering) and not hasattr(value, "_stamp")
    return isinstance(value, (Remembering, GeneratorType))


def _delivered(value: Any, origin: Origin, converts: bool) -> Any:
    if isinstance(value, Remembering):
        # The results of a batch already have the origins of their own events.
        if not hasattr(value, "_stamp"):
            value._stamp = origin
    elif converts and isinstance(value, (np.ndarray, GpuArray)):
        library = origin[isinstance(value, GpuArray)]
        return value if library is None else library(value)
    elif type(value) in (list, tuple):
        return type(value)([_delivered(item, origin, converts) for item in value])
    elif type(value) is GeneratorType:
        return (_delivered(item, origin, converts) for item in value)
    return value
