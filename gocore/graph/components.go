package graph

import (
	"context"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// ComponentOptions are the settings of ConnectedComponents, of which there are none so far. Start
// from DefaultComponentOptions.
type ComponentOptions struct{}

// DefaultComponentOptions asks for weak components.
func DefaultComponentOptions() ComponentOptions { return ComponentOptions{} }

// Components is the result of ConnectedComponents.
type Components struct {
	// Labels holds, for each vertex, the smallest int32 position in its component.
	Labels array.Array
	Count  int
	// Device names where the call ran.
	Device string
	// Transfers is nil unless the call was paged.
	Transfers *Transfers
}

// Close frees the labels, if they hold GPU or allocator memory.
func (c Components) Close() { c.Labels.Close() }

// ConnectedComponents finds the weak components.
//
// The method is Afforest (Sutton, Ben-Nun and Barak, 2018). Uniting each vertex with two of its
// neighbours already forms most of the largest component, which a sample then identifies. In an
// undirected graph its vertices can skip their other arcs, since the far end sees those too.
func ConnectedComponents(ctx context.Context, dev *device.Device, g *Graph, _ ComponentOptions) (Components, error) {
	return traverse(ctx, dev, g, func(c *engine.Call, l *lease) (Components, error) {
		out, labels := g.out.unweighted(), c.New(mem.Int32, g.NumVertices())
		var count int
		switch {
		case l != nil:
			args := cuda.PagedComponentsArgs{
				Grid: c.Link(), Out: l.hold(Out, false), Pieces: scratch{c, l}.pieces(out.pieces()), Labels: engine.Ptr[int32](labels), Symmetric: !g.directed,
			}
			count = int(l.Run(func(paging cuda.Paging) {
				args.Paging = paging
				engine.Launch(c, cuda.PagedComponents, out.threads(), args)
			}).Counts[0])
		case c.OnGPU():
			engine.Launch(c, cuda.WeakComponents, out.threads(), cuda.WeakComponentsArgs{
				Grid: c.Link(), Out: out.onGPU(c), Hubs: out.hubList(c), Labels: engine.Ptr[int32](labels), Symmetric: !g.directed,
			})
			count = reportedCount(c)
		default:
			count = componentsOnCPU(c, out.onHost(c), mem.Slice[int32](labels), !g.directed)
		}
		return Components{array.Array(c.Result(labels)), count, c.Where(), l.transfers()}, nil
	})
}
