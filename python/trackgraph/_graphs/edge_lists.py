"""From the edge lists that users hold to the engine's graphs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Set
from typing import Any, Literal, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trackgraph._bridge import checks, engine, native
from trackgraph._graphs import series
from trackgraph._graphs.vertices import Vertices, as_labels, beyond_int64, number_labels
from trackgraph._interop.arrays import ArrayLike, as_array, as_optional
from trackgraph._interop.host import host_array
from trackgraph._interop.tables import Column, columns_of

Repeats = Literal["min", "keep", "sum", "max"]  # as graph.Repeats has them, after its default
_ENDS = "source", "target"


class _Usual(str):
    """The name of a column that is taken if the table has it."""


USUAL_WEIGHT = _Usual("weight")


def repeats_of(repeats: str | None) -> int:
    """Return the engine's number for a way to treat repeated edges."""
    if repeats is None:
        return 0
    return 1 + get_args(Repeats).index(checks.choice("repeats", repeats, get_args(Repeats)))


def has_repeats(source: NDArray[Any], target: NDArray[Any]) -> bool:
    """Tell whether some edge occurs twice in a list of indices."""
    pairs = np.sort(source.astype(np.int64) << 32 | target)
    return bool((pairs[1:] == pairs[:-1]).any())


def aligned(source: Any, target: Any, weights: Any) -> tuple[Any, Any, Any]:
    """Return the ends and the weights of edges in one order, and any index that masks need."""
    first = source if hasattr(source, "iloc") else target
    labels = series.labels_of(first)
    ends = source, series.in_order("target", target, labels, first)
    return ends, series.in_order("weights", weights, labels, first), series.labels_to_keep(first)


def build(
    given: tuple[Any, Any],
    weights: ArrayLike | None,
    num_vertices: int | None,
    renumber: bool | None,
    options: dict[str, Any],
) -> tuple[native.Handle, NDArray[Any] | None]:
    """Return the graph of some sources and targets, and its ids unless they are indices."""
    source, target = given
    labels = [as_labels("source", source), as_labels("target", target)]
    if (labels[0] is None) != (labels[1] is None):
        raise TypeError("source and target must both hold integers, or both strings")
    if labels[0] is None:
        try:
            ends = as_array("source", source), as_array("target", target)
        except TypeError as error:
            raise TypeError(f"{error}; vertex ids are integers or strings") from None
        if renumber and "vertices" not in options and beyond_int64(*ends):
            labels = [pa.array(end, pa.uint64()) for end in ends]
    count = 0 if num_vertices is None else checks.integer("num_vertices", num_vertices)
    if num_vertices is not None and (renumber or labels[0] is not None):
        raise ValueError("num_vertices cannot be combined with renumber or with string ids")
    ids = None
    if labels[0] is not None:
        source, target, ids = number_labels(*labels)
        ends, renumber = (as_array("source", source), as_array("target", target)), False
    if num_vertices == 0 and ends[0].shape[0]:
        raise ValueError("num_vertices is 0, but there are edges")
    edges = {"source": ends[0], "target": ends[1], "weights": as_optional("weights", weights)}
    options = options | {"num_vertices": count, "renumber": bool(renumber)}
    options["allow_isolated"] = renumber is not None
    handle = engine.from_edges("auto", edges=edges, options=options)
    return handle, engine.vertex_ids("cpu", graph=handle) if renumber else ids


def build_among(
    vertices: ArrayLike, given: tuple[Any, Any], weights: ArrayLike | None, options: dict[str, Any]
) -> tuple[native.Handle, NDArray[Any] | None]:
    """Like `build`, for a graph whose ids are listed. Go looks up those that are integers."""
    if isinstance(vertices, Set):
        vertices = list(vertices)
    if (labels := as_labels("vertices", vertices)) is not None:
        ids = labels.unique().sort().to_numpy(zero_copy_only=False)
    else:
        listed = as_array("vertices", vertices)
        if listed.dtype.kind in "iu" and not beyond_int64(listed):
            if any(as_labels(*end) is not None for end in zip(_ENDS, given, strict=True)):
                raise TypeError("the edges hold strings, but vertices holds integers")
            return build(given, weights, None, True, options | {"vertices": listed})
        ids = np.unique(host_array("vertices", listed))
    if ids.dtype.kind == "f" and np.isnan(ids).any():
        raise ValueError("vertices has a missing id")
    source, target = map(Vertices(len(ids), ids).positions, _ENDS, given)
    return build((source, target), weights, len(ids), False, options)[0], ids


def columns(table: Any, source: str, target: str, weight: str | None) -> list[Column]:
    """Return a table's sources, targets and any weights."""
    found = columns_of("table", table)
    names = [column.name for column in found]
    wanted = [source, target]
    if weight is USUAL_WEIGHT:
        spellings = [n for n in names if str(n).lower() == weight and n not in wanted]
        if len(set(spellings)) > 1:
            raise ValueError(f"the table has the columns {spellings}; choose one with weight")
        wanted += spellings[:1]
    elif weight is not None:
        wanted.append(weight)
    for name in wanted:
        if names.count(name) != 1:
            cause = "several columns" if name in names else "no column"
            raise ValueError(
                f"the table has {cause} {name!r}; choose among its columns {names} with source=, "
                "target= and weight="
            )
    return [found[names.index(name)] for name in wanted]


@contextlib.contextmanager
def naming(taken: list[Column]) -> Iterator[None]:
    """Add the column's own name to an error about the sources, the targets or the weights."""
    try:
        yield
    except (TypeError, ValueError) as error:
        for argument, column in zip((*_ENDS, "weights"), taken, strict=False):
            if str(error).startswith(argument) and column.name not in (argument, USUAL_WEIGHT):
                error.args = (f"{error} ({argument} is the column {column.name!r})",)
        raise
