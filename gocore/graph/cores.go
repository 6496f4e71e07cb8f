package graph

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// CoreOptions are the settings of CoreNumbers, of which there are none so far.
type CoreOptions struct{}

// Cores is the result of CoreNumbers.
type Cores struct {
	// Cores holds each vertex's int32 core number.
	Cores array.Array
	// Device names where the call ran.
	Device string
	// Transfers says what was copied to the GPU. It is nil unless the graph is paged.
	Transfers *Transfers
}

// Close frees the core numbers, if they hold GPU or allocator memory.
func (c Cores) Close() { c.Cores.Close() }

// Values returns the core numbers on the host.
func (c Cores) Values() ([]int32, error) { return array.Values[int32](c.Cores) }

// CoreNumbers gives each vertex the largest k for which it lies in a subgraph whose degrees are all
// at least k. Loops and repeats are ignored. In a directed graph the degree is in plus out.
//
// The method is peeling by levels (Dasari, Ranjan and Zubair, 2014). The level rises to the least
// degree that is left. The vertices with that degree are removed, and then any whose degree falls
// as low, until none does.
func CoreNumbers(ctx context.Context, dev *device.Device, g *Graph, _ CoreOptions) (Cores, error) {
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Cores, error) {
		rows, peel := g.rows.Neighbours(t.Call), peelOnCPU
		if t.OnGPU() {
			peel = peelOnGPU
		}
		cores, degrees := t.New(mem.Int32, g.NumVertices()), t.Scratch(mem.Int32, g.NumVertices())
		if t.RowWeights(rows, 1, degrees); t.Err() == nil {
			peel(t, rows, degrees, cores)
		}
		return Cores{result(t.Call, cores), t.Where(), transfers(t)}, nil
	})
}
