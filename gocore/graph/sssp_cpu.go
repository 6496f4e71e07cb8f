package graph

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

type (
	distance interface{ uint32 | float32 | float64 }
	weight   interface{ int32 | float32 | float64 }
)

// ssspOnCPU fills distances with the bits of float64s, and returns the longest.
//
// The method is delta-stepping (Meyer and Sanders, 2003): the vertices of the nearest bucket relax
// their arcs in parallel until it stays empty. Each bucket spans one step of distance.
func ssspOnCPU(c *engine.Call, r *hostRows, distances []uint64, source int32, step float64) float64 {
	wide, infinity := mem.Slice[float64](mem.Of(distances)), math.Inf(1)
	switch r.weights.kind {
	case mem.Absent:
		hops := engine.Temporary[int32](c, len(wide))
		searchOnCPU(c, r, &hostRows{}, hops, source, engine.MaxLength)
		return widen(c, wide, hops, none)
	case mem.Float32:
		narrow := engine.Temporary[float32](c, len(wide))
		settle(c, r, r.weights.singles, narrow, float32(infinity), float32(infinity), source, step)
		return widen(c, wide, narrow, float32(infinity))
	case mem.Int32:
		// Distances of 32 bits fit the cache better. Below 2³¹, adding a weight cannot wrap.
		narrow := engine.Temporary[uint32](c, len(wide))
		if settle(c, r, r.weights.integers, narrow, math.MaxUint32, 1<<31, source, step) {
			return widen(c, wide, narrow, math.MaxUint32)
		}
		settle(c, r, r.weights.integers, wide, infinity, infinity, source, step)
	default:
		settle(c, r, r.weights.doubles, wide, infinity, infinity, source, step)
	}
	return widen(c, wide, wide, infinity)
}

// widen copies distances, and returns the longest.
func widen[D distance | int32](c *engine.Call, wide []float64, distances []D, unreached D) float64 {
	const grain = 1 << 16
	longest := make([]D, len(wide)/grain+1)
	c.For(len(wide), grain, func(_, first, limit int) {
		most := D(0)
		for i, d := range distances[first:limit] {
			// Without a branch, since the unreached may lie anywhere.
			wide[first+i] = [2]float64{float64(d), math.Inf(1)}[engine.One(d == unreached)]
			if d = [2]D{d, 0}[engine.One(d == unreached)]; d > most {
				most = d
			}
		}
		longest[first/grain] = most
	})
	return float64(slices.Max(longest))
}

type stepping[D distance, W weight] struct {
	rows      *hostRows
	weights   []W
	distances []D
	// expanded marks the vertices whose arcs have seen their present distance. Any other that has
	// been reached waits in the bucket for its distance.
	expanded          bitmap
	buckets           *buckets
	offers            [][]offer[D] // for each thread
	unreached, tooFar D
	horizon           D // beyond the current bucket
	gaveUp            atomic.Bool
}

// offer is a distance for a target, with the one that it had a moment ago.
type offer[D distance] struct {
	distance, known D
	target          int32
}

// settle finds the distances, unless one of them reaches tooFar.
func settle[D distance, W weight](c *engine.Call, r *hostRows, weights []W, distances []D, unreached, tooFar D, source int32, step float64) bool {
	s := &stepping[D, W]{
		rows: r, weights: weights, distances: distances, unreached: unreached, tooFar: tooFar,
		expanded: engine.Temporary[uint64](c, bitmapWords(len(distances))),
		buckets:  newBuckets(c, step), offers: make([][]offer[D], c.Threads()),
	}
	fill(c, distances, unreached)
	distances[source] = 0
	s.buckets.add(0, s.buckets.of(0), source)

	frontier, nearest := newHostFrontier(c, r), &vertexList{}
	refile, relax := s.refile, s.relax
	list := func(worker int, vertices []int32) { frontier.add(worker, s.claim(vertices)) }
	for c.Err() == nil && !s.gaveUp.Load() {
		oneStep := s.buckets.takeNearest(nearest)
		switch {
		case nearest.size == 0:
			return true
		case oneStep:
			s.horizon = D(min(s.buckets.horizon(), float64(unreached)))
			nearest.consume(c, list)
			frontier.expand(c, relax)
		default:
			nearest.consume(c, refile)
		}
	}
	return false
}

