package modulemap

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// hitGrain is the number of hits that a thread converts at a time.
const hitGrain = 1 << 13

// Hits are the hits of one event, in any order.
type Hits struct {
	// X, Y and Z are in mm, and are rounded to float32. A hit must be finite, and off the z axis.
	X, Y, Z array.Array
	// Module holds the integer id of each hit's module. A negative id stands for the uint64 with the
	// same bits.
	Module array.Array
}

// hitArrays is Hits with float32 coordinates, and with int32 or int64 modules.
type hitArrays struct{ x, y, z, modules mem.Array }

func (h Hits) arrays() []mem.Array {
	return []mem.Array{mem.Array(h.X), mem.Array(h.Y), mem.Array(h.Z), mem.Array(h.Module)}
}

func (h Hits) checked(c *engine.Call) hitArrays {
	given := h.arrays()
	c.CheckLength("X", given[0])
	for i, name := range []fault.Field{"X", "Y", "Z", "Module"} {
		c.Require(name, given[i])
		c.CheckMatch(name, given[i], given[0].Len(), "hits")
	}
	return hitArrays{
		c.Input("X", given[0], mem.Float32), c.Input("Y", given[1], mem.Float32), c.Input("Z", given[2], mem.Float32),
		asIDs(c, "Module", given[3]),
	}
}

func (h hitArrays) count() int { return h.x.Len() }

// points returns the hits on the host, in their own order. The call fails at the first bad one.
func (h hitArrays) points(c *engine.Call, convention Convention) []point {
	x, y, z := mem.Slice[float32](c.ToHost(h.x)), mem.Slice[float32](c.ToHost(h.y)), mem.Slice[float32](c.ToHost(h.z))
	if c.Err() != nil {
		return nil
	}
	for i := 0; i < len(x) && !c.Interrupted(i); i++ {
		if x[i]*0 != 0 || y[i]*0 != 0 || z[i]*0 != 0 {
			c.Fail(fault.Value("hit %d has {X}, {Y} and {Z} of %v, %v and %v, but they must be finite in float32", i, x[i], y[i], z[i]))
			return nil
		}
		if x[i] == 0 && y[i] == 0 {
			c.Fail(fault.Value("hit %d has {X} and {Y} of 0, so it lies on the z axis and has no phi or eta", i))
			return nil
		}
	}
	points, sign := engine.Temporary[point](c, len(x)), convention.sign()
	c.For(len(x), hitGrain, func(_, first, limit int) {
		for i := first; i < limit; i++ {
			points[i] = pointOf(x[i], y[i], z[i], sign)
			points[i].Index = int32(i)
		}
	})
	return points
}

// placedHits holds the hits that lie on a map's modules, sorted by module and then by phi.
type placedHits struct {
	points       []point
	phi          []float32 // of the same hits, side by side for searching
	moduleStarts []int64   // where each module's hits begin, and where the last one's end
}

// place is the CPU form of cuda/modulemap/placed_hits.cu.
func (h hitArrays) place(c *engine.Call, x *index) placedHits {
	points, modules := h.points(c, x.convention), c.Int64s(h.modules)
	c.For(len(points), hitGrain, func(_, first, limit int) {
		for i := first; i < limit; i++ {
			number, isKnown := slices.BinarySearch(x.moduleIDs, modules[i])
			if points[i].Module = int32(number); !isKnown {
				points[i].Module = int32(len(x.moduleIDs))
			}
		}
	})
	if c.Err() != nil {
		return placedHits{}
	}

	// The hits of unknown modules form one more group, which is then left out.
	starts, keys := engine.Temporary[int64](c, len(x.moduleIDs)+2), engine.Temporary[uint64](c, len(points))
	next := starts[1:]
	for i := range points {
		next[points[i].Module]++
	}
	prim.Accumulate(next)
	for i := 0; i < len(points) && !c.Interrupted(i); i++ {
		keys[next[points[i].Module]] = uint64(prim.OrderedBits(points[i].Phi))<<32 | uint64(i)
		next[points[i].Module]++
	}
	count := int(starts[len(x.moduleIDs)])
	if count == 0 {
		c.Fail(x.errNoKnownModule(modules))
	}
	placed := placedHits{engine.Temporary[point](c, count), engine.Temporary[float32](c, count), starts}
	c.For(len(x.moduleIDs), 256, func(_, first, limit int) {
		for module := first; module < limit; module++ {
			slices.Sort(keys[starts[module]:starts[module+1]])
		}
		for i := starts[first]; i < starts[limit]; i++ {
			placed.points[i] = points[uint32(keys[i])]
			placed.phi[i] = placed.points[i].Phi
		}
	})
	return placed
}

func (x *index) errNoKnownModule(modules []int64) error {
	if len(x.moduleIDs) == 0 {
		return fault.Value("no hit lies on a module of the map, because the map has no triplets")
	}
	return fault.Value("no hit lies on a module of the map: {Module}[0] is %d, and the map has ids such as %d; "+
		"the map may be for another detector, or number its modules in another way", uint64(modules[0]), uint64(x.moduleIDs[len(x.moduleIDs)/2]))
}
