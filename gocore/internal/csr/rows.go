package csr

import (
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// Rows lists each vertex's arcs. An undirected edge is two arcs, and a loop is one.
type Rows struct {
	Offsets mem.Array // int64: where each row begins, and where the last one ends
	Targets mem.Array // int32
	Weights mem.Array // int32, float32, float64 or absent
	Mask    mem.Array // uint64 with a bit for each arc that is kept, or absent
	// Sorted says that no target comes before a lower one in its row.
	Sorted bool

	ranks mem.Array // int64: the set bits before every cuda.WordsPerRank-th word of the mask
	loops mem.Array // int32: each vertex's loops, in an undirected graph that has any
}

// Vertices returns the number of rows.
func (r Rows) Vertices() int { return r.Offsets.Len() - 1 }

// Arcs returns the number of arcs, kept or not.
func (r Rows) Arcs() int { return r.Targets.Len() }

// Unweighted returns the rows without their weights, which then need not be moved or paged.
func (r Rows) Unweighted() Rows {
	r.Weights = mem.Array{}
	return r
}

// Plain reports whether there are neither weights nor a mask.
func (r Rows) Plain() bool { return !r.Weights.Present() && !r.Mask.Present() }

func (r Rows) arrays() []mem.Array {
	return []mem.Array{r.Offsets, r.Targets, r.Weights, r.Mask, r.ranks, r.loops}
}

// with returns the rows with every array passed through a function.
func (r Rows) with(f func(mem.Array) mem.Array) Rows {
	return Rows{f(r.Offsets), f(r.Targets), f(r.Weights), f(r.Mask), r.Sorted, f(r.ranks), f(r.loops)}
}

// OnGPU returns the rows as a kernel's argument, and uploads what is on the host.
func (r Rows) OnGPU(c *engine.Call) cuda.Rows {
	return cuda.Rows{
		Offsets: engine.Ptr[int64](c.ToGPU(r.Offsets)), Targets: engine.Ptr[int32](c.ToGPU(r.Targets)),
		Weights: engine.Ptr[byte](c.ToGPU(r.Weights)), WeightType: cuda.Element(r.Weights.Type()),
		Mask: engine.Ptr[uint64](c.ToGPU(r.Mask)), ArcCount: int64(r.Arcs()), VertexCount: int32(r.Vertices()),
	}
}

// KeptTargets returns one row on the host, and downloads nothing else. It must not be changed.
func (r Rows) KeptTargets(c *engine.Call, vertex int) []int32 {
	return r.kept(c, r.row(c, vertex))
}

// HasArc reports whether a vertex's row leads to a target, by an arc that the mask keeps.
func (r Rows) HasArc(c *engine.Call, vertex int, target int32) bool {
	arcs := r.row(c, vertex)
	if r.Sorted {
		first, _ := slices.BinarySearch(arcs.targets, target)
		limit, _ := slices.BinarySearch(arcs.targets, target+1)
		arcs = run{arcs.first + first, arcs.targets[first:limit]}
	}
	return slices.Contains(r.kept(c, arcs), target)
}

// run holds the targets of consecutive arcs, on the host.
type run struct {
	first   int
	targets []int32
}

func (r Rows) row(c *engine.Call, vertex int) run {
	if c.Err() != nil {
		return run{}
	}
	ends := mem.Slice[int64](c.ToHost(r.Offsets.Sub(vertex, vertex+2)))
	if c.Err() != nil {
		return run{}
	}
	return run{int(ends[0]), mem.Slice[int32](c.ToHost(r.Targets.Sub(int(ends[0]), int(ends[1]))))}
}

func (r Rows) kept(c *engine.Call, arcs run) (kept []int32) {
	if !r.Mask.Present() {
		return arcs.targets
	}
	mask := prim.Bitmap(mem.Slice[uint64](c.ToHost(r.Mask.Sub(arcs.first/64, (arcs.first+len(arcs.targets)+63)/64))))
	for i := 0; i < len(arcs.targets) && mask != nil; i++ {
		if mask.Has(int64(arcs.first%64 + i)) {
			kept = append(kept, arcs.targets[i])
		}
	}
	return kept
}

// Threads is how many GPU threads the rows could keep busy.
func (r Rows) Threads() int { return max(r.Vertices(), r.Arcs()) }

// pieces is the most that a list of all rows can have.
func (r Rows) pieces() int { return r.Vertices() + r.Arcs()/cuda.PieceArcs }
