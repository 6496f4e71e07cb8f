package csr

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// VertexGrain is the number of vertices that a CPU thread takes at a time.
const VertexGrain = 2048

// Host is Rows as the CPU forms read them.
type Host struct {
	Offsets []int64
	Targets []int32
	Weights Weights
	Mask    prim.Bitmap // or nil
}

// OnHost returns the rows as slices, and downloads what is on a GPU.
func (r Rows) OnHost(c *engine.Call) *Host {
	return &Host{
		mem.Slice[int64](c.ToHost(r.Offsets)), mem.Slice[int32](c.ToHost(r.Targets)),
		WeightsOf(c.ToHost(r.Weights)), mem.Slice[uint64](c.ToHost(r.Mask)),
	}
}

// Vertices returns the number of rows.
func (r *Host) Vertices() int { return len(r.Offsets) - 1 }

// Row returns the targets of a vertex's arcs, kept or not.
func (r *Host) Row(vertex int32) []int32 { return r.Targets[r.Offsets[vertex]:r.Offsets[vertex+1]] }

// Keeps reports whether an arc is part of the graph.
func (r *Host) Keeps(arc int64) bool { return r.Mask == nil || r.Mask.Has(arc) }

// Plain reports whether there are neither weights nor a mask.
func (r *Host) Plain() bool { return r.Mask == nil && r.Weights.Type == mem.Absent }

// Cuts returns where ranges of vertices begin, and where the last one ends. A range has at most
// VertexGrain of them, and fewer if their rows are long.
func (r *Host) Cuts() []int {
	const arcGrain = 64 * VertexGrain
	cuts := []int{0}
	for first := 0; first < r.Vertices(); cuts = append(cuts, first) {
		ends := r.Offsets[first+1 : min(first+VertexGrain, r.Vertices())]
		before, _ := slices.BinarySearch(ends, r.Offsets[first]+arcGrain)
		first += before + 1
	}
	return cuts
}

// EachArc visits the kept arcs from all threads. One thread has all arcs of a vertex, in order.
func (r *Host) EachArc(c *engine.Call, visit func(worker int, vertex int32, arc int64)) {
	c.For(r.Vertices(), VertexGrain, func(worker, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			for arc := r.Offsets[vertex]; arc < r.Offsets[vertex+1]; arc++ {
				if r.Keeps(arc) {
					visit(worker, int32(vertex), arc)
				}
			}
		}
	})
}

// Weights holds numbers of one of the stored types. A float64 holds any of them exactly.
type Weights struct {
	Type     mem.Type
	Integers []int32
	Singles  []float32
	Doubles  []float64
}

// WeightsOf views a host array, which may be absent.
func WeightsOf(a mem.Array) Weights {
	w := Weights{Type: a.Type()}
	switch w.Type {
	case mem.Int32:
		w.Integers = mem.Slice[int32](a)
	case mem.Float32:
		w.Singles = mem.Slice[float32](a)
	case mem.Float64:
		w.Doubles = mem.Slice[float64](a)
	}
	return w
}

// At returns an arc's weight, which is 1 if there are none.
func (w *Weights) At(arc int64) float64 {
	switch w.Type {
	case mem.Int32:
		return float64(w.Integers[arc])
	case mem.Float32:
		return float64(w.Singles[arc])
	case mem.Float64:
		return w.Doubles[arc]
	default:
		return 1
	}
}

// Set stores an arc's weight, if there are any.
func (w *Weights) Set(arc int64, weight float64) {
	switch w.Type {
	case mem.Int32:
		w.Integers[arc] = int32(weight)
	case mem.Float32:
		w.Singles[arc] = float32(weight)
	case mem.Float64:
		w.Doubles[arc] = weight
	}
}
