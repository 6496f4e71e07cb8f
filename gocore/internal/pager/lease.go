package pager

import (
	"cmp"
	"fmt"
	"time"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/plan"
)

// Lease gives one algorithm call exclusive use of a paged graph's GPU memory.
type Lease struct {
	*Pager
	call     *engine.Call
	uploader engine.Uploader
	taken    int // bytes of the workspace
	short    *shortage
	rows     Rows

	// Bytes counts what has crossed to the GPU, and Steps the algorithms' steps.
	Bytes, Steps int
}

// shortage is the error of a call that does not fit the memory limit. A failed call goes on asking
// for its scratch, which raises the figure until it says what the whole call needs.
type shortage struct{ limit, missing int }

func (s *shortage) Unwrap() error { return gocore.ErrOutOfMemory }

func (s *shortage) Error() string {
	return fmt.Sprintf("the graph's memory limit is %d bytes, but this call needs at least %d", s.limit, s.limit+s.missing)
}

// Lease waits until no other call has the pager.
func (p *Pager) Lease(c *engine.Call) (*Lease, error) {
	// The context of a call from Python has no channel to wait on, so it is polled.
	for tick := time.Tick(10 * time.Millisecond); c.Err() == nil; {
		select {
		case <-p.free:
			return &Lease{Pager: p, call: c, uploader: engine.NewUploader(c)}, nil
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
	first := l.taken
	if l.taken += aligned(length * t.Size()); !l.fits(0) {
		return mem.Array{}
	}
	if l.taken > l.room.Len()-l.current.bytes() {
		l.region = nil // The array overwrites slots.
	}
	return mem.OfGPU(l.arena.GPU(), t, l.room.Address()+uintptr(first), length, t.Size())
}

// fits reports whether some bytes are left beside the workspace, and otherwise fails the call.
func (l *Lease) fits(bytes int) bool {
	missing := l.taken + bytes - l.room.Len()
	if missing <= 0 {
		return true
	}
	if l.short == nil {
		l.short = &shortage{limit: l.limit}
		l.call.Fail(l.short)
	}
	// The pool rounds a larger allocation up, and the limit's own remainder went unused.
	l.short.missing = max(l.short.missing, missing+gpu.BlockSize(l.arena.Len()+missing)/8)
	return false
}

// Mark returns the state of the workspace, for ReleaseTo.
func (l *Lease) Mark() int { return l.taken }

// ReleaseTo gives up the arrays that were taken since a mark.
func (l *Lease) ReleaseTo(mark int) { l.taken = mark }

// ResidentShare returns the part of the arcs that was resident in this call.
func (l *Lease) ResidentShare() float64 { return l.current.Share() }

// arrangementFor prefers the usual arrangement, in which the fragments of earlier calls are still
// resident. Other rows, or a larger workspace, get as many slots as the rest of the memory holds.
func (l *Lease) arrangementFor(rows Rows) arrangement {
	arcs, weightSize, free := rows.arcs(), l.usual.weightSize, l.room.Len()-l.taken
	if rows.Weights != nil {
		weightSize = rows.Weights.host.Type().Size()
	}
	if arcs <= l.usual.Arcs && weightSize == l.usual.weightSize && l.usual.bytes() <= free {
		return l.usual
	}
	if rows.Weights == nil {
		weightSize = 0
	}
	needs := plan.Needs{Arcs: arcs, Missing: l.forced.Missing}
	layout, _ := needs.Largest(func(layout plan.Layout) bool { return arrangement{layout, weightSize}.bytes() <= free })
	return arrangement{layout, weightSize}
}

// Offsets returns a column of one int64 for each vertex and one more, on the GPU. Only one
// such column is held at a time.
func (l *Lease) Offsets(column *Column) mem.Array {
	if l.heldOffsets != column {
		l.heldOffsets = nil
		l.upload(l.offsets, column.host.Bytes(), column.pin != nil)
		if l.uploader.Meet(); l.call.Err() == nil {
			l.heldOffsets = column
		}
	}
	return mem.OfGPU(l.arena.GPU(), mem.Int64, l.offsets.Address(), column.host.Len(), 8)
}

// Hold fills the static region with some rows, as far as it does not have them yet. It returns
// their shape for the kernels that Run launches.
func (l *Lease) Hold(rows Rows) cuda.Rows {
	wanted := cmp.Or(l.current, l.usual)
	if l.rows = rows; rows.Targets != nil || l.region == nil {
		wanted = l.arrangementFor(rows)
	}
	if !l.fits(wanted.bytes()) || l.call.Err() != nil {
		return cuda.Rows{}
	}
	if l.arrange(wanted); !wanted.Complete() {
		for _, column := range []*Column{rows.Offsets, rows.Targets, rows.Weights, rows.Mask} {
			l.lock(column)
		}
	}
	// The workspace that earlier kernels used may have become slots.
	l.uploader.Meet()
	for fragment := range l.region.Fragments() {
		if slot := l.region.SlotOf(fragment); slot != plan.None {
			l.load(plan.Load{Fragment: fragment, Slot: slot}, false)
		}
	}
	l.uploader.Meet()
	offsets := l.Offsets(rows.Offsets)
	shape := cuda.Rows{Offsets: engine.Ptr[int64](offsets), VertexCount: int32(offsets.Len() - 1), ArcCount: int64(rows.arcs())}
	if rows.Weights != nil {
		shape.WeightType = cuda.Element(rows.Weights.host.Type())
	}
	if l.HoldsAll() {
		whole := l.inSlot(0, 0) // The fragments then lie in order, without gaps.
		shape.Targets, shape.Weights, shape.Mask = whole.Targets, whole.Weights, whole.Mask
	}
	return shape
}

// HoldsAll reports whether every arc of the held rows is resident.
func (l *Lease) HoldsAll() bool {
	return l.region != nil && l.region.Slots() > 0 && l.region.Complete()
}

// fragmentSize returns the bytes that a whole fragment takes of a column.
func (l *Lease) fragmentSize(column int) int { return l.slots[column].Len() / l.region.Slots() }

func (l *Lease) slot(column, slot int) mem.Array {
	return l.slots[column].Sub(slot*l.fragmentSize(column), (slot+1)*l.fragmentSize(column))
}

// load queues the copy of what a slot lacks of a fragment, on the second stream.
func (l *Lease) load(load plan.Load, skipTargets bool) {
	held := new([columns]part) // A staging buffer is never trusted to hold anything.
	if load.Slot < len(l.held) {
		held = &l.held[load.Slot]
	}
	for i, column := range l.rows.columns() {
		wanted := part{column, load.Fragment}
		if column == nil || held[i] == wanted || i == targets && skipTargets {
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
