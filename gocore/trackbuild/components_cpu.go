package trackbuild

import (
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/unionfind"
)

// hitComponent is kept at the component's root.
type hitComponent struct {
	innermost   int64 // the least outwardKey
	size, track int32
}

func componentsOnCPU(c *engine.Call, in input, options ComponentOptions) packedTracks {
	in.radius = c.ToHost(in.radius)
	radius := mem.Slice[float32](in.radius)
	roots := componentRoots(c, linkHits(c, in, options.ScoreCut, 0))
	if c.Err() != nil {
		return packedTracks{}
	}
	components := engine.Temporary[hitComponent](c, len(roots))
	for hit, root := range roots {
		component := &components[root]
		if int(root) == hit {
			*component = hitComponent{innermost: math.MaxInt64, track: none}
		}
		component.innermost = min(component.innermost, outwardKey(radius[hit], uint(hit)))
		component.size++
	}
	offsets := engine.Temporary[int32](c, len(roots)/options.MinHits+1)[:1]
	for hit, root := range roots {
		if component := &components[root]; int32(component.innermost) == int32(hit) && int(component.size) >= options.MinHits {
			component.track = int32(len(offsets) - 1)
			offsets = append(offsets, offsets[component.track]+component.size)
		}
	}

	keys := engine.Temporary[int64](c, int(offsets[len(offsets)-1]))
	out := packedTracks{c.Copy(mem.Of(offsets)), c.NewHost(mem.Int32, len(keys)), c.NewHost(mem.Int32, len(roots))}
	if c.Err() != nil {
		return packedTracks{}
	}
	hits, labels := mem.Slice[int32](out.hits), mem.Slice[int32](out.labels)
	for hit, root := range roots {
		component := &components[root]
		if labels[hit] = component.track; component.track != none {
			keys[offsets[component.track+1]-component.size] = outwardKey(radius[hit], uint(hit))
			component.size--
		}
	}
	const tracksInPiece = 1 << 14
	c.For(len(offsets)-1, tracksInPiece, func(_, first, limit int) {
		for t := first; t < limit; t++ {
			slices.Sort(keys[offsets[t]:offsets[t+1]])
		}
	})
	for i, key := range keys {
		hits[i] = int32(key)
	}
	return out
}

// componentRoots returns the least hit of each hit's component.
func componentRoots(c *engine.Call, g hitGraph) []int32 {
	forest := unionfind.Forest(engine.Temporary[int32](c, len(g.links)))
	for hit := range forest {
		forest[hit] = int32(hit)
	}
	for i, e := range g.edges {
		if c.Interrupted(i) {
			return nil
		}
		forest.Unite(e.inner, e.outer)
	}
	forest.Flatten(0, len(forest))
	return forest
}

func removeJunctionsOnCPU(c *engine.Call, in input, options ComponentOptions) packedTracks {
	g := linkHits(c, in, options.ScoreCut, 0)
	kept := g.edges[:0]
	for i, e := range g.edges {
		if c.Interrupted(i) {
			break
		}
		leaves, enters := claimBest(&g.links[e.inner].bestOut, e.score), claimBest(&g.links[e.outer].bestIn, e.score)
		if leaves && enters {
			kept = append(kept, edge{e.inner, e.outer, 1})
		}
	}
	if c.Err() != nil {
		return packedTracks{}
	}
	relink(c, g.links, kept)
	paths := newPathSet(c, len(g.links))
	paths.takeChains(c, g.links, 0)
	return paths.pack(c, options.MinHits)
}
