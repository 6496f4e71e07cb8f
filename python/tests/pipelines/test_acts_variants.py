"""ACTS's files at other settings of its writers, from older versions, and with strips."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trackgraph as tg
from support import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

STEM, EFFICIENCY = "event000000000-", 102 / 124


def efficiency(event):
    return tg.evaluate(event.candidates, event, counting="acts").efficiency


@pytest.fixture
def csv_files(data, in_scratch_folder):
    for path in (data / "acts/small/csv").glob(f"{STEM}*"):
        shutil.copyfile(path, path.name)


def parquet_run(data, kind, columns, change):
    """Copy the Parquet output with some cells of a table changed, and return that table's file."""
    shutil.copytree(data / "acts/small/parquet", "run", copy_function=shutil.copyfile)
    path = next(Path("run", kind).iterdir())
    table = pq.read_table(path)
    for name in columns:
        cells = pa.array(map(change, table[name].to_pylist()), table[name].type)
        table = table.set_column(table.column_names.index(name), name, cells)
    pq.write_table(table, path)
    return path


@pytest.mark.parametrize("kind", ["tracks_ckf", "tracks_ambi"])
@pytest.mark.parametrize("evidence", ["track_parameters", "gaps in track_id"])
def test_tracks_that_the_writer_left_out_do_not_count_as_lost(data, kind, evidence):
    for path in (data / "acts/stock/csv").iterdir():
        if "track_parameters" not in path.name or evidence == "track_parameters":
            shutil.copyfile(path, path.name)
    event = tg.read_event(f"{STEM}{kind}.csv.gz")
    kept = tg.resolve_ambiguities(event, max_shared=3, min_measurements=7)
    for tracks in (event.candidates, kept.tracks, event.candidates.to_arrow()):
        for mask in (None, event.particles["pt"] > 0.7):
            with pytest.raises(ValueError, match=f"{evidence}.*ptMin=0 and nMeasurementsMin=0"):
                tg.evaluate(tracks, event, counting="acts", particles=mask)
    hits = tg.read_event(f"{STEM}measurements.csv.gz")
    with pytest.raises(ValueError, match="ptMin=0"):
        tg.evaluate(tg.read_tracks(f"{STEM}{kind}.csv.gz"), hits)
    answers = json.loads((data / "acts/stock/answers.json").read_text())[kind]
    for answer in answers["efficiency_by_least_pt"][1:]:
        fast = event.particles["pt"] >= answer["least_pt"]
        report = tg.evaluate(event.candidates, event, counting="acts", particles=fast)
        assert report.efficiency == pytest.approx(answer["of_tracks_in_file"], abs=1e-6)


def test_a_space_point_of_two_particles_strips_is_noise():
    # The last space point pairs a strip that the first particle hit with one that the second did.
    tables = {
        "hits": {"particle_id": [1] * 6 + [2] * 6 + [2], "geometry_id": 1},
        "measurement-simhit-map": {"measurement_id": [6, *range(12)], "hit_id": [0, *range(12)]},
        "particles_simulated": {"particle_id": [1, 2], "px": 2.0, "py": 0.0, "pz": 0.0, "q": 1},
        "spacepoint": {
            "measurement_id_1": [0, 2, 4, 6, 8, 10, 2],
            "measurement_id_2": [1, 3, 5, 7, 9, 11, 9],
            "x": [400.0, 600.0, 800.0, 400.0, 600.0, 800.0, 600.5],
            "y": 0.0,
            "z": 0.0,
        },
    }
    for kind, columns in tables.items():
        pd.DataFrame(columns).to_csv(f"{STEM}{kind}.csv", index=False)
    event = tg.read_event(f"{STEM}spacepoint.csv")
    assert event.particle_id.tolist() == [1, 1, 1, 2, 2, 2, 0]
    assert tg.true_edges(event).T.tolist() == [[0, 1], [1, 2], [3, 4], [4, 5]]


