"""Numbers from Arrow arrays of strings."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Complaint: TypeAlias = Callable[[int, str], ValueError]  # from an entry's position and a cause

_INTEGERS = (pa.int64(), pa.uint64())


def integers(words: pa.Array, complain: Complaint) -> pa.Array:
    """Return int64, or else uint64. ``3.0`` and ``3.0e+00`` count, if no digit has been lost."""
    if (values := _cast(words, *_INTEGERS)) is not None:
        return values
    plain = pc.replace_substring_regex(words, r"^\+|\.0*$", "")
    if pc.any(pc.match_substring(plain, "e", ignore_case=True)).as_py():
        plain = pa.array(map(_without_exponent, plain.to_pylist()), pa.string())
    if (values := _cast(plain, *_INTEGERS)) is not None:
        return values
    entry = max(_first_failure(plain, kind) for kind in _INTEGERS)
    raise complain(entry, f"is {words[entry].as_py()!r}, which is not an exact 64-bit integer")


def reals(words: pa.Array, complain: Complaint) -> pa.Array:
    """Return float64."""
    if (values := _cast(words, pa.float64())) is not None:
        return values
    entry = _first_failure(words, pa.float64())
    raise complain(entry, f"is {words[entry].as_py()!r}, which is not a number")


def numbers(words: pa.Array) -> pa.Array | None:
    """Return integers or float64, or None if some word is neither."""
    return _cast(words, *_INTEGERS, pa.float64())


def _cast(words: pa.Array, *kinds: pa.DataType) -> pa.Array | None:
    for kind in kinds:
        with contextlib.suppress(pa.ArrowInvalid):
            words[:64].cast(kind)  # Each failing word is slow, so a sample goes first.
            return words.cast(kind)
    return None


def _first_failure(words: pa.Array, kind: pa.DataType) -> int:
    low, high = 0, len(words) - 1
    while low < high:
        middle = (low + high) // 2
        fails = _cast(words[low : middle + 1], kind) is None
        low, high = (low, middle) if fails else (middle + 1, high)
    return low


def _without_exponent(word: str) -> str:
    parts = re.fullmatch(r"(-?\d+)\.?(\d*)e\+?(\d\d?)", word, re.IGNORECASE)
    if not parts:
        return word
    whole, decimals, exponent = parts[1], parts[2], int(parts[3])
    # Spreadsheets round long ids to a few digits, and floats round those beyond 2**53.
    is_exact = len(decimals) >= exponent and not decimals[exponent:].strip("0")
    value = int(whole + decimals[:exponent])
    return str(value) if is_exact and abs(value) < 2**53 else word
