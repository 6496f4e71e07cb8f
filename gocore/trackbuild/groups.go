package trackbuild

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// packGroups makes a track of each group of hits that is large enough, as
// cuda/tracking/hit_groups.cuh does on a GPU. Each track's hits are in the order of their indices.
//
// groupOf holds each hit's group, which is named after one of its hits, or none. leaders holds one
// hit of each group, under the group's name. The tracks are sorted by those hits.
func packGroups(c *engine.Call, groupOf, leaders []int32, minHits int) packedTracks {
	groups := engine.Temporary[struct{ size, track int32 }](c, len(groupOf))
	for _, group := range groupOf {
		if group != none {
			groups[group].size++
		}
	}
	offsets := engine.Temporary[int32](c, len(groupOf)/minHits+1)[:1]
	for hit, name := range groupOf {
		if name == none || int(leaders[name]) != hit {
			continue
		}
		group := &groups[name]
		if group.track = none; int(group.size) >= minHits {
			group.track = int32(len(offsets) - 1)
			offsets = append(offsets, offsets[group.track]+group.size)
		}
	}

	out := packedTracks{c.Copy(mem.Of(offsets)), c.NewHost(mem.Int32, int(offsets[len(offsets)-1])), c.NewHost(mem.Int32, len(groupOf))}
	if c.Err() != nil {
		return packedTracks{}
	}
	hits, labels := mem.Slice[int32](out.hits), mem.Slice[int32](out.labels)
	for hit, name := range groupOf {
		if labels[hit] = none; name != none && groups[name].track != none {
			group := &groups[name]
			labels[hit], hits[offsets[group.track+1]-group.size] = group.track, int32(hit)
			group.size--
		}
	}
	return out
}

// kernelGroups is the argument of cuda/tracking/hit_groups.cuh, for keys of that many 64-bit words.
func (p packedTracks) kernelGroups(c *engine.Call, groupOf cuda.Ptr[int32], minHits, wordsOfKey int) cuda.GroupedTracks {
	hits, keyBytes := p.labels.Len(), 8*wordsOfKey*p.hits.Len()
	return cuda.GroupedTracks{
		GroupOf:   groupOf,
		Places:    engine.Scratch[int32](c, hits),
		Groups:    engine.Scratch[cuda.HitGroup](c, hits),
		Keys:      engine.Scratch[byte](c, keyBytes),
		SpareKeys: engine.Scratch[byte](c, keyBytes),
		Offsets:   engine.Ptr[int32](p.offsets),
		Hits:      engine.Ptr[int32](p.hits),
		Labels:    engine.Ptr[int32](p.labels),
		HitCount:  int32(hits),
		MinHits:   int32(minHits),
	}
}
