package graph

import (
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// rows lists each vertex's arcs. An undirected edge is two arcs, and a loop one.
type rows struct {
	offsets mem.Array // int64
	targets mem.Array // int32
	weights mem.Array // int32, float32, float64 or absent
	mask    mem.Array // uint64 with a bit for each arc and a word to spare, or absent
	ranks   mem.Array // int64: the set bits before every cuda.WordsPerRank-th word of the mask
	loops   mem.Array // int32: each vertex's loops, in an undirected graph that has any
}

func (r rows) vertices() int { return r.offsets.Len() - 1 }
func (r rows) arcs() int     { return r.targets.Len() }

func (r rows) arrays() []mem.Array {
	return []mem.Array{r.offsets, r.targets, r.weights, r.mask, r.ranks, r.loops}
}

func (r rows) each(f func(mem.Array) mem.Array) rows {
	return rows{f(r.offsets), f(r.targets), f(r.weights), f(r.mask), f(r.ranks), f(r.loops)}
}

func (r rows) unweighted() rows {
	r.weights = mem.Array{}
	return r
}

// hostRows is rows as the CPU code reads them.
type hostRows struct {
	offsets []int64
	targets []int32
	weights weights
	mask    bitmap
}

func (r rows) onHost(c *engine.Call) *hostRows {
	return &hostRows{
		mem.Slice[int64](c.ToHost(r.offsets)), mem.Slice[int32](c.ToHost(r.targets)),
		weightsOf(c.ToHost(r.weights)), mem.Slice[uint64](c.ToHost(r.mask)),
	}
}

func (r *hostRows) vertices() int        { return len(r.offsets) - 1 }
func (r *hostRows) keeps(arc int64) bool { return r.mask == nil || r.mask.has(arc) }

// vertexGrain is the number of vertices that a CPU thread takes at a time.
const vertexGrain = 2048

// eachArc visits the kept arcs from all threads. One thread has all arcs of a vertex, in order.
func (r *hostRows) eachArc(c *engine.Call, visit func(worker int, vertex int32, arc int64)) {
	c.For(r.vertices(), vertexGrain, func(worker, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			for arc := r.offsets[vertex]; arc < r.offsets[vertex+1]; arc++ {
				if r.keeps(arc) {
					visit(worker, int32(vertex), arc)
				}
			}
		}
	})
}

// weights reads and writes any stored type as float64, which holds them all exactly.
type weights struct {
	kind     mem.Type
	integers []int32
	singles  []float32
	doubles  []float64
}

func weightsOf(a mem.Array) weights {
	w := weights{kind: a.Type()}
	switch w.kind {
	case mem.Int32:
		w.integers = mem.Slice[int32](a)
	case mem.Float32:
		w.singles = mem.Slice[float32](a)
	case mem.Float64:
		w.doubles = mem.Slice[float64](a)
	}
	return w
}

func (w *weights) at(arc int64) float64 {
	switch w.kind {
	case mem.Int32:
		return float64(w.integers[arc])
	case mem.Float32:
		return float64(w.singles[arc])
	case mem.Float64:
		return w.doubles[arc]
	default:
		return 1
	}
}

func (w *weights) set(arc int64, weight float64) {
	switch w.kind {
	case mem.Int32:
		w.integers[arc] = int32(weight)
	case mem.Float32:
		w.singles[arc] = float32(weight)
	case mem.Float64:
		w.doubles[arc] = weight
	}
}

type bitmap []uint64

func bitmapWords(bits int) int    { return bits/64 + 1 }
func (b bitmap) has(i int64) bool { return b[i>>6]>>(i&63)&1 != 0 }

func (b bitmap) set(i int64) { atomic.OrUint64(&b[i>>6], 1<<(i&63)) }
