package modulemap

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// listOnCPU works in rounds. A round ends when the list outgrows what has been found to fit.
func (b *builder) listOnCPU() csr.EdgeList {
	const firstAllowance, piece = 1 << 22, 16
	c, searchers := b.call, b.cpuSearchers()
	hits := len(searchers[0].points)
	var taken, listed atomic.Int64
	for allowance := int64(firstAllowance); c.Err() == nil; allowance += allowance / 4 {
		c.For(min(len(searchers), hits/(4*piece)+1), 1, func(worker, _, _ int) {
			for s := &searchers[worker]; listed.Load() <= allowance && !s.isStopped; {
				first, before := int(taken.Add(piece))-piece, len(s.sources)
				if first >= hits {
					return
				}
				for place := first; place < min(first+piece, hits); place++ {
					s.search(place)
					s.listEdges(place)
				}
				listed.Add(int64(len(s.sources) - before))
			}
		})
		if b.admit(int(listed.Load())); int(taken.Load()) >= hits {
			break
		}
		b.admit(b.predict().leastListed)
	}
	if c.Err() != nil {
		return csr.EdgeList{}
	}
	sources, targets := engine.Temporary[int32](c, int(listed.Load()))[:0], engine.Temporary[int32](c, int(listed.Load()))[:0]
	for i := range searchers {
		s := &searchers[i]
		sources, targets = append(sources, s.sources...), append(targets, s.targets...)
		s.sources, s.targets = nil, nil
	}
	return csr.EdgeList{Source: mem.Of(sources), Target: mem.Of(targets)}
}

// cpuSearchers returns a searcher for each thread. The call fails here if the hits are bad.
func (b *builder) cpuSearchers() []searcher {
	if b.searchers == nil {
		x := b.moduleMap.index
		s := searcher{index: x, sign: x.convention.sign(), placedHits: b.hits.place(b.call, x), ctx: b.call.Context()}
		b.searchers = slices.Repeat([]searcher{s}, b.call.Threads())
	}
	return b.searchers
}

// searcher is one thread's scratch. It is the CPU form of cuda/modulemap/module_edges.cu.
type searcher struct {
	*index
	placedHits
	sign float32 // of the convention

	ctx       context.Context
	work      int // the tests since the last look at the context
	isStopped bool

	partners           []cuda.Partner    // of the present middle hit
	runs               []cuda.PartnerRun // of the partners, for each link
	incoming, outgoing []int32           // the partners that pass one triplet's cuts on pairs

	sources, targets []int32
	_                [64]byte // keeps threads out of each other's cache lines
}

// spend counts some tests, and reports whether the search should go on.
func (s *searcher) spend(tests int) bool {
	if s.work += tests; s.work > 1<<20 {
		s.work, s.isStopped = 0, s.ctx.Err() != nil
	}
	return !s.isStopped
}

// search finds the partners of a middle hit, and marks those that it has an edge with.
func (s *searcher) search(place int) {
	middle := &s.points[place]
	s.partners, s.runs = s.partners[:0], s.runs[:0]
	links := s.linksOf(int(middle.Module))
	for i := range links {
		first := len(s.partners)
		s.findPartners(middle, &links[i])
		s.runs = append(s.runs, cuda.PartnerRun{First: int32(first), Limit: int32(len(s.partners))})
	}
	first, limit := s.tripletStarts[middle.Module], s.tripletStarts[middle.Module+1]
	if !s.spend(1+len(links)+int(limit-first)) || len(s.partners) < 2 {
		return
	}
	runs, cuts := s.runs, s.cuts[first:limit]
	for i, ends := range s.tripletLinks[first:limit] {
		in, out := runs[ends.Incoming], runs[ends.Outgoing]
		if min(in.Limit-in.First, out.Limit-out.First) == 0 {
			continue
		}
		// The outgoing partners come first, because there are usually fewer of them.
		if s.outgoing = s.passing(s.outgoing, out, &cuts[i].Second); len(s.outgoing) > 0 {
			s.incoming = s.passing(s.incoming, in, &cuts[i].First)
			s.markTriples(&cuts[i].Bend)
		}
		if !s.spend(int(in.Limit-in.First) + int(out.Limit-out.First)) {
			return
		}
	}
}

