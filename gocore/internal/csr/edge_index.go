package csr

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// AdmitEdges refuses a number of edges between hits that cannot be listed, before their memory is taken.
func AdmitEdges(c *engine.Call, edges, bytesEach int, advice error) {
	switch {
	case c.Err() != nil:
	case edges > engine.MaxLength:
		c.Fail(fault.Value("the graph would have about %d edges, and the limit is %d; %s", edges, engine.MaxLength, advice))
	case !c.HasRoom(edges * bytesEach):
		c.Fail(fault.New(gocore.ErrOutOfMemory, "the graph would have about %d edges, whose %d bytes do not fit on %s; %s",
			edges, edges*bytesEach, c.Where(), advice))
	}
}

// EdgeIndex returns the sources of all arcs and then their targets as int64, on the side where the
// call runs.
func (r Rows) EdgeIndex(c *engine.Call) mem.Array {
	index := c.New(mem.Int64, 2*r.Arcs())
	switch {
	case c.Err() != nil:
	case c.OnGPU():
		engine.Launch(c, cuda.WriteIndex, r.Arcs(), cuda.WriteIndexArgs{Rows: r.OnGPU(c), EdgeIndex: engine.Ptr[int64](index)})
	default:
		host, ends := r.OnHost(c), mem.Slice[int64](index)
		host.EachArc(c, func(_ int, source int32, arc int64) {
			ends[arc], ends[len(host.Targets)+int(arc)] = int64(source), int64(host.Targets[arc])
		})
	}
	return index
}
