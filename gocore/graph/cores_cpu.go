package graph

import (
	"math"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// peeling keeps the degrees among the vertices that are left. Those at or below the level are gone.
type peeling struct {
	rows           *csr.Host
	degrees, cores []int32
	level          int32
	shared         bool      // whether several threads run this step
	found          [][]int32 // for each thread
	next           *csr.Frontier
}

func peelOnCPU(t *csr.Traversal, rows csr.Rows, degrees, cores mem.Array) {
	r := t.Host(rows)
	p := &peeling{
		rows: r, degrees: mem.Slice[int32](degrees), cores: mem.Slice[int32](cores), level: -1,
		found: make([][]int32, t.Threads()), next: csr.NewFrontier(t.Call, r),
	}
	left := engine.Temporary[int32](t.Call, len(p.cores))
	for vertex := range left {
		left[vertex] = int32(vertex)
	}
	removed, detach := csr.NewFrontier(t.Call, r), p.detach
	for left = p.raiseLevel(left); len(left) > 0 && t.Err() == nil; left = p.raiseLevel(left) {
		for p.next.Arcs() > 0 && t.Err() == nil {
			removed, p.next = p.next, removed
			p.shared = removed.Shared()
			removed.Expand(t.Call, detach)
		}
	}
}

// raiseLevel drops the vertices that are gone from a list, and removes those of the least degree.
func (p *peeling) raiseLevel(listed []int32) (left []int32) {
	least, count := int32(math.MaxInt32), 0
	for _, vertex := range listed {
		if degree := p.degrees[vertex]; degree > p.level {
			listed[count], count, least = vertex, count+1, min(least, degree)
		}
	}
	p.level = least
	for i, vertex := range listed[:count] {
		if p.degrees[vertex] == least {
			p.remove(0, listed[i:i+1])
		}
	}
	return listed[:count]
}

func (p *peeling) remove(worker int, vertices []int32) {
	for _, vertex := range vertices {
		p.cores[vertex] = p.level
	}
	p.next.Add(worker, vertices)
}

// detach takes the arcs of removed vertices from their neighbours' degrees.
func (p *peeling) detach(worker int, batch []csr.Span) {
	found, directions := csr.RoomForBatch(&p.found[worker], p.rows)[:0], p.rows.Weights.Integers
	for _, row := range batch {
		engine.Touch(&p.rows.Targets[row.Begin])
	}
	for _, row := range batch {
		for i, neighbour := range p.rows.TargetsOf(row) {
			degree, lost := &p.degrees[neighbour], int32(1)
			after := atomic.LoadInt32(degree)
			if after <= p.level {
				continue
			}
			if len(directions) > 0 {
				lost = directions[row.Begin+int64(i)]
			}
			if after -= lost; p.shared {
				after = atomic.AddInt32(degree, -lost)
			} else {
				*degree = after
			}
			if after <= p.level && after+lost > p.level {
				found = append(found, neighbour)
			}
		}
	}
	p.remove(worker, found)
}
