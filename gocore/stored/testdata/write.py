"""Write the files of this folder with the Python package."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import trackgraph as tg

here = Path(__file__).parent
accounts = tg.Graph.from_edges(
    [520, 17, 520], [17, 2**40, 17], [5, 8, 70], vertices=[17, 99, 520, 2**40], repeats="keep"
)
tg.write_graph(here / "accounts.parquet", accounts)
tg.write_graph(here / "empty.parquet", tg.Graph.from_edges([], []))

ids = np.array([7, 2**63 + 1, 9], np.uint64)
tg.write_tracks(here / "ids.parquet", tg.Tracks.from_offsets([0, 2, 2, 3], ids, refer_to="ids"))
tg.write_tracks(here / "none.parquet", [])

# Several row groups and many pages, as a large file has.
lists = pa.table({"hits": [[0, 1, 2, 3, 4, 5, 6]] * 6000})
for name, version, table in [("pages", "1", lists), ("newer", "2", lists[:1])]:
    pq.write_table(
        table.replace_schema_metadata({"trackgraph.format": version}),
        here / f"{name}.parquet",
        row_group_size=4000,
        data_page_size=1000,
        write_page_checksum=True,
    )
