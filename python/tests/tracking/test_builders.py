"""Connected components and junction removal."""

import numpy as np
import pytest

import trackgraph as tg
from support import CASES, EMULATED, host, placed
from tracking.test_dwalk import EVENTS, random_case
from tracking.walkthrough_definition import walkthrough


def oriented(edge_index, scores, radius, score_cut):
    """(inner, outer, score) for the edges that step 1 keeps, and the order of hits."""
    radius = np.float32(radius).tolist()

    def outwards(hit):
        return radius[hit], hit

    cut = -1 if score_cut is None else np.float32(score_cut)
    edges = zip(*np.asarray(edge_index).tolist(), np.float32(scores), strict=True)
    return [(*sorted((a, b), key=outwards), s) for a, b, s in edges if a != b and s > cut], outwards


def components_of(edges, outwards, min_hits):
    members = {}
    for a, b, _ in edges:
        small, large = sorted((members.setdefault(a, [a]), members.setdefault(b, [b])), key=len)
        if small is not large:
            large += small
            members.update(dict.fromkeys(small, large))
    parts = {id(part): part for part in members.values()}.values()
    return sorted(sorted(part, key=outwards) for part in parts if len(part) >= min_hits)


def plain_components(*arrays, score_cut=0.5, min_hits=3):
    return components_of(*oriented(*arrays, score_cut), min_hits)


def plain_junction_removal(*arrays, score_cut=0.1, min_hits=3):
    edges, outwards = oriented(*arrays, score_cut)
    best_out, best_in = {}, {}
    for i in sorted(range(len(edges)), key=lambda i: -edges[i][2]):
        best_out.setdefault(edges[i][0], i)
        best_in.setdefault(edges[i][1], i)
    kept = [e for i, e in enumerate(edges) if best_out[e[0]] == best_in[e[1]] == i]
    return components_of(kept, outwards, min_hits)


PLAIN = {tg.component_tracks: plain_components, tg.junction_removal: plain_junction_removal}


@pytest.fixture(params=PLAIN, ids=lambda builder: builder.__name__)
def builder(request):
    return request.param


def shared_case(seed):
    arrays, options = random_case(seed)
    return arrays, {name: options[name] for name in ("score_cut", "min_hits")}


