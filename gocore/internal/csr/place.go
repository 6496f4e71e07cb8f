package csr

import (
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// To returns the graph on the call's device. That is a copy, or a paged graph if a copy would not fit.
func (s *Store) To(c *engine.Call) *Store {
	if limit, needed := s.pagingNeeded(c); needed {
		return s.Page(c, limit)
	}
	if s.paged != nil && !c.OnGPU() {
		return s.base.sharing()
	}
	return s.copyHere(c)
}

func (s *Store) copyHere(c *engine.Call) *Store {
	clone := func(a mem.Array) mem.Array {
		if a.Present() && (a.GPU() != nil) == c.OnGPU() {
			return c.Copy(a)
		}
		return c.Here(a)
	}
	moved := &Store{out: s.out.with(clone), numbers: clone(s.numbers), ids: IDs{clone(s.ids.AtHome), s.ids.OnHost}, facts: s.facts}
	return moved.adopt(c)
}

// pagingNeeded reports whether a copy on the call's GPU would leave its algorithms too little, and
// paging would not.
func (s *Store) pagingNeeded(c *engine.Call) (limit int, needed bool) {
	if !c.OnGPU() {
		return 0, false
	}
	whole := 0
	for _, a := range s.out.arrays() {
		whole += a.Len() * a.Type().Size()
	}
	if s.facts.Directed {
		whole *= 2 // The transpose takes as much again.
	}
	shape := s.out.shape()
	whole += 4*s.numbers.Len() + shape.Workspace + shape.Results + pieceSize*s.out.listedHubs()
	available := c.AvailableOnGPU()
	limit = available - available/10
	return limit, whole > limit && shape.Least() <= limit
}
