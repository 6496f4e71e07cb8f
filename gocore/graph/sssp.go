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

// SSSPOptions are the settings of SSSP. Start from DefaultSSSPOptions.
type SSSPOptions struct {
	// Predecessors asks for a tree of shortest paths.
	Predecessors bool
}

// DefaultSSSPOptions asks for distances alone.
func DefaultSSSPOptions() SSSPOptions { return SSSPOptions{} }

// SSSP returns the distances from a source, and infinity where it does not reach. They are float32
// for float32 weights, and otherwise float64, which is exact for integers. No weights means 1.
//
// The CPU uses delta-stepping. On a GPU the method is near-far (Davidson, Baxter, Garland and
// Owens, 2014). Vertices within a horizon relax their arcs in parallel until none improves, while
// those beyond it wait in one list. Then the horizon moves on by a step, which trades repeated work
// against the number of steps.
func SSSP(ctx context.Context, dev *device.Device, g *Graph, source int, options SSSPOptions) (Paths, error) {
	return traverse(ctx, dev, g, func(c *engine.Call, l *lease) (Paths, error) {
		c.Fail(g.checkSource(source))
		c.Fail(g.checkWeights())
		out := g.out
		if l == nil {
			out = out.each(c.Here)
		}
		distances := c.New(mem.Float64, g.NumVertices())
		if err := c.Err(); err != nil {
			return Paths{}, err
		}
		var longest float64
		if c.OnGPU() {
			longest = ssspOnGPU(scratch{c, l}, out, distances, int32(source), g.horizonStep(8, 3))
		} else {
			longest = ssspOnCPU(c, out.onHost(c), mem.Slice[uint64](distances), int32(source), g.horizonStep(4, 2))
		}
		if g.integral && longest >= 1<<53 {
			c.Fail(fault.Value("a distance reaches 2^53, where float64 stops being exact; give the weights as floats"))
		}
		if out.weights.Type() == mem.Float32 {
			distances = c.Input("", distances, mem.Float32)
		}
		var predecessors mem.Array
		if options.Predecessors {
			predecessors = tightTree(c, l, out, distances, int32(source))
		}
		return Paths{array.Array(c.Result(distances)), array.Array(c.Result(predecessors)), c.Where(), l.transfers()}, nil
	})
}

// tightTree returns a breadth-first tree of the arcs that lie on shortest paths. It has no cycle,
// even where weights are 0.
func tightTree(c *engine.Call, l *lease, out rows, distances mem.Array, source int32) mem.Array {
	if l != nil {
		l.Reuse()
		return pagedSearch(l, l.Array(mem.Int32, out.vertices()), true, cuda.PagedBfsArgs{
			Out: l.hold(Out, true), Distances: engine.Reals(distances), Source: source, MaxDepth: engine.MaxLength,
		})
	}
	tight := rows{offsets: out.offsets, targets: out.targets, mask: tightArcs(c, out, distances)}
	return tree(c, tight, search(c, tight, rows{}, source, engine.MaxLength))
}

// horizonStep is the mean weight at the given degree. A dense graph gets a far smaller step, since
// a premature expansion costs it more, and a sparse one a larger, since its steps have little work.
func (g *Graph) horizonStep(degree, power float64) float64 {
	arcs := float64(g.facts.edges + 1)
	if !g.directed {
		arcs *= 2
	}
	meanDegree := max(arcs/float64(g.NumVertices()), degree/3)
	step := g.facts.totalWeight / arcs * math.Pow(degree/meanDegree, power)
	return min(max(step, math.SmallestNonzeroFloat32), 1e300)
}

// ssspKernels are the kernels for each type of working distance.
var ssspKernels = map[mem.Type]struct {
	resident cuda.Kernel[cuda.SsspArgs]
	paged    cuda.Kernel[cuda.PagedSsspArgs]
}{
	mem.Uint32:  {cuda.SsspUint32, cuda.PagedSsspUint32},
	mem.Float32: {cuda.SsspFloat32, cuda.PagedSsspFloat32},
	mem.Float64: {cuda.SsspFloat64, cuda.PagedSsspFloat64},
}

// ssspOnGPU fills the float64 distances, and returns the longest.
func ssspOnGPU(s scratch, out rows, distances mem.Array, source int32, step float64) float64 {
	c, n := s.call, out.vertices()
	args := cuda.SsspArgs{
		Grid: c.Link(), Near: s.frontier(out), Far: engine.Ptr[int32](s.array(mem.Int32, 2*n)),
		QueuedIn: engine.Ptr[uint32](s.array(mem.Uint32, n)), Delta: step, Source: source,
	}
	attempt := func(working, widened mem.Array) float64 {
		args.Distances, args.Widened = engine.Ptr[byte](working), engine.Ptr[float64](widened)
		args.Near.Sizes, args.FarSizes = s.counts(3), s.counts(2)
		kernels := ssspKernels[working.Type()]
		if s.lease == nil {
			args.Out = out.onGPU(c)
			engine.Launch(c, kernels.resident, out.threads(), args)
			return math.Float64frombits(uint64(reportedCount(c)))
		}
		args.Out = s.lease.hold(Out, true)
		return math.Float64frombits(uint64(s.lease.Run(func(paging cuda.Paging) {
			engine.Launch(c, kernels.paged, out.threads(), cuda.PagedSsspArgs{Paging: paging, Search: args})
		}).Counts[0]))
	}
	switch out.weights.Type() {
	case mem.Float32:
		return attempt(s.array(mem.Float32, n), distances)
	case mem.Int32, mem.Absent:
		// Distances of 32 bits fit the cache better. Below 2³¹, adding a weight cannot have wrapped.
		if longest := attempt(s.array(mem.Uint32, n), distances); longest < 1<<31 {
			return longest
		}
	}
	return attempt(distances, mem.Array{})
}

// tightArcs returns a mask of the arcs that lie on a shortest path.
func tightArcs(c *engine.Call, out rows, distances mem.Array) mem.Array {
	tight := c.Filled(mem.Uint64, bitmapWords(out.arcs()), 0)
	if !c.OnGPU() {
		tightArcsOnCPU(c, out.onHost(c), weightsOf(distances), mem.Slice[uint64](tight))
		return tight
	}
	engine.Launch(c, cuda.TightArcs, out.threads(), cuda.TightArcsArgs{
		Grid: c.Link(), Out: out.onGPU(c), Hubs: out.hubList(c), Distances: engine.Reals(distances), Tight: engine.Ptr[uint32](tight),
	})
	return tight
}