@pytest.mark.usefixtures("csv_files")
class TestCsv:
    def test_true_edges_of_forward_space_points_follow_the_time_of_flight(self):
        event = tg.read_event(f"{STEM}spacepoint.csv")
        links = pd.read_csv(f"{STEM}measurement-simhit-map.csv").groupby("measurement_id").first()
        time = pd.read_csv(f"{STEM}hits.csv")["tt"].to_numpy()[links["hit_id"][event.hit_ids]]
        assert np.array_equal(tg.true_edges(event), tg.true_edges(event, time))

    @pytest.mark.parametrize("header", [True, False])
    @pytest.mark.parametrize("surface", [["geometry_id"], []])
    def test_space_points_from_before_43_3(self, surface, header):
        path = f"{STEM}spacepoint.csv"
        expected = tg.read_event(path)
        points = pd.read_csv(path).rename(columns=lambda name: name.removesuffix("_1"))
        older = ["measurement_id", *surface, "x", "y", "z", "var_r", "var_z"]
        points[older].to_csv(path, index=False, header=header)
        event = tg.read_event(path)
        for field in ("hit_ids", "radius", "particle_id"):
            assert np.array_equal(getattr(event, field), getattr(expected, field))
        graph = saved(f"{STEM}gnn-graph.csv", "edge0,edge1,weight\n0,1,0.9\n1,2,0.8\n")
        with pytest.raises(ValueError, match=r"sorting the space points.*edges_refer_to"):
            tg.read_event(path, graph)

    def test_tracks_from_before_43_and_44(self):
        path = Path(f"{STEM}tracks_ckf.csv")
        expected = tg.read_tracks(path).to_list()
        older = re.sub(r"(vp|vs|p|g|sp)=", "", path.read_text())
        path.write_text(older.replace("Measurements_ID", "Hits_ID"))
        assert efficiency(tg.read_event(path)) == pytest.approx(EFFICIENCY)
        assert tg.read_tracks(path).to_list() == expected

    @pytest.mark.parametrize("change", ["drop", "nan"])
    def test_measurements_without_global_positions(self, change):
        path, axes = f"{STEM}measurements.csv", ["global_x", "global_y", "global_z"]
        expected, frame = tg.read_event(path).particle_id, pd.read_csv(path)
        frame[axes] = np.nan
        frame = frame.drop(columns=axes) if change == "drop" else frame
        frame.to_csv(path, index=False, na_rep="nan")
        assert np.array_equal(tg.read_event(path).particle_id, expected)
        assert efficiency(tg.read_event(f"{STEM}tracks_ckf.csv")) == pytest.approx(EFFICIENCY)


def test_hits_that_were_written_without_clusters(data):
    parquet_run(data, "hits", "xyz", lambda values: [np.nan] * len(values))
    assert efficiency(tg.read_events("run", name="tracks_ambi")[0]) == pytest.approx(EFFICIENCY)


def test_tracks_that_were_written_without_their_time(data):
    parquet_run(data, "tracks_ambi", "t", lambda _: None)
    assert efficiency(tg.read_events("run", name="tracks_ambi")[0]) == pytest.approx(EFFICIENCY)


def test_tracks_whose_hit_ids_are_null_hold_the_ids_of_their_measurements(data):
    path = parquet_run(data, "tracks_ambi", ["hit_ids"], lambda _: None)
    expected = pq.read_table(path)["measurement_ids"][0].as_py()
    event = tg.read_events("run", name="tracks_ambi")[0]
    for tracks in (tg.read_tracks(path, event=0), event.candidates):
        assert (tracks.to_list(), tracks.refer_to) == (expected, "ids")
    with pytest.raises(ValueError, match="hold ids, but the hits have none"):
        efficiency(event)
    measurements = tg.read_event(data / f"acts/small/csv/{STEM}measurements.csv")
    assert efficiency(measurements.replace(candidates=event.candidates)) == pytest.approx(
        EFFICIENCY
    )
