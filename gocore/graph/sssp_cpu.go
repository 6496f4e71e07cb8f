package graph

import (
	"math"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// unreached is the bits of infinity. Distances are not negative, so they order like their bits.
const unreached = 0x7FF << 52

// reached is a vertex with the distance that queued it, which tells if it was queued again since.
type reached struct {
	distance uint64
	vertex   int32
}

type nearFar struct {
	rows      *hostRows
	distances []uint64
	horizon   uint64
	near      outboxes[reached]
	far       outboxes[int32]
}

// ssspOnCPU fills distances with the bits of float64s, and returns the longest.
func ssspOnCPU(c *engine.Call, r *hostRows, distances []uint64, source int32, leastStep float64) float64 {
	for i := range distances {
		distances[i] = unreached
	}
	distances[source] = 0
	s := nearFar{r, distances, 0, make(outboxes[reached], c.Threads()), make(outboxes[int32], c.Threads())}

	near, far := []reached{{0, source}}, []int32(nil)
	for step, nearestFar := leastStep, 0.0; (len(near) > 0 || len(far) > 0) && c.Err() == nil; {
		expanded := int64(0) // arcs
		for ; len(near) > 0 && c.Err() == nil; near = s.near.drain(near[:0]) {
			arcs := int64(0)
			for _, at := range near {
				arcs += r.offsets[at.vertex+1] - r.offsets[at.vertex]
			}
			expanded += arcs
			grain := frontierGrain(r, len(near), arcs)
			c.For(len(near), grain, func(worker, first, limit int) { s.expand(worker, near[first:limit], grain >= len(near)) })
		}
		// Steps widen while going through the far list costs more than their own work.
		if far = s.far.drain(far); expanded < int64(len(far)) {
			step *= 2
		} else {
			step = max(step/2, leastStep)
		}
		from := math.Float64frombits(s.horizon)
		if expanded == 0 {
			from = max(from, nearestFar)
		}
		nearestFar = s.moveHorizon(c, far, from+step)
		near, far = s.near.drain(near[:0]), s.far.drain(far[:0])
	}

	longest := uint64(0)
	for _, distance := range distances {
		if distance != unreached {
			longest = max(longest, distance)
		}
	}
	return math.Float64frombits(longest)
}

func (s *nearFar) expand(worker int, vertices []reached, alone bool) {
	r, distances, near, far := s.rows, s.distances, s.near[worker].items, s.far[worker].items
	for _, from := range vertices {
		if atomic.LoadUint64(&distances[from.vertex]) != from.distance {
			continue
		}
		for arc, limit := r.offsets[from.vertex], r.offsets[from.vertex+1]; arc < limit; arc++ {
			target, distance := r.targets[arc], math.Float64bits(r.extend(math.Float64frombits(from.distance), arc))
			before := atomic.LoadUint64(&distances[target])
			if distance >= before || !r.keeps(arc) {
				continue
			}
			if alone {
				distances[target] = distance
			}
			for !alone && distance < before && !atomic.CompareAndSwapUint64(&distances[target], before, distance) {
				before = atomic.LoadUint64(&distances[target])
			}
			if distance < before && distance <= s.horizon {
				near = append(near, reached{distance, target})
			} else if before == unreached {
				// Distances only fall, so a vertex joins the far list once.
				far = append(far, target)
			}
		}
	}
	s.near[worker].items, s.far[worker].items = near, far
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

// moveHorizon sorts the far vertices anew, and returns the nearest distance that is still far.
func (s *nearFar) moveHorizon(c *engine.Call, far []int32, horizon float64) float64 {
	settled := s.horizon
	s.horizon = math.Float64bits(horizon)
	var nearest atomic.Uint64
	nearest.Store(unreached)
	c.For(len(far), 8*vertexGrain, func(worker, first, limit int) {
		least := uint64(unreached)
		for _, vertex := range far[first:limit] {
			if distance := s.distances[vertex]; distance > s.horizon {
				s.far[worker].items, least = append(s.far[worker].items, vertex), min(least, distance)
			} else if distance > settled {
				s.near[worker].items = append(s.near[worker].items, reached{distance, vertex})
			}
		}
		for seen := nearest.Load(); least < seen; seen = nearest.Load() {
			nearest.CompareAndSwap(seen, least)
		}
	})
	if nearest.Load() == unreached {
		return 0
	}
	return math.Float64frombits(nearest.Load())
}

func tightArcsOnCPU(c *engine.Call, r *hostRows, distances weights, tight bitmap) {
	r.eachArc(c, func(_ int, vertex int32, arc int64) {
		through := r.extend(distances.at(int64(vertex)), arc)
		if !math.IsInf(through, 1) && through == distances.at(int64(r.targets[arc])) {
			tight.set(arc)
		}
	})
}
