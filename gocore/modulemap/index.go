package modulemap

import (
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// rowGrain is the number of rows that a thread takes at a time.
const rowGrain = 1 << 12

// index holds a map's triplets, grouped by their middle module.
//
// A link is a module that comes just before, or just after, the middle module in some of its triplets.
// It has the hull of those triplets' ranges for that pair of hits.
type index struct {
	convention Convention
	moduleIDs  []int64 // ascending. A module's number is its index here.

	linkStarts []int64 // where each module's links begin, and where the last one's end
	links      []cuda.ModuleLink
	mostLinks  int // of one module

	tripletStarts []int64 // like linkStarts, for the next four
	tripletLinks  []cuda.TripletLinks
	cuts          []cuda.TripletCuts
	counts        []int64
	middles       []int32

	slots []int32 // where each row went, in the order in which the rows were given
}

// indexArrays holds the parts of an index that the kernels read, in the order of index.arrays.
type indexArrays [6]mem.Array

func (x *index) arrays() indexArrays {
	return indexArrays{
		mem.Of(x.moduleIDs), mem.Of(x.linkStarts), mem.Of(mem.AsBytes(x.links)),
		mem.Of(x.tripletStarts), mem.Of(mem.AsBytes(x.tripletLinks)), mem.Of(mem.AsBytes(x.cuts)),
	}
}

// onGPU returns the modules' ids and the rest of the index as arguments of kernels. It uploads
// whatever is on the host.
func (a indexArrays) onGPU(c *engine.Call) (cuda.Ptr[int64], cuda.MapIndex) {
	for i := range a {
		a[i] = c.ToGPU(a[i])
	}
	return engine.Ptr[int64](a[0]), cuda.MapIndex{
		LinkStarts: engine.Ptr[int64](a[1]), Links: engine.Ptr[cuda.ModuleLink](a[2]), TripletStarts: engine.Ptr[int64](a[3]),
		TripletLinks: engine.Ptr[cuda.TripletLinks](a[4]), Cuts: engine.Ptr[cuda.TripletCuts](a[5]),
	}
}

// row returns the i-th of the rows that the index was made from.
func (x *index) row(i int) row {
	slot := x.slots[i]
	middle, ends, cuts := x.middles[slot], x.tripletLinks[slot], &x.cuts[slot]
	links, r := x.linksOf(int(middle)), row{count: x.counts[slot]}
	for j, module := range [3]int32{links[ends.Incoming].Module, middle, links[ends.Outgoing].Module} {
		r.modules[j] = uint64(x.moduleIDs[module])
	}
	*(*[4]float32)(r.low[:4]), *(*[4]float32)(r.low[4:8]), *(*[2]float32)(r.low[8:]) = cuts.First.Low, cuts.Second.Low, cuts.Bend.Low
	*(*[4]float32)(r.high[:4]), *(*[4]float32)(r.high[4:8]), *(*[2]float32)(r.high[8:]) = cuts.First.High, cuts.Second.High, cuts.Bend.High
	return r
}

func (x *index) linksOf(module int) []cuda.ModuleLink {
	return x.links[x.linkStarts[module]:x.linkStarts[module+1]]
}

func cutsOf(r *row) cuda.TripletCuts {
	return cuda.TripletCuts{
		First:  cuda.PairRanges{Low: [4]float32(r.low[:4]), High: [4]float32(r.high[:4])},
		Second: cuda.PairRanges{Low: [4]float32(r.low[4:8]), High: [4]float32(r.high[4:8])},
		Bend:   cuda.BendRanges{Low: [2]float32(r.low[8:]), High: [2]float32(r.high[8:])},
	}
}

// maxTriplets keeps the number of modules, and that of one module's links, within 31 bits.
const maxTriplets = 1 << 29

func checkTriplets(count int) error {
	if count > maxTriplets {
		return fault.Value("the map has %d triplets, and the limit is %d", count, maxTriplets)
	}
	return nil
}

// newIndex takes rows in several parts, each of which is a few milliseconds of work.
func newIndex(c *engine.Call, parts [][]row, convention Convention) *index {
	firsts := make([]int64, len(parts))
	for i, part := range parts {
		firsts[i] = int64(len(part))
	}
	count := int(prim.Accumulate(firsts))
	if c.Fail(checkTriplets(count)); c.Err() != nil {
		return nil
	}
	eachRow := func(visit func(i int, r *row)) {
		c.For(len(parts), 1, func(_, part, _ int) {
			for i := range parts[part] {
				visit(int(firsts[part])+i, &parts[part][i])
			}
		})
	}

	x := &index{convention: convention}
	ids := engine.Temporary[int64](c, 3*count+count%2)
	eachRow(func(i int, r *row) {
		ids[3*i], ids[3*i+1], ids[3*i+2] = int64(r.modules[0]), int64(r.modules[1]), int64(r.modules[2])
	})
	numbers := x.numberModules(c, ids, 3*count)
	if c.Err() != nil {
		return nil
	}

	x.groupByMiddle(c, numbers)
	x.tripletLinks, x.cuts = engine.Make[cuda.TripletLinks](c, count), engine.Make[cuda.TripletCuts](c, count)
	x.counts, x.middles = engine.Make[int64](c, count), engine.Make[int32](c, count)
	eachRow(func(i int, r *row) {
		slot := x.slots[i]
		// These are the numbers of modules until findLinks replaces them.
		x.tripletLinks[slot] = cuda.TripletLinks{Incoming: numbers[3*i], Outgoing: numbers[3*i+2]}
		x.cuts[slot], x.counts[slot], x.middles[slot] = cutsOf(r), r.count, numbers[3*i+1]
	})
	x.findLinks(c)
	return x
}

// numberModules sets moduleIDs, and returns the number of each of the first ids. RankIDs takes two
// lists of one length, so there is a spare entry after an odd count.
func (x *index) numberModules(c *engine.Call, ids []int64, count int) []int32 {
	if count == 0 {
		return nil
	}
	copy(ids[count:], ids)
	numbers, half := engine.Temporary[int32](c, len(ids)), len(ids)/2
	x.moduleIDs = slices.Clone(prim.RankIDs(c, [2][]int64{ids[:half], ids[half:]}, [2][]int32{numbers[:half], numbers[half:]}))
	return numbers[:count]
}

// groupByMiddle sets tripletStarts and slots, from the three module numbers of each row.
func (x *index) groupByMiddle(c *engine.Call, numbers []int32) {
	x.slots, x.tripletStarts = engine.Make[int32](c, len(numbers)/3), engine.Make[int64](c, len(x.moduleIDs)+1)
	next := x.tripletStarts[1:]
	for i := range x.slots {
		next[numbers[3*i+1]]++
	}
	prim.Accumulate(next)
	for i := range x.slots {
		x.slots[i] = int32(next[numbers[3*i+1]])
		next[numbers[3*i+1]]++
	}
}

// findLinks gives each middle module its links, and makes its triplets refer to them.
func (x *index) findLinks(c *engine.Call) {
	const moduleGrain = 64
	modules := len(x.moduleIDs)
	found, known := engine.Make[[]cuda.ModuleLink](c, modules), make([][][2]int32, c.Threads())
	for worker := range min(len(known), modules/moduleGrain+1) {
		known[worker] = engine.Temporary[[2]int32](c, modules)
	}
	c.For(modules, moduleGrain, func(worker, first, limit int) {
		var links []cuda.ModuleLink
		for module := first; module < limit; module++ {
			links = x.appendLinks(links[:0], module, known[worker])
			found[module] = slices.Clone(links)
		}
	})
	x.linkStarts = engine.Make[int64](c, modules+1)
	for module, links := range found {
		x.linkStarts[module], x.mostLinks = int64(len(links)), max(x.mostLinks, len(links))
	}
	x.links = engine.Make[cuda.ModuleLink](c, int(prim.Accumulate(x.linkStarts)))
	c.For(modules, moduleGrain, func(_, first, limit int) {
		for module := first; module < limit; module++ {
			copy(x.linksOf(module), found[module])
		}
	})
}

// appendLinks finds the links of one module. For each other module and direction, known holds the
// index of its link plus one. It is all zeros before and after.
func (x *index) appendLinks(links []cuda.ModuleLink, module int, known [][2]int32) []cuda.ModuleLink {
	linkTo := func(other int32, isOutgoing bool, ranges *cuda.PairRanges) int32 {
		number := &known[other][engine.One(isOutgoing)]
		if *number == 0 {
			links = append(links, cuda.ModuleLink{Hull: *ranges, Module: other, IsOutgoing: isOutgoing})
			*number = int32(len(links))
		}
		widen(&links[*number-1].Hull, ranges)
		return *number - 1
	}
	for slot := x.tripletStarts[module]; slot < x.tripletStarts[module+1]; slot++ {
		ends, cuts := &x.tripletLinks[slot], &x.cuts[slot]
		ends.Incoming, ends.Outgoing = linkTo(ends.Incoming, false, &cuts.First), linkTo(ends.Outgoing, true, &cuts.Second)
	}
	for i := range links {
		known[links[i].Module] = [2]int32{}
		setWindow(&links[i])
	}
	return links
}

// setWindow turns a link's range of dphi into a range of the partner's phi. The window is a little
// wider than the cut, so that rounding cannot hide a hit from the exact test.
func setWindow(link *cuda.ModuleLink) {
	const margin = 1e-5 // Each step rounds an angle by less than 1e-6.
	bounded := func(angle float32) float32 { return max(-math.Pi, min(angle, math.Pi)) }
	low, high := bounded(link.Hull.Low[1]), bounded(link.Hull.High[1])
	if !link.IsOutgoing {
		low, high = -high, -low
	}
	link.PhiOffset, link.PhiWidth = low-margin, high-low+2*margin
}
