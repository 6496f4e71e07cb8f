// Package pager runs kernels on an out-of-core graph. The arcs stay on the host, and the pager
// copies those that a step needs into one fixed allocation of GPU memory. Package plan decides what
// to copy, and cuda/ops/paged_arcs.cuh has the kernels' side.
package pager

import (
	"unsafe"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/plan"
	"github.com/trackgraph/trackgraph/internal/force"
)

// Shape is what decides a pager's memory. Sizes are in bytes.
type Shape struct {
	Vertices, Arcs int
	WeightSize     int
	// Workspace is what a call can take with Lease.Array before it costs resident arcs. Results is
	// what it takes from the pool.
	Workspace, Results int
}

// Alignment is the most by which each array in the workspace is padded.
const Alignment = 256

// control is the pager's own small state on the GPU.
type control struct {
	// The last entry serves the gathered arcs.
	fragments [cuda.MaxFragments + 1]cuda.Fragment
	demand    [cuda.MaxFragments]cuda.Demand
	traffic   cuda.Traffic
	saved     [cuda.SavedBytes]byte
}

func (s Shape) needs() plan.Needs {
	fixed := int(unsafe.Sizeof(control{})) + 8*(s.Vertices+1) + s.Workspace + 8*Alignment
	return plan.Needs{Arcs: s.Arcs, ArcSize: 4 + s.WeightSize, Fixed: fixed, Results: s.Results}
}

// Least returns the lowest memory limit that will do.
func (s Shape) Least() int { return s.needs().Least() }

// The arrays that are cut into fragments.
const (
	targets = iota
	weights
	mask
	columns
)

// part is what a slot holds of one column.
type part struct {
	column   *Column
	fragment int
}

// Pager is the GPU memory of a graph and its views. It serves one call at a time.
//
// Its one allocation holds the control state, the offsets, the workspace and the slots for
// fragments, in that order. The workspace may grow into the slots.
type Pager struct {
	arena  mem.Array
	free   chan struct{} // holds a token while no call has the pager
	forced force.Paging
	policy plan.Policy
	limit  int

	table, demand, traffic, saved mem.Array
	offsets                       mem.Array
	room                          mem.Array // for the workspace and the slots

	usual, current arrangement
	region         *plan.Region // nil while the slots hold nothing of use
	slots          [columns]mem.Array

	bounce      bounceBuffers
	batch       batch
	heldOffsets *Column
	held        [][columns]part // by static slot
}

// arrangement is one way of dividing the end of the pager's memory into slots.
type arrangement struct {
	plan.Layout
	weightSize int
}

func (a arrangement) columnSizes() [columns]int {
	arcs := a.Slots() << a.Shift
	return [columns]int{4 * arcs, a.weightSize * arcs, arcs / 8}
}

func (a arrangement) bytes() (total int) {
	for _, size := range a.columnSizes() {
		total += aligned(size)
	}
	return total
}

func aligned(bytes int) int { return (bytes + Alignment - 1) / Alignment * Alignment }

var strategies = map[force.Strategy]plan.Strategy{
	force.Chosen: plan.Cheaper, force.Unpinned: plan.Cheaper, force.Direct: plan.Pick, force.Gather: plan.Pick, force.Stream: plan.Stream,
}

// New takes the pager's memory from the call's GPU. It is the call's until the call succeeds.
func New(c *engine.Call, shape Shape, limit int) (*Pager, error) {
	needs, forced := shape.needs(), force.From(c.Context())
	needs.Missing = forced.Missing
	strategy, known := strategies[forced.Strategy]
	if !known {
		return nil, fault.Value("there is no strategy %q", forced.Strategy)
	}
	layout, fits := needs.Split(limit)
	if !fits {
		return nil, fault.New(gocore.ErrOutOfMemory,
			"%s is %d, but the graph's %d vertices need at least %d bytes", fault.Field("memoryLimit"), limit, shape.Vertices, needs.Least())
	}
	p := &Pager{
		arena: c.NewGPU(mem.Uint8, needs.Allocation(layout)), free: make(chan struct{}, 1), forced: forced, limit: limit,
		policy: plan.Policy{Strategy: strategy, Replace: !forced.NoReplacement}, usual: arrangement{layout, shape.WeightSize},
	}
	if err := c.Err(); err != nil {
		return nil, err
	}
	var sizes control
	rest := p.arena.Sub(0, p.arena.Len()/Alignment*Alignment)
	p.table, p.demand = cut(&rest, int(unsafe.Sizeof(sizes.fragments))), cut(&rest, int(unsafe.Sizeof(sizes.demand)))
	p.traffic, p.saved = cut(&rest, int(unsafe.Sizeof(sizes.traffic))), cut(&rest, len(sizes.saved))
	p.offsets = cut(&rest, 8*(shape.Vertices+1))
	p.room = rest
	p.free <- struct{}{}
	return p, nil
}

// arrange divides the end of the memory into slots, unless it is already divided in that way.
func (p *Pager) arrange(wanted arrangement) {
	if p.region != nil && p.current == wanted {
		return
	}
	p.current, p.region, p.held = wanted, plan.NewRegion(wanted.Layout, p.policy), make([][columns]part, wanted.StaticSlots)
	rest := p.room.Sub(p.room.Len()-wanted.bytes(), p.room.Len())
	for column, size := range wanted.columnSizes() {
		p.slots[column] = cut(&rest, size)
	}
}

// cut takes bytes from the front of an array.
func cut(rest *mem.Array, size int) mem.Array {
	front := rest.Sub(0, size).Borrowed()
	*rest = rest.Sub(aligned(size), rest.Len())
	return front
}

// Memory returns the one allocation.
func (p *Pager) Memory() mem.Array { return p.arena }

// Close frees all memory. No call may be using it.
func (p *Pager) Close() {
	p.arena.Close()
	p.bounce.close()
}

// UsualShare returns the part of the graph's own arcs that is resident, unless a call needs the room.
func (p *Pager) UsualShare() float64 { return p.usual.Share() }

// Column is a host array that a pager reads.
type Column struct {
	host   mem.Array
	pin    *gpu.Pin     // nil if the GPU cannot read it in place
	tried  bool         // to page-lock it
	packed packedColumn // only of targets
}

// NewColumn returns a handle on a host array, by which the pager knows what it holds.
func NewColumn(host mem.Array) *Column { return &Column{host: host} }

// lock page-locks a column where it is, if that is possible.
func (p *Pager) lock(column *Column) {
	if column == nil || column.tried || p.forced.Strategy == force.Gather || p.forced.Strategy == force.Unpinned {
		return
	}
	// A file may be larger than the host's memory, and the driver has been seen to hang on locking one.
	if column.tried = true; column.host.Len() > 0 && !column.host.InMappedFile() {
		column.pin, _ = p.arena.GPU().Pin(column.host.Bytes()) // Without a pin, arcs are staged.
	}
}

// Close unlocks the array. No call may be using it.
func (c *Column) Close() {
	if c != nil && c.pin != nil {
		c.pin.Release()
		c.pin = nil
		c.packed.close()
	}
}

// Rows are a graph's columns. Weights and Mask may be nil, and so may Targets if no arc is read.
type Rows struct{ Offsets, Targets, Weights, Mask *Column }

func (r Rows) columns() [columns]*Column { return [columns]*Column{r.Targets, r.Weights, r.Mask} }

func (r Rows) arcs() int {
	if r.Targets == nil {
		return 0
	}
	return r.Targets.host.Len()
}
