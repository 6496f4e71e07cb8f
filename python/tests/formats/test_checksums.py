"""In every file that we write with a checksum, a flipped bit is an error or changes nothing."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from samples import flip, folder_of, process, simulated
from support import edges_of, run_python, saved
from trackgraph._formats.tables import parquet_checksum

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

FLIPS = int(os.environ.get("TRACKGRAPH_FLIPS", 100))
COMPRESSIONS = (".gz", ".bz2", ".zst")
STORED = Path(__file__).parents[1] / "stored"


def check_flips(path, read):
    """Flip the bits of the first and last bytes, which say what the file is, and random others."""
    whole, expected, refused = Path(path).read_bytes(), read(), 0
    bits = 8 * len(whole)
    chosen = np.random.default_rng(0).permutation(bits)[:FLIPS].tolist()
    for bit in [*range(48), *range(bits - 64, bits), *chosen]:
        flip(path, whole, *divmod(bit, 8))
        try:
            assert read() == expected, f"bit {bit} of {bits}"
        except ValueError:
            refused += 1
    assert refused > len(chosen) / 2


def tracks_in(path, **options):
    return tg.read_tracks(path, **options).to_arrow().to_pylist()


@pytest.mark.parametrize(
    ("name", "kind"),
    [("t.parquet", None)]
    + [(f"t.{end}{packed}", None) for end in ("parquet", "txt", "csv") for packed in COMPRESSIONS]
    + [(f"s.csv{packed}", "submission") for packed in COMPRESSIONS],
)
def test_tracks(name, kind):
    event = simulated(1, particles=5)[0].replace(name="event1")
    event = event.replace(hit_ids=np.arange(len(event.radius)) + 100)
    tracks = tg.dwalk(event)
    tg.write_tracks(name, tracks, format=kind, event=event)
    assert tracks_in(name, format=kind) == tracks.to_arrow().to_pylist()
    check_flips(name, lambda: tracks_in(name, format=kind))


@pytest.mark.parametrize(
    "name",
    ["g.parquet"]
    + [f"g.{end}{packed}" for end in ("csv", "txt", "mtx", "bwcsr") for packed in COMPRESSIONS],
)
def test_graphs(name):
    ring = np.arange(40)
    graph = tg.Graph.from_edges(ring, (7 * ring + 1) % 40, ring + 1)
    tg.write_graph(name, graph)

    def read():
        found = tg.read_graph(name)
        return edges_of(found), found.num_vertices, found.directed

    assert len(read()[0]) == 40
    check_flips(name, read)


@pytest.mark.filterwarnings("ignore:1 of 2 events failed")
@pytest.mark.parametrize("kind", ["tracks", "particles", "matches", "failed"])
def test_the_output_of_a_folder_run(kind):
    sample = folder_of(simulated(2, particles=5))
    saved("sample/event1-edges.parquet", "PAR1")
    process(sample)

    def read():
        run = tg.read_results("results")
        table = {"particles": "particles", "matches": "tracks"}.get(kind)
        rows = getattr(run.report, table).to_arrow() if table else tracks_in(run.files["event0"])
        return run.files, run.failed, run.report.counts, rows

    check_flips(next(Path("results", kind).iterdir()), read)


@pytest.mark.parametrize("packed", COMPRESSIONS)
def test_a_compressed_file_may_be_empty_but_not_cut_short(packed):
    path = Path(f"t.txt{packed}")
    tg.write_tracks(path, [])
    assert tracks_in(path) == []
    tg.write_tracks(path, [[1, 2, 3], [4, 5, 6]])
    whole = path.read_bytes()
    for size in range(4, len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="damaged"):
            tg.read_tracks(path)


def test_zstd_without_a_checksum_still_opens():
    with pa.CompressedOutputStream("t.txt.zst", "zstd") as file:
        file.write(b"1 2 3\n")
    assert tracks_in("t.txt.zst") == [[1, 2, 3]]


def test_other_programs_read_our_parquet_and_may_edit_it():
    tg.write_tracks("t.parquet", [[1, 2, 3], [4, 5]])
    pl = pytest.importorskip("polars")
    assert pl.read_parquet("t.parquet").to_series().to_list() == [[1, 2, 3], [4, 5]]
    assert pd.read_parquet("t.parquet").iloc[1, 0].tolist() == [4, 5]
    pq.write_table(pq.ParquetFile("t.parquet").read().slice(1), "edited.parquet")
    assert tracks_in("edited.parquet") == [[4, 5]]


def test_a_large_file_is_verified_again_after_a_change(monkeypatch):
    monkeypatch.setattr(parquet_checksum, "_LARGE", 0)
    path = Path("t.parquet")
    tg.write_tracks(path, [[1, 2, 3]])
    assert parquet_checksum.verify(path)
    whole, written = path.read_bytes(), path.stat().st_ctime_ns
    while path.stat().st_ctime_ns == written:  # The file system's clock is coarse.
        flip(path, whole, 10)
    with pytest.raises(ValueError, match="checksum does not match"):
        parquet_checksum.verify(path)


@pytest.mark.parametrize("reader", ["read_tracks", "read_graph", "read_event", "read_events"])
def test_a_damaged_footer_without_our_checksum_raises_and_does_not_abort_python(reader):
    if reader == "read_tracks":
        shutil.copyfile(STORED / "0.2.0/tracks.parquet", "f.parquet")
    else:
        table = {"source": [0, 1], "target": [1, 2]}
        table = table if reader == "read_graph" else {"event": [1, 1], "r": [1.0, 2.0]}
        pq.write_table(pa.table(table), "f.parquet", store_schema=False)
    code = f"""
        import pathlib, warnings
        import trackgraph as tg

        path, refused = pathlib.Path("f.parquet"), 0
        whole = path.read_bytes()
        footer = len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")
        for position in range(footer, len(whole)):
            for bit in (0, 1 + position % 7):
                damaged = bytearray(whole)
                damaged[position] ^= 1 << bit
                path.write_bytes(damaged)
                try:
                    found = tg.{reader}(path)
                    isinstance(found, tg.Events) and list(found)
                except ValueError:
                    refused += 1
        print(refused)
    """
    assert int(run_python(code)) > 100