def test_random_graphs_agree_with_the_definition(builder, device):
    found = 0
    for seed in range(CASES // 3):
        arrays, options = shared_case(seed)
        tracks = builder(*arrays, **options, device=device)
        assert tracks.to_list() == PLAIN[builder](*arrays, **options), seed
        assert tracks.device == device, seed
        found += len(tracks)
    assert found > CASES // 3


@pytest.mark.large
@pytest.mark.parametrize("name", ["loose", "tangled"])
def test_real_events_agree_with_the_definition(data, builder, device, name):
    folder = data / "events"
    event = tg.read_event(folder / f"hits-{EVENTS[name]}.parquet", folder / f"{name}-edges.parquet")
    expected = PLAIN[builder](event.edge_index, event.scores, event.radius)
    for _ in range(3):
        tracks = builder(event, device=device)
        assert tracks.device == device
        assert tracks.to_list() == expected


def test_labels_and_ids_on_the_inputs_device(event, builder, device):
    arrays = event.edge_index, event.scores, event.radius
    ids = np.arange(len(event.radius)) * 7 + 2**60
    tracks = builder(tg.Event(*(placed(device, a) for a in arrays), hit_ids=placed(device, ids)))
    assert tracks.device == device
    assert isinstance(tracks.hits, tg.GpuArray) == (device != "cpu")
    assert tracks.to_list() == PLAIN[builder](*arrays)
    assert np.array_equal(host(tracks.hit_ids), ids[host(tracks.hits)])
    labels = np.full(len(ids), -1)
    labels[host(tracks.hits)] = np.repeat(np.arange(len(tracks)), np.diff(host(tracks.offsets)))
    assert np.array_equal(host(tracks.labels), labels)


def test_a_long_shuffled_chain_and_a_hub(builder, device):
    n = 5000 if EMULATED else 1_000_000
    order = np.random.default_rng(0).permutation(n)
    radius, scores = np.argsort(order).astype(np.float32), np.full(n - 1, 0.75, np.float32)
    chain = builder((order[1:], order[:-1]), scores, radius, device=device)
    assert len(chain) == 1
    assert np.array_equal(chain.hits, order)
    assert chain.device == (device if builder is tg.component_tracks else "cpu")

    hub = builder((np.full(n - 1, order[0]), order[1:]), scores, radius, min_hits=2, device=device)
    assert np.array_equal(hub.hits, order if builder is tg.component_tracks else order[:2])
    assert hub.device == device


def test_edges_that_the_network_rejected_join_nothing_unless_asked(builder, device):
    edges = np.transpose([(0, 1), (1, 2), (3, 4), (4, 5), (2, 6), (7, 8), (8, 9)])
    arrays = edges, [0.98] * 4 + [1e-4] * 3, [30.0, 70.0, 110.0] * 2 + [150.0, 30.0, 70.0, 110.0]
    assert builder(*arrays, device=device).to_list() == [[0, 1, 2], [3, 4, 5]]
    assert tg.build_batch([arrays], builder, device=device)[0].to_list() == [[0, 1, 2], [3, 4, 5]]
    everything = builder(*arrays, score_cut=None, device=device)
    assert everything.to_list() == [[0, 1, 2, 6], [3, 4, 5], [7, 8, 9]]


def test_empty_input(builder, device):
    assert len(builder([[], []], [], [], device=device)) == 0
    assert builder([[], []], [], [1.0, 2.0], device=device).labels.tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edge_index": [[0, 1], [1, 3]]}, r"edge_index\[1, 1\] is 3, but there are only 3 hits"),
        ({"scores": [0.5, 2.0]}, "sigmoid"),
        ({"scores": [0.5]}, "scores has 1 entries"),
        ({"radius": [0, np.nan, 2]}, r"radius\[1\] is NaN"),
        ({"min_hits": 1}, "min_hits is 1"),
        ({"score_cut": np.nan}, "score_cut is NaN"),
    ],
)
def test_bad_input(builder, device, change, message):
    good = {"edge_index": [[0, 1], [1, 2]], "scores": [0.5, 0.5], "radius": [0.0, 1.0, 2.0]}
    with pytest.raises(ValueError, match=message):
        builder(**good | change, device=device)


def test_the_walkthrough_agrees_with_its_definition(device):
    found = 0
    for seed in range(CASES):
        arrays, options = random_case(seed)
        del options["metric"]
        cuts = {
            name: -1 if options[name] is None else options[name]
            for name in ("score_cut", "th_min", "th_add")
        }
        expected = [t for t in walkthrough(*arrays, **cuts) if len(t) >= options["min_hits"]]
        tracks = tg.walkthrough(*arrays, **options, device=device)
        assert (tracks.to_list(), tracks.device) == (expected, device), seed
        found += len(expected)
    assert found > CASES


@pytest.mark.parametrize(("hits", "stays"), [(150, True), (900, False)])
def test_the_walkthrough_of_one_large_component(device, hits, stays):
    rng = np.random.default_rng(0)
    arrays = rng.integers(hits, size=(2, 3 * hits)), rng.random(3 * hits, "f4"), rng.random(hits)
    tracks = tg.walkthrough(*arrays, device=device)
    assert (tracks.to_list(), tracks.device) == (walkthrough(*arrays), device if stays else "cpu")


@pytest.mark.parametrize("build", [*PLAIN, tg.walkthrough, tg.dwalk], ids=lambda f: f.__name__)
def test_a_batch_gives_what_single_calls_do(build, device):
    events = [random_case(seed)[0] for seed in range(70)]
    expected = [build(*event, score_cut=0.05, device="cpu").to_list() for event in events]
    for given in (events, iter(events)):
        built = tg.build_batch(given, build, score_cut=0.05, device=device)
        assert [tracks.to_list() for tracks in built] == expected
    events[50] = [[0], [1]], [7.0], [1.0, 2.0]
    with pytest.raises(ValueError, match=r"events\[50\]: scores"):
        tg.build_batch(iter(events), build, device=device)
    with pytest.raises(TypeError, match="has no option 'cut'"):
        tg.build_batch(events, build, cut=1)
