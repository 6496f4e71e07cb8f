import re
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from support import CASES, host, placed
from tracking import definitions

pytestmark = pytest.mark.filterwarnings("ignore:max_iterations")


@pytest.mark.large
@pytest.mark.parametrize("name", ["ckf-30k", "ckf-100k", "random-100k", "crowded-5k", "repeats-5k"])
def test_answers_are_those_of_acts_and_traccc(data, device, name):
    table = pq.read_table(data / f"candidates/{name}.parquet")
    runs = [
        re.fullmatch(r"(\w+)_shared(\d+)_min(\d+)(?:_iter(\d+))?", c)
        for c in table.column_names[4:]
    ]
    assert len(runs) >= 3
    for run in runs:
        peer, shared, least, cap = run.groups()
        fits = {name: table[name] for name in {"acts": ["chi2", "ndf"], "traccc": ["pvalue"]}[peer]}
        kept = tg.resolve_ambiguities(
            table["measurements"],
            **fits,
            max_shared=int(shared),
            min_measurements=int(least),
            max_iterations=cap and int(cap),
            device=device,
        )
        assert kept.device == device
        assert np.array_equal(kept.mask, table[run.string].to_numpy()), run.string


def random_case(seed):
    """Candidates full of ties and repeats, and both our arguments and the definition's."""
    rng = np.random.default_rng(seed)
    count = int(rng.integers(0, [5, 15, 50, 150][seed % 4]))
    ids = (
        np.arange(rng.integers(1, 4 * count + 3)) if seed % 3 else rng.integers(-(2**63), 2**63, 40)
    )
    longest = rng.choice([4, 8, 20])
    tracks = [rng.choice(ids, rng.integers(0, longest)).tolist() for _ in range(count)]
    options = {
        "min_measurements": int(rng.integers(1, 4)),
        "max_shared": int(rng.choice([1, 1, 2, 3, 6])),
        "max_iterations": [None, None, 0, 1, count // 3, count][rng.integers(6)],
    }
    if rng.integers(2):
        pvalue = rng.choice([0.0, -0.0, 1e-60, 1e-50, 0.5, -1.0, np.inf], count)
        fits = plain = {"pvalue": pvalue.astype(rng.choice(["f4", "f8"]))}
    else:
        chi2 = rng.choice([0.0, -0.0, 1.0, 2.0, 3.0, 1e-44, np.inf], count).astype(np.float32)
        ndf = rng.integers(1, 4, count)
        fits, plain = {"chi2": chi2, "ndf": ndf}, {"reduced_chi2": chi2 / ndf.astype(np.float32)}
    return tracks, fits, plain, options


def test_random_candidates_agree_with_the_definition(device):
    for seed in range(CASES):
        tracks, fits, plain, options = random_case(seed)
        kept = tg.resolve_ambiguities(tracks, **fits, **options, device=device)
        expected = definitions.resolve_ambiguities(tracks, **plain, **options)
        assert kept.accepted.tolist() == expected, seed
        assert np.flatnonzero(kept.mask).tolist() == expected, seed
        assert kept.tracks.to_list() == [tracks[t] for t in expected], seed
        assert kept.device == device, seed
        if options["max_iterations"] is not None:
            options["max_iterations"] = None
            uncapped = definitions.resolve_ambiguities(tracks, **plain, **options)
            assert kept.converged == (expected == uncapped), seed


def test_fits_that_differ_in_their_last_bits_are_told_apart(device):
    for seed in range(CASES // 4):
        tracks, _, _, options = random_case(seed)
        steps = np.random.default_rng(seed).integers(0, 2 ** (seed % 32), len(tracks))
        pvalue = 0.5 + steps * 2.0**-53
        kept = tg.resolve_ambiguities(tracks, pvalue=pvalue, **options, device=device)
        expected = definitions.resolve_ambiguities(tracks, pvalue=pvalue, **options)
        assert (kept.accepted.tolist(), kept.device) == (expected, device), seed


@pytest.mark.parametrize("options", [{}, {"max_shared": 3}, {"max_iterations": 1000}])
def test_simulated_candidates_agree_with_the_definition(device, options):
    event = tg.simulate_event(particles=1000)
    flat = placed(device, event.candidates.offsets), placed(device, event.candidates.hits)
    expected = definitions.resolve_ambiguities(
        event.candidates.to_list(), pvalue=event.pvalue, **options
    )
    for _ in range(3):
        candidates = tg.Tracks.from_offsets(*flat)
        kept = tg.resolve_ambiguities(
            candidates, pvalue=placed(device, event.pvalue), device=device, **options
        )
        assert kept.device == device
        assert host(kept.accepted).tolist() == expected


def test_only_a_cap_that_ends_the_loop_warns(device):
    candidates, fits = [[1, 2, 3]] * 3, {"pvalue": [0.1, 0.2, 0.3], "device": device}
    with pytest.warns(RuntimeWarning, match="max_iterations=1"):
        assert not tg.resolve_ambiguities(candidates, **fits, max_iterations=1).converged
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert tg.resolve_ambiguities(candidates, **fits, max_iterations=2).converged


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "uint32", "int64", "uint64"])
def test_entries_keep_their_type(device, dtype):
    top = np.iinfo(dtype).max
    hits = np.array([1, 2, top, top, 4, 5], dtype)
    candidates = tg.Tracks.from_offsets([0, 3, 6], hits)
    kept = tg.resolve_ambiguities(candidates, pvalue=[0.9, 0.1], device=device)
    assert kept.tracks.hits.dtype == dtype
    assert kept.tracks.to_list() == [[1, 2, top]]


