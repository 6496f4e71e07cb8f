"""The work beside ACTS and acorn: the walkthrough, many events, and the adapter."""

from __future__ import annotations

import importlib.util
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import trackgraph as tg
from harness import Row, median_ms, verify
from tracking import read_event

# The peak memory is that of a process of its own, which goes through all events once.
WALK_THROUGH_EVENTS = """
import re, sys, time, trackgraph as tg
start = time.perf_counter()
events = tg.read_events(sys.argv[1], name=sys.argv[2] or None)
hits = sum(len(event.radius) for event in events)
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(len(events), time.perf_counter() - start, peak)
"""


def walkthrough_on_cpu(data: Path) -> Iterator[Row]:
    """Time the walkthrough beside D-Walk, of which it may take three times as long."""
    for name in ("clean", "loose"):
        arrays, _ = read_event(data, name)
        expected = pq.read_table(data / f"events/{name}-acorn-tracks.parquet")["hits"].to_pylist()
        verify(name, tg.walkthrough(*arrays).to_list() == expected)
        ours, dwalk = (
            median_ms(partial(f, *arrays, device="cpu")) for f in (tg.walkthrough, tg.dwalk)
        )
        yield Row(f"Walkthrough, {name}, one thread", ours, "D-Walk", dwalk, target=3 * dwalk)


def _acts_csv(data: Path, folder: Path, count: int) -> tuple[Path, str]:
    for path in (data / "acts/small/csv").glob("event000000000-*"):
        for number in range(count):
            (folder / path.name.replace("0" * 9, f"{number:09}")).symlink_to(path)
    return folder, "tracks_ckf"


def _acts_parquet(data: Path, folder: Path, count: int) -> tuple[Path, str]:
    for kind in ("hits", "particles", "tracks_ckf"):
        table = pq.read_table(data / "acts/small/parquet" / kind).take(np.arange(count) % 3)
        (folder / kind).mkdir()
        table = table.set_column(0, "event_id", pa.array(range(count), pa.uint32()))
        pq.write_table(table, folder / kind / "all.parquet")
    return folder, "tracks_ckf"


def _acorn(data: Path, folder: Path, count: int) -> tuple[Path, str]:
    for number in range(count):
        (folder / f"event{number:09}.pyg").symlink_to(data / "acorn/acts-gev.pyg")
    return folder, ""


def _table(kind: str, data: Path, folder: Path, count: int) -> tuple[Path, str]:
    event = tg.simulate_event(particles=200)
    for role, table in {"hits": event.hits.to_arrow(), "edges": event.edges.to_arrow()}.items():
        numbers = np.repeat(np.arange(count), len(table))
        table = pa.concat_tables([table] * count).append_column("event_id", [numbers])
        (pq.write_table if kind == "parquet" else pa.csv.write_csv)(
            table, folder / f"all-{role}.{kind}"
        )
    return folder / f"all-hits.{kind}", ""


def many_events_on_cpu(data: Path) -> Iterator[Row]:
    """Read 1,000 events of about 2,000 hits and then 3,000, and compare the peaks of memory."""
    kinds = {"ACTS's CSV": _acts_csv, "ACTS's Parquet": _acts_parquet, "acorn's graphs": _acorn}
    kinds |= {f"one {kind} table": partial(_table, kind) for kind in ("parquet", "csv")}
    for name, write in kinds.items():
        peaks = []
        for count in (300, 1000, 3000):
            with tempfile.TemporaryDirectory() as folder:
                arguments = map(str, write(data, Path(folder), count))
                command = [sys.executable, "-c", WALK_THROUGH_EVENTS, *arguments]
                events, seconds, peak = map(float, subprocess.check_output(command).split())
            verify(name, events == count)
            peaks.append(f"{peak / 1024:.0f}")
        note = f"peak MiB at 300, 1,000 and 3,000 events: {', '.join(peaks)}"
        yield Row(f"read_events, {name}, for each", 1e3 * seconds / count, note=note)


def adapter_on_cpu() -> Iterator[Row]:
    """Time trackgraph.acts within a real Sequencer, apart from the user's own function."""
    if not importlib.util.find_spec("acts"):
        return
    sys.path.append(str(Path(__file__).parents[1] / "python/tests"))
    from pipelines.acts_job import Job, true_graph
    from trackgraph.acts import TrackBuilding

    class Timed(TrackBuilding):
        def execute(self, context: Any) -> Any:
            start = time.perf_counter()
            outcome = super().execute(context)
            times.append(time.perf_counter() - start)
            return outcome

    with tempfile.TemporaryDirectory() as folder:
        job = Job(folder, events=3, particles=2500)
        job.add_space_points()
        job.sequencer.run()
        graphs = {e.name: true_graph(e, e) for e in tg.read_events(folder, name="spacepoint")}
        built, times = {name: tg.dwalk(graph) for name, graph in graphs.items()}, []
        job = Job(folder, events=3, particles=2500)
        job.add_space_points()
        job.sequencer.addAlgorithm(Timed(lambda event: built[event.name]))
        job.sequencer.run()
    graph, tracks = graphs["event000000000"], built["event000000000"]
    note = f"{len(graph.radius):,} space points, {len(tracks):,} tracks"
    dwalk = median_ms(partial(tg.dwalk, graph, device="cpu"))
    yield Row(
        "ACTS adapter, for each event", 1e3 * float(np.median(times)), "D-Walk", dwalk, note=note
    )
