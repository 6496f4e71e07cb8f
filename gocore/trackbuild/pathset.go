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
// them all, and no hit is passed twice but those where a walk ends at a branch.
func (s *pathSet) takeChains(c *engine.Call, links []hitLinks, leastHits int32) {
	const together = 4 * batchSize // most walks end early
	var starts [together + batchSize]int32
	for first, count := 0, 0; first < len(links) && !c.Interrupted(first); first += batchSize {
		limit := min(first+batchSize, len(links))
		for i, link := range links[first:limit] {
			starts[count] = int32(first + i)
			count += engine.One(link.predecessor == none) & engine.One(link.successor >= 0)
		}
		if count >= together || limit == len(links) {
			s.walk(c, links, starts[:count], leastHits)
			count = 0
		}
	}
}

// walk follows chains from their starts. The walks advance together, so their cache misses overlap.
func (s *pathSet) walk(c *engine.Call, links []hitLinks, starts []int32, leastHits int32) {
	const branched = -1
	firstPath, firstStep, paths, steps := len(s.paths), len(s.steps), s.paths, s.steps
	for _, hit := range starts {
		steps = append(steps, step{hit, int32(len(paths)), 0})
		paths = append(paths, path{hit, branched})
	}
	for first, depth := firstStep, int32(1); first < len(steps) && !c.Interrupted(int(depth)*batchSize); depth++ {
		level := steps[first:]
		first = len(steps)
		for _, at := range level {
			engine.Touch(&links[at.hit])
		}
		for _, at := range level {
			switch link := links[at.hit]; {
			case link.predecessor == several || link.successor == several:
			case link.successor == none:
				paths[at.path].length = depth
			default:
				steps = append(steps, step{link.successor, at.path, depth})
			}
		}
	}

	kept := firstStep
	for _, at := range steps[firstStep:] {
		steps[kept] = at
		kept += engine.One(paths[at.path].length != branched)
	}
	for _, at := range steps[firstStep:kept] {
		s.taken[at.hit] = true
	}
	for i, p := range paths[firstPath:] {
		paths[firstPath+i].length *= int32(engine.One(p.length >= leastHits))
	}
	s.paths, s.steps = paths, steps[:kept]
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
	labelOf := engine.Temporary[int32](c, len(s.paths))
	for i, p := range s.paths {
		if labelOf[i] = none; int(p.length) >= minHits {
			labels[p.first] = int32(i)
		}
	}
	offsets := engine.Temporary[int32](c, len(s.paths)+1)[:1]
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
