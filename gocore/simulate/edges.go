package simulate

import "math"

// connectHits joins each particle's consecutive hits, and adds edges to hits beside them.
func (s *simulation) connectHits() {
	e, most := &s.event.Edges, s.particleHits*(1+int(math.Ceil(s.FalseEdges)))
	reserve(s, most, &e.Source, &e.Target)
	reserve(s, most, &e.Scores)
	reserve(s, most, &e.Truth)
	for _, trajectory := range s.trajectories {
		if s.call.Err() != nil {
			return
		}
		for i := 1; i < len(trajectory); i++ {
			inner, outer := trajectory[i-1], trajectory[i]
			// Classifiers lose the edges of slow particles first.
			if s.random.Float64() > 0.02+0.25*math.Exp(-4*float64(s.event.Hits.PT[inner])) {
				s.addEdge(inner, outer, 7+3*s.random.NormFloat64(), true)
			}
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
