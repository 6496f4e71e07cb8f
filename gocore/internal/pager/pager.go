// Package pager serves kernels the arcs of a graph that stays on the host, within one allocation of
// GPU memory. It carries out what package plan decides, and cuda/ops/paging.cuh is its other half.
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
	// Workspace is the most that one call takes with Lease.Array, and Results what it takes from
	// the pool.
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
	progress  [cuda.ProgressBytes]byte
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
type Pager struct {
	arena  mem.Array
	free   chan struct{} // holds a token while no call has the pager
	forced force.Paging
	region *plan.Region

	table, demand, traffic, progress mem.Array
	offsets, workspace               mem.Array
	slots                            [columns]mem.Array

	bounce      bounceBuffers
	batch       batch
	heldOffsets *Column
	held        [][columns]part // by static slot
}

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
			"memory_limit is %d, but the graph's %d vertices need at least %d bytes", limit, shape.Vertices, needs.Least())
	}
	p := &Pager{
		arena: c.NewGPU(mem.Uint8, needs.Allocation(layout)), free: make(chan struct{}, 1),
		forced: forced, held: make([][columns]part, layout.StaticSlots),
	}
	if err := c.Err(); err != nil {
		return nil, err
	}
	p.region = plan.NewRegion(layout, plan.Policy{Strategy: strategy, Replace: !p.forced.NoReplacement})

	var sizes control
	rest, arcs := p.arena, layout.Slots()<<layout.Shift
	for column, size := range [columns]int{4 * arcs, shape.WeightSize * arcs, arcs / 8} {
		p.slots[column] = cut(&rest, size)
	}
	p.table, p.demand = cut(&rest, int(unsafe.Sizeof(sizes.fragments))), cut(&rest, int(unsafe.Sizeof(sizes.demand)))
	p.traffic, p.progress = cut(&rest, int(unsafe.Sizeof(sizes.traffic))), cut(&rest, len(sizes.progress))
	p.offsets = cut(&rest, 8*(shape.Vertices+1))
	p.workspace = rest
	p.free <- struct{}{}
	return p, nil
}

// cut takes bytes from the front of an array.
func cut(rest *mem.Array, size int) mem.Array {
	if size > rest.Len() {
		panic("the pager's memory is too small")
	}
	front := rest.Sub(0, size).Borrowed()
	*rest = rest.Sub(min((size+Alignment-1)/Alignment*Alignment, rest.Len()), rest.Len())
	return front
}

// Memory returns the one allocation.
func (p *Pager) Memory() mem.Array { return p.arena }

// Close frees all memory. No call may be using it.
func (p *Pager) Close() {
	p.arena.Close()
	p.bounce.close()
}

// ResidentShare returns the part of the arcs that the static region holds.
func (p *Pager) ResidentShare() float64 { return p.region.Share() }

// Column is a host array that a pager reads.
type Column struct {
	host mem.Array
	pin  *gpu.Pin // nil if the GPU cannot read it in place
}

// Column page-locks an array where it is, if that is of use and possible. An absent array gives nil.
func (p *Pager) Column(host mem.Array) *Column {
	if !host.Present() {
		return nil
	}
	column := &Column{host: host}
	wanted := host.Len() > 0 && !p.region.Complete() && p.forced.Strategy != force.Gather && p.forced.Strategy != force.Unpinned
	// A file may be larger than the host's memory, and the driver has been seen to hang on locking one.
	if wanted && !host.InMappedFile() {
		column.pin, _ = p.arena.GPU().Pin(host.Bytes()) // Without a pin, arcs are staged.
	}
	return column
}

// Close unlocks the array. No call may be using it.
func (c *Column) Close() {
	if c != nil && c.pin != nil {
		c.pin.Release()
		c.pin = nil
	}
}

// Rows are a graph's columns. Weights and Mask may be nil.
type Rows struct{ Offsets, Targets, Weights, Mask *Column }

func (r Rows) columns() [columns]*Column { return [columns]*Column{r.Targets, r.Weights, r.Mask} }
