"""Sizes that the process cannot hold are refused, and the next call works."""

import gzip
import json
import os
import re
import struct

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import run_python

CHILD = """
    import json, re, resource, sys
    import numpy as np
    import trackgraph as tg
    from trackgraph import Graph

    def works():
        event = tg.simulate_event(particles=300)
        assert tg.evaluate(tg.dwalk(event, device="cpu"), event).efficiency > 0.9
        assert tg.bfs(Graph.from_edges([0], [10**6], renumber=False), 0)[10**6] == 1

    works()
    tg.read_graph("small.parquet"), tg.read_event("small.parquet")  # Arrow starts its threads.
    outcomes = {}
    for call in json.load(sys.stdin):
        used = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (used + (420 << 20), hard))
        try:
            eval(call)
            outcomes[call] = "no error"
        except (MemoryError, ValueError) as error:
            outcomes[call] = f"{type(error).__name__}: {error}"
        works()
    print(json.dumps(outcomes))
"""

NO_ROOM = r"out of host memory: \d+ more bytes are needed, but .*ulimit -v.* leaves \d+"
OVER_THE_LIMIT = r"ValueError: .*2147483647"
CALLS = {
    "Graph.from_edges([0], [2_000_000_000])": "ValueError: .*renumber=True",
    "Graph.from_edges([0], [2_000_000_000], renumber=False)": f"MemoryError: {NO_ROOM}",
    "Graph.from_edges([0], [1], num_vertices=2**31 - 1)": f"MemoryError: {NO_ROOM}",
    "Graph.from_edges([0], [1], num_vertices=2**31)": OVER_THE_LIMIT,
    "Graph.from_edges([0], [2**31 - 1])": "ValueError: .*cannot be a vertex index",
    "Graph.from_edges(*np.zeros((2, 25_000_000), 'i4'))": f"MemoryError: {NO_ROOM}",
    "Graph.from_edges(*np.zeros((2, 25_000_000), 'i4'), renumber=True)": f"MemoryError: {NO_ROOM}",
    "tg.simulate_event(particles=10**6)": f"MemoryError: {NO_ROOM}",
    "tg.simulate_event(particles=10**5, noise=10, false_edges=10)": f"MemoryError: {NO_ROOM}",
    "tg.simulate_event(particles=2**31)": "ValueError: particles is .* 1000000",
    "tg.dwalk([[0], [1]], [1.0], np.zeros(50_000_000, 'f4'), device='cpu')": f"Mem.*{NO_ROOM}",
    "tg.evaluate([[0]], np.zeros(50_000_000, 'i4'))": f"MemoryError: {NO_ROOM}",
    "tg.evaluate([[0]], [1]).efficiency_by('hits', bins=10**10)": "ValueError: bins is",
    "tg.read_graph('beyond.mtx')": OVER_THE_LIMIT,
    "tg.read_graph('vertices.gr')": "ValueError: .*too many for a file",
    "tg.read_graph('edges.gr')": "ValueError: .*announced, but the file ends",
    "tg.read_graph('claims.bcsr')": "ValueError: .*the header claims",
    "tg.read_graph('bomb.csv.gz')": f"MemoryError: bomb.csv.gz: {NO_ROOM}",
    "tg.read_event('bomb.csv.gz')": f"MemoryError: bomb.csv.gz: {NO_ROOM}",
    "tg.read_tracks('bomb.csv.gz')": f"MemoryError: bomb.csv.gz: {NO_ROOM}",
    "tg.read_event('large.csv.gz')": f"MemoryError: large.csv.gz: {NO_ROOM}",
    "tg.read_graph('names.csv')": f"MemoryError: names.csv: {NO_ROOM}",
    "tg.read_graph('bomb.parquet')": f"MemoryError: bomb.parquet: {NO_ROOM}",
    "tg.read_event('bomb.parquet')": f"MemoryError: bomb.parquet: {NO_ROOM}",
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("claims")
    megabyte = gzip.compress(b"1,2\n" * 2**18)
    for name, contents in {
        "beyond.mtx": b"%%MatrixMarket matrix coordinate pattern general\n3000000000 3000000000 0",
        "vertices.gr": b"p sp 2000000000 1\na 1 2 3\n",
        "edges.gr": b"p sp 2 9000000000000\na 1 2 3\n",
        "claims.bcsr": struct.pack("<QQ", 2**31 - 1, 2**40),
        "bomb.csv.gz": megabyte * 4000,
        "large.csv.gz": megabyte * 100,
        "names.csv": b"".join(b"a%x,b%x\n" % (i, i) for i in range(2_500_000)),
    }.items():
        (folder / name).write_bytes(contents)
    zeros = pa.table(dict.fromkeys(["source", "target"], np.zeros(10**6, np.int64)))
    pq.write_table(zeros.slice(0, 10), folder / "small.parquet")
    pq.write_table(pa.concat_tables([zeros] * 40), folder / "bomb.parquet")
    # Each thread takes addresses, so the outcome would depend on the number of cores.
    env = os.environ | {"GOMAXPROCS": "2", "MALLOC_ARENA_MAX": "2"}
    return json.loads(run_python(CHILD, input=json.dumps(list(CALLS)), cwd=folder, env=env))


@pytest.mark.parametrize("call", CALLS)
def test_refused(outcomes, call):
    assert re.match(CALLS[call], outcomes[call]), outcomes[call]


@pytest.mark.parametrize("megabytes", [30, 100, 200])
def test_small_calls_work_after_a_large_one_met_the_limit_on_addresses(megabytes):
    code = f"""
        import pathlib, resource
        import numpy as np
        import trackgraph as tg

        ends = np.random.default_rng(0).integers(0, 10**6, (2, 4 * 10**6))
        event = tg.simulate_event(particles=200)
        expected = tg.dwalk(event, device="cpu").to_list()
        pages = int(pathlib.Path("/proc/self/statm").read_text().split()[0])
        limit = pages * resource.getpagesize() + ({megabytes} << 20)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        try:
            tg.leiden(tg.Graph.from_edges(*ends, directed=False), device="cpu", progress=False)
        except MemoryError:
            # Together these take far more than the engine allows between two checks.
            print(all(tg.dwalk(event, device="cpu").to_list() == expected for _ in range(1000)))
    """
    assert run_python(code, env=os.environ | {"GOMAXPROCS": "2"}) == "True"
