package graph

import (
	"math"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

type weight interface{ int32 | float32 | float64 }

// unreachedOf returns infinity, or the largest integer.
func unreachedOf[D prim.Word]() D {
	if _, isInteger := any(D(0)).(uint32); isInteger {
		return D(uint32(math.MaxUint32))
	}
	return D(math.Inf(1))
}

func (s shortestPaths) settleOnCPU(distances mem.Array) {
	// Where all weights are equal, a stride just below them lets no arc end within the horizon.
	r, stride := s.Host(s.rows), 0.9*s.stride(4, 2)
	switch {
	case s.Err() != nil:
	case distances.Type() == mem.Uint32:
		settle(s, r, r.Weights.Integers, mem.Slice[uint32](distances), 1<<31, stride)
	case distances.Type() == mem.Float32:
		settle(s, r, r.Weights.Singles, mem.Slice[float32](distances), unreachedOf[float32](), stride)
	case r.Weights.Type == mem.Int32:
		settle(s, r, r.Weights.Integers, mem.Slice[float64](distances), math.Inf(1), stride)
	default:
		settle(s, r, r.Weights.Doubles, mem.Slice[float64](distances), math.Inf(1), stride)
	}
}

type stepping[D prim.Word, W weight] struct {
	rows      *csr.Host
	weights   []W
	distances []D
	// expanded marks the vertices whose arcs have seen their present distance. Any other that has
	// been reached waits in the bucket for its distance.
	expanded          prim.Bitmap
	buckets           *prim.Buckets
	offers            [][]offer[D] // for each thread
	unreached, tooFar D
	horizon           D            // beyond the current bucket
	repeats           atomic.Int64 // how often a vertex had to be expanded anew
	repeatedArcs      atomic.Int64 // of those vertices
	gaveUp            atomic.Bool
}

// offer is a distance for a target, with the one that it had a moment ago.
type offer[D prim.Word] struct {
	distance, known D
	target          int32
}

// settle finds the distances. It gives up as soon as one of them reaches tooFar.
func settle[D prim.Word, W weight](asked shortestPaths, r *csr.Host, weights []W, distances []D, tooFar D, stride float64) {
	c := asked.Call
	s := &stepping[D, W]{
		rows: r, weights: weights, distances: distances, unreached: unreachedOf[D](), tooFar: tooFar,
		expanded: engine.Temporary[uint64](c, prim.BitmapWords(len(distances))),
		buckets:  prim.NewBuckets(c, stride), offers: make([][]offer[D], c.Threads()),
	}
	prim.Fill(c, distances, s.unreached)
	for _, source := range asked.sources {
		distances[source] = 0
		s.buckets.Add(0, s.buckets.Of(0), source)
	}

	frontier, nearest := csr.NewFrontier(c, r), &prim.VertexList{}
	refile, relax := s.refile, s.relax
	list := func(worker int, vertices []int32) { frontier.Add(worker, s.claim(vertices)) }
	for taken := 0; c.Err() == nil && !s.gaveUp.Load(); {
		oneStride := s.buckets.TakeNearest(nearest)
		switch limit := s.limit(asked); {
		case nearest.Len() == 0 || (limit < math.Inf(1) && s.buckets.HasPassed(limit)):
			s.forgetBeyond(c, limit)
			return
		case oneStride:
			taken += nearest.Len()
			s.horizon = D(min(s.buckets.Horizon(), float64(s.unreached)))
			nearest.Consume(c, list)
			frontier.Expand(c, relax)
		default:
			nearest.Consume(c, refile)
		}
		// One stride may not suit the whole graph. It shrinks where most work is done over again.
		// That work may also be the arcs of a single hub, whose distance keeps improving.
		if hubsRepeat := s.repeatedArcs.Load() > int64(len(weights)+len(distances)); hubsRepeat || taken > len(distances)/8 {
			if (2*s.repeats.Swap(0) > int64(taken) || hubsRepeat) && s.buckets.Refine() {
				s.reopen()
			}
			s.repeatedArcs.Store(0)
			taken = 0
		}
	}
}

// limit is the distance beyond which nothing is asked for, as far as is known by now.
func (s *stepping[D, W]) limit(asked shortestPaths) float64 {
	if asked.target == csr.None || s.distances[asked.target] == s.unreached {
		return asked.cutoff
	}
	return min(asked.cutoff, float64(s.distances[asked.target]))
}

// forgetBeyond drops the distances that depend on the moment at which the search stopped.
func (s *stepping[D, W]) forgetBeyond(c *engine.Call, limit float64) {
	if math.IsInf(limit, 1) {
		return
	}
	c.For(len(s.distances), 32*csr.VertexGrain, func(_, first, end int) {
		for vertex := first; vertex < end; vertex++ {
			if float64(s.distances[vertex]) > limit {
				s.distances[vertex] = s.unreached
			}
		}
	})
}

// reopen files anew every vertex whose distance is not yet final, expanded or not.
func (s *stepping[D, W]) reopen() {
	for vertex, distance := range s.distances {
		if distance != s.unreached && !s.buckets.HasPassed(float64(distance)) {
			s.expanded.Release(int32(vertex))
			s.buckets.Add(0, s.buckets.Of(float64(distance)), int32(vertex))
		}
	}
}

// refile spreads the vertices of a wide bucket over narrower ones.
func (s *stepping[D, W]) refile(worker int, vertices []int32) {
	waiting := 0
	for _, vertex := range vertices {
		vertices[waiting] = vertex
		waiting += engine.One(!s.expanded.Has(int64(vertex)))
	}
	for _, vertex := range vertices[:waiting] {
		s.buckets.Add(worker, s.buckets.Of(float64(s.distances[vertex])), vertex)
	}
}

// claim drops the vertices that a nearer bucket has dealt with, and marks the others.
func (s *stepping[D, W]) claim(vertices []int32) []int32 {
	claimed := vertices[:0]
	for _, vertex := range vertices {
		if s.expanded.Claim(vertex) {
			claimed = append(claimed, vertex)
		}
	}
	return claimed
}

// relax goes over a batch in stages. No branch or atomic write then stands between the cache misses
// of a stage, so they overlap.
func (s *stepping[D, W]) relax(worker int, batch []csr.Span) {
	for _, row := range batch {
		engine.Touch(&s.distances[row.Vertex])
		engine.Touch(&s.rows.Targets[row.Begin])
		engine.Touch(&s.weights[row.Begin])
	}
	offers, count := csr.RoomForBatch(&s.offers[worker], s.rows), 0
	for _, row := range batch {
		count += s.listOffers(offers[count:], row)
	}
	offers, distances := offers[:count], s.distances
	for i := range offers {
		offers[i].known = prim.AtomicLoad(&distances[offers[i].target])
	}
	var repeats, repeatedArcs int64
	for _, o := range offers {
		if o.distance < o.known && s.accept(worker, o) {
			repeats++
			repeatedArcs += s.rows.Offsets[o.target+1] - s.rows.Offsets[o.target]
		}
	}
	if repeats > 0 {
		s.repeats.Add(repeats)
		s.repeatedArcs.Add(repeatedArcs)
	}
}

// listOffers skips an arc whose target has been expanded, unless it ends within the horizon and so
// might still improve on it. That spares about half of all arcs a look at a distance, and the
// target's bit is far more likely to be in the cache.
func (s *stepping[D, W]) listOffers(offers []offer[D], row csr.Span) (count int) {
	start := prim.AtomicLoad(&s.distances[row.Vertex])
	if start >= s.tooFar {
		s.gaveUp.Store(true)
		return 0
	}
	targets, expanded, horizon, masked := s.rows.TargetsOf(row), s.expanded, s.horizon, s.rows.Mask != nil
	for i, weight := range s.weights[row.Begin:][:len(targets)] {
		if masked && !s.rows.Keeps(row.Begin+int64(i)) {
			continue
		}
		target, through := targets[i], start+D(weight)
		offers[count].distance, offers[count].target = through, target
		count += engine.One(!expanded.Load(target)) | engine.One(through <= horizon)
	}
	return count
}

// accept lowers a target's distance, and reports whether its arcs have seen a longer one.
func (s *stepping[D, W]) accept(worker int, o offer[D]) (repeated bool) {
	before := prim.AtomicMin(&s.distances[o.target], o.distance)
	if before <= o.distance {
		return false
	}
	bucket := s.buckets.Of(float64(o.distance))
	if before != s.unreached && bucket == s.buckets.Of(float64(before)) {
		if repeated = s.expanded.Release(o.target); !repeated {
			return false // It already waits in the right bucket.
		}
	}
	s.buckets.Add(worker, bucket, o.target)
	return repeated
}
