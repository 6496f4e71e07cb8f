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

// SSSPOptions are the settings of SSSP.
type SSSPOptions struct {
	// Predecessors asks for a tree of shortest paths.
	Predecessors bool
}

// SSSP returns the distances from a source, and infinity where it does not reach. They are float32
// for float32 weights, and otherwise float64, which is exact for integers. No weights means 1.
//
// The method is near-far (Davidson, Baxter, Garland and Owens, 2014). Vertices within a horizon
// relax their arcs in parallel until none improves, while those beyond it wait in one list. Then
// the horizon moves on by a step, which trades repeated work against the number of steps.
func SSSP(ctx context.Context, dev *device.Device, g *Graph, source int, options SSSPOptions) (Paths, error) {
	return run(ctx, dev, g, func(c *engine.Call) (Paths, error) {
		c.Fail(g.checkSource(source))
		c.Fail(g.checkWeights())
		out := g.out.each(c.Here)
		distances := c.New(mem.Float64, g.NumVertices())
		if err := c.Err(); err != nil {
			return Paths{}, err
		}
		var longest float64
		if c.OnGPU() {
			longest = ssspOnGPU(c, out, distances, int32(source), g.horizonStep(8, 3))
		} else {
			longest = ssspOnCPU(c, out.onHost(c), mem.Slice[uint64](distances), int32(source), g.horizonStep(4, 2))
		}
		if g.integral && longest >= 1<<53 {
			c.Fail(fault.Value("a distance reaches 2^53, where float64 stops being exact; give the weights as floats"))
		}
		if out.weights.Type() == mem.Float32 {
			distances = c.Input("", distances, mem.Float32)
		}
		paths := Paths{Distances: array.Array(c.Result(distances)), Device: c.Where()}
		if options.Predecessors {
			// A breadth-first tree of the tight arcs has no cycle, even where weights are 0.
			tight := rows{offsets: out.offsets, targets: out.targets, mask: tightArcs(c, out, distances)}
			hops := search(c, tight, rows{}, int32(source), engine.MaxLength)
			paths.Predecessors = array.Array(c.Result(tree(c, tight, hops)))
		}
		return paths, nil
	})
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

// ssspOnGPU fills the float64 distances, and returns the longest.
func ssspOnGPU(c *engine.Call, out rows, distances mem.Array, source int32, step float64) float64 {
	args := cuda.SsspArgs{
		Grid: c.Link(), Out: out.onGPU(c), Far: engine.Scratch[int32](c, 2*out.vertices()),
		QueuedIn: engine.Scratch[uint32](c, out.vertices()), Delta: step, Source: source,
	}
	attempt := func(kernel cuda.Kernel[cuda.SsspArgs], working cuda.Ptr[byte], widened cuda.Ptr[float64]) float64 {
		args.Distances, args.Widened = working, widened
		args.Near, args.FarSizes = out.frontier(c), engine.Ptr[uint32](c.Filled(mem.Uint32, 2, 0))
		engine.Launch(c, kernel, out.threads(), args)
		return math.Float64frombits(uint64(reportedCount(c)))
	}
	if kind := out.weights.Type(); kind != mem.Float64 {
		// Distances of 32 bits fit the cache better. Below 2³¹, adding a weight cannot have wrapped.
		narrow, widened := engine.Scratch[byte](c, 4*out.vertices()), engine.Ptr[float64](distances)
		if kind == mem.Float32 {
			return attempt(cuda.SsspFloat32, narrow, widened)
		}
		if longest := attempt(cuda.SsspUint32, narrow, widened); longest < 1<<31 {
			return longest
		}
	}
	return attempt(cuda.SsspFloat64, engine.Ptr[byte](distances), 0)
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
