package csr

import (
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// EdgeList holds int32 or int64 ends, and weights of a stored type or none.
type EdgeList struct{ Source, Target, Weights mem.Array }

// First returns the start of the list.
func (l EdgeList) First(count int) EdgeList {
	if l.Weights.Present() {
		l.Weights = l.Weights.Sub(0, count)
	}
	return EdgeList{l.Source.Sub(0, count), l.Target.Sub(0, count), l.Weights}
}

// Repeats says what becomes of an edge that is listed several times.
type Repeats = cuda.Repeats

// Unless they are kept, repeats merge into one arc. Without weights, Sum counts them.
const (
	Least    = cuda.RepeatsLeast
	Keep     = cuda.RepeatsKeep
	Sum      = cuda.RepeatsSum
	Greatest = cuda.RepeatsGreatest
)

// Layout says which rows Build makes of a list.
type Layout struct {
	Vertices int
	// Symmetric adds the reverse of every edge that is not a loop.
	Symmetric bool
	DropLoops bool
	Repeats   Repeats
}

// weightType returns the type of the rows' weights. Sums of integers may outgrow 32 bits.
func (l Layout) weightType(listed mem.Array) mem.Type {
	switch {
	case l.Repeats == Sum && !listed.Present():
		return mem.Int32
	case l.Repeats == Sum && listed.Type() == mem.Int32:
		return mem.Float64
	default:
		return listed.Type()
	}
}

// Build sorts edges whose ends are positions into rows, on the side where the call runs.
func Build(c *engine.Call, l EdgeList, layout Layout) Rows {
	switch {
	case c.Err() != nil:
		return Rows{}
	case c.OnGPU():
		return buildOnGPU(c, l, layout)
	default:
		return buildOnCPU(c, l, layout)
	}
}

// ListEdges lists the kept arcs in order. Of symmetric rows it lists those that do not point to a
// lower vertex. Count must be their number.
func ListEdges(c *engine.Call, r Rows, symmetric bool, count int) EdgeList {
	l := EdgeList{c.New(mem.Int32, count), c.New(mem.Int32, count), c.New(r.Weights.Type(), count)}
	switch {
	case c.Err() != nil:
	case c.OnGPU():
		listEdgesOnGPU(c, r, symmetric, l)
	default:
		listEdgesOnCPU(c, r.OnHost(c), symmetric, l)
	}
	return l
}

// NeedAllRows moves the call to the host if the graph is paged, since only the host has them all.
func (s *Store) NeedAllRows(c *engine.Call) {
	if s.paged != nil {
		c.StayOnHost()
	}
}

// Edges lists the graph's edges, on the host if it is paged.
func (s *Store) Edges(c *engine.Call) EdgeList {
	s.NeedAllRows(c)
	return ListEdges(c, s.out, !s.facts.Directed, s.facts.Edges)
}

// New checks rows and makes a graph of them, where the call's results go. Integral says that the
// weights were given as integers. Ids may be absent.
func New(c *engine.Call, r Rows, ids mem.Array, directed, integral bool) *Store {
	s := &Store{out: r, facts: Facts{Directed: directed, Integral: integral}}
	// Rows that Build has made are sorted. Only others can lack the symmetry of an undirected graph.
	s.survey(c, !r.Sorted)
	s.out, s.ids = s.out.with(c.Result), keepIDs(c, ids)
	return s.adopt(c)
}

// Checked converts a caller's list to the types that the other functions take, and locates the call.
func (l EdgeList) Checked(c *engine.Call) EdgeList {
	c.Locate(l.Source, l.Target, l.Weights)
	return l.converted(c)
}

func (l EdgeList) converted(c *engine.Call) EdgeList {
	c.Require("Source", l.Source)
	c.Require("Target", l.Target)
	c.CheckMatch("Target", l.Target, l.Source.Len(), "edges")
	c.CheckMatch("Weights", l.Weights, l.Source.Len(), "edges")
	idType := mem.Int64
	if l.Source.Type() == mem.Int32 && l.Target.Type() == mem.Int32 {
		idType = mem.Int32
	}
	return EdgeList{c.Input("Source", l.Source, idType), c.Input("Target", l.Target, idType), StoredWeights(c, l.Weights)}
}

// StoredWeights converts weights to the narrowest stored type that holds them exactly.
func StoredWeights(c *engine.Call, weights mem.Array) mem.Array {
	switch t := weights.Type(); {
	case t == mem.Float64:
		return c.Input("Weights", weights, mem.Float64)
	case t.IsFloat():
		return c.Input("Weights", weights, mem.Float32)
	case t == mem.Bool:
		weights = weights.As(mem.Uint8)
	}
	if narrow, ok := c.TryInput(weights, mem.Int32); ok {
		return narrow
	}
	return c.Input("Weights", weights, mem.Float64)
}

// Renumber replaces ids by their positions among the distinct ids, which it returns in ascending order.
func (l EdgeList) Renumber(c *engine.Call) (positions EdgeList, ids mem.Array) {
	switch {
	case c.Err() != nil:
		return l, ids
	case c.OnGPU():
		return renumberOnGPU(c, l)
	default:
		return renumberOnCPU(c, l)
	}
}

// RenumberAmong is Renumber for a graph whose ids are listed, in any order. Every end must be one of them.
func (l EdgeList) RenumberAmong(c *engine.Call, vertices mem.Array) (positions EdgeList, ids mem.Array) {
	c.Admit(vertices)
	vertices = c.Input("Vertices", vertices, mem.Int64)
	_, listed := EdgeList{Source: vertices, Target: vertices}.Renumber(c)
	// With a loop at each vertex, all the listed ids occur. Any further id is not a vertex.
	withLoops := func(ends mem.Array) mem.Array { return c.Join(c.Here(c.Input("", ends, mem.Int64)), listed) }
	positions, ids = EdgeList{withLoops(l.Source), withLoops(l.Target), l.Weights}.Renumber(c)
	if c.Err() == nil && ids.Len() > listed.Len() {
		l.refuseUnlisted(c, c.Int64s(listed))
	}
	if c.Err() != nil {
		return l, mem.Array{}
	}
	return EdgeList{positions.Source.Sub(0, l.Source.Len()), positions.Target.Sub(0, l.Source.Len()), l.Weights}, ids
}

func (l EdgeList) refuseUnlisted(c *engine.Call, ascending []int64) {
	source, target := c.Int64s(l.Source), c.Int64s(l.Target)
	for i := 0; i < len(source) && c.Err() == nil; i++ {
		for end, id := range [2]int64{source[i], target[i]} {
			if _, found := slices.BinarySearch(ascending, id); !found {
				c.Fail(fault.Value("%s[%d] is %d, which is not a vertex", endNames[end], i, id))
			}
		}
	}
}

var endNames = [2]fault.Field{"Source", "Target"}

// CountVertices checks that the ids can serve as positions. If the given number of vertices is 0,
// the highest id decides it.
func (l EdgeList) CountVertices(c *engine.Call, given int) int {
	if c.Err() != nil || l.Source.Len() == 0 {
		return given
	}
	limit := given
	if given == 0 {
		limit = engine.MaxLength
	}
	if highest := l.highestID(c); highest < uint64(limit) {
		return max(given, int(highest)+1)
	}
	source, target := c.Int64s(l.Source), c.Int64s(l.Target)
	for i := 0; i < len(source) && c.Err() == nil; i++ {
		for end, id := range [2]int64{source[i], target[i]} {
			name := endNames[end]
			if id < 0 || given == 0 && id >= int64(limit) {
				c.Fail(fault.Value("%s[%d] is %d, which cannot be a position; use {Renumber}", name, i, id))
			} else if id >= int64(limit) {
				c.Fail(fault.Value("%s[%d] is %d, but {NumVertices} is lower", name, i, id))
			}
		}
	}
	return 0
}

// highestID compares ids as unsigned numbers, so that a negative one shows too.
func (l EdgeList) highestID(c *engine.Call) uint64 {
	if c.OnGPU() {
		return highestIDOnGPU(c, l)
	}
	return max(highestOnCPU(c, l.Source), highestOnCPU(c, l.Target))
}
