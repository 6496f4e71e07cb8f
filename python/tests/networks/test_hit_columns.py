"""The hits that a network reads are those that the user means, in every form."""

import numpy as np
import pandas as pd
import pytest

import trackgraph as tg
from networks.checkpoints import TWELVE, Checkpoint, random_edges, random_hits

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
HITS, EDGES = random_hits(19), random_edges(19, 45)
EVENT, FINDER = tg.simulate_event(particles=20), tg.TrackFinder.for_simulated_events()
ATLAS_LIKE = Checkpoint("InteractionGNN2", 1, (8,), node_features=TWELVE)


def graph_of(columns, **others):
    torch, geometric = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
    fields = {f"hit_{name}": values for name, values in columns.items()} | others
    fields = {name: torch.tensor(values) for name, values in fields.items()}
    return geometric.Data(**fields, num_nodes=len(columns["z"]))


def test_a_saved_graph_keeps_the_columns_that_networks_read():
    graph = graph_of(HITS)
    pytest.importorskip("torch").save(graph, "event.pyg")
    scores = tg.score_edges(tg.read_event("event.pyg"), EDGES, ATLAS_LIKE.network())
    assert abs(scores - ATLAS_LIKE.expected(HITS, EDGES)).max() < 2e-4


def test_the_listed_columns_give_the_right_scores():
    network = ATLAS_LIKE.network()
    scores = tg.score_edges(pd.DataFrame(HITS)[network.columns], EDGES, network)
    assert abs(scores - ATLAS_LIKE.expected(HITS, EDGES)).max() < 2e-4


def test_truth_decides_nothing_about_the_hits_own_eta():
    network = Checkpoint("MetricLearning", 1, (8,), node_features=["r", "eta"]).network()
    table = EVENT.hits.to_pandas()
    from_beam_spot = np.arcsinh((table.z - 20) / np.hypot(table.x, table.y))
    expected = tg.embed(table[["x", "y", "z"]].assign(hit_eta=from_beam_spot), network)
    for hits in (table, table.drop(columns="particle_id")):
        assert np.array_equal(tg.embed(hits.assign(eta=from_beam_spot), network), expected)
    with pytest.raises(ValueError, match="may describe the particles; drop it"):
        tg.embed(table.drop(columns="particle_id"), network)


def test_fields_that_describe_no_hits_are_passed_over():
    positions = {axis: getattr(EVENT, axis) for axis in "xyz"}
    expected = FINDER.scored(positions).scores
    of_edges = {"edge_index": [[0, 1], [1, 2]], "y": [1, 0], "radius": [0.1, 0.2]}
    for hits in (graph_of(positions, **of_edges), positions | {"event_id": 7, "note": "muons"}):
        assert np.array_equal(FINDER.scored(hits).scores, expected)


def test_a_finder_takes_a_batch_of_graphs():
    events = [tg.simulate_event(particles=10, seed=seed) for seed in range(2)]
    tables = [{axis: getattr(event, axis) for axis in "xyz"} for event in events]
    geometric = pytest.importorskip("torch_geometric.data")
    batch = geometric.Batch.from_data_list([graph_of(table) for table in tables])
    found = [tracks.to_list() for tracks in tg.build_batch(batch, FINDER)]
    assert found == [FINDER(table).to_list() for table in tables]


def test_the_entries_of_an_awkward_frame_are_events():
    frame = EVENT.hits.to_pandas()
    with pytest.raises(ValueError, match="entry has 2 different values"):
        FINDER(pd.concat([frame, frame], keys=[0, 1], names=["entry", "subentry"]))
