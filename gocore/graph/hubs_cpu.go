package graph

import (
	"math/bits"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// degreeClasses counts vertices by the bit length of their degree.
type degreeClasses [64]int32

func (r *hostRows) degreeClass(vertex int) int {
	return bits.Len64(uint64(r.offsets[vertex+1] - r.offsets[vertex]))
}

// groupHubs gives each vertex a slot, those of high degree first, and translates the sources of
// arcs to slots. Values that are kept by slot and read along arcs then mostly come from a few cache
// lines (Faldu, Diamond and Grot, 2019). Where that would gain little, or the translation does not
// fit the memory, it returns no slots and the same sources.
func groupHubs(c *engine.Call, out *hostRows, sources []int32) (slots, translated []int32) {
	const cachedVertices, grain = 1 << 17, 16 * vertexGrain
	vertices := out.vertices()
	if vertices <= cachedVertices || !out.skewed(c) || mem.Afford(4*(vertices+len(sources))) != nil {
		return nil, sources
	}
	pieces := make([]degreeClasses, vertices/grain+1)
	c.For(vertices, grain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			pieces[first/grain][out.degreeClass(vertex)]++
		}
	})
	taken := int32(0)
	for class := len(degreeClasses{}) - 1; class >= 0; class-- {
		for i := range pieces {
			pieces[i][class], taken = taken, taken+pieces[i][class]
		}
	}

	slots, translated = mem.Slice[int32](c.NewHost(mem.Int32, vertices)), mem.Slice[int32](c.NewHost(mem.Int32, len(sources)))
	c.For(vertices, grain, func(_, first, limit int) {
		next := pieces[first/grain]
		for vertex := first; vertex < limit; vertex++ {
			class := out.degreeClass(vertex)
			slots[vertex] = next[class]
			next[class]++
		}
	})
	c.For(len(sources), 1<<19, func(_, first, limit int) {
		mem.Gather(mem.Of(translated[first:limit]), mem.Of(slots), sources[first:limit])
	})
	return slots, translated
}

// skewed reports whether half of the arcs leave vertices that have four times the mean degree.
func (r *hostRows) skewed(c *engine.Call) bool {
	var ofHubs atomic.Int64
	hubDegree := 4 * int64(len(r.targets)) / int64(r.vertices())
	c.For(r.vertices(), 16*vertexGrain, func(_, first, limit int) {
		arcs := int64(0)
		for vertex := first; vertex < limit; vertex++ {
			degree := r.offsets[vertex+1] - r.offsets[vertex]
			arcs += degree * int64(engine.One(degree > hubDegree))
		}
		ofHubs.Add(arcs)
	})
	return 2*ofHubs.Load() > int64(len(r.targets))
}
