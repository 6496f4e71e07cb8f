package csr

import (
	"slices"
	"unsafe"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// Span is a row, or a piece of a long one.
type Span struct {
	Begin        int64
	Arcs, Vertex int32
}

// spanArcs is the most arcs of a span. A batch of spans has fewer than twice as many.
const spanArcs = 1024

// worthSharing is the number of arcs that pays for waking other threads.
const worthSharing = 1 << 14

// Frontier deals out the arcs of some vertices in batches of about equal size, whatever their
// degrees. Looking up all rows before reading any also lets their cache misses overlap.
type Frontier struct {
	rows    *Host
	workers []listedRows
	batches [][]Span
}

// listedRows is one thread's part of a frontier, in cache lines of its own.
type listedRows struct {
	spans         []Span
	ends          []int // of the full batches
	arcs, batched int64
	_             [64]byte
}

// NewFrontier returns an empty frontier over some rows.
func NewFrontier(c *engine.Call, r *Host) *Frontier {
	return &Frontier{rows: r, workers: make([]listedRows, c.Threads())}
}

// Add lists the rows of some vertices, and counts their arcs. All threads may call it at once.
func (f *Frontier) Add(worker int, vertices []int32) (added int64) {
	w, offsets := &f.workers[worker], f.rows.Offsets
	spans, arcs := w.spans, w.arcs
	for _, vertex := range vertices {
		for begin, end := offsets[vertex], offsets[vertex+1]; begin < end; begin += spanArcs {
			length := min(end-begin, spanArcs)
			spans = append(spans, Span{begin, int32(length), vertex})
			if arcs += length; arcs >= w.batched+spanArcs {
				w.ends, w.batched = append(w.ends, len(spans)), arcs
			}
		}
	}
	w.spans, w.arcs, added = spans, arcs, arcs-w.arcs
	return added
}

// Arcs counts the listed arcs.
func (f *Frontier) Arcs() (total int64) {
	for i := range f.workers {
		total += f.workers[i].arcs
	}
	return total
}

// Shared reports whether Expand will use more than one thread.
func (f *Frontier) Shared() bool {
	return len(f.workers) > 1 && f.Arcs() >= worthSharing
}

// Expand visits the listed rows, the latest batch first, and forgets them.
func (f *Frontier) Expand(c *engine.Call, visit func(worker int, batch []Span)) {
	// Each vertex that is found may be listed next.
	c.Afford(int(unsafe.Sizeof(Span{})) * min(int(f.Arcs()), f.rows.Vertices()))
	f.batches = f.batches[:0]
	for i := range f.workers {
		w, first := &f.workers[i], 0
		for _, end := range w.ends {
			f.batches, first = append(f.batches, w.spans[first:end]), end
		}
		if first < len(w.spans) {
			f.batches = append(f.batches, w.spans[first:])
		}
	}
	defer f.Clear()
	if len(f.batches) == 1 { // as in each of a long path's steps
		visit(0, f.batches[0])
		return
	}
	slices.Reverse(f.batches)
	grain := 2
	if len(f.workers) > 1 && !f.Shared() {
		grain = len(f.batches) + 1
	}
	c.For(len(f.batches), grain, func(worker, first, limit int) {
		for _, batch := range f.batches[first:limit] {
			visit(worker, batch)
		}
	})
}

// Clear forgets the listed rows.
func (f *Frontier) Clear() {
	for i := range f.workers {
		w := &f.workers[i]
		w.spans, w.ends, w.arcs, w.batched = w.spans[:0], w.ends[:0], 0, 0
	}
}

// RoomForBatch returns a thread's buffer with a place for each arc of a batch, made on first use.
func RoomForBatch[T any](buffer *[]T, r *Host) []T {
	if *buffer == nil {
		*buffer = make([]T, min(2*spanArcs, len(r.Targets)))
	}
	return *buffer
}

// TargetsOf returns the targets of a span's arcs, kept or not.
func (r *Host) TargetsOf(s Span) []int32 { return r.Targets[s.Begin:][:s.Arcs] }
