"""Checks of options' types. Go checks their values."""

from __future__ import annotations

import operator
from collections.abc import Collection
from typing import Any

import numpy as np

_INT64_MIN, _INT64_MAX = -(2**63), 2**63 - 1
UNLIMITED = _INT64_MAX


class Default(int):
    """The default of an integer option, which can be told from the same number when it is given."""


def integer(name: str, value: Any) -> int:
    """Return an integer, clamped to 64 bits."""
    if type(value) is int and _INT64_MIN <= value <= _INT64_MAX:
        return value
    try:
        if isinstance(value, bool):
            raise TypeError
        return max(_INT64_MIN, min(operator.index(value), _INT64_MAX))
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None


def at_least(name: str, value: Any, least: int) -> int:
    """Return an integer for an option whose zero Go would take to mean the default."""
    if (number := integer(name, value)) < least:
        raise ValueError(f"{name} is {value}, but must be at least {least}")
    return number


def flag(name: str, value: Any) -> bool:
    """Return a boolean."""
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def truth(name: str, value: Any) -> bool:
    """Return a boolean that may be given as a number. None and "false" would be misread."""
    if value is None or isinstance(value, str):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return one of some words, which may be given in any letter case."""
    for word in choices:
        if word.lower() == string(name, value).lower():
            return word
    raise ValueError(f"{name} is {value!r}, but must be {' or '.join(map(repr, choices))}")


def real(name: str, value: Any) -> float:
    """Return a float."""
    if type(value) is float:
        return value
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        raise TypeError(f"{name} must be a number, not {value!r}")
    try:
        return float(value)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a number, not {value!r}") from None
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None


def string(name: str, value: Any) -> str:
    """Return a string."""
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {value!r}")
    return value


def text(name: str, value: Any) -> str:
    """Return a string that can cross to C as it is."""
    if not string(name, value).isprintable():
        raise ValueError(f"{name} is {value!r}, which has unprintable characters")
    return str(value)


def device(value: Any) -> str:
    """Return a device's name. A ``torch.device`` or an entry of `devices` will do."""
    if type(value) is str and value.isprintable():
        return value
    if type(value).__name__ in ("device", "Device"):
        value = str(value)
    return text("device", value)
