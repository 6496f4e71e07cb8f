package graph

import (
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Paths is the result of a search.
type Paths struct {
	// Distances holds int32 hops after BFS, and float32 or float64 after SSSP.
	Distances array.Array
	// Predecessors, if asked for, holds the int32 position before each vertex, and -1 for the source
	// and the unreached. It is the same on every run and device.
	Predecessors array.Array
	// Device names where the search ran.
	Device string
	// Transfers is nil unless the call was paged.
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

// PathTo returns the positions on a shortest path from the source to a vertex, or nil if that was
// not reached. The search must have been asked for Predecessors. Each call downloads those that
// are on a GPU.
func (p Paths) PathTo(position int) ([]int, error) {
	if p.Predecessors.Type() == array.Absent {
		return nil, fault.Value("PathTo needs a search with {Predecessors}")
	}
	before, err := array.Values[int32](p.Predecessors)
	if err != nil {
		return nil, err
	}
	if position < 0 || position >= len(before) {
		return nil, fault.Value("position is %d, but the graph has %d vertices", position, len(before))
	}
	path := []int{position}
	for vertex := before[position]; vertex != csr.None; vertex = before[vertex] {
		path = append(path, int(vertex))
	}
	if len(path) == 1 {
		// Neither the source nor an unreached vertex has a predecessor.
		if lengths, err := p.Lengths(); err != nil || lengths[position] != 0 {
			return nil, err
		}
	}
	slices.Reverse(path)
	return path, nil
}
