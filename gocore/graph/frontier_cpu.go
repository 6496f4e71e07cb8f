package graph

import (
	"slices"
	"unsafe"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// span is a row, or a piece of a long one.
type span struct {
	begin        int64
	arcs, vertex int32
}

// spanArcs is the most arcs of a span. A batch of spans has fewer than twice as many.
const spanArcs = 1024

// worthSharing is the number of arcs that pays for waking other threads.
const worthSharing = 1 << 14

// hostFrontier deals out the arcs of some vertices in batches of about equal size, whatever their
// degrees. Looking up all rows before reading any also lets their cache misses overlap.
type hostFrontier struct {
	rows    *hostRows
	workers []listedRows
	batches [][]span
}

// listedRows is one thread's part of a frontier, in cache lines of its own.
type listedRows struct {
	spans         []span
	ends          []int // of the full batches
	arcs, batched int64
	_             [64]byte
}

func newHostFrontier(c *engine.Call, r *hostRows) *hostFrontier {
	return &hostFrontier{rows: r, workers: make([]listedRows, c.Threads())}
}

// add lists the rows of some vertices, and counts their arcs. All threads may call it at once.
func (f *hostFrontier) add(worker int, vertices []int32) (added int64) {
	w, offsets := &f.workers[worker], f.rows.offsets
	spans, arcs := w.spans, w.arcs
	for _, vertex := range vertices {
		for begin, end := offsets[vertex], offsets[vertex+1]; begin < end; begin += spanArcs {
			length := min(end-begin, spanArcs)
			spans = append(spans, span{begin, int32(length), vertex})
			if arcs += length; arcs >= w.batched+spanArcs {
				w.ends, w.batched = append(w.ends, len(spans)), arcs
			}
		}
	}
	w.spans, w.arcs, added = spans, arcs, arcs-w.arcs
	return added
}

func (f *hostFrontier) arcs() (total int64) {
	for i := range f.workers {
		total += f.workers[i].arcs
	}
	return total
}

// shared reports whether expand will use more than one thread.
func (f *hostFrontier) shared() bool {
	return len(f.workers) > 1 && f.arcs() >= worthSharing
}

// expand visits the listed rows, the latest batch first, and forgets them.
func (f *hostFrontier) expand(c *engine.Call, visit func(worker int, batch []span)) {
	// Each vertex that is found may be listed next.
	c.Afford(int(unsafe.Sizeof(span{})) * min(int(f.arcs()), f.rows.vertices()))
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
	defer f.clear()
	if len(f.batches) == 1 { // as in each of a long path's steps
		visit(0, f.batches[0])
		return
	}
	slices.Reverse(f.batches)
	grain := 2
	if len(f.workers) > 1 && !f.shared() {
		grain = len(f.batches) + 1
	}
	c.For(len(f.batches), grain, func(worker, first, limit int) {
		for _, batch := range f.batches[first:limit] {
			visit(worker, batch)
		}
	})
}

func (f *hostFrontier) clear() {
	for i := range f.workers {
		w := &f.workers[i]
		w.spans, w.ends, w.arcs, w.batched = w.spans[:0], w.ends[:0], 0, 0
	}
}

// roomForBatch returns a thread's buffer with a place for each arc of a batch, made on first use.
func roomForBatch[T any](buffer *[]T, r *hostRows) []T {
	if *buffer == nil {
		*buffer = make([]T, min(2*spanArcs, len(r.targets)))
	}
	return *buffer
}

func (r *hostRows) targetsOf(s span) []int32 { return r.targets[s.begin:][:s.arcs] }
