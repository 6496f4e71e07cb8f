"""Odd arrays get the answer of their plain copies, or a clear error."""

import numpy as np
import pyarrow as pa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import trackgraph as tg

EXTREMES = [-1, 2**31, 2**63 - 1, -(2**63), 0.5, float("nan"), float("inf"), 1e300]
DTYPES = ["i1", "u2", ">i4", "i4", "i8", "u8", "f2", "f4", ">f8", "?", "O"]
FORMS = [
    lambda a: a,
    lambda a: np.repeat(a, 2)[::2],
    lambda a: a[::-1].copy()[::-1],
    lambda a: a[:, None],
    lambda a: pa.chunked_array([pa.array(a.tolist())]),
]

quick = settings(
    max_examples=300, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)


@st.composite
def arrays(draw, length=6, top=5):
    """Return an array in an odd form, and the same values as a list. Most are valid."""
    size = length + draw(st.sampled_from([0] * 30 + [-length, -1, 1]))
    values = np.array(draw(st.lists(st.integers(0, top), min_size=size, max_size=size)), object)
    if size and draw(st.integers(0, 9)) == 5:
        values[draw(st.integers(0, size - 1))] = draw(st.sampled_from(EXTREMES))
    try:
        with np.errstate(all="ignore"):
            values = values.astype(draw(st.sampled_from(DTYPES)))
        odd = draw(st.sampled_from(FORMS))(values)
    except (OverflowError, ValueError):
        odd = values
    return odd, values.tolist()


def agree(function, *pairs):
    outcomes = []
    for arguments in zip(*pairs, strict=True):
        try:
            outcomes.append(function(*arguments))
        except (ValueError, TypeError):
            outcomes.append("refused")
    np.testing.assert_equal(*outcomes)


@quick
@given(arrays(), arrays(), arrays(top=1), arrays())
def test_track_builders(source, target, scores, radius):
    for build in (tg.dwalk, tg.component_tracks, tg.junction_removal):
        agree(
            lambda a, b, *rest, build=build: build((a, b), *rest, min_hits=2).to_list(),
            *(source, target, scores, radius),
        )


@quick
@given(arrays(), arrays(length=2), arrays(length=2), arrays())
def test_ambiguities_and_matching(hits, chi2, ndf, particles):
    def resolve(hits, chi2, ndf):
        candidates = tg.Tracks.from_offsets([0, 3, 6], hits)
        return tg.resolve_ambiguities(candidates, chi2=chi2, ndf=ndf).accepted.tolist()

    def evaluate(hits, particles):
        return tg.evaluate(tg.Tracks.from_offsets([0, 3, 6], hits), particles).fake_rate

    agree(resolve, hits, chi2, ndf)
    agree(evaluate, hits, particles)


@quick
@given(arrays(), arrays(), arrays(), arrays(length=3), st.booleans(), st.booleans())
def test_graphs(source, target, weights, vertices, directed, renumber):
    def everything(source, target, weights, vertices):
        graph = tg.Graph.from_edges(source, target, weights, directed=directed, renumber=renumber)
        start = graph.vertex_ids[:1].sum()
        ranks = tg.pagerank(graph, weighted=True, tol=0, max_iter=3).rank
        assert abs(ranks.sum() - 1) < 1e-5 or not len(ranks)
        return [
            tg.bfs(graph, start).distance,
            np.isfinite(tg.sssp(graph, start, predecessors=True).distance),
            tg.connected_components(graph).labels,
            graph.degrees(vertices, direction="in"),
        ]

    agree(everything, source, target, weights, vertices)


@quick
@given(arrays(length=3, top=2), arrays(length=2, top=1), st.booleans())
def test_rows(offsets, targets, directed):
    def degrees(offsets, targets):
        return tg.Graph.from_csr(offsets, targets, directed=directed).degrees(direction="in")

    agree(degrees, offsets, targets)
