"""The Parquet file from which a graph comes back whole.

It has a row for each edge, in their order, and a row without a target for each isolated vertex that
has an id. Its metadata says whether the graph is directed, and how many vertices it has if they
have no ids.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from trackgraph._formats.graphs import edge_tables
from trackgraph._formats.tables import columnar
from trackgraph._graphs.graph import Graph
from trackgraph._interop.tables import Column

_KEY = b"trackgraph.graph"


def edge_table(graph: Graph, with_isolated: bool) -> pa.Table:
    """Return the edges by id, and perhaps the isolated vertices after them."""
    if graph._vertices.are_objects:
        raise TypeError(
            "only ids that are all numbers or all strings can be written; pickle the graph"
        )
    source, target, *weights = graph._edges_as_given()
    ids = graph._vertices.all_ids()
    names = pa.array(ids, pa.large_string() if ids.dtype == object else None)
    columns = [names.take(source), names.take(target), *map(pa.array, weights)]
    table = pa.table(columns, ["source", "target", "weight"][: len(columns)])
    if not with_isolated:
        return table
    is_isolated = np.ones(len(ids), bool)
    is_isolated[source] = is_isolated[target] = False
    isolated = pa.table({"source": names.filter(is_isolated)})
    return pa.concat_tables([table, isolated], promote_options="default")


def encode(graph: Graph) -> Any:
    """Return the file's bytes."""
    has_ids = graph._vertices.ids is not None
    facts = {"directed": graph.directed, "num_vertices": None if has_ids else graph.num_vertices}
    return columnar.encode(edge_table(graph, has_ids), {_KEY: json.dumps(facts)})


def facts_of(path: Path) -> dict[str, Any] | None:
    """Return what `encode` put in a file's metadata, or None for a file of any other origin.

    A folder of nothing but such files is one graph, with all their vertices and edges.
    """
    if path.is_dir():
        return _facts_of_parts(path)
    if not path.is_file():
        return None
    with path.open("rb") as opened:
        if opened.read(len(columnar.PARQUET)) != columnar.PARQUET:
            return None
    with columnar.open_parquet(path) as file:
        schema = file.schema_arrow
    # A table keeps its metadata when its columns are changed.
    is_ours = schema.names in (["source", "target"], ["source", "target", "weight"])
    facts = (schema.metadata or {}).get(_KEY)
    return json.loads(facts) if facts and is_ours else None


def _facts_of_parts(folder: Path) -> dict[str, Any] | None:
    directed, sizes = set(), set()
    for part in columnar.parts_of(folder):
        if not (facts := facts_of(part)):
            return None
        directed.add(facts["directed"])
        sizes.add(facts["num_vertices"])
    if len(directed) > 1 or (None in sizes and len(sizes) > 1):
        raise ValueError(f"{folder}: its graphs differ in their direction or in having ids")
    return {"directed": directed.pop(), "num_vertices": max(sizes)} if sizes else None


def options_of(facts: dict[str, Any], directed: bool | None, repeats: Any) -> dict[str, Any]:
    """Return how to build a stored graph. Its repeats stay, unless it loses its directions."""
    is_directed = facts["directed"] if directed is None else directed
    usual = None if facts["directed"] and not is_directed else "keep"
    return {"directed": is_directed, "repeats": repeats or usual}


def read(path: Path, facts: dict[str, Any], wanted: Any, options: dict[str, Any]) -> Graph:
    """Return a stored graph, or that of some of its columns."""
    parts = []
    for part in columnar.parts_of(path) if path.is_dir() else [path]:
        with columnar.open_parquet(part) as file:
            parts.append(columnar.read_parquet(part, file))
    if len({part.num_columns for part in parts}) > 1:
        raise ValueError(f"{path}: either all its graphs have weights, or none")
    table = pa.concat_tables(parts, promote_options="permissive")
    edges = table.filter(table["target"].is_valid()) if table["target"].null_count else table
    if facts["num_vertices"] is not None:
        vertices = {"num_vertices": facts["num_vertices"]}
    elif len(edges) == len(table) > 0 and not pa.types.is_floating(table["source"].type):
        vertices = {"renumber": True}
    else:
        ends = table["source"].chunks + edges["target"].chunks
        vertices = {"vertices": pa.chunked_array(ends, table["source"].type).unique()}
    names = edge_tables.chosen(
        path, [Column(name, table[name]) for name in table.column_names], wanted
    )
    if "weight" in names[:2]:
        raise ValueError(f"{path}: columns takes this graph's weights for its vertices")
    source, target, *weights = edges.select(names).columns
    return Graph.from_edges(source, target, weights[0] if weights else None, **options, **vertices)
