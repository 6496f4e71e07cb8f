package graph

import (
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// result hands an array to the caller, where the graph lives.
func result(c *engine.Call, a mem.Array) array.Array { return array.Array(c.Result(a)) }

// Transfers says how a call on a paged graph got its edges.
type Transfers struct {
	// ResidentShare is the part of the edges that the GPU holds, from 0 to 1.
	ResidentShare float64
	// Bytes is the size of the graph's data that crossed to the GPU during the call.
	Bytes int
	// Iterations counts the algorithm's steps, for each of which edges are fetched anew.
	Iterations int
}

func transfers(t *csr.Traversal) *Transfers { return (*Transfers)(t.Transfers()) }

// asFloat64 returns float32 or float64 values on the host.
func asFloat64(a array.Array) ([]float64, error) {
	if a.Type() != array.Float32 {
		return array.Values[float64](a)
	}
	narrow, err := array.Values[float32](a)
	wide := make([]float64, len(narrow))
	mem.Convert(mem.Of(wide), mem.Of(narrow))
	return wide, err
}
