"""The picture of a small graph."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from trackgraph._bridge import checks
from trackgraph._bridge.gpu_array import on_host
from trackgraph._graphs.by_vertex import ByVertex
from trackgraph._graphs.graph import Graph, as_graph
from trackgraph._graphs.results import Groups, Paths
from trackgraph._graphs.vertices import Vertices, as_labels
from trackgraph._interop import extras
from trackgraph._interop.arrays import ArrayLike
from trackgraph._interop.host import host_array
from trackgraph._interop.labels import labelled
from trackgraph._plots.axes import TRACK_COLOURS, axes, draw_lines, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_VERTICES, _MOST_EDGES = 2000, 100_000
_MOST_LABELS, _MOST_ARROWS = 60, 400
_GREY = "0.75"


def plot_graph(
    graph: Graph,
    *,
    color: ByVertex | ArrayLike | Mapping[Any, Any] | None = None,
    size: ByVertex | ArrayLike | Mapping[Any, float] | None = None,
    labels: bool | None = None,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a graph of up to 2,000 vertices and 100,000 edges, with NetworkX's spring layout.

    A heavier edge is drawn wider. Up to 400 directed edges get arrows.

    Parameters
    ----------
    graph : Graph
        To draw a part of a large graph, pass the result of `Graph.ego` or `Graph.subgraph`.
    color : a result, array by index, or mapping or Series by id, optional
        What colours the vertices. With communities, components or strings, the nine largest groups
        get a colour each, and the others are grey. Numbers get a colour scale. A result may come
        from a larger graph with the same ids.
    size : the same forms as `color`, optional
        Numbers that set the areas of the vertices. They must not be negative.
    labels : bool, optional
        Whether to write each vertex's id. By default that is done if there are at most 60.
    seed : int
        The seed of the layout.
    ax : matplotlib.axes.Axes, optional
        Where to draw. It is returned.

    Examples
    --------
    >>> g = tg.Graph.from_edges(list("abcdefc"), list("bcaefdd"), directed=False)
    >>> tg.plot_graph(g.ego("c"), color=tg.leiden(g), size=tg.pagerank(g)).get_title()
    '4 vertices and 4 edges'
    """
    graph = as_graph(graph)
    vertices, edges = graph._vertices, graph.number_of_edges()
    if vertices.size > _MOST_VERTICES or edges > _MOST_EDGES:
        raise ValueError(
            f"the graph has {vertices.size:,} vertices and {edges:,} edges, and a picture takes up "
            f"to {_MOST_VERTICES:,} and {_MOST_EDGES:,}; draw a part, from ego() or subgraph()"
        )
    is_labelled = vertices.size <= _MOST_LABELS if labels is None else checks.flag("labels", labels)
    colours = None if color is None else _by_index("color", color, vertices)
    areas = _areas(None if size is None else _by_index("size", size, vertices), vertices.size)
    source, target, *weights = graph._edges_on_host()
    points = _layout(vertices.size, source, target, checks.at_least("seed", seed, 0))

    ax = axes(ax, (7.2, 5.6))
    widths = 0.5 + 2.5 * _shares(np.abs(weights[0])) if weights else np.ones(edges)
    _draw_edges(ax, points, source, target, widths, areas if graph.directed else None)
    title = getattr(color, "_COLUMN", None)
    if colours is None:
        ax.scatter(points[:, 0], points[:, 1], areas, "C0", zorder=3)
    elif colours.dtype.kind == "f":
        scale = extras.require("matplotlib", "plot").colormaps["viridis"].with_extremes(bad=_GREY)
        dots = ax.scatter(
            points[:, 0], points[:, 1], areas, colours, cmap=scale, plotnonfinite=True, zorder=3
        )
        ax.figure.colorbar(dots, ax=ax, label=title, shrink=0.7)
    else:
        _draw_groups(ax, points, areas, colours, title)
    if is_labelled:
        _write_ids(ax, points, areas, vertices.all_ids().tolist())
    ax.set_title(f"{vertices.size:,} vertices and {edges:,} edges")
    ax.set_axis_off()
    return ax


