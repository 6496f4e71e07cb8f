package spatial

import (
	"cmp"
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// Points in float64 are searched in the same tree as those in float32. The tree holds their offsets
// from the first target, rounded to float32, and only serves to rule targets out. Each target that
// it lets through is then measured in float64.

// offsetsFrom returns the points as the tree holds them.
func offsetsFrom(c *engine.Call, values, origin []float64) []float32 {
	offsets := engine.Temporary[float32](c, len(values))
	for i, value := range values {
		offsets[i] = float32(value - origin[i%len(origin)])
	}
	return offsets
}

// neighbour is a target with its squared distance in float64.
type neighbour struct {
	squared float64
	index   int32
}

func (n neighbour) compare(other neighbour) int {
	return cmp.Or(cmp.Compare(n.squared, other.squared), cmp.Compare(n.index, other.index))
}

// wideSearch is the part of a Searcher that works in float64.
type wideSearch struct {
	queries, targets []float64

	slack    float64   // the most by which rounding the offsets can lengthen a distance
	farthest neighbour // Nothing beyond it is kept.
	near     []neighbour
}

func (s *Searcher) beginWide() {
	w, squared := &s.wide, 0.0
	for _, offset := range s.from {
		squared += float64(offset) * float64(offset)
	}
	w.near = w.near[:0]
	w.slack = math.Sqrt(squared) / cuda.SlackDivisor
	s.narrowTo(neighbour{s.query.squaredRadius, math.MaxInt32 - 1})
}

// narrowTo sets the farthest neighbour that is kept, and a bound in float32 that cannot hide it.
func (s *Searcher) narrowTo(farthest neighbour) {
	s.wide.farthest = farthest
	if farthest.squared == 0 {
		// Equal points have equal offsets, so the boxes can still be told apart by their indices.
		s.bound = keyOf(0, farthest.index)
		return
	}
	// The factor covers the rounding of a sum in float32, and the last term its underflow.
	reach := (math.Sqrt(farthest.squared)+s.wide.slack)*1.00001 + 1e-18
	s.bound = keyOf(float32(reach*reach), math.MaxInt32-1)
}

func (s *Searcher) measureWide(target int32) {
	w := &s.wide
	switch candidate := (neighbour{squaredDistance(w.queries, s.index, w.targets, target, len(s.from)), target}); {
	case candidate.compare(w.farthest) > 0:
	case s.most == 0:
		s.stopped = !s.walk.Visit(target)
	default:
		if w.near = append(w.near, candidate); len(w.near) > s.most+s.most/2 {
			slices.SortFunc(w.near, neighbour.compare)
			w.near = w.near[:s.most]
			s.narrowTo(w.near[s.most-1])
		}
	}
}

func (s *Searcher) nearestWide() []int32 {
	near := s.wide.near
	slices.SortFunc(near, neighbour.compare)
	for _, n := range near[:min(len(near), s.most)] {
		s.nearest = append(s.nearest, n.index)
	}
	return s.nearest
}
