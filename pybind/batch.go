package pybind

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore/ambiguity"
	"github.com/trackgraph/trackgraph/gocore/track"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
)

// DWalkBatch takes and returns the arrays of DWalk, event after event.
func DWalkBatch(address int64, deviceName string, scoreCut, thMin, thAdd float64, minHits int64, metric string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		var events []trackbuild.Event
		for in := range slices.Chunk(c.In, 5) {
			events = append(events, trackbuild.Event{Source: in[0], Target: in[1], Scores: in[2], Radius: in[3], HitIDs: in[4]})
		}
		results, err := trackbuild.DWalkBatch(c.Context, c.Device, events, trackbuild.DWalkOptions{
			ScoreCut: float32(scoreCut), ThMin: float32(thMin), ThAdd: float32(thAdd),
			MinHits: int(minHits), Metric: trackbuild.Metric(metric),
		})
		for _, tracks := range results {
			c.Return(tracks.Offsets, tracks.Hits, tracks.HitIDs, tracks.Labels)
			c.Report(tracks.Device)
		}
		return err
	})
}

// ResolveBatch takes and returns the arrays of Resolve, event after event.
func ResolveBatch(address int64, deviceName string, minMeasurements, maxShared, maxIterations int64) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		var events []ambiguity.Candidates
		for in := range slices.Chunk(c.In, 6) {
			events = append(events, ambiguity.Candidates{
				Tracks: track.Tracks{Offsets: in[0], Hits: in[1], HitIDs: in[2]},
				PValue: in[3], Chi2: in[4], NDF: in[5],
			})
		}
		results, err := ambiguity.ResolveBatch(c.Context, c.Device, events, ambiguity.Options{
			MinMeasurements: int(minMeasurements), MaxShared: int(maxShared), MaxIterations: int(maxIterations),
		})
		for _, kept := range results {
			c.Return(kept.Accepted, kept.Mask, kept.Tracks.Offsets, kept.Tracks.Hits, kept.Tracks.HitIDs)
			c.Report([]any{kept.Tracks.Device, kept.Converged})
		}
		return err
	})
}
