package trackbuild

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/spatial"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// CondenseOptions are the settings of Condense. A field that is left out gets its default.
type CondenseOptions struct {
	// BetaCut is the value that a point's beta must exceed for it to start a cluster. It is rounded to
	// float32, unless beta has a more precise type.
	BetaCut float64
	// MinHits is the size of the smallest cluster that becomes a track.
	MinHits int
	// Order optionally holds a number for each point, such as its radius. The hits within a track
	// are sorted by it, and then by index.
	Order array.Array
	// KeepZeros makes a zero a value like any other. Otherwise a zero field gets its default.
	KeepZeros bool
}

// DefaultCondenseOptions returns the default settings of Condense.
func DefaultCondenseOptions() CondenseOptions {
	return CondenseOptions{BetaCut: 0.1, MinHits: 3, KeepZeros: true}
}

// Condense makes tracks from the output of an object condensation network (Kieseler,
// arXiv:2002.03605). Beta holds a number for each point, which says how well it represents a particle.
//
// The points whose beta is above the cut take turns, the highest beta first, and the lower index
// first on a tie. A point that no cluster has taken by its turn starts a cluster. That cluster takes
// every free point within the radius of it, whatever their beta. The tracks are sorted by their
// lowest indices.
//
// A GPU hands input back to the CPU if hundreds of clusters each have to wait for the one before,
// as when beta falls steadily along a line of points.
func Condense(ctx context.Context, dev *device.Device, points hitgraph.Points, beta array.Array, radius float64, options CondenseOptions) (track.Tracks, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (track.Tracks, error) {
		options := defaults.Fill(options, DefaultCondenseOptions())
		switch {
		case !(radius >= 0):
			c.Fail(fault.Value("radius is %v, but must be at least 0", radius))
		case math.IsNaN(options.BetaCut):
			c.Fail(fault.Value("{BetaCut} is NaN"))
		}
		c.Require("beta", mem.Array(beta))
		c.Locate(mem.Array(beta))
		k := newClustering(c, spatial.Points(points), radius, options.Order, options.MinHits)
		c.CheckMatch("beta", mem.Array(beta), k.query.Queries.Count, "points")
		precision, cut := mem.Float32, float64(float32(options.BetaCut))
		if spatial.NeedsFloat64(beta) {
			precision, cut = mem.Float64, options.BetaCut
		}
		o := condensation{c.Input("beta", mem.Array(beta), precision), cut}
		k.onCPU, k.onGPU, k.lowestHitLeads = o.onCPU, o.onGPU, true
		return k.build(c), nil
	})
}

type condensation struct {
	beta mem.Array // float32 or float64
	cut  float64   // rounded like beta
}

// onGPU launches cuda/tracking/condense.cu.
func (o condensation) onGPU(c *engine.Call, query spatial.GPUQuery, clusters cuda.Ptr[int32]) {
	engine.Launch(c, cuda.Condense, query.Threads, cuda.CondenseArgs{
		Grid:      c.Link(),
		Query:     query.TreeQuery,
		Beta:      engine.Reals(c.ToGPU(o.beta)),
		BetaCut:   o.cut,
		Blockers:  engine.Scratch[int32](c, o.beta.Len()),
		BoxFirsts: engine.Scratch[int32](c, query.Boxes),
		Clusters:  clusters,
	})
}