// refile spreads the vertices of a wide bucket over narrower ones.
func (s *stepping[D, W]) refile(worker int, vertices []int32) {
	waiting := 0
	for _, vertex := range vertices {
		vertices[waiting] = vertex
		waiting += engine.One(!s.expanded.has(int64(vertex)))
	}
	for _, vertex := range vertices[:waiting] {
		s.buckets.add(worker, s.buckets.of(float64(s.distances[vertex])), vertex)
	}
}

// claim drops the vertices that a nearer bucket has dealt with, and marks the others.
func (s *stepping[D, W]) claim(vertices []int32) []int32 {
	claimed := vertices[:0]
	for _, vertex := range vertices {
		if s.expanded.claim(vertex) {
			claimed = append(claimed, vertex)
		}
	}
	return claimed
}

// relax goes over a batch in stages. No branch or atomic write then stands between the cache misses
// of a stage, so they overlap.
func (s *stepping[D, W]) relax(worker int, batch []span) {
	for _, row := range batch {
		engine.Touch(&s.distances[row.vertex])
		engine.Touch(&s.rows.targets[row.begin])
		engine.Touch(&s.weights[row.begin])
	}
	offers, count := roomForBatch(&s.offers[worker], s.rows), 0
	for _, row := range batch {
		count += s.listOffers(offers[count:], row)
	}
	offers, distances := offers[:count], s.distances
	for i := range offers {
		offers[i].known = atomicLoad(&distances[offers[i].target])
	}
	for _, o := range offers {
		if o.distance < o.known {
			s.accept(worker, o)
		}
	}
}

// listOffers leaves out what cannot help a target that has been expanded. That is about half of all
// arcs, and a bit is far more likely to be in the cache than a distance.
func (s *stepping[D, W]) listOffers(offers []offer[D], row span) (count int) {
	start := atomicLoad(&s.distances[row.vertex])
	if start >= s.tooFar {
		s.gaveUp.Store(true)
		return 0
	}
	targets, expanded, horizon, masked := s.rows.targetsOf(row), s.expanded, s.horizon, s.rows.mask != nil
	for i, weight := range s.weights[row.begin:][:len(targets)] {
		if masked && !s.rows.keeps(row.begin+int64(i)) {
			continue
		}
		target, through := targets[i], start+D(weight)
		offers[count].distance, offers[count].target = through, target
		count += engine.One(!expanded.load(target)) | engine.One(through <= horizon)
	}
	return count
}

func (s *stepping[D, W]) accept(worker int, o offer[D]) {
	before := atomicMin(&s.distances[o.target], o.distance)
	if before <= o.distance {
		return
	}
	bucket := s.buckets.of(float64(o.distance))
	if before == s.unreached || bucket != s.buckets.of(float64(before)) || s.expanded.release(o.target) {
		s.buckets.add(worker, bucket, o.target)
	}
}

// extend adds an arc's weight to a distance, in the weights' own precision.
func (r *hostRows) extend(distance float64, arc int64) float64 {
	switch w := &r.weights; w.kind {
	case mem.Int32:
		return distance + float64(w.integers[arc])
	case mem.Float32:
		return float64(float32(distance) + w.singles[arc])
	case mem.Float64:
		return distance + w.doubles[arc]
	default:
		return distance + 1
	}
}

func tightArcsOnCPU(c *engine.Call, r *hostRows, distances weights, tight bitmap) {
	r.eachArc(c, func(_ int, vertex int32, arc int64) {
		through := r.extend(distances.at(int64(vertex)), arc)
		if !math.IsInf(through, 1) && through == distances.at(int64(r.targets[arc])) {
			tight.set(arc)
		}
	})
}
