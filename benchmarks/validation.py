"""What a training loop calls to validate a network: the walkthrough, and the tools' countings."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import trackgraph as tg
from harness import Row, median_ms, to_gpu, verify
from shapes import overlay
from tracking import EVENTS, read_event
from whole_cells import uploaded_event

COUNTINGS = "acorn", "acts"


def _loose(data: Path) -> tg.Event:
    files = data / "events/hits-1005.parquet", data / "events/loose-edges.parquet"
    return tg.read_event(*files, edges_refer_to="rows")


def validation_on_gpu(data: Path) -> Iterator[Row]:
    """Time the walkthrough and the countings from GPU tensors."""
    for name in EVENTS:
        arrays, _ = read_event(data, name)
        if name in ("clean", "loose"):
            acorns = pq.read_table(data / f"events/{name}-acorn-tracks.parquet")
            expected = acorns["hits"].to_pylist()
        else:
            expected = tg.walkthrough(*arrays, device="cpu").to_list()
        call = partial(tg.walkthrough, *map(to_gpu, arrays))
        verify(name, call().to_list() == expected and call().device != "cpu")
        target = 1.0 if name == "loose" else None
        yield Row(f"Walkthrough, {name}", median_ms(call, 0.1), target=target)

    host = _loose(data)
    event, fast = uploaded_event(host), host.particles["pt"] >= 1
    for counting in COUNTINGS:
        for mask, words in [(None, ""), (fast, ", with a mask")]:
            options = {"counting": counting, "particles": mask}
            expected = tg.evaluate(tg.dwalk(host, device="cpu"), host, **options)
            options["particles"] = None if mask is None else to_gpu(mask)
            call = partial(tg.evaluate, tg.dwalk(event), event, **options)
            verify(counting, call().counts == expected.counts)
            yield Row(f"Evaluate, loose, {counting}{words}", median_ms(call, 0.1), target=0.8)


def overlaid(event: tg.Event, copies: int) -> tg.Event:
    """Return interleaved copies of an event, each with particles of its own."""
    ids = event.particle_id[:, None]
    by_hit = ("radius", "x", "y", "z", "pt", "weight")
    return tg.Event(
        overlay(event.edge_index, copies),
        np.tile(event.scores, copies),
        particle_id=np.where(ids == 0, 0, ids + np.arange(copies)).ravel(),
        **{name: np.repeat(getattr(event, name), copies) for name in by_hit},
    )


def validation_on_cpu(data: Path) -> Iterator[Row]:
    """Time the countings on one thread, for ten times an event beside the event itself."""
    events = [overlaid(_loose(data), copies) for copies in (1, 10)]
    tg.set_num_threads(1)
    for counting in COUNTINGS:
        usual, large = (
            partial(tg.evaluate, tg.dwalk(event, device="cpu"), event, counting=counting)
            for event in events
        )
        verify(counting, large().counts["matched"] == 10 * usual().counts["matched"])
        one, job = median_ms(usual), f"Evaluate, {counting}, tenfold"
        yield Row(job, median_ms(large), "ten of the usual size", 10 * one, target=15 * one)
    tg.set_num_threads(None)
