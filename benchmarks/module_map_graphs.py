"""Module maps of the size of ATLAS's: building a graph, and writing and reading text.

The input takes a minute or two to simulate, so the maps are kept in the folder TRACKGRAPH_CACHE, or
else in build/. The checksums of the edges show that they are the right ones.
"""

from __future__ import annotations

import functools
import importlib
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

import trackgraph as tg
from harness import Row, median_ms, once_ms, to_gpu, verify

CHECKSUMS = {"mmg": "bd3e379d02f6e72a", "acorn": "b40d99f90ac6079d"}
FIELDS = ("x", "y", "z", "module")
ROWS_FOR_EACH_TIMED = 200  # The definition takes ten minutes, so it is timed on a sample.


def _from_tests(name: str) -> Any:
    if (tests := str(Path(__file__).parents[1] / "python/tests")) not in sys.path:
        sys.path.append(tests)
    return importlib.import_module(f"module_maps.{name}")


@functools.cache
def _maps() -> dict[str, tg.ModuleMap]:
    folder = Path(os.environ.get("TRACKGRAPH_CACHE", Path(__file__).parents[1] / "build"))
    if (cached := folder / "module_maps.pickle").exists():
        return pickle.loads(cached.read_bytes())
    events = [tg.Event(**hits._asdict()) for hits in _from_tests("detector").training()]
    maps = {name: tg.ModuleMap.learn(events, convention=name, progress=False) for name in CHECKSUMS}
    folder.mkdir(parents=True, exist_ok=True)
    (partial := cached.with_suffix(".partial")).write_bytes(pickle.dumps(maps))
    partial.replace(cached)
    return maps


@functools.cache
def _hits(seed: int = 0) -> dict[str, Any]:
    hits, _ = _from_tests("detector").event(seed)
    return {name: getattr(hits, name) for name in FIELDS} | {"module": hits.module.view(np.int64)}


def _verify_edges(convention: str, edges: Any) -> None:
    edges = edges.cpu() if hasattr(edges, "cpu") else edges
    verify(
        f"module map, {convention}",
        _from_tests("detector").checksum(edges) == CHECKSUMS[convention],
    )


def module_maps_on_gpu() -> Iterator[Row]:
    """Time the graph of one event from GPU tensors, and of events that are laid over each other."""
    hits = {name: to_gpu(values) for name, values in _hits().items()}
    for convention, on_host in _maps().items():
        call = functools.partial(tg.module_map_graph, on_host.to("cuda"), **hits)
        _verify_edges(convention, call())
        yield Row(f"Module map, {convention}", median_ms(call), target=8)
    del call

    on_host = _maps()["mmg"]
    call = functools.partial(tg.module_map_graph, on_host, **_hits(), device="cuda")
    _verify_edges("mmg", call())
    yield Row("Module map, with map and hits from the host", median_ms(call))
    module_map = on_host.to("cuda")
    for events in (1, 3, 10):
        yield _overlaid(module_map, events)


def _overlaid(module_map: tg.ModuleMap, events: int) -> Row:
    """Time so many times the usual density of hits, and note the memory for each edge."""
    import torch

    hits = {n: to_gpu(np.concatenate([_hits(seed)[n] for seed in range(events)])) for n in FIELDS}
    call, job = (
        functools.partial(tg.module_map_graph, module_map, **hits),
        f"Module map, density {events}",
    )
    tg.release_memory()
    before = tg.memory_usage().in_use
    try:
        edges = torch.as_tensor(call(), device="cuda")
    except MemoryError as error:
        verify(job, re.search(r"about \d+ edges", str(error)))
        return Row(job, float("nan"), note=str(error))
    count, peak = edges.shape[1], tg.memory_usage().peak - before
    # More hits only add edges, so those of the first event are all among its own hits' edges.
    own = edges[:, edges.max(dim=0).values < len(_hits()["x"])]
    alone = torch.as_tensor(tg.module_map_graph(module_map, **_hits()), device="cuda")
    verify(job, torch.isin(alone[0] << 32 | alone[1], own[0] << 32 | own[1]).all())
    del edges, own, alone
    torch.cuda.empty_cache()
    note = f"{count:,} edges, {peak >> 20} MiB, {peak / count:.0f} bytes for each"
    return Row(job, median_ms(call, 0, 3), note=note)


def module_maps_on_cpu() -> Iterator[Row]:
    """Time the graph beside the NumPy definition, and reading text beside pyarrow."""
    for convention, module_map in _maps().items():
        call = functools.partial(tg.module_map_graph, module_map, **_hits(), device="cpu")
        _verify_edges(convention, call())
        yield Row(f"Module map, {convention}, all threads", median_ms(call, 0, 3))
    module_map = _maps()["mmg"]
    tg.set_num_threads(1)
    ours = median_ms(
        functools.partial(tg.module_map_graph, module_map, **_hits(), device="cpu"), 0, 3
    )
    tg.set_num_threads(None)
    theirs = _definition_ms(module_map)
    yield Row("Module map, one thread", ours, "NumPy, from a sample", theirs, target=theirs / 100)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "map.txt")
        yield Row(
            "Module map, writing text", once_ms(lambda: tg.write_module_map(path, module_map))
        )
        verify("module map, text", tg.read_module_map(path).to_arrow() == module_map.to_arrow())
        ours = median_ms(lambda: tg.read_module_map(path), 0, 3)
        theirs = median_ms(lambda: _parsed_by_pyarrow(path), 0, 3)
    yield Row("Module map, reading text", ours, "pyarrow.csv", theirs, target=2 * theirs)


def _definition_ms(module_map: tg.ModuleMap) -> float:
    """Estimate the definition's time, which is in proportion to the triplets."""
    definition = _from_tests("definition")
    arrays = module_map.modules, module_map.count, module_map.low, module_map.high
    hits = definition.Hits(**_hits() | {"module": _hits()["module"].view(np.uint64)})

    def time_of(rows: slice) -> float:
        sample = definition.ModuleMap(*(array[rows] for array in arrays), module_map.convention)
        return once_ms(lambda: definition.edges(sample, hits))

    preparing, sampled = time_of(slice(0)), time_of(slice(None, None, ROWS_FOR_EACH_TIMED))
    return preparing + ROWS_FOR_EACH_TIMED * (sampled - preparing)


def _parsed_by_pyarrow(path: Path) -> pa.Table:
    return pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(autogenerate_column_names=True),
        pyarrow.csv.ParseOptions(delimiter=" "),
    )
