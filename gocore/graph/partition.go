package graph

import (
	"context"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// Block is a graph's arcs from one range of vertices to another, as plain data that can be sent to
// another process. An undirected edge is an arc in each direction.
type Block struct {
	NumVertices    int
	Undirected     bool
	Source, Target []int32
	// Weights is empty if the graph has none.
	Weights []float64
}

// Split cuts a graph's arcs into a grid of blocks, row by row, by equal ranges of sources and targets.
func (g *Graph) Split(ctx context.Context, dev *device.Device, sourceRanges, targetRanges int) ([]Block, error) {
	return csr.Use(ctx, dev, g.store(), func(c *engine.Call) ([]Block, error) {
		const most = 1024
		if min(sourceRanges, targetRanges) < 1 || max(sourceRanges, targetRanges) > most {
			return nil, fault.Value("a grid of %d by %d partitions is not possible: each side must be 1 to %d", sourceRanges, targetRanges, most)
		}
		r, n, weighted := g.rows.Out().OnHost(c), g.NumVertices(), g.Weighted()
		blocks := slices.Repeat([]Block{{NumVertices: n, Undirected: !g.Directed()}}, sourceRanges*targetRanges)
		height, width := max((n+sourceRanges-1)/sourceRanges, 1), max((n+targetRanges-1)/targetRanges, 1)
		// Each thread takes whole rows of the grid, so no two write to the same block.
		eachArc := func(visit func(block int, source int32, arc int64)) {
			c.For(n, height, func(_, first, limit int) {
				row := first / height * targetRanges
				for vertex := first; vertex < limit && (vertex%csr.VertexGrain != 0 || ctx.Err() == nil); vertex++ {
					for arc := r.Offsets[vertex]; arc < r.Offsets[vertex+1]; arc++ {
						if r.Keeps(arc) {
							visit(row+int(r.Targets[arc])/width, int32(vertex), arc)
						}
					}
				}
			})
		}
		sizes := make([]int, len(blocks))
		eachArc(func(block int, _ int32, _ int64) { sizes[block]++ })
		c.Afford((8 + 8*engine.One(weighted)) * len(r.Targets))
		for i, size := range sizes {
			blocks[i].Source, blocks[i].Target = engine.Make[int32](c, size)[:0], engine.Make[int32](c, size)[:0]
			if weighted {
				blocks[i].Weights = engine.Make[float64](c, size)[:0]
			}
		}
		eachArc(func(block int, source int32, arc int64) {
			b := &blocks[block]
			if b.Source, b.Target = append(b.Source, source), append(b.Target, r.Targets[arc]); weighted {
				b.Weights = append(b.Weights, r.Weights.At(arc))
			}
		})
		return blocks, nil
	})
}

// Graph returns the block as a subgraph on the host, on which any algorithm can run. It has all
// vertices of the whole graph. It is directed, since the reverse of an arc may be in another block.
func (b Block) Graph(ctx context.Context, dev *device.Device) (*Graph, error) {
	edges := Edges{Source: array.Of(b.Source), Target: array.Of(b.Target)}
	if len(b.Weights) > 0 {
		edges.Weights = array.Of(b.Weights)
	}
	return FromEdges(ctx, dev, edges, EdgeOptions{NumVertices: b.NumVertices, Repeats: KeepAll, SortEdges: true})
}

// Partition answers Degrees and CountEdges for one Block, on any device. The answers of all a
// graph's partitions add up to the graph's.
type Partition struct {
	memory          *csr.Store
	vertices, edges int
	out, in         csr.Counted
}

// NewPartition indexes a block on a device. Where most of its rows are empty, only the others are
// stored.
func NewPartition(ctx context.Context, dev *device.Device, block Block) (*Partition, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*Partition, error) {
		c.CheckMatch("Target", mem.Of(block.Target), len(block.Source), "edges")
		if len(block.Source) > 0 && max(prim.Highest(c, block.Source), prim.Highest(c, block.Target)) >= uint64(max(block.NumVertices, 0)) ||
			block.NumVertices < 0 || block.NumVertices > engine.MaxLength {
			c.Fail(fault.Value("the block has an arc with an end that is not among its %d vertices", block.NumVertices))
		}
		if err := c.Err(); err != nil {
			return nil, err
		}
		var loops []int32 // In an undirected graph a loop adds 2 to a degree, though it is one arc.
		p := &Partition{vertices: block.NumVertices}
		for i, source := range block.Source {
			p.edges += engine.One(!block.Undirected || source <= block.Target[i])
			if block.Undirected && source == block.Target[i] {
				loops = append(loops, source)
			}
		}
		p.memory, p.out, p.in = csr.CountBlock(c, block.Source, block.Target, loops)
		return p, nil
	})
}

// NumVertices returns the number of vertices of the whole graph.
func (p *Partition) NumVertices() int { return p.vertices }

// NumEdges returns the partition's share of the graph's edges. An undirected edge counts in the
// partition whose sources hold its lower end.
func (p *Partition) NumEdges() int { return p.edges }

// StoredRows returns the number of sources that take memory.
func (p *Partition) StoredRows() int { return p.out.StoredRows() }

// Device returns "cpu" or "cuda:N".
func (p *Partition) Device() string { return p.memory.Device() }

// Close frees the partition's memory. It may be called more than once.
func (p *Partition) Close() { p.memory.Close() }

func (p *Partition) store() *csr.Store {
	if p == nil {
		return nil
	}
	return p.memory
}

func (p *Partition) counted(_ *engine.Call, direction Direction) csr.Counted {
	if direction == In {
		return p.in
	}
	return p.out
}
