// Package spatial finds the points that lie near a point. Radius graphs, nearest neighbours and the
// clustering algorithms all use it, so they all measure distances in the same way.
//
// A squared distance is summed in the order of the dimensions, and each step is rounded, so every
// device finds the same neighbours. That is done in float32 unless some points have a more precise
// type. Then it is done in float64.
//
// The targets of a search are put in a k-d tree (Bentley, 1975) whose boxes are measured tightly.
// An embedding lies near a surface of few dimensions, so a search opens few boxes. The distance to
// a box is rounded in the same steps as the distance to a point, so it can never hide a neighbour.
// Each box also knows its lowest index, which keeps a search for the nearest short among equal
// points.
//
// A point's index is its row in the input, and its place is its rank in the order of the tree. The
// points of one event in a batch are only reordered among themselves. So an event has the same
// range of places as of indices, and a search stays within an event by staying within that range.
package spatial

import (
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/batches"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const (
	// MaxDimensions is the largest number of coordinates that a point may have.
	MaxDimensions = 32
	// pointsWorthAGPU is the number of queries from which uploading them pays.
	pointsWorthAGPU = 2000
	// largestCoordinate keeps the offset between two float64 points within the range of float32.
	largestCoordinate = 1e38
)

// Points is the struct behind hitgraph.Points, which converts to it.
type Points struct {
	Values     array.Array
	Dimensions int
	Batch      array.Array
}

// Cloud is a set of points whose shape has been checked.
type Cloud struct {
	Count int

	name, batchName fault.Field
	values          mem.Array // float32 or float64
	batch           mem.Array // int32, int64 or absent
	dimensions      int
}

// Query asks for the targets that lie within a radius of each of some points.
type Query struct {
	Queries, Targets Cloud
	// IsOwn says that the two are the same points. A point is then not its own neighbour.
	IsOwn bool

	squaredRadius float64 // rounded like the points
}

// NewQuery checks the shapes of the arguments, and decides where the call runs. The other points
// may be absent. The radius must not be negative.
func NewQuery(c *engine.Call, points, other Points, radius float64) Query {
	c.Locate(mem.Array(points.Values), mem.Array(points.Batch), mem.Array(other.Values), mem.Array(other.Batch))
	precision, squared := mem.Float32, float64(float32(radius)*float32(radius))
	if NeedsFloat64(points.Values) || NeedsFloat64(other.Values) {
		precision, squared = mem.Float64, radius*radius
	}
	q := Query{Queries: newCloud(c, "points", "Batch", points, precision), IsOwn: isAbsent(other.Values), squaredRadius: squared}
	if q.Targets = q.Queries; !q.IsOwn {
		q.Targets = newCloud(c, "Other", "Other.Batch", other, precision)
	}
	switch {
	case q.Targets.dimensions != q.Queries.dimensions:
		c.Fail(fault.Value("{Other} has %d dimensions, but the points have %d", q.Targets.dimensions, q.Queries.dimensions))
	case q.IsOwn && !isAbsent(other.Batch):
		c.Fail(fault.Value("{Other.Batch} is given, but {Other} is not"))
	case !q.IsOwn && isAbsent(points.Batch) != isAbsent(other.Batch):
		c.Fail(fault.Value("{Batch} and {Other.Batch} must be given together, so that every point has an event"))
	}
	c.Offload(q.Queries.Count, pointsWorthAGPU)
	return q
}

func isAbsent(a array.Array) bool { return a.Type() == array.Absent }

// NeedsFloat64 reports whether float32 could round some values of an array's type.
func NeedsFloat64(values array.Array) bool {
	t := mem.Array(values).Type()
	return t == mem.Float64 || t.IsInteger() && t.Size() > 2
}

// IsWide reports whether distances are measured in float64.
func (q Query) IsWide() bool { return q.Targets.values.Type() == mem.Float64 }

// IsEmpty reports whether there are no queries or no targets. Such a query has no tree.
func (q Query) IsEmpty() bool { return q.Queries.Count == 0 || q.Targets.Count == 0 }

func newCloud(c *engine.Call, name, batchName fault.Field, points Points, precision mem.Type) Cloud {
	values, dimensions := mem.Array(points.Values), points.Dimensions
	c.Require(name, values)
	switch {
	case dimensions < 1 || dimensions > MaxDimensions:
		c.Fail(fault.Value("%s has %d dimensions, but must have 1 to %d", name, dimensions, MaxDimensions))
	case values.Len()%dimensions != 0:
		c.Fail(fault.Value("%s has %d values, which is not a multiple of its %d dimensions", name, values.Len(), dimensions))
	case values.Len()/dimensions > engine.MaxLength:
		c.Fail(fault.Value("%s has %d points, and the limit is %d", name, values.Len()/dimensions, engine.MaxLength))
	default:
		count := values.Len() / dimensions
		return Cloud{
			Count: count, name: name, batchName: batchName, dimensions: dimensions,
			batch:  batches.Input(c, batchName, mem.Array(points.Batch), count, "points"),
			values: c.Input(name, values, precision),
		}
	}
	return Cloud{}
}

// HostQuery is a Query whose arrays are on the host, and whose values have been checked.
type HostQuery struct {
	Query
	// QueryEvents and TargetEvents hold the event number of each point.
	QueryEvents, TargetEvents batches.Numbers
}

// OnHost downloads the points if need be. It fails the call if a coordinate or an event number is
// bad.
func (q Query) OnHost(c *engine.Call) HostQuery {
	h := HostQuery{Query: q}
	h.Queries.values, h.QueryEvents = q.Queries.checked(c)
	if h.Targets, h.TargetEvents = h.Queries, h.QueryEvents; !q.IsOwn {
		h.Targets = q.Targets
		h.Targets.values, h.TargetEvents = q.Targets.checked(c)
	}
	return h
}

func (p Cloud) checked(c *engine.Call) (mem.Array, batches.Numbers) {
	values := c.ToHost(p.values)
	var bad int
	if values.Type() == mem.Float64 {
		bad = slices.IndexFunc(mem.Slice[float64](values), func(v float64) bool { return !(math.Abs(v) < largestCoordinate) })
	} else {
		bad = slices.IndexFunc(mem.Slice[float32](values), func(v float32) bool { return v*0 != 0 })
	}
	if bad >= 0 {
		c.Fail(fault.Value("%s[%d, %d] is %v, but must be finite and below %g in size",
			p.name, bad/p.dimensions, bad%p.dimensions, values.At(bad), largestCoordinate))
	}
	return values, batches.OnHost(c, p.batchName, p.batch)
}

// TargetsOf returns the range of the targets that belong to the same event as a query.
func (q *HostQuery) TargetsOf(query int32) (first, limit int) {
	if len(q.QueryEvents) == 0 {
		return 0, q.Targets.Count
	}
	return q.TargetEvents.Rows(q.QueryEvents[query])
}
