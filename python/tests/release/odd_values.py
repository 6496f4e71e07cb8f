"""Strategies for what users pass by habit or by mistake."""

import contextlib

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import strategies as st

from support import placed

ak, pd, pl = map(pytest.importorskip, ["awkward", "pandas", "polars"])

NAN, INF = float("nan"), float("inf")
EXTREMES = [-1, 2**31, 2**53 + 1, 2**63 - 1, -(2**63), 2**64 - 1, 2**70, 0.5, NAN, INF, -INF, 1e300]
JUNK = [
    *(None, True, 0, 1, 3, 0.0, 2 + 1j, np.int8(2), np.float32(0.5), np.float16(NAN), *EXTREMES),
    *("", "x", "$_{<", "\0", "\ud800", b"x", len, object(), {}, {1: 2}, {"x": None}, {2}, range(3)),
    *([], [[]], [None], ["x"], [1, 2], [[1], [2, 3]], [[[1]], [[2]]], np.array(1), np.ones((3, 3))),
    *(np.array(["x", "y"]), np.ones(2, "M8[s]"), pa.array(["x", None]), pd.DataFrame({"x": [1]})),
]
NO_SUCH_ARRAY = (OverflowError, ValueError, TypeError, RuntimeError)
DTYPES = ["i1", "u2", ">i4", "i4", "i8", "u8", "f2", "f4", ">f8", "f8", "?"]


def unaligned(a):
    return np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1)


def native(a):
    return a.astype(a.dtype.newbyteorder("="))


def as_arrow(a):
    return pa.array(a.tolist() if a.dtype == object else native(a))


VIEWS = [
    lambda a: a,
    lambda a: np.repeat(a, 2)[::2],
    lambda a: a[::-1].copy()[::-1],
    lambda a: a[:, None],
]
FORMS = [
    *VIEWS,
    unaligned,
    lambda a: a.astype(object),
    lambda a: np.ma.masked_array(a, False),
    lambda a: as_arrow(np.concatenate([a[:1], a]))[min(len(a), 1) :],
    lambda a: pa.chunked_array([as_arrow(a)[:1], as_arrow(a)[1:]]),
    lambda a: as_arrow(a).dictionary_encode(),
    lambda a: pd.Series(native(a), index=range(-len(a), 2 * len(a), 3)),
    lambda a: pl.Series(as_arrow(a)),
    lambda a: ak.from_arrow(as_arrow(a)),
]


@st.composite
def damaged(draw, values):
    """Return a list with another length, or with one other, extreme or missing value."""
    values, place = list(values), draw(st.integers(0, len(values) - 1))
    if draw(st.integers(0, 3)) == 3:
        return draw(st.sampled_from([[], values[:-1], [*values, values[0]]]))
    values[place] = draw(st.integers(0, 6) | st.sampled_from([None, *EXTREMES]))
    return values


def holds(dtype, values):
    kinds = {bool: "b", int: "iu", float: "f"}[type(values[0])]
    return np.dtype(dtype).kind in kinds


def is_numbers(value):
    return isinstance(value, list) and isinstance(value[0], (int, float))


@st.composite
def odd_array(draw, values, device, is_sound=False):
    """Return an array in an odd type and form, and as a list the values that it came to hold."""
    dtypes = DTYPES if not is_sound else [t for t in DTYPES if holds(t, values)]
    values = np.array(values if is_sound else draw(st.just(values) | damaged(values)), object)
    if None not in values.tolist():
        with contextlib.suppress(*NO_SUCH_ARRAY), np.errstate(all="ignore"):
            values = values.astype(draw(st.sampled_from(dtypes)))
    if device != "cpu" and values.dtype != object and draw(st.booleans()):
        return placed(device, native(values)), values.tolist()
    try:
        return draw(st.sampled_from(FORMS))(values), values.tolist()
    except NO_SUCH_ARRAY:
        return values, values.tolist()


@st.composite
def odd_lists(draw, rows):
    """Return lists of lists in an odd form, and plainly."""
    rows, place = list(rows), draw(st.integers(0, len(rows) - 1))
    rows[place] = draw(st.just(rows[place]) | damaged(rows[place]) | st.none())
    forms = [
        lambda: [row and tuple(row) for row in rows],
        lambda: np.asfortranarray(rows, object),
        lambda: pa.array([[0], *rows], pa.large_list(pa.int64()))[1:],
        lambda: pa.chunked_array([rows[:1], rows[1:]], pa.list_(pa.uint8())),
        lambda: ak.Array(rows),
        lambda: pl.Series(rows, dtype=pl.List(pl.Int32)),
    ]
    try:
        odd = draw(st.sampled_from(forms))()
    except NO_SUCH_ARRAY:
        return rows, rows
    if isinstance(odd, (ak.Array, pl.Series)):
        return odd, odd.to_list()
    return odd, odd.to_pylist() if hasattr(odd, "to_pylist") else rows


@st.composite
def odd(draw, value, device):
    """Return an odd stand-in for any argument, and its plain counterpart."""
    if not isinstance(value, (list, tuple, dict)) or draw(st.integers(0, 4)) == 4:
        return (draw(st.sampled_from(JUNK)),) * 2
    if is_numbers(value):
        return draw(odd_array(value, device))
    if isinstance(value, Jagged):
        return draw(odd_lists(value))
    if isinstance(value, tuple) and all(map(is_numbers, value)) and draw(st.booleans()):
        rows = np.array(value, draw(st.sampled_from(DTYPES)), order=draw(st.sampled_from("CF")))
        return rows, tuple(rows.tolist())
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    return tuple(with_part(value, key, part) for part in draw(odd(value[key], device)))


class Jagged(list):
    """Lists of hits, which may come as one array."""


def with_part(whole, key, part):
    if isinstance(whole, dict):
        return whole | {key: part}
    return type(whole)([*whole[:key], part, *whole[key + 1 :]])
