"""What NetworkX's dispatcher calls."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import networkx as nx

from _trackgraph_networkx import FUNCTIONS
from trackgraph._networkx import choice, paths, structure
from trackgraph._networkx.converted import Converted, original_of

_TIE = "it expects one of several equally short paths"
_UNPROMISED = {
    "TestStronglyConnected::test_condensation_mapping_and_members": "it expects one order",
    "TestMinimumCycleBasis::test_unweighted_diamond": _TIE,
    "TestMinimumCycleBasis::test_weighted_diamond": _TIE,
    "TestMinimumCycleBasis::test_petersen_graph": _TIE,
    "TestMinimumCycleBasis::test_gh6787_and_edge_attribute_names": _TIE,
}


@cache
def _implementation(name: str) -> tuple[Callable[..., Any], inspect.Signature]:
    if function := getattr(paths, name, None) or getattr(structure, name, None):
        return function, inspect.signature(function)
    # An argument that a later NetworkX adds is left out, so a call that uses it is declined.
    known = inspect.signature(paths.shortest).parameters
    theirs = inspect.signature(getattr(nx, name).orig_func).parameters
    parameters = [parameter for parameter in theirs.values() if parameter.name in known]
    return partial(paths.shortest, name), inspect.Signature(parameters)


def _arguments(name: str, args: Any, kwargs: Any) -> dict[str, Any]:
    bound = _implementation(name)[1].bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments


def _is_for_networkx(name: str, graph: Any, given: dict[str, Any]) -> bool:
    """Tell the calls that NetworkX answers at once, mostly with an error in its own words."""
    parameters = _implementation(name)[1].parameters
    keys = given.keys() & {"source", "target", "n", "u"}
    nodes = [given[key] for key in keys if given[key] is not parameters[key].default]
    return (
        (len(graph) == 0 and name != "leiden_communities")
        or any(node not in graph for node in (*nodes, *given.get("sources", ())))
        or len(given.get("sources", [0])) == 0
        or given.get("method", "dijkstra") not in ("dijkstra", "bellman-ford")
        or any(
            not any(value for node, value in values.items() if node in graph)
            for values in choice.shares_of(given)
        )
        or given.get("sp") is not None
        or (name == "core_number" and any(True for _ in nx.nodes_with_selfloops(graph)))
    )


def _theirs(name: str, args: Any, kwargs: Any) -> Any:
    """Make a call with NetworkX's own function."""
    function = getattr(nx, name, None) or getattr(nx.community, name)
    options = {key: original_of(value) for key, value in kwargs.items()}
    return function.orig_func(*map(original_of, args), **options)


def _run(name: str, *args: Any, **kwargs: Any) -> Any:
    given = _arguments(name, args, kwargs)
    original = given["G"].original
    if _is_for_networkx(name, original, given):
        return _theirs(name, args, kwargs)
    # Bad weights are to be declined now, and not when a generator is first asked for a value.
    least = given["G"].edges(choice.weight_of(name, given)).least_weight
    if objection := choice.objection_to_least_weight(name, least):
        raise NotImplementedError(objection)
    return _implementation(name)[0](**given)


class _Backend:
    """Has an attribute for each function that it can run."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in FUNCTIONS:
            raise AttributeError(name)
        return partial(_run, name)

    def convert_from_nx(self, graph: Any, *_: Any, **__: Any) -> Converted:
        """Return a conversion that serves whichever attributes are asked for."""
        return Converted(graph)

    def convert_to_nx(self, result: Any, *, name: str | None = None) -> Any:
        """Return a result as it is, since it already has NetworkX's types."""
        return original_of(result)

    def on_start_tests(self, items: list[Any]) -> None:
        """Mark those of NetworkX's tests that expect more than its documentation promises."""
        import pytest

        for item in items:
            if reason := _UNPROMISED.get("::".join(item.nodeid.split("::")[1:])):
                item.add_marker(pytest.mark.xfail(reason=reason))

    def can_run(self, name: str, args: Any, kwargs: Any) -> bool | str:
        """Return True, or why the answer would not be exact."""
        try:
            return choice.objection(name, _arguments(name, args, kwargs)) or True
        except TypeError as error:
            return str(error)

    def should_run(self, name: str, args: Any, kwargs: Any) -> bool | str:
        """Return True, or why NetworkX will be faster."""
        try:
            return choice.lack_of_gain(name, _arguments(name, args, kwargs)) or True
        except TypeError as error:
            return str(error)


backend = _Backend()
