package trackbuild

import (
	"context"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/spatial"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// DBSCANOptions are the settings of DBSCAN. A field that is left out gets its default.
type DBSCANOptions struct {
	// MinSamples is the number of points within eps that makes a point a core point. The point
	// itself counts.
	MinSamples int
	// MinHits is the size of the smallest cluster that becomes a track.
	MinHits int
	// Order optionally holds a number for each point, such as its radius. The hits within a track
	// are sorted by it, and then by index.
	Order array.Array
	// KeepZeros makes a zero a value like any other. Otherwise a zero field gets its default.
	KeepZeros bool
}

// DefaultDBSCANOptions returns the usual settings in tracking, where every point is a core point.
func DefaultDBSCANOptions() DBSCANOptions {
	return DBSCANOptions{MinSamples: 1, MinHits: 3, KeepZeros: true}
}

// DBSCAN makes a track of each dense cluster of points (Ester et al., 1996).
//
// Core points that are at most eps apart belong to the same cluster. The tracks are sorted by the
// lowest index among their core points. Any other point joins the first cluster that has a core
// point within eps of it, if there is one. These are the rules and the order of scikit-learn.
//
// No pair of points is ever stored, so the memory is in proportion to the points. A first pass joins
// each core point to a few of its neighbours, which for most points is all of them. The others
// search again, and skip every box of the k-d tree whose points are already in their cluster. So an
// embedding that has collapsed into one spot does not take quadratic time either.
func DBSCAN(ctx context.Context, dev *device.Device, points hitgraph.Points, eps float64, options DBSCANOptions) (track.Tracks, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (track.Tracks, error) {
		options := defaults.Fill(options, DefaultDBSCANOptions())
		switch {
		case !(eps >= 0):
			c.Fail(fault.Value("eps is %v, but must be at least 0", eps))
		case options.MinSamples < 1:
			c.Fail(fault.Value("{MinSamples} is %d, but must be at least 1", options.MinSamples))
		}
		k, d := newClustering(c, spatial.Points(points), eps, options.Order, options.MinHits), dbscan{min(options.MinSamples, engine.MaxLength)}
		k.onCPU, k.onGPU = d.onCPU, d.onGPU
		return k.build(c), nil
	})
}

type dbscan struct{ minSamples int }

// onGPU launches cuda/tracking/dbscan.cu.
func (d dbscan) onGPU(c *engine.Call, query spatial.GPUQuery, clusters cuda.Ptr[int32]) {
	points := int(query.Queries.Count)
	engine.Launch(c, cuda.Dbscan, query.Threads, cuda.DbscanArgs{
		Grid:       c.Link(),
		Query:      query.TreeQuery,
		MinSamples: int32(d.minSamples),
		Roles:      engine.Scratch[uint8](c, points),
		Unfinished: engine.Scratch[uint8](c, points),
		Parents:    engine.Scratch[int32](c, points),
		BoxRoots:   engine.Scratch[int32](c, query.Boxes),
		Clusters:   clusters,
	})
}
