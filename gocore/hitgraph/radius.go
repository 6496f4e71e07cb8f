package hitgraph

import (
	"context"
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// MaxDimensions is the most coordinates of a point.
const MaxDimensions = 32

// Points holds the coordinates of one point after the other.
type Points struct {
	Values     array.Array
	Dimensions int
}

// RadiusOptions are the settings of RadiusGraph. The zero value joins all pairs within the radius.
type RadiusOptions struct {
	// Other, if present, holds the points at which edges end.
	Other Points
	// MaxNeighbors, if not 0, lets each point keep only that many of its nearest. A tie goes to the
	// lower position. Without Other, a pair stays if either end keeps it.
	MaxNeighbors int
}

// RadiusGraph joins the points that are at most a radius apart. Without Other, each pair appears
// once with its lower position first, and there are no loops.
//
// A squared distance is summed in the order of the dimensions, with each step rounded, so every
// device finds the same edges. That is done in float32 if no points have a more precise type, and
// otherwise in float64.
//
// The targets are put in a k-d tree (Bentley, 1975) whose boxes are measured tightly. An embedding
// lies near a surface of few dimensions, so a search opens few of them. The distance to a box is
// rounded in the same steps as that to a point, and so can never hide a neighbour. Each box also
// knows its lowest position, which keeps a search for the nearest short among equal points.
func RadiusGraph(ctx context.Context, dev *device.Device, points Points, radius float64, options RadiusOptions) (EdgeIndex, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (EdgeIndex, error) {
		q := prepareQuery(c, points, radius, options)
		c.Offload(q.queries.count, pointsWorthAGPU)
		if c.Err() != nil || q.queries.count == 0 || q.targets.count == 0 {
			q.checkFinite(c)
			return deliver(c, c.New(mem.Int64, 0)), c.Err()
		}
		find, write := q.pairsOnCPU, writeIndexOnCPU
		if c.OnGPU() {
			find, write = q.pairsOnGPU, writeIndexOnGPU
		}
		rows := csr.Build(c, find(c), csr.Layout{Vertices: max(q.queries.count, q.targets.count)})
		ends := c.New(mem.Int64, 2*rows.Arcs())
		if c.Err() == nil {
			write(c, rows, ends)
		}
		return deliver(c, ends), nil
	})
}

const (
	pointsWorthAGPU = 2000
	// bytesOfPair is what a pair takes while it is listed, sorted and written out.
	bytesOfPair = 48
	// largestCoordinate keeps the offset between two float64 points within the range of float32.
	largestCoordinate = 1e38
)

var askForFewer = fault.Value("lower the radius or give {MaxNeighbors}")

// cloud is checked points.
type cloud struct {
	name              fault.Field
	values            mem.Array // float32 or float64
	count, dimensions int
}

// query asks for the targets near each of some points.
type query struct {
	queries, targets cloud
	isOwn            bool    // whether the two are the same points
	squaredRadius    float64 // rounded like the points
	most             int     // neighbours of a point, or 0 for all
}

func prepareQuery(c *engine.Call, points Points, radius float64, options RadiusOptions) query {
	switch {
	case !(radius >= 0):
		c.Fail(fault.Value("radius is %v, but must be at least 0", radius))
	case options.MaxNeighbors < 0:
		c.Fail(fault.Value("{MaxNeighbors} is %d, but must not be negative", options.MaxNeighbors))
	case math.IsInf(radius, 1) && options.MaxNeighbors == 0:
		c.Fail(fault.Value("radius is infinite, which needs {MaxNeighbors}"))
	}
	c.Locate(mem.Array(points.Values), mem.Array(options.Other.Values))
	precision, squared := mem.Float32, float64(float32(radius)*float32(radius))
	if needsFloat64(points) || needsFloat64(options.Other) {
		precision, squared = mem.Float64, radius*radius
	}
	q := query{
		queries: prepareCloud(c, "points", points, precision), isOwn: options.Other.Values.Type() == array.Absent,
		squaredRadius: squared,
	}
	if q.targets = q.queries; !q.isOwn {
		q.targets = prepareCloud(c, "Other", options.Other, precision)
	}
	if q.targets.dimensions != q.queries.dimensions {
		c.Fail(fault.Value("{Other} has %d dimensions, but the points have %d", q.targets.dimensions, q.queries.dimensions))
	}
	if options.MaxNeighbors < q.targets.count {
		q.most = options.MaxNeighbors
	}
	return q
}

func needsFloat64(points Points) bool {
	t := mem.Array(points.Values).Type()
	return t == mem.Float64 || t.IsInteger() && t.Size() > 2
}

func (q query) isWide() bool { return q.targets.values.Type() == mem.Float64 }

func prepareCloud(c *engine.Call, name fault.Field, points Points, precision mem.Type) cloud {
	values, dimensions := mem.Array(points.Values), points.Dimensions
	c.Require(name, values)
	switch {
	case dimensions < 1 || dimensions > MaxDimensions:
		c.Fail(fault.Value("%s has %d dimensions, but must have 1 to %d", name, dimensions, MaxDimensions))
	case values.Len()%dimensions != 0:
		c.Fail(fault.Value("%s has %d values, which is no multiple of its %d dimensions", name, values.Len(), dimensions))
	case values.Len()/dimensions > engine.MaxLength:
		c.Fail(fault.Value("%s has %d points, and the limit is %d", name, values.Len()/dimensions, engine.MaxLength))
	default:
		return cloud{name, c.Input(name, values, precision), values.Len() / dimensions, dimensions}
	}
	return cloud{}
}

func (q query) checkFinite(c *engine.Call) {
	q.queries.checkFinite(c)
	if !q.isOwn {
		q.targets.checkFinite(c)
	}
}

func (p cloud) checkFinite(c *engine.Call) {
	values, bad := c.ToHost(p.values), -1
	if values.Type() == mem.Float64 {
		bad = slices.IndexFunc(mem.Slice[float64](values), func(v float64) bool { return !(math.Abs(v) < largestCoordinate) })
	} else {
		bad = slices.IndexFunc(mem.Slice[float32](values), func(v float32) bool { return v*0 != 0 })
	}
	if bad >= 0 {
		c.Fail(fault.Value("%s[%d, %d] is %v, but must be finite and below %g in size",
			p.name, bad/p.dimensions, bad%p.dimensions, values.At(bad), largestCoordinate))
	}
}
