package simulate

import "math"

// logits is the normal distribution of the logits of a particle's true edges.
type logits struct{ mean, spread float64 }

var recognised, overlooked = logits{7, 2.6}, logits{-3.6, 0.8}

// logitsFor lets the classifier overlook some particles. As real ones do, it loses slow ones first.
func (s *simulation) logitsFor(pt float32) logits {
	if s.random.Float64() < 0.01+0.4*math.Exp(-5*float64(pt)) {
		return overlooked
	}
	return recognised
}

// connectHits joins each particle's consecutive hits, and adds edges to hits beside them.
func (s *simulation) connectHits() {
	e, most := &s.event.Edges, s.particleHits*(1+int(math.Ceil(s.FalseEdges)))
	reserve(s, most, &e.Source, &e.Target)
	reserve(s, most, &e.Scores)
	reserve(s, most, &e.Truth)
	for particle, trajectory := range s.trajectories {
		if s.call.Err() != nil {
			return
		}
		scores := s.logitsFor(s.event.Particles.PT[particle])
		for i := 1; i < len(trajectory); i++ {
			inner, outer := trajectory[i-1], trajectory[i]
			s.addEdge(inner, outer, scores.mean+scores.spread*s.random.NormFloat64(), true)
			for range s.round(s.FalseEdges) {
				if near := s.neighbour(outer); near != outer {
					s.addEdge(inner, near, -4.6+2.2*s.random.ExpFloat64()*s.random.Float64(), false)
				}
			}
		}
	}
}

// addEdge inserts an edge at a random position, which shuffles the list as it grows.
func (s *simulation) addEdge(a, b int32, logit float64, truth bool) {
	if s.random.IntN(2) == 0 {
		a, b = b, a
	}
	e := &s.event.Edges
	position := s.random.IntN(len(e.Scores) + 1)
	e.Source = insert(e.Source, position, int64(a))
	e.Target = insert(e.Target, position, int64(b))
	e.Scores = insert(e.Scores, position, float32(1/(1+math.Exp(-logit))))
	e.Truth = insert(e.Truth, position, truth)
}

// insert puts a value at a position, and moves what was there to the end.
func insert[T any](values []T, position int, value T) []T {
	values = append(values, value)
	values[position], values[len(values)-1] = value, values[position]
	return values
}
