"""The rules for repeated edges and their order, in plain Python."""

from collections import Counter


def rows(graph):
    """Return a graph's edges as tuples, in their order."""
    edges = graph.edges()
    return list(zip(*(edges[name].tolist() for name in edges.column_names), strict=True))


def expected_edges(listed, directed, repeats=None):
    """Return the edges that some rows give. A row has two ends and perhaps a weight."""
    listed = list(map(tuple, listed))
    has_weights = any(len(row) > 2 for row in listed)
    if repeats is None and has_weights:
        repeats = "keep"
        if not directed and Counter(listed) == Counter(map(_mirror, listed)):
            listed = list(_first_of_each_pair(listed))
    edges = [row if directed else (*sorted(row[:2]), *row[2:]) for row in listed]
    if repeats == "keep":
        return edges
    weights = {}
    for edge in edges:
        weights.setdefault(edge[:2], []).append(edge[2] if has_weights else 1)
    if not has_weights and repeats != "sum":
        return list(weights)
    merge = {"min": min, "max": max, "sum": sum}[repeats]
    return [(*ends, merge(values)) for ends, values in weights.items()]


def _mirror(row):
    return (row[1], row[0], *row[2:])


def _first_of_each_pair(listed):
    awaited = Counter()
    for row in listed:
        if row[0] != row[1] and awaited[row]:
            awaited[row] -= 1
        else:
            awaited[_mirror(row)] += 1
            yield row
