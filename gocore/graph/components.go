package graph

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// ComponentOptions are the settings of ConnectedComponents, of which there are none so far.
type ComponentOptions struct{}

// DefaultComponentOptions asks for weak components.
func DefaultComponentOptions() ComponentOptions { return ComponentOptions{} }

// Components is the result of ConnectedComponents.
type Components struct {
	// Labels holds, for each vertex, the smallest int32 index in its component.
	Labels array.Array
	Count  int
	// Device names where the call ran.
	Device string
	// Transfers says what was copied to the GPU. It is nil unless the graph is paged.
	Transfers *Transfers
}

// Close frees the labels, if they hold GPU or allocator memory.
func (c Components) Close() { c.Labels.Close() }

// Values returns the labels on the host.
func (c Components) Values() ([]int32, error) { return array.Values[int32](c.Labels) }

// ConnectedComponents finds the weak components.
//
// The method is Afforest (Sutton, Ben-Nun and Barak, 2018). Uniting each vertex with two of its
// neighbours already forms most of the largest component, which a sample then identifies. In an
// undirected graph its vertices can skip their other arcs, since the far end sees those too.
func ConnectedComponents(ctx context.Context, dev *device.Device, g *Graph, _ ComponentOptions) (Components, error) {
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Components, error) {
		labels, unite := t.New(mem.Int32, g.NumVertices()), componentsOnCPU
		if t.OnGPU() {
			unite = componentsOnGPU
		}
		count := unite(t, g.rows.Out().Unweighted(), labels, !g.Directed())
		return Components{result(t.Call, labels), count, t.Where(), transfers(t)}, nil
	})
}
