"""Our algorithms within a real job of ACTS."""

import numpy as np
import pytest

import trackgraph as tg

acts = pytest.importorskip("acts")

import trackgraph.acts as adapter  # noqa: E402
from networks.checkpoints import Checkpoint  # noqa: E402
from pipelines.acts_job import QUIET, Job, true_graph  # noqa: E402


def measurement_sets(tracks):
    return sorted(sorted(track) for track in tracks.to_arrow().to_pylist())


@pytest.fixture(scope="module")
def truths(tmp_path_factory):
    """The space points of the events with their truth, from a first job with the same seed."""
    job = Job(tmp_path_factory.mktemp("truth"))
    job.add_space_points()
    job.sequencer.run()
    return {event.name: event for event in tg.read_events(job.folder, name="spacepoint")}


@pytest.mark.parametrize("hit_ids", [False, True])
def test_our_tracks_go_to_the_kalman_fitter(truths, tmp_path, hit_ids):
    built = {}

    def build(event):
        truth = truths[event.name]
        assert np.allclose(event.z, truth.z)
        assert np.array_equal(event.hit_ids, truth.hit_ids if hit_ids else None)
        assert np.array_equal(event.module, truth.module if hit_ids else None)
        built[event.name] = tg.dwalk(true_graph(event, truth), hit_ids=truth.hit_ids, min_hits=7)
        return built[event.name]

    job = Job(tmp_path)
    job.add_space_points()
    building = adapter.TrackBuilding(build, hit_ids=hit_ids, modules=hit_ids, level=QUIET)
    job.sequencer.addAlgorithm(building)
    job.write(
        acts.examples.CsvProtoTrackWriter,
        inputProtoTracks="trackgraph_proto_tracks",
        inputSpacePoints="spacepoints",
    )
    job.add_kalman_fit("trackgraph_proto_tracks")
    job.write_tracks("kf_tracks")
    job.sequencer.run()

    fits = tg.read_events(tmp_path, name="kf_tracks")
    assert fits.names == list(built) == list(truths)
    for fit, (name, tracks) in zip(fits, built.items(), strict=True):
        proto_tracks = tg.read_tracks(tmp_path / f"{name}-prototracks.csv")
        assert proto_tracks.to_list() == tracks.to_arrow().to_pylist()
        assert len(fit.candidates) >= 0.95 * len(tracks) > 30
        matches = tg.evaluate(fit.candidates, fit, counting="acts").tracks
        true_pt = dict(zip(fit.particles["particle_id"], fit.particles["pt"], strict=True))
        error = fit.candidate_columns["pT"] / [true_pt[p] for p in matches["particle_id"]] - 1
        assert matches["matched"].all()
        assert np.median(abs(error)) < 0.03


@pytest.mark.filterwarnings("ignore:.*outliers")
def test_the_resolver_keeps_what_that_of_acts_does(tmp_path):
    job = Job(tmp_path)
    job.add_track_finding()
    theirs = acts.examples.GreedyAmbiguityResolutionAlgorithm(
        level=QUIET,
        inputTracks="ckf_tracks",
        outputTracks="their_tracks",
        maximumSharedHits=3,
        nMeasurementsMin=7,
        maximumIterations=10**6,
    )
    job.sequencer.addAlgorithm(theirs)
    job.sequencer.addAlgorithm(adapter.AmbiguityResolution(max_shared=3, min_measurements=7))
    keys = "ckf_tracks", "their_tracks", "trackgraph_tracks"
    for key in keys:
        job.write_tracks(key)
    job.sequencer.run()
    for found, expected, kept in zip(
        *(tg.read_events(tmp_path, name=k) for k in keys), strict=True
    ):
        assert len(found.candidates) > 2 * len(kept.candidates) > 40
        assert measurement_sets(kept.candidates) == measurement_sets(expected.candidates)


def test_tracks_that_are_not_of_the_event_end_the_job(tmp_path):
    job = Job(tmp_path, events=1)
    job.add_space_points()
    job.sequencer.addAlgorithm(adapter.TrackBuilding(lambda event: [[0, 1, 10**6]]))
    with pytest.raises((RuntimeError, ValueError), match="not of this event"):
        job.sequencer.run()


def test_bad_arguments_fail_before_the_job():
    with pytest.raises(TypeError, match="build must be a function"):
        adapter.TrackBuilding("dwalk")
    with pytest.raises(ValueError, match="max_shared is 0"):
        adapter.AmbiguityResolution(max_shared=0)


def test_a_finder_with_a_module_map_builds_the_tracks(truths, tmp_path):
    module_map = tg.ModuleMap.learn(truths.values(), progress=False)
    classifier = Checkpoint("InteractionGNN2", widths=(8,), node_features=["r", "z"]).network()
    finder = tg.TrackFinder(module_map, classifier, score_cut=None, builder=tg.component_tracks)
    job = Job(tmp_path)
    job.add_space_points()
    job.sequencer.addAlgorithm(adapter.TrackBuilding(finder, level=QUIET))
    job.write(
        acts.examples.CsvProtoTrackWriter,
        inputProtoTracks="trackgraph_proto_tracks",
        inputSpacePoints="spacepoints",
    )
    job.sequencer.run()
    for name, truth in truths.items():
        proto_tracks = tg.read_tracks(tmp_path / f"{name}-prototracks.csv")
        assert tg.evaluate(proto_tracks, truth).efficiency > 0.5
