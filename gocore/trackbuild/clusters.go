package trackbuild

import (
	"cmp"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/spatial"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// clustering is what DBSCAN and Condense have in common: it runs one of them, and makes tracks of
// the clusters. A cluster is named after one of its points.
type clustering struct {
	query   spatial.Query
	order   mem.Array // int64, float32, float64 or absent
	minHits int
	// lowestHitLeads sorts the tracks by their lowest indices, and not by the names of the clusters.
	lowestHitLeads bool

	// onCPU and onGPU fill in each point's cluster, or none. onGPU only launches its kernel.
	onCPU func(c *engine.Call, searchers []spatial.Searcher, clusters []int32)
	onGPU func(c *engine.Call, query spatial.GPUQuery, clusters cuda.Ptr[int32])
}

// newClustering checks the arguments that both algorithms have.
func newClustering(c *engine.Call, points spatial.Points, radius float64, order array.Array, minHits int) clustering {
	if minHits < 1 {
		c.Fail(fault.Value("{MinHits} is %d, but must be at least 1", minHits))
	}
	given := mem.Array(order)
	c.Locate(given)
	k := clustering{query: spatial.NewQuery(c, points, spatial.Points{}, radius), minHits: min(minHits, engine.MaxLength)}
	if c.CheckMatch("Order", given, k.query.Queries.Count, "points"); given.Type().IsInteger() {
		k.order = c.Input("Order", given, mem.Int64)
	} else {
		k.order = c.Input("Order", given, mem.Float32, mem.Float64)
	}
	return k
}

func (k clustering) build(c *engine.Call) track.Tracks {
	if c.Err() != nil {
		return track.Tracks{}
	}
	if c.OnGPU() && !k.query.IsEmpty() {
		if packed, ok := k.buildOnGPU(c); ok {
			return packed.deliver(c, mem.Array{})
		}
	}
	// Bad input comes here from the GPU too, because the CPU's form says what is wrong with it.
	if !k.query.IsEmpty() {
		c.FallBack()
	}
	return k.buildOnCPU(c).deliver(c, mem.Array{})
}

// buildOnGPU returns false if a kernel gave the input back.
func (k clustering) buildOnGPU(c *engine.Call) (packedTracks, bool) {
	points := k.query.Queries.Count
	clusters := engine.Scratch[int32](c, points)
	k.onGPU(c, k.query.OnGPU(c), clusters)
	out := roomForTracks(c, points, points, k.minHits)
	args := cuda.ClusterTracksArgs{Grid: c.Link(), Tracks: out.kernelGroups(c, clusters, k.minHits, 2), LowestHitLeads: k.lowestHitLeads}
	if order := c.ToGPU(k.order); order.Type() == mem.Int64 {
		args.IntegerOrder = engine.Integers(order)
	} else {
		args.RealOrder = engine.Reals(order)
	}
	if !c.Wait() {
		return packedTracks{}, false
	}
	engine.Launch(c, cuda.ClusterTracks, points, args)
	return out.awaitKernel(c)
}

func (k clustering) buildOnCPU(c *engine.Call) packedTracks {
	clusters := engine.Temporary[int32](c, k.query.Queries.Count)
	if !k.query.IsEmpty() {
		if searchers := k.query.OnHost(c).Searchers(c); searchers != nil {
			k.onCPU(c, searchers, clusters)
		}
	}
	if c.Err() != nil {
		return packedTracks{}
	}
	leaders := engine.Temporary[int32](c, len(clusters))
	for point, cluster := range slices.Backward(clusters) {
		if cluster != none && (k.lowestHitLeads || int(cluster) == point) {
			leaders[cluster] = int32(point)
		}
	}
	out := packGroups(c, clusters, leaders, k.minHits)
	if k.order.Type() == mem.Int64 {
		sortTracks(c, out, c.Int64s(k.order))
	} else if k.order.Present() {
		sortTracks(c, out, withoutNaN(c, "Order", k.order))
	}
	return out
}

// withoutNaN returns numbers on the host, and fails the call if one is NaN.
func withoutNaN(c *engine.Call, name fault.Field, a mem.Array) []float64 {
	values := c.Float64s(a)
	if i := slices.IndexFunc(values, func(value float64) bool { return value != value }); i >= 0 {
		c.Fail(fault.Value("%s[%d] is NaN", name, i))
	}
	return values
}

// rankedPoint is a point with the value by which it is sorted.
type rankedPoint[Value int64 | float64] struct {
	value Value
	index int32
}

// sortRanked sorts points by value and then by index.
func sortRanked[Value int64 | float64](c *engine.Call, points []rankedPoint[Value]) {
	steps, failed := 0, false
	slices.SortFunc(points, func(a, b rankedPoint[Value]) int {
		// After an interrupt all points count as equal, which soon ends the sort.
		steps++
		switch failed = failed || c.Interrupted(steps); {
		case failed:
			return 0
		case a.value != b.value:
			return cmp.Compare(a.value, b.value)
		default:
			return cmp.Compare(a.index, b.index)
		}
	})
}

// sortTracks sorts the hits within each track by their values.
func sortTracks[Value int64 | float64](c *engine.Call, tracks packedTracks, values []Value) {
	if c.Err() != nil {
		return
	}
	offsets, hits := mem.Slice[int32](tracks.offsets), mem.Slice[int32](tracks.hits)
	ranked := engine.Temporary[rankedPoint[Value]](c, len(hits))
	for entry, hit := range hits {
		ranked[entry] = rankedPoint[Value]{values[hit], hit}
	}
	for t := 1; t < len(offsets) && !c.Interrupted(t); t++ {
		sortRanked(c, ranked[offsets[t-1]:offsets[t]])
	}
	for entry, point := range ranked {
		hits[entry] = point.index
	}
}
