package graph

import (
	"context"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/device"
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
}

// Split cuts a graph's arcs into a grid of blocks, row by row, by equal ranges of sources and targets.
func (g *Graph) Split(ctx context.Context, dev *device.Device, sourceRanges, targetRanges int) ([]Block, error) {
	return run(ctx, dev, g, func(c *engine.Call) ([]Block, error) {
		const most = 1024
		if min(sourceRanges, targetRanges) < 1 || max(sourceRanges, targetRanges) > most {
			return nil, fault.Value("a grid of %d by %d partitions is not possible: each side must be 1 to %d", sourceRanges, targetRanges, most)
		}
		r, n := g.out.unweighted().onHost(c), g.NumVertices()
		blocks := slices.Repeat([]Block{{NumVertices: n, Undirected: !g.directed}}, sourceRanges*targetRanges)
		height, width := max((n+sourceRanges-1)/sourceRanges, 1), max((n+targetRanges-1)/targetRanges, 1)
		// One thread has all arcs of a block.
		eachArc := func(visit func(block int, source, target int32)) {
			c.For(n, height, func(_, first, limit int) {
				row := first / height * targetRanges
				for vertex := first; vertex < limit && (vertex%vertexGrain != 0 || ctx.Err() == nil); vertex++ {
					for arc := r.offsets[vertex]; arc < r.offsets[vertex+1]; arc++ {
						if r.keeps(arc) {
							visit(row+int(r.targets[arc])/width, int32(vertex), r.targets[arc])
						}
					}
				}
			})
		}
		sizes := make([]int, len(blocks))
		eachArc(func(block int, _, _ int32) { sizes[block]++ })
		c.Afford(8 * len(r.targets))
		for i, size := range sizes {
			blocks[i].Source, blocks[i].Target = engine.Make[int32](c, size)[:0], engine.Make[int32](c, size)[:0]
		}
		eachArc(func(block int, source, target int32) {
			b := &blocks[block]
			b.Source, b.Target = append(b.Source, source), append(b.Target, target)
		})
		return blocks, nil
	})
}

// Partition answers Degrees and CountEdges for one Block, on any device. The answers of all a
// graph's partitions add up to the graph's.
type Partition struct {
	holder   *Graph // owns the memory
	vertices int
	sides    map[Direction]countedRows
}

// NewPartition indexes a block on a device. Where most of its rows are empty, only the others are
// stored.
func NewPartition(ctx context.Context, dev *device.Device, block Block) (*Partition, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*Partition, error) {
		c.CheckMatch("target", mem.Of(block.Target), len(block.Source), "edges")
		if len(block.Source) > 0 && max(prim.Highest(c, block.Source), prim.Highest(c, block.Target)) >= uint64(max(block.NumVertices, 0)) ||
			block.NumVertices < 0 || block.NumVertices > engine.MaxLength {
			c.Fail(fault.Value("the block's arcs are not within its %d vertices", block.NumVertices))
		}
		if err := c.Err(); err != nil {
			return nil, err
		}
		var loops []int32 // each adds a second 1 to a degree
		p := &Partition{holder: &Graph{}, vertices: block.NumVertices, sides: map[Direction]countedRows{}}
		for i, source := range block.Source {
			if !block.Undirected || source <= block.Target[i] {
				p.holder.facts.edges++
			}
			if block.Undirected && source == block.Target[i] {
				loops = append(loops, source)
			}
		}
		for direction, ends := range map[Direction][]int32{Out: block.Source, In: block.Target} {
			side := indexRows(c, append(append(engine.Make[int32](c, len(ends)+len(loops))[:0], ends...), loops...))
			side.offsets, side.stored = c.Keep(c.Here(side.offsets)), c.Keep(c.Here(side.stored))
			p.sides[direction], p.holder.out.offsets = side, side.offsets
			p.holder.owned = append(p.holder.owned, side.offsets, side.stored)
		}
		p.holder.users.Store(1)
		return p, nil
	})
}

// indexRows counts how often each vertex occurs.
func indexRows(c *engine.Call, ends []int32) countedRows {
	if len(ends) == 0 {
		return countedRows{rows: rows{offsets: mem.Of([]int64{0})}}
	}
	first := slices.Min(ends)
	if span := int(slices.Max(ends)-first) + 1; span <= 2*len(ends) {
		counts, filled := engine.Make[int64](c, span+1), 0
		for _, vertex := range ends {
			if counts[vertex-first]++; counts[vertex-first] == 1 {
				filled++
			}
		}
		if accumulate(counts); span <= 2*filled {
			return countedRows{rows: rows{offsets: mem.Of(counts)}, firstStored: int(first)}
		}
	}
	slices.Sort(ends)
	filled := 1
	for i, vertex := range ends[1:] {
		if vertex != ends[i] {
			filled++
		}
	}
	stored, offsets := engine.Make[int32](c, filled)[:0], engine.Make[int64](c, filled+1)[:0]
	for i, vertex := range ends {
		if i == 0 || vertex != ends[i-1] {
			stored, offsets = append(stored, vertex), append(offsets, int64(i))
		}
	}
	return countedRows{rows: rows{offsets: mem.Of(append(offsets, int64(len(ends))))}, stored: mem.Of(stored)}
}

// NumVertices returns the number of vertices of the whole graph.
func (p *Partition) NumVertices() int { return p.vertices }

// NumEdges returns the partition's share of the graph's edges. An undirected edge counts in the
// partition whose sources hold its lower end.
func (p *Partition) NumEdges() int { return p.holder.facts.edges }

// StoredRows returns the number of sources that take memory.
func (p *Partition) StoredRows() int { return p.sides[Out].vertices() }

// Device returns "cpu" or "cuda:N".
func (p *Partition) Device() string { return p.holder.Device() }

// Close frees the partition's memory. It may be called more than once.
func (p *Partition) Close() { p.holder.Close() }

func (p *Partition) graph() *Graph { return p.holder }

func (p *Partition) counted(_ *engine.Call, direction Direction) countedRows {
	return p.sides[direction]
}
