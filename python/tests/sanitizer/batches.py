"""The kernels of batches."""

import contextlib

import trackgraph as tg
from sanitizer.both import upload
from tracking import test_batches, test_dwalk


def same_on_both(function, *arguments, **options):
    cpu, gpu = (function(*arguments, **options, device=device) for device in ("cpu", "cuda"))
    assert {result.device for result in gpu} == {"cuda:0"}
    assert [result.to_arrow() for result in cpu] == [result.to_arrow() for result in gpu]


def walks():
    event = tg.simulate_event(particles=400, false_edges=1)
    events = [test_dwalk.random_case(seed)[0] for seed in range(12)]
    events = [test_batches.EMPTY, *events, test_batches.graph(event), test_batches.NO_EDGES]
    same_on_both(tg.dwalk_batch, events)
    same_on_both(tg.dwalk_batch, [(list(map(upload, e)), upload(s), r) for e, s, r in events])
    with contextlib.suppress(ValueError):
        tg.dwalk_batch([*events, ([[0], [2**40]], [1], [1, 2])], device="cuda")
        raise AssertionError("a hit that is out of range went unnoticed")


def ambiguities():
    for rule in ("pvalue", "chi2"):
        tracks, fits = zip(
            *(test_batches.random_candidates(s, rule, 0) for s in range(12)), strict=True
        )
        columns = {name: [fit[name] for fit in fits] for name in fits[0]}
        same_on_both(tg.resolve_ambiguities_batch, tracks, **columns)


PARTS = [walks, ambiguities]
