"""Small samples of events, as tables and as folders, and a short way to run them."""

from pathlib import Path

import pandas as pd

import trackgraph as tg


def process(source, output="results", **options):
    return tg.process_folder(source, output, progress=False, **options)


def simulated(count, particles=30, first_seed=0):
    return [tg.simulate_event(particles=particles, seed=first_seed + i) for i in range(count)]


def counts_of(events, **options):
    """Return the counts that single calls give."""
    return sum(tg.evaluate(tg.dwalk(e, **options), e, **options) for e in events).counts


def tables_of(events):
    """Return one frame of all hits and one of all edges, each with a column of events."""
    return [
        pd.concat(
            [getattr(e, kind).to_pandas().assign(event_id=i) for i, e in enumerate(events)],
            ignore_index=True,
        )
        for kind in ("hits", "edges")
    ]


def folder_of(events, name="sample"):
    Path(name).mkdir(exist_ok=True)
    for i, event in enumerate(events):
        event.hits.to_pandas().to_parquet(f"{name}/event{i}-hits.parquet")
        event.edges.to_pandas().to_parquet(f"{name}/event{i}-edges.parquet")
    return name


def flip(path, whole, position, bit=0):
    """Write a file's contents with one bit changed."""
    damaged = bytearray(whole)
    damaged[position] ^= 1 << bit
    Path(path).write_bytes(damaged)
