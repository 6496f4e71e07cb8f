package graph

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Device returns "cpu" or "cuda:N".
func (g *Graph) Device() string { return g.described().Device() }

// To returns the graph on a device, as a copy. If it does not fit into a GPU's free memory, it is
// paged as by ToWithin, with most of that memory as the limit.
func (g *Graph) To(ctx context.Context, dev *device.Device) (*Graph, error) {
	return g.derive(ctx, dev, g.store().To)
}

// ToWithin returns a paged (out-of-core) graph that uses at most memoryLimit bytes of a GPU. The
// limit includes the algorithms' scratch memory and one call's results. It keeps as many edges there
// as fit. The others are fetched on demand from the graph's host memory, which is shared and, if
// possible, pinned.
//
// Results equal those of a graph that is wholly on the GPU. A limit that is too low for the
// per-vertex state is a gocore.ErrOutOfMemory that states the least that will do. Only one call at a
// time runs on a paged graph and its views, and the others wait.
func (g *Graph) ToWithin(ctx context.Context, dev *device.Device, memoryLimit int) (*Graph, error) {
	return g.derive(ctx, dev, func(c *engine.Call) *csr.Store {
		switch {
		case !c.OnGPU():
			c.Fail(fault.Value("%s applies only to a GPU", fault.Field("memoryLimit")))
		case memoryLimit < 0:
			c.Fail(fault.Value("%s is %d, but must not be negative", fault.Field("memoryLimit"), memoryLimit))
		default:
			return g.rows.Page(c, memoryLimit)
		}
		return nil
	})
}

// Paged reports whether the graph's edges are fetched from the host on demand. See ToWithin.
func (g *Graph) Paged() bool { return g.described().Paged() }

// ResidentShare returns the part of the edges that is on the graph's device.
func (g *Graph) ResidentShare() float64 { return g.described().ResidentShare() }