def test_built_tracks_keep_their_ids(device):
    built = tg.dwalk([[0, 2, 3], [1, 3, 4]], [1.0] * 3, range(5), min_hits=2, hit_ids=range(10, 15))
    kept = tg.resolve_ambiguities(built, pvalue=[0.5, 0.5], device=device)
    assert kept.tracks.to_arrow().to_pylist() == [[12, 13, 14]]


LISTS = [[9, 9, 9], [1, 2, 3], [3, 4, 5], [], [6, 7, 8]]


@pytest.mark.parametrize(
    "make",
    [
        lambda: LISTS[1:],
        lambda: [np.array(row, np.int64) for row in LISTS[1:]],
        lambda: pa.array(LISTS)[1:],
        lambda: pa.array(LISTS, pa.large_list(pa.uint16()))[1:],
        lambda: pa.chunked_array([LISTS[1:3], LISTS[3:]]),
        lambda: pytest.importorskip("awkward").Array(LISTS)[1:],
        lambda: pytest.importorskip("polars").Series(LISTS)[1:],
        lambda: pytest.importorskip("pandas").Series(LISTS)[1:],
    ],
)
def test_candidates_come_in_many_forms(make):
    kept = tg.resolve_ambiguities(make(), pvalue=[0.1, 0.2, 0.3, 0.4])
    assert kept.tracks.to_list() == [[3, 4, 5], [6, 7, 8]]


def test_python_integers_beyond_int64_stay_exact():
    candidates = [[1, 2, 2**63 + 1], [3, 4, 2**63 + 2]]
    assert tg.resolve_ambiguities(candidates, pvalue=[1, 1]).tracks.to_list() == candidates


