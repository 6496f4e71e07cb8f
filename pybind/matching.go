package pybind

import (
	"encoding/json"
	"errors"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/matching"
	"github.com/trackgraph/trackgraph/gocore/track"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
)

// Evaluate takes offsets, entries, particle ids, target, weight and hit ids, and then a variable
// for each name in a JSON list. It returns the columns by track, and then those by particle.
func Evaluate(address int64, deviceName, style string, fraction float64, minHits int64, variableNames string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		var names []string
		if err := json.Unmarshal([]byte(variableNames), &names); err != nil {
			return err
		}
		truth := matching.Truth{ParticleID: c.In[2], Target: c.In[3], Weight: c.In[4], HitIDs: c.In[5]}
		for i, values := range c.In[6:] {
			truth.Variables = append(truth.Variables, matching.Variable{Name: names[i], Values: values})
		}
		report, err := matching.Evaluate(c.Context, c.Device, track.Tracks{Offsets: c.In[0], Hits: c.In[1]}, truth,
			matching.Options{Style: matching.Style(style), Fraction: fraction, MinHits: int(minHits)})
		if err != nil {
			return err
		}
		n, t, p := report.Counts, report.ByTrack, report.ByParticle
		c.Report(n.Targets, n.Reconstructed, n.Tracks, n.Matched, n.Duplicates, n.ScoredWeight, n.TotalWeight)
		return errors.Join(
			cloneEach(c, t.Position, t.Hits, t.Particle, t.CommonHits), frame.Clone(c, t.Matched),
			frame.Clone(c, p.ID), cloneEach(c, p.Hits, p.Tracks), frame.Clone(c, p.Target), cloneEach(c, p.Variables...),
		)
	})
}

// BinEfficiency takes float64 values, a mask of the reconstructed, and float64 edges.
func BinEfficiency(address int64, deviceName string, confidence float64) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		values, valuesErr := array.Values[float64](c.In[0])
		reconstructed, maskErr := array.Values[bool](c.In[1])
		edges, edgesErr := array.Values[float64](c.In[2])
		if err := errors.Join(valuesErr, maskErr, edgesErr); err != nil {
			return err
		}
		b, err := matching.BinEfficiency(c.Context, values, reconstructed, edges, confidence)
		if err != nil {
			return err
		}
		return errors.Join(cloneEach(c, b.Targets, b.Reconstructed), cloneEach(c, b.Efficiency, b.Lower, b.Upper))
	})
}

func cloneEach[T array.Element](c *frame.Call, columns ...[]T) error {
	for _, column := range columns {
		if err := frame.Clone(c, column); err != nil {
			return err
		}
	}
	return nil
}
