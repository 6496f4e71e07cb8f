package graph

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// NoLimit is the MaxDepth that reaches every vertex.
const NoLimit = math.MaxInt

// BFSOptions are the settings of BFS. Start from DefaultBFSOptions.
type BFSOptions struct {
	// MaxDepth leaves vertices beyond that many hops unreached.
	MaxDepth int
	// Predecessors asks for a tree of shortest paths.
	Predecessors bool
}

// DefaultBFSOptions searches without a limit.
func DefaultBFSOptions() BFSOptions { return BFSOptions{MaxDepth: NoLimit} }

// Paths is the result of a search.
type Paths struct {
	// Distances holds int32 hops after BFS, and float32 or float64 after SSSP.
	Distances array.Array
	// Predecessors, if asked for, holds the int32 position before each vertex, and -1 for the source
	// and the unreached. It is the same on every run and device.
	Predecessors array.Array
	// Device names where the search ran.
	Device string
	// Transfers is nil unless the call was paged.
	Transfers *Transfers
}

// Close frees the arrays that hold GPU or allocator memory.
func (p Paths) Close() {
	p.Distances.Close()
	p.Predecessors.Close()
}

// BFS returns the int32 hops from a source, and -1 where it does not reach.
//
// The search is direction-optimising (Beamer, Asanović and Patterson, 2012). While the frontier is
// small its vertices claim their neighbours. Once it has a good part of all arcs, each unvisited
// vertex instead looks for one neighbour in it, which skips most arcs.
func BFS(ctx context.Context, dev *device.Device, g *Graph, source int, options BFSOptions) (Paths, error) {
	return traverse(ctx, dev, g, func(c *engine.Call, l *lease) (Paths, error) {
		if options.MaxDepth < 0 {
			return Paths{}, fault.Value("max_depth is %d, but must not be negative", options.MaxDepth)
		}
		if err := g.checkSource(source); err != nil {
			return Paths{}, err
		}
		maxDepth := int32(min(options.MaxDepth, engine.MaxLength))
		if l != nil {
			hops := c.NewGPU(mem.Int32, g.NumVertices())
			predecessors := pagedSearch(l, hops, options.Predecessors, cuda.PagedBfsArgs{
				Out: l.hold(Out, false), Source: int32(source), MaxDepth: maxDepth, Symmetric: !g.directed,
			})
			return Paths{array.Array(c.Result(hops)), array.Array(c.Result(predecessors)), c.Where(), l.transfers()}, nil
		}
		out := g.out.unweighted().each(c.Here)
		in := out
		if g.directed {
			in = g.incoming(c).unweighted().each(c.Here)
		}
		hops := search(c, out, in, int32(source), maxDepth)
		paths := Paths{Distances: array.Array(c.Result(hops)), Device: c.Where()}
		if options.Predecessors {
			paths.Predecessors = array.Array(c.Result(tree(c, out, hops)))
		}
		return paths, nil
	})
}

// search returns the hops. Without incoming rows it stays top-down.
func search(c *engine.Call, out, in rows, source, maxDepth int32) mem.Array {
	hops := c.New(mem.Int32, out.vertices())
	if c.Err() != nil {
		return hops
	}
	if !c.OnGPU() {
		searchOnCPU(c, out.onHost(c), in.onHost(c), mem.Slice[int32](hops), source, maxDepth)
		return hops
	}
	engine.Launch(c, cuda.Bfs, out.threads(), cuda.BfsArgs{
		Grid: c.Link(), Out: out.onGPU(c), In: in.onGPU(c), Frontier: scratch{call: c}.frontier(out),
		Visited: engine.Scratch[uint32](c, 2*(out.vertices()/32+1)), Hops: engine.Ptr[int32](hops),
		Source: source, MaxDepth: maxDepth,
	})
	return hops
}

// pagedSearch fills the hops, and returns the predecessors if they are wanted.
func pagedSearch(l *lease, hops mem.Array, withTree bool, args cuda.PagedBfsArgs) (predecessors mem.Array) {
	c, out := l.call, l.graph.out
	if withTree {
		predecessors = c.Filled(mem.Int32, hops.Len(), 0xFF)
	}
	args.Grid, args.Frontier, args.PieceCost = c.Link(), scratch{c, l}.frontier(out), int32(l.Picking().PieceCost)
	args.Hops, args.Predecessors = engine.Ptr[int32](hops), engine.Ptr[uint32](predecessors)
	l.Run(func(paging cuda.Paging) {
		args.Paging = paging
		engine.Launch(c, cuda.PagedBfs, out.threads(), args)
	})
	return predecessors
}

// tree gives each vertex its lowest predecessor in the level before.
func tree(c *engine.Call, out rows, hops mem.Array) mem.Array {
	predecessors := c.Filled(mem.Int32, out.vertices(), 0xFF)
	if !c.OnGPU() {
		treeOnCPU(c, out.onHost(c), mem.Slice[int32](hops), mem.Slice[uint32](predecessors))
		return predecessors
	}
	engine.Launch(c, cuda.BfsTree, out.threads(), cuda.BfsTreeArgs{
		Grid: c.Link(), Out: out.onGPU(c), Hubs: out.hubList(c),
		Hops: engine.Ptr[int32](hops), Predecessors: engine.Ptr[uint32](predecessors),
	})
	return predecessors
}