@pytest.mark.parametrize(
    ("fits", "message"),
    [
        ({}, "give either pvalue"),
        ({"chi2": [1.0, 1.0]}, "give either pvalue"),
        ({"pvalue": [1.0, 1.0], "chi2": [1.0, 1.0], "ndf": [1, 1]}, "give either pvalue"),
        ({"pvalue": [1.0]}, "pvalue has 1 entries, but there are 2 tracks"),
        ({"pvalue": [1.0, np.nan]}, "pvalue[1] is NaN"),
        ({"chi2": [np.nan, 1.0], "ndf": [1, 1]}, "chi2[0] is NaN"),
        ({"chi2": [1.0, 1.0], "ndf": [0, 0]}, "ndf[1] is 0, but must be positive"),
        ({"chi2": [1.0, 1.0], "ndf": [1, np.nan]}, "ndf[1] is NaN"),
    ],
)
def test_bad_fits_are_named(device, fits, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        tg.resolve_ambiguities([[1], [1, 2, 3]], **{k: placed(device, v) for k, v in fits.items()})


@pytest.mark.parametrize("option", ["min_measurements", "max_shared", "max_iterations"])
def test_bad_options_are_named(device, option):
    with pytest.raises(ValueError, match=f"{option} is -1"):
        tg.resolve_ambiguities([[1]], pvalue=[1], device=device, **{option: -1})


@pytest.mark.parametrize(
    ("candidates", "error", "message"),
    [
        ([[1], None], ValueError, "candidates[1] is null"),
        (pa.array([[1], None]), ValueError, "candidates[1] is null"),
        (pa.array([[1], [None]]), ValueError, "hits[1] is null"),
        ([[1], [1.5]], TypeError, "hits must hold integers"),
        ([[-1], [2**63]], ValueError, "does not fit int64"),
        ([1, 2], TypeError, "list of lists"),
    ],
)
def test_bad_candidates_are_named(candidates, error, message):
    with pytest.raises(error, match=re.escape(message)):
        tg.resolve_ambiguities(candidates, pvalue=[1, 1])


@pytest.mark.parametrize("bad", [[0, 9, 6], [1, 3, 6], [0, 3, 7], [0, -5, 6]])
def test_offsets_are_checked_even_if_they_change_later(device, bad):
    hits = placed(device, np.arange(6))
    with pytest.raises(ValueError, match=r"offsets\[\d\] is"):
        tg.Tracks.from_offsets(placed(device, bad), hits)

    offsets = placed(device, np.int32([0, 3, 6]))
    candidates = tg.Tracks.from_offsets(offsets, hits)
    offsets[:] = placed(device, np.int32(bad))
    with pytest.raises(ValueError, match=r"offsets\[\d\] is"):
        tg.resolve_ambiguities(candidates, pvalue=[1, 1])


@pytest.mark.parametrize("largest", [50, 2**40])
def test_ties_go_by_track_id_as_if_the_candidates_were_sorted_by_it(device, largest):
    events, expected = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        candidates, ids = rng.integers(12, size=(15, 3)), rng.integers(-largest, largest, 15)
        order, fit = np.argsort(ids, kind="stable"), rng.choice([0.25, 0.5], 15)
        in_order = tg.resolve_ambiguities(
            candidates[order].tolist(), pvalue=fit[order], device="cpu"
        )
        expected.append(sorted(order[in_order.accepted]))
        events.append(
            tg.Event(
                candidates=candidates.tolist(), pvalue=fit, candidate_columns={"track_id": ids}
            )
        )
        assert (
            host(tg.resolve_ambiguities(events[-1], device=device).accepted).tolist()
            == expected[-1]
        )
    assert [
        k.accepted.tolist() for k in tg.resolve_ambiguities_batch(events, device=device)
    ] == expected


def test_an_event_supplies_the_fit_that_the_caller_leaves_open():
    event = tg.Event(candidates=[[1, 2, 3], [3, 4, 5]], pvalue=[0.9, 0.1], chi2=[5, 1], ndf=[1, 1])
    for changed, options, kept in [
        (event, {}, 0),
        (event.replace(pvalue=None), {}, 1),
        (event, {"chi2": event.chi2}, 1),
        (event, {"pvalue": [0, 1]}, 1),
    ]:
        assert tg.resolve_ambiguities(changed, **options).accepted.tolist() == [kept]
    scan = tg.scan_thresholds(
        event.replace(particle_id=[0, 1, 1, 1, 2, 2]),
        {"max_shared": [1, 2]},
        builder=tg.resolve_ambiguities,
        progress=False,
    )
    assert scan["tracks"].tolist() == [1, 2]
