package graph

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// NoLimit is the MaxDepth that reaches every vertex.
const NoLimit = math.MaxInt

// BFSOptions are the settings of BFS.
type BFSOptions struct {
	// MaxDepth leaves vertices beyond that many hops unreached. The default is NoLimit.
	MaxDepth int
	// Predecessors asks for a tree of shortest paths.
	Predecessors bool
	// Sources, if present, holds indices to search from at once, in place of the one source.
	Sources array.Array
	// Target, if set, leaves the vertices that are farther away than it unreached.
	Target *int
	// Direction is In to follow the edges backwards.
	Direction Direction
	// KeepZeros uses every field as it is. Otherwise a field that is zero or false gets its default.
	KeepZeros bool
}

// DefaultBFSOptions searches without a limit.
func DefaultBFSOptions() BFSOptions { return BFSOptions{MaxDepth: NoLimit, KeepZeros: true} }

// BFS returns the int32 hops from a source, and -1 where it does not reach. A vertex's predecessor
// is its lowest neighbour in the level before.
//
// The search is direction-optimising (Beamer, Asanović and Patterson, 2012). While the frontier is
// small its vertices claim their neighbours, which is called top-down. Once it has a good part of
// all arcs, each unvisited vertex instead looks for one neighbour in it. That is bottom-up, and
// skips most arcs.
func BFS(ctx context.Context, dev *device.Device, g *Graph, source int, options BFSOptions) (Paths, error) {
	options = defaults.Fill(options, DefaultBFSOptions())
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Paths, error) {
		if options.MaxDepth < 0 {
			return Paths{}, fault.Value("{MaxDepth} is %d, but must not be negative", options.MaxDepth)
		}
		s := search{
			route: g.route(t.Call, source, options.Sources, options.Target, options.Direction),
			hops:  t.New(mem.Int32, g.NumVertices()), maxDepth: int32(min(options.MaxDepth, engine.MaxLength)),
		}
		if s.in = g.rows.Out(); options.Direction == Out {
			s.in = t.Reverse()
		}
		predecessors := s.run(t, options.Predecessors)
		return Paths{result(t.Call, s.hops), result(t.Call, predecessors), t.Where(), transfers(t)}, nil
	})
}

// search is a breadth-first search. Without entering rows it stays top-down.
type search struct {
	route
	in       csr.Rows
	maxDepth int32
	hops     mem.Array
}

// run fills the hops, and returns the predecessors if they are wanted.
func (s search) run(t *csr.Traversal, withTree bool) (predecessors mem.Array) {
	s.rows, s.in = s.rows.Unweighted(), s.in.Unweighted()
	if withTree {
		predecessors = t.New(mem.Int32, s.hops.Len())
	}
	switch {
	case t.Err() != nil:
	case t.OnGPU():
		s.onGPU(t, predecessors)
	default:
		s.onCPU(t, predecessors)
	}
	return predecessors
}
