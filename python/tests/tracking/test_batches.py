import ctypes
import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import trackgraph as tg
from bridge.test_process import quadratic_event
from support import CASES, EMULATED, host, placed
from tracking import test_ambiguity, test_dwalk

pytestmark = pytest.mark.filterwarnings("ignore:max_iterations")

EMPTY = np.zeros((2, 0), np.int64), np.zeros(0, np.float32), np.zeros(0, np.float32)
NO_EDGES = *EMPTY[:2], np.ones(5, np.float32)


def graph(event):
    return event.edge_index, event.scores, event.radius


def contents(result):
    """Everything that a result holds, as values that compare."""
    if isinstance(result, tg.Resolution):
        arrays, rest = (result.accepted, result.mask), (result.converged, contents(result.tracks))
    else:
        arrays, rest = (result.offsets, result.hits, result.hit_ids, result.labels), result.device
    return [(type(a), a.dtype, host(a).tolist()) for a in arrays if a is not None], rest


def assert_same(batch, singles):
    assert len(batch) == len(singles)
    for i, (ours, expected) in enumerate(zip(batch, singles, strict=True)):
        assert contents(ours) == contents(expected), i


def test_tracks_equal_those_of_single_calls(device, event):
    for seed in range(CASES // 60):
        events = [test_dwalk.random_case(100 * seed + i)[0] for i in range(70 if seed else 9)]
        events = [EMPTY, *events[:3], graph(event), NO_EDGES, EMPTY, *events[3:], EMPTY]
        options = test_dwalk.random_case(seed)[1] | {"device": device}
        assert_same(tg.dwalk_batch(events, **options), [tg.dwalk(*e, **options) for e in events])


def test_events_may_differ_in_their_types_their_ids_and_their_side(device, event):
    edges, scores, radius = graph(event)
    ids = 2**60 + np.arange(len(radius), dtype=np.uint64)
    events = [
        (edges.astype(np.int32), scores.astype(np.float64), radius),
        ((edges[0].astype(np.uint16), edges[1]), scores[:, None], radius.tolist()),
        [placed(device, a) for a in (edges, scores, radius)],
        [placed(device, a) for a in EMPTY],
        (placed(device, edges.astype(np.int32)), scores, radius),
        (edges, scores, radius),
    ]
    hit_ids = [ids, None, placed(device, ids.astype(np.int64)), None, ids, None]
    singles = [tg.dwalk(*e, hit_ids=i, device=device) for e, i in zip(events, hit_ids, strict=True)]
    assert_same(tg.dwalk_batch(iter(events), hit_ids=hit_ids, device=device), singles)


def test_events_and_empty_batches(device, event):
    assert tg.dwalk_batch([], device=device) == []
    assert tg.resolve_ambiguities_batch([], pvalue=[], device=device) == []
    assert [len(tracks) for tracks in tg.dwalk_batch([EMPTY] * 3, device=device)] == [0] * 3
    (tracks,) = tg.dwalk_batch([event], device=device)
    assert tracks.to_list() == tg.dwalk(*graph(event)).to_list()


@pytest.mark.large
def test_full_events_fill_several_groups(device):
    sizes = [9500, 0, 30, 200_000, 9500, 1] + [9500] * 40
    events = {n: graph(tg.simulate_event(particles=n, seed=n)) for n in set(sizes)}
    singles = {n: tg.dwalk(*arrays, device="cpu") for n, arrays in events.items()}
    resident = {n: [placed(device, a) for a in arrays] for n, arrays in events.items()}
    for inputs in (events, resident):
        batch = tg.dwalk_batch([inputs[n] for n in sizes], device=device)
        for n, tracks in zip(sizes, batch, strict=True):
            assert tracks.device == device
            for name in ("offsets", "hits", "labels"):
                assert np.array_equal(host(getattr(tracks, name)), getattr(singles[n], name))


@pytest.mark.gpu
def test_only_the_event_that_a_gpu_hands_back_runs_on_the_cpu(event):
    n = 5000
    chain = (np.arange(n), np.arange(1, n + 1)), np.ones(n), np.arange(n + 1)
    batch = tg.dwalk_batch([graph(event), chain, graph(event)], device="cuda")
    assert [tracks.device for tracks in batch] == ["cuda:0", "cpu", "cuda:0"]
    assert batch[1].to_list() == [list(range(n + 1))]


def random_candidates(seed, rule, lowest_id):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(0, [1, 6, 40, 300][seed % 4]))
    ids = lowest_id + np.arange(3 * count + 1) * int(rng.choice([1, 1, 2**40]))
    tracks = [rng.choice(ids, rng.integers(0, 9)).tolist() for _ in range(count)]
    if rule == "pvalue":
        pvalue = rng.choice([0, 1e-60, 1e-50, 0.5], count).astype(rng.choice(["f4", "f8"]))
        return tracks, {"pvalue": pvalue}
    ndf = rng.integers(1, 4, count).astype(rng.choice(["i4", "i8"]))
    return tracks, {"chi2": rng.choice([0.0, 1.0, 2.0], count), "ndf": ndf}


