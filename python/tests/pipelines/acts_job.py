"""A small job for the real ACTS: pions through its generic detector, and their reconstruction."""

import json
from pathlib import Path

import acts
import acts.examples
import numpy as np
from acts.examples import reconstruction, simulation

import trackgraph as tg

QUIET = acts.logging.FATAL
GEV, TESLA = acts.UnitConstants.GeV, acts.UnitConstants.T
VOLUMES = (7, 8, 9, 12, 13, 14, 16, 17, 18)


class Job:
    """A Sequencer that simulates and digitises events, and writes their truth as CSV."""

    def __init__(self, folder, events=2, particles=40):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.detector = acts.examples.GenericDetector(logLevel=QUIET)
        self.geometry = self.detector.trackingGeometry()
        self.field = acts.ConstantBField(acts.Vector3(0, 0, 2 * TESLA))
        random = acts.examples.RandomNumbers(seed=7)
        self.sequencer = acts.examples.Sequencer(
            events=events, numThreads=1, logLevel=QUIET, outputDir=str(self.folder)
        )
        simulation.addParticleGun(
            self.sequencer,
            simulation.MomentumConfig(0.6 * GEV, 5 * GEV, transverse=True),
            simulation.EtaConfig(-2, 2, uniform=True),
            particleConfig=simulation.ParticleConfig(particles, acts.PdgParticle.ePionPlus, True),
            rnd=random,
        )
        files = {"outputDirCsv": self.folder, "rnd": random}
        simulation.addFatras(self.sequencer, self.geometry, self.field, **files)
        smearing = [{"index": i, "mean": 0, "stddev": 0.02, "type": "Gauss"} for i in (0, 1)]
        digitization = {
            "acts-geometry-hierarchy-map": {
                "format-version": 0,
                "value-identifier": "digitization-configuration",
            },
            "entries": [{"volume": v, "value": {"smearing": smearing}} for v in VOLUMES],
        }
        settings = self.saved("digitization", digitization)
        simulation.addDigitization(self.sequencer, self.geometry, self.field, settings, **files)
        self.sequencer.addWhiteboardAlias("particles_selected", "particles_simulated")

    def saved(self, name, contents):
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps(contents))
        return path

    def add_space_points(self):
        volumes = self.saved("volumes", [{"volume": v} for v in VOLUMES])
        reconstruction.addSpacePointsMaking(self.sequencer, self.geometry, volumes, None, QUIET)
        self.write(acts.examples.CsvSpacePointWriter, inputSpacePoints="spacepoints")

    def add_kalman_fit(self, proto_tracks):
        estimate = acts.examples.ProtoTracksToParameters(
            level=QUIET,
            inputProtoTracks=proto_tracks,
            inputSpacePoints="spacepoints",
            outputProtoTracks="estimated_proto_tracks",
            outputParameters="estimatedparameters",
            outputSeeds="estimated_seeds",
            geometry=self.geometry,
            magneticField=self.field,
        )
        self.sequencer.addAlgorithm(estimate)
        reconstruction.addKalmanTracks(
            self.sequencer, self.geometry, self.field, inputProtoTracks="estimated_proto_tracks"
        )

    def add_track_finding(self):
        pixels = self.saved("pixels", [{"volume": v} for v in VOLUMES[:3]])
        reconstruction.addSeeding(
            self.sequencer,
            self.geometry,
            self.field,
            pixels,
            seedFinderConfigArg=reconstruction.SeedFinderConfigArg(
                r=(None, 200), deltaR=(1, 60), z=(-2000, 2000), minPt=0.5 * GEV, maxSeedsPerSpM=2
            ),
            seedFinderOptionsArg=reconstruction.SeedFinderOptionsArg(bFieldInZ=2 * TESLA),
            initialSigmas=[1, 1, 0.02, 0.02, 0.1, 1000],
            initialVarInflation=[1] * 6,
        )
        reconstruction.addCKFTracks(self.sequencer, self.geometry, self.field)

    def write(self, writer, **settings):
        self.sequencer.addWriter(writer(level=QUIET, outputDir=str(self.folder), **settings))

    def write_tracks(self, key):
        self.write(
            acts.examples.CsvTrackWriter,
            inputTracks=key,
            inputMeasurementParticlesMap="measurement_particles_map",
            fileName=f"{key}.csv",
            nMeasurementsMin=0,
            ptMin=0,
        )


def true_graph(event, truth):
    """Return the edges between consecutive hits of each particle, as a perfect network would."""
    distance = np.hypot(event.radius, event.z)
    order = np.lexsort((distance, truth.particle_id))
    is_edge = np.diff(truth.particle_id[order]) == 0
    edges = np.stack([order[:-1][is_edge], order[1:][is_edge]])
    return tg.Event(edges, np.ones(edges.shape[1]), distance)
