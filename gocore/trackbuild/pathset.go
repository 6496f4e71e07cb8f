package trackbuild

import (
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// pathSet collects disjoint paths in any order, and packs those that are long enough.
type pathSet struct {
	minHits int
	taken   []bool
	trackAt []int32 // for a track's first hit, its index in starts plus one
	starts  []int32 // where each track begins in hits, and where the last one ends
	hits    []int32
}

func newPathSet(hits, minHits int) *pathSet {
	return &pathSet{
		minHits: minHits,
		taken:   make([]bool, hits),
		trackAt: make([]int32, hits),
		starts:  []int32{0},
		hits:    make([]int32, 0, hits),
	}
}

func (s *pathSet) take(path []int32) {
	for _, hit := range path {
		s.taken[hit] = true
	}
	if len(path) >= s.minHits {
		s.trackAt[path[0]] = int32(len(s.starts))
		s.hits = append(s.hits, path...)
		s.starts = append(s.starts, int32(len(s.hits)))
	}
}

// pack lists the tracks in the order of their first hits.
func (s *pathSet) pack(c *engine.Call) packedTracks {
	out := packedTracks{
		offsets: c.NewHost(mem.Int32, len(s.starts)),
		hits:    c.NewHost(mem.Int32, len(s.hits)),
		labels:  c.NewHost(mem.Int32, len(s.taken)),
	}
	if c.Err() != nil {
		return packedTracks{}
	}
	offsets, hits, labels := mem.Slice[int32](out.offsets), mem.Slice[int32](out.hits), mem.Slice[int32](out.labels)
	for hit := range labels {
		labels[hit] = none
	}
	offsets[0] = 0
	label := int32(0)
	for first, found := range s.trackAt {
		if c.Interrupted(first) {
			break
		}
		if found == 0 {
			continue
		}
		path := s.hits[s.starts[found-1]:s.starts[found]]
		for _, hit := range path {
			labels[hit] = label
		}
		offsets[label+1] = offsets[label] + int32(copy(hits[offsets[label]:], path))
		label++
	}
	return out
}