def _by_index(name: str, given: Any, vertices: Vertices) -> Any:
    """Return a float for each vertex, or an object that names its group."""
    if isinstance(given, ByVertex):
        values = on_host(given._values)[_places(name, given._vertices, vertices)]
        if isinstance(given, Groups):
            return given._vertices.ids_at(values).astype(object)
        return np.where(values < 0, np.nan, values) if isinstance(given, Paths) else values * 1.0
    places: Any = slice(None)
    if by_id := labelled(given):
        ids, given = np.fromiter(by_id[0], object, len(by_id[1])), by_id[1]
        places = _places(name, Vertices(len(ids), ids), vertices)
    else:
        vertices.refuse_table_order(name, given)
    text = as_labels(name, given)
    values = host_array(name, given) * 1.0 if text is None else text.to_numpy(zero_copy_only=False)
    if not by_id and len(values) != vertices.size:
        raise ValueError(
            f"{name} has {len(values)} entries, but there are {vertices.size} vertices"
        )
    return values[places]


def _places(name: str, known: Vertices, wanted: Vertices) -> NDArray[Any]:
    places = known.find(wanted)
    if (places < 0).any():
        missing = wanted.all_ids()[places < 0].tolist()[0]
        raise ValueError(f"{name} has no value for the vertex {missing!r}")
    return places


def _shares(values: NDArray[Any]) -> NDArray[Any]:
    """Return each value over the largest, and 0 for one that is not finite."""
    finite = np.where(np.isfinite(values), values, 0)
    shares: NDArray[Any] = finite / (finite.max(initial=0) or 1)
    return shares


def _areas(sizes: NDArray[Any] | None, count: int) -> NDArray[Any]:
    usual = float(np.clip(6000 / max(count, 1), 8, 120))
    if sizes is None:
        return np.full(count, usual)
    if sizes.dtype.kind != "f" or (sizes < 0).any():
        raise ValueError("size must hold numbers that are not negative")
    areas: NDArray[Any] = usual * (0.15 + 5 * _shares(sizes))
    return areas


def _layout(count: int, source: Any, target: Any, seed: int) -> NDArray[Any]:
    nx = extras.require("networkx", "networkx")
    if count >= 500:
        extras.require("scipy", "scipy")  # NetworkX lays a graph of this size out with it.
    plain = nx.empty_graph(count)
    plain.add_edges_from(zip(source.tolist(), target.tolist(), strict=True))
    placed = nx.spring_layout(plain, seed=seed % 2**32)
    return np.array([placed[vertex] for vertex in range(count)]).reshape(count, 2)


def _draw_edges(ax: Axes, points: Any, source: Any, target: Any, widths: Any, areas: Any) -> None:
    """Draw lines, or with the areas of the vertices arrows that stop short of them."""
    if areas is None or len(source) > _MOST_ARROWS:
        thinness = np.clip(20 / np.sqrt(len(source) + 1), 0.2, 1)
        lines = np.stack([points[source], points[target]], axis=1)
        draw_lines(ax, lines, colors="0.6", linewidths=widths * thinness)
        return
    patches = extras.require("matplotlib.patches", "plot")
    # The bend keeps the two directions between a pair of vertices apart.
    style = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.08", "mutation_scale": 9}
    for a, b, width in zip(source, target, widths, strict=True):
        if a != b:
            gap = np.sqrt(areas[b]) / 2 + 1
            ends = points[a], points[b]
            ax.add_patch(
                patches.FancyArrowPatch(*ends, shrinkB=gap, lw=width, color="0.6", **style)
            )


def _write_ids(ax: Axes, points: Any, areas: Any, ids: list[Any]) -> None:
    halo = extras.require("matplotlib.patheffects", "plot").withStroke(linewidth=2, foreground="w")
    style: dict[str, Any] = {"ha": "center", "size": "small", "zorder": 4, "path_effects": [halo]}
    for point, area, vertex in zip(points, areas, ids, strict=True):
        above = 0, np.sqrt(area) / 2 + 2
        ax.annotate(literal(vertex), tuple(point), above, textcoords="offset points", **style)


def _draw_groups(ax: Axes, points: Any, areas: Any, groups: Any, title: str | None) -> None:
    members: dict[Any, list[int]] = {}
    for vertex, group in enumerate(groups.tolist()):
        members.setdefault(group, []).append(vertex)
    largest = sorted(members.items(), key=lambda item: -len(item[1]))
    drawn = [(literal(g), own, c) for (g, own), c in zip(largest, TRACK_COLOURS, strict=False)]
    if rest := [vertex for _, own in largest[len(drawn) :] for vertex in own]:
        drawn.append(("others", rest, _GREY))
    for label, own, colour in drawn:
        ax.scatter(points[own, 0], points[own, 1], areas[own], colour, label=label, zorder=3)
    if drawn:
        legend = ax.legend(title=title, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        dots: list[Any] = legend.legend_handles
        for dot in dots:
            dot.set_sizes([40])
