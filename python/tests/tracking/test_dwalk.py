import numpy as np
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from support import CASES, host, placed
from tracking import definitions

EVENTS = {"clean": 1005, "loose": 1005, "tangled": 1069, "dense": 1069}


@pytest.mark.large
@pytest.mark.parametrize("name", EVENTS)
def test_tracks_are_those_of_acts(data, device, name):
    edges = pq.read_table(data / f"events/{name}-edges.parquet")
    hits = pq.read_table(data / f"events/hits-{EVENTS[name]}.parquet")
    expected = pq.read_table(data / f"events/{name}-acts-tracks.parquet")["hits"].to_pylist()
    for _ in range(3):
        ends = edges["source"], edges["target"]
        tracks = tg.dwalk(ends, edges["score"], hits["radius"], device=device)
        assert tracks.device == device
        assert tracks.to_list() == expected


def random_case(seed):
    """A small graph full of ties, repeated pairs and loops, with options at their limits."""
    rng = np.random.default_rng(seed)
    hits = int(rng.integers(1, [6, 20, 60, 200][seed % 4]))
    source = rng.integers(0, hits, int(hits * rng.uniform(0, 3)))
    target = (source + rng.integers(-3, 4, len(source))) % hits
    levels = [[0.0, -0.0, 1e-9, 0.5, 1.0], [0.1, 0.6, 0.7, 0.7, 0.9], rng.random(50), [0.0, 1.0]]
    scores = rng.choice(levels[rng.integers(4)], len(source)).astype(np.float32)
    radii = [[-1.0, -0.0, 0.0, 2.0, np.inf], np.arange(hits), [1.0]]
    radius = rng.choice(radii[rng.integers(3)], hits).astype(np.float32)
    options = {
        "score_cut": [None, None, None, 0.0, 0.1, 0.6][rng.integers(6)],
        "th_min": [0.0, 0.1, 0.7][rng.integers(3)],
        "th_add": [-1.0, 0.0, 0.6, 0.6, 1.0][rng.integers(5)],
        "min_hits": int(rng.integers(2, 6)),
        "metric": ["score_weighted_length", "length"][rng.integers(3) // 2],
    }
    return (np.stack([source, target]), scores, radius), options


def test_random_graphs_agree_with_the_definition(device):
    found = 0
    for seed in range(CASES):
        arrays, options = random_case(seed)
        tracks = tg.dwalk(*arrays, **options, device=device)
        assert tracks.to_list() == definitions.dwalk(*arrays, **options), seed
        assert tracks.device == device, seed
        found += len(tracks)
    assert found > 1.5 * CASES


def test_a_start_uncovered_behind_a_zero_score_waits_its_turn(device):
    # 5 and 3 tie, so 3 goes first and takes hit 6 before 5's removal makes 0 a start.
    edges = np.array([[5, 5, 0, 3, 1, 2], [7, 0, 6, 6, 4, 4]])
    scores = np.float32([0.5, 0.0, 0.5, 0.5, 0.5, 0.5])
    radius = np.float32([1, 0, 0, 0, 2, 0, 2, 2])
    options = {"th_add": -1.0, "min_hits": 2}
    tracks = tg.dwalk(edges, scores, radius, **options, device=device)
    assert tracks.to_list() == [[1, 4], [3, 6], [5, 7]]


@pytest.mark.parametrize("options", [{}, {"metric": "length"}, {"th_add": 0.02, "th_min": 0.01}])
def test_simulated_event_agrees_with_the_definition(event, device, options):
    arrays = event.edge_index, event.scores, event.radius
    tracks = tg.dwalk(*(placed(device, a) for a in arrays), **options)
    assert tracks.device == device
    assert tracks.to_list() == definitions.dwalk(*arrays, **options)


def test_labels_and_ids_follow_the_tracks(event, device):
    ids = (np.arange(len(event.radius), dtype=np.uint64) << np.uint64(40)) | np.uint64(1 << 63)
    tracks = tg.dwalk(event.edge_index, event.scores, event.radius, hit_ids=ids, device=device)
    labels = np.full(len(ids), -1)
    for label, hits in enumerate(tracks):
        labels[hits] = label
    assert np.array_equal(tracks.labels, labels)
    assert tracks.hit_ids.dtype == np.uint64
    assert np.array_equal(tracks.hit_ids, ids[tracks.hits])
    assert {a.dtype for a in (tracks.offsets, tracks.hits, tracks.labels)} == {np.dtype("int32")}


@pytest.mark.parametrize("hits", [0, 4])
def test_no_edges_give_no_tracks(device, hits):
    arrays = np.empty((2, 0), np.int64), np.empty(0, np.float32), np.ones(hits, np.float32)
    tracks = tg.dwalk(*(placed(device, a) for a in arrays))
    assert tracks.to_list() == []
    assert host(tracks.labels).tolist() == [-1] * hits


GOOD = {"edge_index": [[0, 1], [1, 2]], "scores": [0.5, 0.5], "radius": [1.0, 2.0, 3.0]}


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (
            {"edge_index": [[0, 1], [1, 3]]},
            ValueError,
            "edge_index[1, 1] is 3, but there are only 3 hits",
        ),
        (
            {"edge_index": [[-1, 1], [1, 9]]},
            ValueError,
            "edge_index[0, 0] is -1, but indices start at 0",
        ),
        (
            {"edge_index": [[0, 2**40], [1, 2]]},
            ValueError,
            "edge_index[0, 1] is 1099511627776, but",
        ),
        (
            {"edge_index": [[0, 1.5], [1, 2]]},
            ValueError,
            "edge_index[0, 1] is 1.5, which is not an integer",
        ),
        (
            {"edge_index": [[0, 2.0**63], [1, 2]]},
            ValueError,
            "which is not an integer that fits int64",
        ),
        ({"edge_index": [[True] * 2] * 2}, TypeError, "edge_index[0] must hold integers"),
        ({"edge_index": [[0, 1]] * 3}, ValueError, "must have shape (2, E); transpose it"),
        (
            {"scores": [0.5, 2.5]},
            ValueError,
            "scores[1] is 2.5, which is outside [0, 1]; was the sigmoid",
        ),
        ({"scores": [np.nan, 0.5]}, ValueError, "scores[0] is NaN"),
        ({"scores": [0.5]}, ValueError, "scores has 1 entries, but there are 2 edges"),
        ({"scores": [[0.5, 0.5]] * 2}, ValueError, "scores has shape (2, 2)"),
        ({"scores": [1j, 1j]}, TypeError, "scores must hold real numbers"),
        ({"radius": [1.0, 2.0, np.nan]}, ValueError, "radius[2] is NaN"),
        ({"hit_ids": [1, 2]}, ValueError, "hit_ids has 2 entries, but there are 3 hits"),
        ({"hit_ids": [1.0, 2.0, 3.0]}, TypeError, "hit_ids must hold integers"),
    ],
)
def test_bad_arrays_are_named(device, change, error, message):
    with pytest.raises(error) as raised:
        tg.dwalk(**{name: placed(device, a) for name, a in (GOOD | change).items()})
    assert message in str(raised.value)
    assert len(tg.dwalk(**GOOD, device=device)) == 1


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"min_hits": 1}, ValueError),
        ({"min_hits": 0}, ValueError),
        ({"min_hits": 2.5}, TypeError),
        ({"th_min": np.nan}, ValueError),
        ({"th_add": "0.5"}, TypeError),
        ({"score_cut": np.nan}, ValueError),
        ({"metric": "longest"}, ValueError),
        ({"device": "tpu"}, ValueError),
        ({"device": 0}, TypeError),
        ({"unknown": 1}, TypeError),
    ],
)
def test_bad_options_are_named(device, options, error):
    with pytest.raises(error, match=next(iter(options))):
        tg.dwalk(**GOOD, **{"device": device} | options)


@pytest.mark.parametrize("scores", ["uniform", "ones", "tenths", "nearly equal", "tiny"])
def test_one_large_tangle_agrees_with_the_definition(device, scores):
    for seed in range(CASES // 100):
        rng = np.random.default_rng(seed)
        source = rng.integers(0, 380, 900)
        edges = np.stack([source, source + rng.integers(1, 21, 900)])
        values = {
            "uniform": rng.random(900),
            "ones": np.ones(900),
            "tenths": rng.integers(1, 11, 900) / 10,
            "nearly equal": 0.7 + 1e-7 * rng.integers(0, 9, 900),
            "tiny": 10.0 ** -rng.integers(0, 9, 900),
        }[scores]
        arrays, options = (edges, values.astype("f4"), np.arange(400, dtype="f4")), {"th_add": 0.0}
        tracks = tg.dwalk(*arrays, **options, device=device)
        assert (tracks.to_list(), tracks.device) == (definitions.dwalk(*arrays, **options), device)
