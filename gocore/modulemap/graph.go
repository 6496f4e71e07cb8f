package modulemap

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Graph returns the edges that a map allows between an event's hits, sorted and each once.
//
// Hits a, b and c on the three modules of a triplet pass if all ten of their values are within its
// cuts, ends included. Then a → b and b → c are edges. A hit on a module that the map lacks has no
// edges, and it is an error if that holds for every hit. Every device finds the same edges.
//
// The result is on a GPU if the map or any of the hits' arrays is. A graph that has over 2³¹ − 1
// edges, or that does not fit the memory, is refused with its size.
//
// Each hit is taken in turn as the middle hit b. Its partners are the hits before and after it that
// pass the widest cuts of any triplet for their two modules. Each module's hits are sorted by phi,
// so a binary search rules out most of the others. The partners are then tried against each triplet
// whose middle module is b's. Only one hit's partners are held at a time, so memory grows with the
// edges and not with the pairs that were tried. An edge can be listed from both of its ends, and a
// final sort removes those repeats.
func Graph(ctx context.Context, dev *device.Device, m *Map, hits Hits) (hitgraph.EdgeIndex, error) {
	return use(ctx, dev, m, func(c *engine.Call) hitgraph.EdgeIndex {
		c.Locate(append(hits.arrays(), m.resident[0])...)
		b := &builder{call: c, moduleMap: m, hits: hits.checked(c)}
		c.Offload(b.hits.count(), hitsWorthAGPU+m.Len()/tripletsWorthAHit)
		ends := b.edgeIndex()
		return hitgraph.EdgeIndex{Ends: array.Array(c.Result(ends)), Device: c.Where()}
	})
}

const (
	// A map on the host has to be uploaded for each call, which only a large event pays for.
	hitsWorthAGPU, tripletsWorthAHit = 2000, 25
	// maxHitsOnGPU keeps the kernel's sums over 32 lists of hits within 31 bits.
	maxHitsOnGPU = 1<<26 - 1
)

// builder is one call of Graph.
type builder struct {
	call      *engine.Call
	moduleMap *Map
	hits      hitArrays

	searchers []searcher // for the CPU, once they are needed
	forecast  *forecast  // likewise
}

func (b *builder) edgeIndex() mem.Array {
	c := b.call
	if b.hits.count() > maxHitsOnGPU {
		c.FallBack()
	}
	if c.Err() != nil || b.hits.count() == 0 {
		return c.New(mem.Int64, 0)
	}
	list := b.listOnCPU
	if c.OnGPU() {
		list = b.listOnGPU
	}
	rows := csr.Build(c, list(), csr.Layout{Vertices: b.hits.count()})
	csr.AdmitEdges(c, rows.Arcs(), 16, askForFewer)
	return rows.EdgeIndex(c)
}
