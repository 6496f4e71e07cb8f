package graph

import (
	"cmp"
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// SSSPOptions are the settings of SSSP. The zero value asks for distances alone.
type SSSPOptions struct {
	// Predecessors asks for a tree of shortest paths.
	Predecessors bool
	// Sources, Target and Direction are as for BFS.
	Sources   array.Array
	Target    *int
	Direction Direction
	// Cutoff, if set, leaves the vertices beyond that distance unreached.
	Cutoff *float64
}

// DefaultSSSPOptions asks for distances alone.
func DefaultSSSPOptions() SSSPOptions { return SSSPOptions{} }

// SSSP returns the distances from a source, and infinity where it does not reach. They are float32
// for float32 weights, and otherwise float64, which is exact for integers. In a graph without
// weights, every edge has the length 1.
//
// Both devices settle the vertices in strides of distance. Those within a horizon relax their arcs
// in parallel until none improves, and then the horizon moves on. A longer stride gives the threads
// more to do at once, but repeats more work. The CPU keeps the other vertices in buckets, as in
// delta-stepping (Meyer and Sanders, 2003). A GPU keeps them in one list, as in near-far (Davidson,
// Baxter, Garland and Owens, 2014).
func SSSP(ctx context.Context, dev *device.Device, g *Graph, source int, options SSSPOptions) (Paths, error) {
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Paths, error) {
		s := shortestPaths{t, g.route(t.Call, source, options.Sources, options.Target, options.Direction), g.rows.Facts(), math.Inf(1)}
		if options.Cutoff != nil {
			if s.cutoff = *options.Cutoff; !(s.cutoff >= 0) {
				return Paths{}, fault.Value("{Cutoff} is %v, but must not be negative", s.cutoff)
			}
			if s.rows.Weights.Type() == mem.Float32 { // A weight of 0.1 is within a cutoff of 0.1.
				s.cutoff = float64(float32(s.cutoff))
			}
		}
		if err := cmp.Or(t.Err(), g.checkWeights(t, "")); err != nil {
			return Paths{}, err
		}
		var distances, predecessors mem.Array
		if g.Weighted() {
			var exact mem.Array
			if distances, exact = s.distances(); options.Predecessors {
				predecessors = s.tree(exact)
			}
		} else {
			distances, predecessors = s.countHops(options.Predecessors)
		}
		return Paths{result(t.Call, distances), result(t.Call, predecessors), t.Where(), transfers(t)}, nil
	})
}

type shortestPaths struct {
	*csr.Traversal
	route
	facts  csr.Facts
	cutoff float64
}

// countHops is the search where every arc weighs 1.
func (s shortestPaths) countHops(withTree bool) (distances, predecessors mem.Array) {
	levels := search{route: s.route, maxDepth: int32(min(s.cutoff, engine.MaxLength)), hops: s.Scratch(mem.Int32, s.rows.Vertices())}
	if !s.facts.Directed {
		levels.in = s.rows
	}
	predecessors, distances = levels.run(s.Traversal, withTree), s.New(mem.Float64, s.rows.Vertices())
	measure(s.Call, levels.hops, distances)
	return distances, predecessors
}

// distances returns them in the caller's type, and in the type in which they were summed.
func (s shortestPaths) distances() (distances, summed mem.Array) {
	if s.rows.Weights.Type() == mem.Float32 {
		distances = s.settle(s.New(mem.Float32, s.rows.Vertices()))
		return distances, distances
	}
	distances = s.New(mem.Float64, s.rows.Vertices())
	if s.rows.Weights.Type() == mem.Int32 {
		// Distances of 32 bits fit the cache better. If all are below 2³¹, no sum can have wrapped.
		if summed = s.settle(s.Scratch(mem.Uint32, s.rows.Vertices())); measure(s.Call, summed, distances).Farthest < 1<<31 {
			return distances, summed
		}
	}
	if s.settle(distances); s.facts.Integral && measure(s.Call, distances, mem.Array{}).Farthest >= 1<<53 {
		s.Fail(fault.Value("a distance reaches 2^53, where float64 stops being exact; give the weights as floats"))
	}
	return distances, distances
}

// settle fills uint32, float32 or float64 distances. The unreached get the type's largest value.
func (s shortestPaths) settle(distances mem.Array) mem.Array {
	switch {
	case s.Err() != nil:
	case s.OnGPU():
		s.settleOnGPU(distances)
	default:
		s.settleOnCPU(distances)
	}
	return distances
}

// stride is the median weight for a graph of the given mean degree. A denser graph gets a low
// quantile instead, since relaxing a vertex too early wastes more arcs there. A sparser one gets a
// multiple, since its steps have little work. A few huge weights would spoil a mean, but not these.
func (s shortestPaths) stride(degree, power float64) float64 {
	arcs := float64(s.facts.Edges + 1)
	if !s.facts.Directed {
		arcs *= 2
	}
	scale := math.Pow(degree/max(arcs/float64(s.rows.Vertices()), degree/3), power)
	stride := s.facts.WeightQuantile(min(scale, 1)/2) * max(scale, 1)
	return min(max(stride, math.SmallestNonzeroFloat32), 1e300)
}
