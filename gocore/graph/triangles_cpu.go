package graph

import (
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// upward holds each edge at its end of lower degree.
type upward struct {
	offsets []int64
	targets []int32
	twoWay  []uint8 // 1 for an edge that has both directions, or nil in an undirected graph
	longest int
}

func (u *upward) row(vertex int32) []int32 { return u.targets[u.offsets[vertex]:u.offsets[vertex+1]] }

func orient(c *engine.Call, r *csr.Host) *upward {
	ranks := engine.Temporary[uint32](c, r.Vertices())
	for vertex := range ranks {
		ranks[vertex] = uint32(r.Offsets[vertex+1] - r.Offsets[vertex])
	}
	rises := func(from int, to int32) int {
		return engine.One(uint64(ranks[from])<<32|uint64(from) < uint64(ranks[to])<<32|uint64(to))
	}
	u := &upward{offsets: engine.Temporary[int64](c, len(ranks)+1), targets: engine.Temporary[int32](c, len(r.Targets)/2)}
	if r.Weights.Type != mem.Absent {
		u.twoWay = engine.Temporary[uint8](c, len(u.targets))
	}
	c.For(len(ranks), csr.VertexGrain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			count := 0
			for _, target := range r.Row(int32(vertex)) {
				count += rises(vertex, target)
			}
			u.offsets[vertex] = int64(count)
		}
	})
	for _, count := range u.offsets {
		u.longest = max(u.longest, int(count))
	}
	prim.Accumulate(u.offsets)
	c.For(len(ranks), csr.VertexGrain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			for arc, at, end := r.Offsets[vertex], u.offsets[vertex], u.offsets[vertex+1]; at < end; arc++ {
				if u.targets[at] = r.Targets[arc]; u.twoWay != nil {
					u.twoWay[at] = uint8(r.Weights.Integers[arc] - 1)
				}
				at += int64(rises(vertex, r.Targets[arc]))
			}
		}
	})
	return u
}

// triangleFinder is one thread's memory.
type triangleFinder struct {
	*upward
	places  []int32 // for each vertex, 1 more than its place in the present row, or 0
	hits    []int32
	credits []struct{ triangles, twoWay int64 } // for each place
}

func (k corners) onCPU() (sum int) {
	r := k.Host(k.rows)
	if k.Err() != nil {
		return 0
	}
	u, triangles, twoWay := orient(k.Call, r), mem.Slice[int64](k.triangles), mem.Slice[int64](k.twoWay)
	const grain = 256
	finders := make([]triangleFinder, min(k.Threads(), len(triangles)/grain+1))
	for i := range finders {
		finders[i] = triangleFinder{
			u, engine.Temporary[int32](k.Call, len(triangles)), make([]int32, u.longest+1), make([]struct{ triangles, twoWay int64 }, u.longest),
		}
	}
	k.InStages(len(triangles), k.stageSize(k.Threads()<<20), func(start, end int) {
		k.For(end-start, grain, func(worker, first, limit int) {
			for vertex := start + first; vertex < start+limit; vertex++ {
				finders[worker].count(int32(vertex), triangles, twoWay)
			}
		})
	})
	clustering := mem.Slice[float64](k.clustering)
	for vertex, count := range triangles {
		degree := float64(r.Offsets[vertex+1] - r.Offsets[vertex])
		clustering[vertex] = float64(count+twoWay[vertex]) / max(degree*(degree-1), 1)
		sum += int(count)
	}
	return sum
}

// count credits the triangles whose first corner is a vertex to all their corners.
func (f *triangleFinder) count(vertex int32, triangles, twoWay []int64) {
	row, own, ownTwoWay := f.row(vertex), 0, int64(0)
	if len(row) < 2 {
		return
	}
	for place, target := range row {
		f.places[target] = int32(place + 1)
		engine.Touch(&f.targets[min(int(f.offsets[target]), len(f.targets)-1)])
	}
	for second, target := range row {
		beyond := f.row(target)
		hits := f.hits[:listMarked(f.hits, beyond, f.places)]
		own += len(hits)
		f.credits[second].triangles += int64(len(hits))
		for _, hit := range hits {
			third := f.places[beyond[hit]] - 1
			if f.credits[third].triangles++; f.twoWay != nil {
				sides := f.twoWay[f.offsets[vertex]:]
				ownTwoWay += int64(f.twoWay[f.offsets[target]+int64(hit)])
				f.credits[second].twoWay += int64(sides[third])
				f.credits[third].twoWay += int64(sides[second])
			}
		}
	}
	add := func(to *int64, count int64) {
		if count > 0 {
			atomic.AddInt64(to, count)
		}
	}
	add(&triangles[vertex], int64(own))
	add(&twoWay[vertex], ownTwoWay)
	for place, target := range row {
		f.places[target] = 0
		add(&triangles[target], f.credits[place].triangles)
		add(&twoWay[target], f.credits[place].twoWay)
	}
	clear(f.credits[:len(row)])
}

// listMarked lists the indices of the vertices that have a place, without a branch, and counts them.
//
//go:noinline
func listMarked(indices, vertices, places []int32) (count int) {
	for i, vertex := range vertices {
		indices[count] = int32(i)
		count += engine.One(places[vertex] != 0)
	}
	return count
}
