package graph

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Paths is the result of a search.
type Paths struct {
	// Distances holds int32 hops after BFS, and float32 or float64 after SSSP.
	Distances array.Array
	// Predecessors, if asked for, holds the int32 index before each vertex, and -1 for the source
	// and the unreached. It is the same on every run and device.
	Predecessors array.Array
	// Device names where the search ran.
	Device string
	// Transfers says what was copied to the GPU. It is nil unless the graph is paged.
	Transfers *Transfers
}

// Close frees the arrays that hold GPU or allocator memory.
func (p Paths) Close() {
	p.Distances.Close()
	p.Predecessors.Close()
}

// Hops returns the distances of BFS on the host, with -1 for the unreached.
func (p Paths) Hops() ([]int32, error) { return array.Values[int32](p.Distances) }

// Lengths returns the distances of either search on the host, with infinity for the unreached.
func (p Paths) Lengths() ([]float64, error) {
	if p.Distances.Type() != array.Int32 {
		return asFloat64(p.Distances)
	}
	hops, err := p.Hops()
	lengths := make([]float64, len(hops))
	for i, count := range hops {
		if lengths[i] = float64(count); count == csr.None {
			lengths[i] = math.Inf(1)
		}
	}
	return lengths, err
}

// PathTo returns the indices on a shortest path from the source to a vertex, or nil if that was
// not reached. The search must have been asked for Predecessors.
func (p Paths) PathTo(position int) ([]int, error) {
	if p.Predecessors.Type() == array.Absent {
		return nil, fault.Value("PathTo needs a search with {Predecessors}")
	}
	traced, err := TracePath(context.Background(), device.Auto(), p.Predecessors, position)
	if err != nil {
		return nil, err
	}
	first := array.Array(mem.Array(p.Distances).Sub(int(traced[0]), int(traced[0])+1))
	if start, err := (Paths{Distances: first}).Lengths(); err != nil || start[0] != 0 {
		return nil, err
	}
	path := make([]int, len(traced))
	for i, vertex := range traced {
		path[i] = int(vertex)
	}
	return path, nil
}
