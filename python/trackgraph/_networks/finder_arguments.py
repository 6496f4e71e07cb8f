"""Checks the arguments of TrackFinder, and puts them in the engine's form."""

from __future__ import annotations

from typing import Any

from trackgraph._bridge import checks
from trackgraph._networks.network import as_network, checked_precision
from trackgraph._tracking.builder_choice import Builder
from trackgraph._tracking.building import BUILDERS, builder_options
from trackgraph._tracking.module_map import ModuleMap


def engine_arguments(
    steps: tuple[Any, Any, Any], settings: tuple[Any, ...], builder: Any, building: dict[str, Any]
) -> dict[str, Any]:
    """Return the parts and the options of Go's finder.New."""
    (graph, edge_filter, classifier), parts = steps, {}
    radius, max_neighbors, filter_cut, precision = settings
    options = _of_builder(builder, building) | {"precision": checked_precision(precision)}

    if isinstance(graph, ModuleMap):
        parts["map"] = graph._handle
        if radius is not None or max_neighbors is not None:
            raise ValueError("radius and max_neighbors are for an embedding, not for a module map")
    else:
        if not callable(graph):
            parts["embedding"] = as_network("graph, unless it is a ModuleMap,", graph)._handle
        if radius is None:
            raise ValueError("an embedding needs radius, the longest edge in its space")
        options["radius"] = checks.real("radius", radius)
        if max_neighbors is not None:
            options["max_neighbors"] = checks.at_least("max_neighbors", max_neighbors, 1)

    if (edge_filter is None) != (filter_cut is None):
        raise ValueError("edge_filter and filter_cut must be given together")
    if edge_filter is not None:
        parts["edge_filter"] = as_network("edge_filter", edge_filter)._handle
        options["filter_cut"] = checks.real("filter_cut", filter_cut)
    if not callable(classifier):
        parts["classifier"] = as_network("classifier", classifier)._handle
    return {"parts": parts, "options": options}


def _of_builder(builder: Any, options: dict[str, Any]) -> dict[str, Any]:
    chosen = Builder.of(builder, options)
    if chosen.function not in BUILDERS:
        raise TypeError(
            f"builder must be one of {', '.join(each.__name__ for each in BUILDERS)}; "
            "give any other the result of finder.scored(event)"
        )
    settings = chosen.defaults | chosen.options
    for name in ("device", "hit_ids"):
        if name in chosen.options:
            raise TypeError(f"{name} belongs to a call of the finder, and not to its builder")
        del settings[name]
    return builder_options(**settings) | {"builder": chosen.function.__name__}
