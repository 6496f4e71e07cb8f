"""Random tables in every dialect, container and type give the clean result, or name the cause."""

import bz2
import gzip
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from support import edges_of

ak, pd, pl = map(pytest.importorskip, ["awkward", "pandas", "polars"])
pytestmark = pytest.mark.usefixtures("in_scratch_folder")

SEEDS = 1500
WORDS = ["al", "Åre", "New York", "Lund, Eva", 'the "hub"', "a;b", "#tag", "x_1"]


def random_table(rng):
    """Return columns that serve as edges, as hits and as the entries of tracks, all at once."""
    rows = int(rng.choice([1, 2, 3, 8, 40, 250]))
    ids = rng.permutation(1000)[:rows] + rng.choice([0, 10**6, 2**60])
    ends = rng.choice(ids if rng.random() < 0.6 else np.array(WORDS, object), (2, rows))
    reals = np.round(rng.random(rows) * rng.choice([1, 900]), rng.choice([1, 3, 6])) + 0.125
    columns = {"source": ends[0], "target": ends[1], "weight": np.round(reals, 6)}
    return columns | {
        "hit_id": ids,
        "track_id": np.arange(rows) // 3,
        "r": np.round(reals[::-1], 6),
    }


def as_text(rng, table):
    """Save a table as some program might. Return its path, options, and excusable causes."""
    separator, quote_all = rng.choice([",", ";", "\t", " ", "|", ", "]), rng.random() < 0.2
    commas = "," not in separator and rng.random() < 0.3
    labels = rng.choice(["none", "pandas", "R"], p=[0.6, 0.2, 0.2])

    def cell(value):
        text = str(value).replace(".", ",") if commas and isinstance(value, float) else str(value)
        needs_quotes = isinstance(value, str) and re.search(f'["{separator[0]}]', text)
        return '"' + text.replace('"', '""') + '"' if quote_all or needs_quotes else text

    header = [cell(rng.choice([name, name.upper()]).item()) for name in table]
    rows = [list(map(cell, row)) for row in zip(*(c.tolist() for c in table.values()), strict=True)]
    if labels != "none":
        header = ['""'] * (labels == "pandas") + header
        rows = [[f'"{i + 1}"' if labels == "R" else str(i), *row] for i, row in enumerate(rows)]
    lines = [separator.join(row) for row in [header, *rows]]
    for extra in ["", "# checked, and found good", "% 1 2 3"]:
        if rng.random() < 0.2:
            lines.insert(rng.integers(len(lines) + 1), extra)
    if rng.random() < 0.2:
        lines.insert(0, "Saved from the survey of the year 2024 by our own tool")
    end = str(rng.choice(["\n", "\r\n", "\r"]))
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    raw = (end.join(lines) + end * int(rng.integers(2))).encode(encoding)
    pack = rng.choice([bytes, gzip.compress, bz2.compress, lambda b: pa.compress(b, "zstd", True)])
    Path("table.txt").write_bytes(pack(raw))
    options = {"encoding": "cp1252"} if encoding == "cp1252" and rng.random() < 0.5 else {}
    causes = ["thousands"] * commas + ["encoding="] * (encoding == "cp1252" and not options)
    return "table.txt", options, causes


def in_other_type(rng, values):
    array = pa.array(values)
    forms = [lambda a: a, pa.Array.dictionary_encode, pc.run_end_encode]
    forms += [
        lambda a: pa.chunked_array([a[:1], a[1:]]),
        lambda a: pa.concat_arrays([a, a])[len(a) :],
    ]
    forms += [lambda a: ak.to_arrow(ak.from_arrow(a))]
    if pa.types.is_string(array.type):
        forms += [lambda a: a.cast(pa.string_view()), lambda a: a.cast(pa.large_string())]
    elif pa.types.is_integer(array.type):
        forms += [
            lambda a: a.cast(pa.uint64()),
            lambda a: pa.array(map(Decimal, a.to_pylist()), pa.decimal128(20)),
        ]
    return rng.choice(forms)(array)


def in_container(rng, table):
    """Return a table as some library holds or saves it."""
    arrow = pa.table({name: in_other_type(rng, values) for name, values in table.items()})
    frame = pd.DataFrame(table)
    frames = [
        frame,
        frame.convert_dtypes(),
        frame.set_index(next(iter(table))),
        frame.astype({next(iter(table)): "category"}),
    ]
    frames.append(frame.set_axis(rng.permutation(len(frame)) + 5))
    frame, plain = frames[rng.integers(len(frames))], pa.table(table)
    match rng.integers(9):
        case 0:
            frame.to_parquet("table.parquet")
            return "table.parquet"
        case 1:
            pa.feather.write_feather(arrow, "table.arrow")
            return "table.arrow"
        case 2:
            Path("parts").mkdir(exist_ok=True)
            for i, part in enumerate([plain[:2], plain[2:]]):
                pq.write_table(part, f"parts/part-{9 + i}.parquet")
            return "parts"
        case kind:
            polars = pl.from_arrow(plain).with_columns(pl.col(pl.String).cast(pl.Categorical))
            columns = dict(zip(arrow.column_names, arrow.columns, strict=True))
            return [arrow, frame, polars, ak.from_arrow(plain), columns, table][kind - 3]


def graph_of(source, **options):
    if isinstance(source, str):
        return edges_of(tg.read_graph(source, repeats="keep", **options))
    return edges_of(tg.Graph.from_table(source, weight="weight", renumber=True, repeats="keep"))


def hits_of(source, **options):
    event = tg.read_event(source, **options)
    return (
        event.hit_ids.tolist(),
        event.radius.tolist(),
        [v.tolist() for n, v in event.columns.items() if n.lower() == "site"],
    )


def tracks_of(source, **options):
    return tg.read_tracks(source, **options).to_list()


def readings(rng, table):
    """Yield each reader, with the columns that it is given and the result that is right."""

    def some(*names):
        return {
            name: table[name.replace("site", "source")] for name in rng.permutation(names).tolist()
        }

    lists = {name: values.tolist() for name, values in table.items()}
    edges = sorted(zip(lists["source"], lists["target"], lists["weight"], strict=True))
    yield graph_of, some("source", "target", "weight"), edges
    yield hits_of, some("hit_id", "r", "site"), (lists["hit_id"], lists["r"], [lists["source"]])
    tracks = [lists["hit_id"][first : first + 3] for first in range(0, len(edges), 3)]
    yield tracks_of, some("track_id", "hit_id"), tracks


def test_every_reader_gives_the_clean_result_or_names_the_cause():
    read_well = refused = 0
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        for read, table, expected in readings(rng, random_table(rng)):
            source, options, causes = (
                as_text(rng, table) if seed % 3 else (in_container(rng, table), {}, [])
            )
            if read is tracks_of and not isinstance(source, str):
                continue
            try:
                assert read(source, **options) == expected, seed
                read_well += 1
            except ValueError as error:
                refused += any(cause in str(error) for cause in causes) or pytest.fail(
                    f"{seed}: {error}"
                )
    assert read_well > 10 * refused > 0
