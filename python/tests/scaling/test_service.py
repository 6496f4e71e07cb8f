"""The example Go service, from a pyarrow client."""

import contextlib
import http.client
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pyarrow as pa
import pytest

import trackgraph as tg
from bridge.test_process import quadratic_event

ROOT = Path(__file__).resolve().parents[3]
CHAIN = [[0, 1], [1, 2]], [1.0, 1.0], [1.0, 2.0, 3.0]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not shutil.which("go") or not (ROOT / "examples").exists():
        pytest.skip("building the service needs Go and a clone")
    path = tmp_path_factory.mktemp("service") / "service"
    subprocess.run(["go", "build", "-o", path, "./examples/service"], cwd=ROOT, check=True)
    return path


@contextlib.contextmanager
def running(program, *flags):
    with subprocess.Popen(
        [program, "-port=0", *flags], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield urlsplit(process.stdout.readline().strip())
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()


def stream_of(table, **options):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write(table)
    return sink.getvalue().to_pybytes()


def row_of(edge_index, scores, radius):
    columns = {"source": edge_index[0], "target": edge_index[1], "scores": scores, "radius": radius}
    return pa.table({name: [np.asarray(values)] for name, values in columns.items()})


def send(url, body, query=""):
    connection = http.client.HTTPConnection(url.hostname, url.port, timeout=60)
    connection.request("POST", f"{url.path}?{query}", body)
    return contextlib.closing(connection)


def post(url, body, query=""):
    with send(url, body, query) as connection:
        response = connection.getresponse()
        return response.status, response.read()


def tracks_from(url, *arrays, **options):
    status, reply = post(url, stream_of(row_of(*arrays), **options))
    assert status == 200, reply
    return pa.ipc.open_stream(reply).read_all()


def test_concurrent_clients_get_their_own_tracks(program, device):
    events = [tg.simulate_event(particles=5 * seed, seed=seed) for seed in range(32)]
    graphs = [(e.edge_index, e.scores, e.radius) for e in events]
    with running(program, "-device", device) as url, ThreadPoolExecutor(24) as pool:
        assert url.hostname == "127.0.0.1"
        for graph, table in zip(
            graphs, pool.map(lambda g: tracks_from(url, *g), graphs), strict=True
        ):
            assert table["hits"].to_pylist() == tg.dwalk(*graph, device="cpu").to_list()
            assert table.schema.metadata[b"device"] == device.encode()


def test_bad_requests_are_explained_and_do_no_harm(program):
    row = row_of(*CHAIN)
    cases = [
        (b"", "could not read"),
        (b"source,target\n0,1\n", "invalid value"),
        (stream_of(row)[:-30], "could not read"),
        (stream_of(pa.concat_tables([row, row])), "has 2 rows"),
        (stream_of(row.drop_columns("radius")), "column radius"),
        (stream_of(row.set_column(2, "scores", [[0.5]])), "must hold a list"),
        (
            stream_of(row.set_column(2, "scores", [[[0.5, None]]])),
            "entry 1 of an Arrow array is null",
        ),
        (stream_of(row_of([[0, 1], [1, 3]], *CHAIN[1:])), "Target[1] is 3"),
    ]
    with running(program, "-device=cpu") as url:
        for body, reason in cases:
            status, reply = post(url, body)
            assert (status, reason in reply.decode()) == (400, True), reply
        for query in ("th_ad=1", "th_add=%zz", "th_add=1;th_min=0", "th_add=1&th_add=0"):
            assert post(url, stream_of(row), query)[0] == 400
        assert tracks_from(url, *CHAIN, compression="zstd")["hits"].to_pylist() == [[0, 1, 2]]


def test_the_size_limit_holds_for_compressed_events_too(program):
    large = row_of(*CHAIN[:2], np.zeros(2000))
    assert len(stream_of(large, compression="zstd")) < 4000 < len(stream_of(large))
    with running(program, "-device=cpu", "-max-bytes=4000") as url:
        assert post(url, stream_of(large))[0] == 413
        assert post(url, stream_of(large, compression="zstd"))[0] == 413
        assert len(tracks_from(url, *CHAIN)) == 1


@pytest.fixture(scope="module")
def endless():
    """The body and query of a request that takes many minutes."""
    return stream_of(row_of(*quadratic_event())), "th_add=-1"


def test_a_client_that_hangs_up_frees_its_slot(program, endless):
    with running(program, "-device=cpu", "-max-requests=1", "-timeout=1h") as url:
        with send(url, *endless) as connection:
            connection.sock.settimeout(1)
            with pytest.raises(TimeoutError):
                connection.getresponse()
        assert len(tracks_from(url, *CHAIN)) == 1


def test_a_request_that_takes_too_long_is_stopped(program, endless):
    with running(program, "-device=cpu", "-timeout=2s") as url:
        assert post(url, *endless) == (503, b"context deadline exceeded\n")
