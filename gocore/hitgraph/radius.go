package hitgraph

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/spatial"
)

// RadiusOptions are the settings of RadiusGraph. The zero value joins all pairs within the radius.
type RadiusOptions struct {
	// Other optionally holds a second set of points. Each edge then leads from one of the first
	// points to one of these. Either both sets have a Batch, or neither has.
	Other Points
	// MaxNeighbors, if it is not 0, lets each point keep only that many of its nearest neighbours. A
	// tie goes to the lower index. Without Other, a pair stays if either of its points keeps it.
	MaxNeighbors int
}

// RadiusGraph joins the points that are at most a radius apart. Without Other, each pair appears
// once, with its lower index first, and no point is joined to itself.
//
// The radius may be infinite if MaxNeighbors is set. The search uses a k-d tree (Bentley, 1975).
func RadiusGraph(ctx context.Context, dev *device.Device, points Points, radius float64, options RadiusOptions) (EdgeIndex, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (EdgeIndex, error) {
		switch {
		case !(radius >= 0):
			c.Fail(fault.Value("radius is %v, but must be at least 0", radius))
		case options.MaxNeighbors < 0:
			c.Fail(fault.Value("{MaxNeighbors} is %d, but must not be negative", options.MaxNeighbors))
		case math.IsInf(radius, 1) && options.MaxNeighbors == 0:
			c.Fail(fault.Value("radius is infinite, which needs {MaxNeighbors}"))
		}
		q := pairQuery{Query: spatial.NewQuery(c, spatial.Points(points), spatial.Points(options.Other), radius)}
		if c.Err() != nil || q.IsEmpty() {
			q.OnHost(c)
			return deliver(c, c.New(mem.Int64, 0)), c.Err()
		}
		if options.MaxNeighbors < q.Targets.Count {
			q.most = options.MaxNeighbors
		}
		find := q.pairsOnCPU
		if c.OnGPU() {
			find = q.pairsOnGPU
		}
		rows := csr.Build(c, find(c), csr.Layout{Vertices: max(q.Queries.Count, q.Targets.Count)})
		return deliver(c, rows.EdgeIndex(c)), nil
	})
}

// bytesOfPair is the memory that a pair takes while it is listed, sorted and written out.
const bytesOfPair = 48

var askForFewer = fault.Value("lower the radius or give {MaxNeighbors}")

// pairQuery asks for the pairs of points within a radius.
type pairQuery struct {
	spatial.Query
	most int // the number of neighbours that a point keeps, or 0 for all
}
