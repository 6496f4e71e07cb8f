package pager

import (
	"time"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/plan"
)

// Lease is one call's use of a pager.
type Lease struct {
	*Pager
	call   *engine.Call
	unused mem.Array // of the workspace
	rows   Rows

	// Bytes counts what has crossed to the GPU, and Iterations the algorithms' iterations.
	Bytes, Iterations int
}

// Lease waits until no other call has the pager.
func (p *Pager) Lease(c *engine.Call) (*Lease, error) {
	// The bindings' context can only be polled.
	for tick := time.Tick(10 * time.Millisecond); c.Err() == nil; {
		select {
		case <-p.free:
			return &Lease{Pager: p, call: c, unused: p.workspace}, nil
		case <-tick:
		}
	}
	return nil, c.Err()
}

// Close waits for the call's GPU work, and passes the pager on.
func (l *Lease) Close() {
	l.call.Drain()
	l.free <- struct{}{}
}

// Array returns part of the workspace, with undefined contents.
func (l *Lease) Array(t mem.Type, length int) mem.Array {
	return mem.OfGPU(l.arena.GPU(), t, cut(&l.unused, length*t.Size()).Address(), length, t.Size())
}

// Reuse gives up all arrays of the workspace. Work that is queued later may overwrite them.
func (l *Lease) Reuse() { l.unused = l.workspace }

// Offsets returns a column of one int64 for each vertex and one more, on the GPU. It replaces the last.
func (l *Lease) Offsets(column *Column) mem.Array {
	if l.heldOffsets != column {
		l.heldOffsets = nil
		l.upload(l.offsets, column.host.Bytes(), column.pin != nil)
		if l.call.Meet(); l.call.Err() == nil {
			l.heldOffsets = column
		}
	}
	return mem.OfGPU(l.arena.GPU(), mem.Int64, l.offsets.Address(), column.host.Len(), 8)
}

// Hold fills the static region with some rows, as far as it does not have them yet. It returns
// their shape for the kernels that Run launches.
func (l *Lease) Hold(rows Rows) cuda.Rows {
	l.rows = rows
	for fragment := range l.region.Fragments() {
		if slot := l.region.SlotOf(fragment); slot != plan.None {
			l.load(plan.Load{Fragment: fragment, Slot: slot})
		}
	}
	l.call.Meet()
	offsets := l.Offsets(rows.Offsets)
	shape := cuda.Rows{Offsets: engine.Ptr[int64](offsets), VertexCount: int32(offsets.Len() - 1), ArcCount: int64(rows.Targets.host.Len())}
	if rows.Weights != nil {
		shape.WeightType = cuda.Element(rows.Weights.host.Type())
	}
	return shape
}

// fragmentSize returns the bytes that a whole fragment takes of a column.
func (l *Lease) fragmentSize(column int) int { return l.slots[column].Len() / l.region.Slots() }

func (l *Lease) slot(column, slot int) mem.Array {
	return l.slots[column].Sub(slot*l.fragmentSize(column), (slot+1)*l.fragmentSize(column))
}

// load queues the copy of what a slot lacks of a fragment, on the second stream.
func (l *Lease) load(load plan.Load) {
	held := new([columns]part) // A staging buffer is never trusted to hold anything.
	if load.Slot < len(l.held) {
		held = &l.held[load.Slot]
	}
	for i, column := range l.rows.columns() {
		wanted := part{column, load.Fragment}
		if column == nil || held[i] == wanted {
			continue
		}
		// The last fragment is short, and the transpose of a view has fewer arcs than the graph.
		all, size := column.host.Bytes(), l.fragmentSize(i)
		bytes := all[min(load.Fragment*size, len(all)):min((load.Fragment+1)*size, len(all))]
		held[i] = part{}
		if l.upload(l.slot(i, load.Slot), bytes, column.pin != nil); l.call.Err() == nil {
			held[i] = wanted
		}
	}
}
