package hitgraph

import (
	"context"
	"math/bits"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// Label returns a bool for each edge, which says whether it is one of the true edges. The direction
// of an edge does not matter.
func Label(ctx context.Context, dev *device.Device, edges, truth Edges) (array.Array, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (array.Array, error) {
		both := compare(c, edges, truth, engine.MaxLength)
		labels := c.New(mem.Bool, edges.Source.Len())
		if c.OnGPU() {
			both.labelOnGPU(c, labels)
		} else {
			both.labelOnCPU(c, mem.Slice[bool](labels))
		}
		return array.Array(c.Result(labels)), nil
	})
}

// comparison holds some edges and the true ones, whose ends must be below hitLimit.
type comparison struct {
	edges, truth pairList
	hitLimit     int
}

type pairList struct {
	csr.EdgeList
	names [2]fault.Field
}

func compare(c *engine.Call, edges, truth Edges, hitLimit int) comparison {
	return comparison{
		preparePairs(c, edges, "edges.Source", "edges.Target"), preparePairs(c, truth, "truth.Source", "truth.Target"), hitLimit,
	}
}

func preparePairs(c *engine.Call, given Edges, sourceName, targetName fault.Field) pairList {
	source, target := mem.Array(given.Source), mem.Array(given.Target)
	c.Require(sourceName, source)
	c.Require(targetName, target)
	c.CheckLength(sourceName, source)
	c.CheckMatch(targetName, target, source.Len(), "edges")
	c.Locate(source, target)
	return pairList{csr.EdgeList{Source: c.Indices(sourceName, source), Target: c.Indices(targetName, target)}, [2]fault.Field{sourceName, targetName}}
}

// keys checks the ends, and returns each edge as the number (lower end, higher end).
func (l pairList) keys(c *engine.Call, hitLimit int) []int64 {
	source, target := c.Int64s(l.Source), c.Int64s(l.Target)
	if c.Err() != nil {
		return nil
	}
	keys := engine.Temporary[int64](c, len(source))
	for i := range keys {
		for end, hit := range [2]int64{source[i], target[i]} {
			if hit >= int64(hitLimit) && hitLimit < engine.MaxLength {
				c.Fail(fault.Value("%s[%d] is %d, but {Target} has only %d entries", l.names[end], i, hit, hitLimit))
				return nil
			} else if uint64(hit) >= uint64(hitLimit) {
				c.Fail(fault.Value("%s[%d] is %d, but a hit's index must be from 0 to %d", l.names[end], i, hit, hitLimit-1))
				return nil
			}
		}
		keys[i] = min(source[i], target[i])<<32 | max(source[i], target[i])
	}
	return keys
}

// onHost returns the keys of the edges, and numbers those of the true ones.
func (b comparison) onHost(c *engine.Call) (edges []int64, truth *prim.Numbering) {
	edges, truth = b.edges.keys(c, b.hitLimit), prim.NewNumbering(c, b.truth.Source.Len())
	for i, key := range b.truth.keys(c, b.hitLimit) {
		if truth.Add(key); c.Interrupted(i) {
			break
		}
	}
	return edges, truth
}

func (b comparison) labelOnCPU(c *engine.Call, labels []bool) {
	edges, truth := b.onHost(c)
	c.For(len(edges), 1<<15, func(_, first, limit int) {
		for i := first; i < limit; i++ {
			labels[i] = truth.Find(edges[i]) >= 0
		}
	})
}

// emptyTable returns a hash table for that many pairs on the GPU.
func (b comparison) emptyTable(c *engine.Call, pairs int) cuda.PairTable {
	slots := 2 << bits.Len(uint(pairs))
	return cuda.PairTable{Pairs: engine.Scratch[uint64](c, slots), Mask: uint64(slots - 1), HitLimit: int64(b.hitLimit)}
}

// labelOnGPU runs cuda/hitgraph/edge_labels.cu.
func (b comparison) labelOnGPU(c *engine.Call, labels mem.Array) {
	truths := b.truth.Source.Len()
	engine.Launch(c, cuda.LabelEdges, max(labels.Len(), truths), cuda.LabelArgs{
		Grid: c.Link(), Edges: b.edges.OnGPU(c), Truth: b.truth.OnGPU(c), Table: b.emptyTable(c, truths), Labels: engine.Ptr[bool](labels),
	})
	if !c.Wait() {
		b.onHost(c)
	}
}
