package trackbuild

import (
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// pathSet collects disjoint paths, hit by hit in any order, and packs those that are long enough.
type pathSet struct {
	taken []bool
	paths []path
	steps []step
}

// path is a track if its length is at least min_hits. An abandoned path has length 0.
type path struct{ first, length int32 }

// step says that a hit comes at some depth of a path.
type step struct{ hit, path, depth int32 }

func newPathSet(c *engine.Call, hits int) *pathSet {
	return &pathSet{
		taken: engine.Temporary[bool](c, hits),
		paths: engine.Temporary[path](c, hits/2)[:0],
		steps: engine.Temporary[step](c, hits)[:0],
	}
}

func (s *pathSet) take(hits []int32) {
	for depth, hit := range hits {
		s.taken[hit] = true
		s.steps = append(s.steps, step{hit, int32(len(s.paths)), int32(depth)})
	}
	s.paths = append(s.paths, path{hits[0], int32(len(hits))})
}

// takeChains takes the components that have no branch, and gives those with fewer than leastHits
// the length 0. Such a component is a chain, so walking from every hit without a predecessor finds
// them all, and no hit is passed twice. The walks advance together, so their cache misses overlap.
func (s *pathSet) takeChains(c *engine.Call, links []hitLinks, leastHits int32) {
	const branched = -1
	firstPath, firstStep := len(s.paths), len(s.steps)
	for hit, link := range links {
		if link.predecessor == none && link.successor >= 0 {
			s.steps = append(s.steps, step{int32(hit), int32(len(s.paths)), 0})
			s.paths = append(s.paths, path{int32(hit), branched})
		}
	}
	for i := firstStep; i < len(s.steps) && !c.Interrupted(i); i++ {
		at := s.steps[i]
		switch link := links[at.hit]; {
		case link.predecessor == several || link.successor == several:
		case link.successor == none:
			s.paths[at.path].length = at.depth + 1
		default:
			s.steps = append(s.steps, step{link.successor, at.path, at.depth + 1})
		}
	}

	kept := s.steps[:firstStep]
	for _, at := range s.steps[firstStep:] {
		if s.paths[at.path].length != branched {
			s.taken[at.hit] = true
			kept = append(kept, at)
		}
	}
	s.steps = kept
	for i := firstPath; i < len(s.paths); i++ {
		if s.paths[i].length < leastHits {
			s.paths[i].length = 0
		}
	}
}

// pack lists the tracks in the order of their first hits.
func (s *pathSet) pack(c *engine.Call, minHits int) packedTracks {
	labelArray := c.NewHost(mem.Int32, len(s.taken))
	if c.Err() != nil {
		return packedTracks{}
	}
	// To begin with, labels holds the path that starts at each hit.
	labels := mem.Slice[int32](labelArray)
	for hit := range labels {
		labels[hit] = none
	}
	labelOf := make([]int32, len(s.paths))
	for i, p := range s.paths {
		if labelOf[i] = none; int(p.length) >= minHits {
			labels[p.first] = int32(i)
		}
	}
	offsets := make([]int32, 1, len(s.paths)+1)
	for _, i := range labels {
		if i != none {
			labelOf[i] = int32(len(offsets) - 1)
			offsets = append(offsets, offsets[len(offsets)-1]+s.paths[i].length)
		}
	}

	out := packedTracks{c.Copy(mem.Of(offsets)), c.NewHost(mem.Int32, int(offsets[len(offsets)-1])), labelArray}
	hits := mem.Slice[int32](out.hits)
	for i, at := range s.steps {
		if c.Interrupted(i) {
			break
		}
		if label := labelOf[at.path]; label != none {
			hits[offsets[label]+at.depth], labels[at.hit] = at.hit, label
		}
	}
	return out
}
