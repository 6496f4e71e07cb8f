"""Events without edges, and two events under one number, would lower the efficiency unnoticed."""

from pathlib import Path

import numpy as np
import pytest

import trackgraph as tg
from samples import counts_of, folder_of, process, simulated, tables_of
from support import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


@pytest.mark.parametrize("in_folder", [False, True])
def test_events_without_any_edges_do_not_lower_the_efficiency(in_folder):
    events = simulated(3)
    events[2] = events[2].replace(edge_index=[[], []], scores=[], edge_truth=np.zeros(0, bool))
    source = [folder_of(events)] if in_folder else tables_of(events)
    with pytest.raises(ValueError, match=r"2 has \d+ hits but no edges.*allow_no_edges=True"):
        list(tg.read_events(*source))
    with pytest.warns(RuntimeWarning, match="1 of 3 events failed.*no edges"):
        assert process(tg.read_events(*source)).report.counts == counts_of(events[:2])
    assert process(tg.read_events(*source, allow_no_edges=True)).report.counts == counts_of(events)


def test_an_event_whose_file_of_edges_is_missing_fails():
    events = simulated(2)
    folder_of(events)
    Path("sample/event1-edges.parquet").unlink()
    with pytest.warns(RuntimeWarning, match="1 of 2 events failed.*edge"):
        assert process("sample").report.counts == counts_of(events[:1])


def test_a_single_hit_needs_no_edges():
    hits = {"event": [1, 2, 2], "r": [30.0, 30.0, 70.0]}
    events = tg.read_events(hits, {"event": [2], "source": [0], "target": [1]})
    assert [event.edge_index.tolist() for event in events] == [[[], []], [[0], [1]]]


@pytest.mark.parametrize("seeds", [(0, 1), (0, 0)], ids=["different", "the same twice"])
def test_two_events_under_one_number_are_not_merged(seeds):
    hits, edges = tables_of([tg.simulate_event(particles=30, seed=seed) for seed in seeds])
    hits["hit_id"] = hits.groupby("event_id").cumcount()
    hits, edges = (table.assign(event_id=0) for table in (hits, edges))  # Each job counted from 0.
    Path("run").mkdir()
    hits.to_parquet("run/all-hits.parquet")
    edges.to_parquet("run/all-edges.parquet")
    for read in (
        lambda: tg.read_events(hits, edges, edges_refer_to="rows")[0],
        lambda: tg.read_events("run", edges_refer_to="rows")[0],
        lambda: tg.read_event(hits, edges, edges_refer_to="rows"),
    ):
        with pytest.raises(ValueError, match=r"different hits have the id 0.*share one number"):
            read()


def test_hits_at_one_radius_are_told_apart_by_their_position():
    hits = {"event": [1, 1], "hit_id": [5, 5], "x": [30.0, 0.0], "y": [0.0, 30.0]}
    with pytest.raises(ValueError, match="different hits have the id 5"):
        tg.read_events(hits)[0]
    assert len(tg.read_events(hits, columns={"hit_id": None})[0].radius) == 2


def test_candidates_of_two_events_under_one_number_are_not_merged():
    table = {"event": [1, 1], "track_id": [0, 0], "measurements": [[1, 2], [2, 3]]}
    with pytest.raises(ValueError, match="different candidates have the id 0"):
        tg.read_events(table)[0]
    assert len(tg.read_events(table, columns={"track_id": None})[0].candidates) == 2


def test_ids_may_repeat_for_a_shared_hit_and_for_strips():
    shared = {"event": [1, 1], "hit_id": [5, 5], "r": [30.0, 30.0], "particle_id": [7, 8]}
    assert tg.read_events(shared)[0].particle_id.tolist() == [7, 8]
    strips = {"event": [1, 1], "measurement_id_1": [5, 5], "r": [30.0, 31.0]}
    assert len(tg.read_events(strips | {"measurement_id_2": [6, 7]})[0].radius) == 2
    with pytest.raises(ValueError, match="different hits have the id 5"):
        tg.read_events(strips | {"measurement_id_2": [6, 6]})[0]


def test_hits_and_particles_must_have_pt_in_one_unit():
    saved("a-hits.csv", "r,particle_id,pt\n30,1,0.5\n70,1,0.5\n")
    saved("a-particles.csv", "particle_id,pt\n1,500\n")
    with pytest.raises(ValueError, match="pT is 1000 times as high"):
        tg.read_event("a")
    assert tg.read_event("a", columns={"pt": None}, pt_unit="MeV").pt.tolist() == [0.5, 0.5]