// findPartners tries the hits within a link's window of phi, which may run on past pi.
func (s *searcher) findPartners(middle *point, link *cuda.ModuleLink) {
	first, limit := int(s.moduleStarts[link.Module]), int(s.moduleStarts[link.Module+1])
	if first == limit || s.isStopped {
		return
	}
	from := middle.Phi + link.PhiOffset
	if from < -pi {
		from += 2 * pi
	} else if from > pi {
		from -= 2 * pi
	}
	to, begin := from+link.PhiWidth, first+countBelow(s.phi[first:limit], from)
	s.tryPairs(middle, link, begin, limit, to)
	if to > pi {
		s.tryPairs(middle, link, first, begin, to-2*pi)
	}
}

// countBelow returns how many of some ascending values are below a bound. There is at least one value.
func countBelow(values []float32, bound float32) (below int) {
	// A window is narrow, so it often lies wholly to one side of the module.
	if bound <= values[0] {
		return 0
	} else if bound > values[len(values)-1] {
		return len(values)
	}
	for left := len(values); left > 1; left -= left >> 1 {
		below += left >> 1 & -engine.One(values[below+left>>1] < bound)
	}
	return below + 1
}

// tryPairs takes the placed hits from first on, until it reaches the limit or a phi.
func (s *searcher) tryPairs(middle *point, link *cuda.ModuleLink, first, limit int, lastPhi float32) {
	place := first
	for ; place < limit && s.phi[place] <= lastPhi; place++ {
		other := &s.points[place]
		a, b := other, middle
		if link.IsOutgoing {
			a, b = middle, other
		}
		if between(link.Hull.Low[3], b.Eta-a.Eta, link.Hull.High[3]) == 0 || a == b {
			continue
		}
		p := cuda.Partner{Index: other.Index, IsOutgoing: link.IsOutgoing}
		if p.Values[0], p.Values[1], p.Values[2], p.Values[3] = pairValues(a, b); within(&p.Values, &link.Hull) == 0 {
			continue
		}
		if p.Dzdr, p.Dydx = slopes(a, b); !link.IsOutgoing {
			p.Dydx *= s.sign
		}
		s.partners = append(s.partners, p)
	}
	s.spend(place - first)
}

// passing lists the partners of a run that are within some ranges, in the memory of an old list.
func (s *searcher) passing(old []int32, run cuda.PartnerRun, ranges *cuda.PairRanges) []int32 {
	partners, count := s.partners[run.First:run.Limit], 0
	list := slices.Grow(old[:0], len(partners))[:len(partners)]
	for i := range partners {
		list[count] = run.First + int32(i)
		count += within(&partners[i].Values, ranges)
	}
	return list[:count]
}

// markTriples marks each incoming and outgoing partner that passes the last two cuts with some partner
// on the other side. One such partner is enough, so the time stays linear where most triples pass.
func (s *searcher) markTriples(bend *cuda.BendRanges) {
	marks := func(a, c *cuda.Partner) bool {
		passes := between(bend.Low[0], a.Dzdr-c.Dzdr, bend.High[0])&between(bend.Low[1], a.Dydx-c.Dydx, bend.High[1]) != 0
		if passes {
			a.IsEdge, c.IsEdge = true, true
		}
		return passes
	}
	partners, hasEdges := s.partners, false
	for _, in := range s.incoming {
		if a := &partners[in]; !a.IsEdge && s.spend(len(s.outgoing)) {
			for _, out := range s.outgoing {
				if marks(a, &partners[out]) {
					break
				}
			}
		}
		hasEdges = hasEdges || partners[in].IsEdge
	}
	if !hasEdges {
		return // Every triple has been tried.
	}
	for _, out := range s.outgoing {
		if c := &partners[out]; !c.IsEdge && s.spend(len(s.incoming)) {
			for _, in := range s.incoming {
				if marks(&partners[in], c) {
					break
				}
			}
		}
	}
}

func (s *searcher) listEdges(place int) {
	middle := s.points[place].Index
	for i := range s.partners {
		switch p := &s.partners[i]; {
		case !p.IsEdge:
		case p.IsOutgoing:
			s.sources, s.targets = append(s.sources, middle), append(s.targets, p.Index)
		default:
			s.sources, s.targets = append(s.sources, p.Index), append(s.targets, middle)
		}
	}
}