def resolve_both_ways(cases, **options):
    fits = {name: [case[1][name] for case in cases] for name in cases[0][1]}
    batch = tg.resolve_ambiguities_batch([case[0] for case in cases], **fits, **options)
    return batch, [tg.resolve_ambiguities(tracks, **fit, **options) for tracks, fit in cases]


@pytest.mark.parametrize("rule", ["pvalue", "chi2"])
@pytest.mark.parametrize("lowest_id", [0, -3, 2**56 - 5])
def test_resolutions_equal_those_of_single_calls(device, rule, lowest_id):
    cases = [random_candidates(seed, rule, lowest_id) for seed in range(CASES // 15)]
    assert_same(*resolve_both_ways(cases, device=device))


def test_each_event_stops_at_a_removal_of_its_own(device):
    cases = [random_candidates(seed, "pvalue", 0) for seed in range(8)]
    for seed in range(CASES // 50):
        options = test_ambiguity.random_case(seed)[3]
        assert_same(*resolve_both_ways(cases, **options, device=device))
    with pytest.warns(RuntimeWarning, match=r"1 of 2 events, first in events\[1\]"):
        tg.resolve_ambiguities_batch(
            [[[1, 2, 3]], [[1, 2, 3]] * 3], pvalue=[[1], [1, 1, 1]], max_iterations=1, device=device
        )


def test_resolutions_stay_where_their_candidates_are(device, event):
    tracks, fits = event.candidates, {"pvalue": placed(device, event.pvalue)}
    tracks = tg.Tracks.from_offsets(placed(device, tracks.offsets), placed(device, tracks.hits))
    cases = [(tracks, fits)] * 3 + [(event.candidates, {"pvalue": event.pvalue})] * 2
    assert_same(*resolve_both_ways(cases, device=device))


CHAIN = [[0, 1], [1, 2]], [1, 1], [1, 2, 3]


@pytest.mark.parametrize(
    ("bad", "kind", "message"),
    [
        # In the joined graph, these two would be hits of the neighbouring events.
        (
            ([[0, 1], [1, 3]], *CHAIN[1:]),
            ValueError,
            r"edge_index\[1, 1\] is 3, but there are only",
        ),
        (([[0, -1], [1, 2]], *CHAIN[1:]), ValueError, r"edge_index\[0, 1\] is -1"),
        (([[0, 2**32], [1, 2]], *CHAIN[1:]), ValueError, r"edge_index\[0, 1\] is 4294967296"),
        ((CHAIN[0], [1, 7], CHAIN[2]), ValueError, r"scores\[1\] is 7"),
        ((*CHAIN[:2], [1, np.nan, 3]), ValueError, r"radius\[1\] is NaN"),
        ((CHAIN[0], [1], CHAIN[2]), ValueError, "scores has 1 entries"),
        ((CHAIN[0], ["a", "b"], CHAIN[2]), TypeError, "scores must hold real numbers"),
        (CHAIN[:2], ValueError, r"an event must be \(edge_index, .*\), not 2 items"),
        (None, TypeError, "an event must be .* not NoneType"),
    ],
)
def test_an_error_names_the_first_bad_event(device, bad, kind, message):
    gc.collect()
    before = tg.memory_usage().in_use
    with pytest.raises(kind, match=r"^events\[66\]: " + message):
        tg.dwalk_batch([CHAIN] * 66 + [bad, CHAIN, bad], device=device)
    assert tg.memory_usage().in_use == before


def test_errors_in_candidates_and_in_options(device):
    rivals = [[1, 2, 3], [3, 4, 5]]
    with pytest.raises(ValueError, match=r"^events\[1\]: pvalue\[0\] is NaN"):
        tg.resolve_ambiguities_batch([rivals] * 2, pvalue=[[1, 1], [np.nan, 1]], device=device)
    with pytest.raises(ValueError, match="pvalue has 1 entries, but there are 2 events"):
        tg.resolve_ambiguities_batch([rivals] * 2, pvalue=[[1, 1]], device=device)
    with pytest.raises(ValueError, match=r"^min_hits is 1"):
        tg.dwalk_batch([CHAIN], min_hits=1, device=device)
    with pytest.raises(TypeError, match="events must have an entry for each event"):
        tg.dwalk_batch(3, device=device)


@pytest.mark.gpu
def test_a_kept_result_holds_only_its_own_memory(event):
    tensors = [placed("cuda", a) for a in graph(event)]
    gc.collect()
    before = tg.memory_usage().in_use
    batch = tg.dwalk_batch([tensors] * 8)
    whole = tg.memory_usage().in_use - before
    del batch[1:]
    assert 0 < tg.memory_usage().in_use - before == whole // 8


@pytest.mark.gpu
@pytest.mark.skipif(not EMULATED, reason="only the emulated driver fails on request")
def test_a_batch_survives_any_one_failed_allocation():
    fail_after = ctypes.CDLL("libcuda.so.1").emulatorFailAllocation
    fail_after.argtypes, fail_after.restype = [ctypes.c_long], ctypes.c_long
    events = [test_dwalk.random_case(seed)[0] for seed in range(4)]
    singles = [tg.dwalk(*e, device="cuda") for e in events]
    for allocations in range(1000):
        tg.release_memory()
        fail_after(allocations)
        batch = tg.dwalk_batch(events, device="cuda")
        unused = fail_after(-1) >= 0
        assert_same(batch, singles)
        if unused:
            break
    assert 20 < allocations < 999


@pytest.mark.gpu
@pytest.mark.hardware
@pytest.mark.alone
def test_a_batch_larger_than_free_memory_is_split():
    torch = pytest.importorskip("torch")
    arrays = graph(tg.simulate_event())
    expected = tg.dwalk_batch([arrays] * 64, device="cuda")[0].labels
    tg.release_memory()
    torch.cuda.empty_cache()
    # This leaves room for a few events, and for no whole group.
    ballast = torch.empty(torch.cuda.mem_get_info()[0] - (96 << 20), dtype=torch.uint8, device=0)
    try:
        batch = tg.dwalk_batch([arrays] * 64, device="cuda")
    finally:
        del ballast
        torch.cuda.empty_cache()
    assert all(t.device == "cuda:0" and np.array_equal(t.labels, expected) for t in batch)


@pytest.mark.large
def test_ctrl_c_stops_a_batch(device, press_ctrl_c):
    events = [quadratic_event()] * 4
    press_ctrl_c(0.7)
    with pytest.raises(KeyboardInterrupt):
        tg.dwalk_batch(events, th_add=-1, device=device)
    assert [len(tracks) for tracks in tg.dwalk_batch([CHAIN] * 2, device=device)] == [1, 1]


def test_sixteen_threads_mix_batches_and_single_calls(device):
    events = [tg.simulate_event(particles=5 + 3 * seed, seed=seed) for seed in range(16)]
    start = threading.Barrier(16)

    def answers(events, device):
        fits = [e.pvalue for e in events]
        built = tg.dwalk_batch(map(graph, events), device=device)
        built.append(tg.dwalk(*graph(events[0]), device=device))
        candidates = [e.candidates for e in events]
        kept = tg.resolve_ambiguities_batch(candidates, pvalue=fits, device=device)
        kept.append(tg.resolve_ambiguities(candidates[0], pvalue=fits[0], device=device))
        return [t.to_list() for t in built], [k.accepted.tolist() for k in kept]

    def repeated(first):
        start.wait(60)
        return [answers(events[first : first + 3], device) for _ in range(CASES // 300)]

    with ThreadPoolExecutor(16) as pool:
        for first, found in enumerate(pool.map(repeated, range(16))):
            assert found == [answers(events[first : first + 3], "cpu")] * (CASES // 300)
