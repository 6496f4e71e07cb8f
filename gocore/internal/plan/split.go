// Package plan makes the decisions for a graph that does not fit the GPU: how memory is split, and
// how each iteration gets its arcs. It never touches a GPU.
package plan

import (
	"math/bits"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
)

// Needs says what a graph asks of GPU memory. Sizes are in bytes.
type Needs struct {
	Arcs int
	// ArcSize is that of a target and a weight. Each arc also has room for a bit of a mask.
	ArcSize int
	// Fixed is the per-vertex state, which shares one allocation with the arcs.
	Fixed int
	// Results is what the results of one call take from the pool.
	Results int
	// Missing is the least share of the arcs that must not be resident.
	Missing float64
}

// Layout divides the arcs into fragments, and their memory into slots that hold one each. The
// static region's slots come first, and then those of two staging buffers.
type Layout struct {
	Arcs                   int
	Shift                  int // a fragment has 1 << Shift arcs
	StaticSlots, BufferLen int
}

// Fragments returns their number. Only the last may be short.
func (l Layout) Fragments() int { return (l.Arcs + 1<<l.Shift - 1) >> l.Shift }

// Span returns a fragment's arcs.
func (l Layout) Span(fragment int) (first, limit int) {
	return fragment << l.Shift, min((fragment+1)<<l.Shift, l.Arcs)
}

// Slots returns their number, with the staging buffers'.
func (l Layout) Slots() int { return l.StaticSlots + 2*l.BufferLen }

// Complete reports whether all arcs are resident.
func (l Layout) Complete() bool { return l.StaticSlots == l.Fragments() }

// Share returns the resident part of the arcs.
func (l Layout) Share() float64 {
	if l.Complete() {
		return 1
	}
	return float64(l.StaticSlots<<l.Shift) / float64(l.Arcs)
}

// layout gives the staging buffers their due, and the static region the other slots.
func (n Needs) layout(slots int) Layout {
	// Each turn goes through the iteration's whole list, so a pass should not have many more.
	const turnsInAPass = 64
	longest := max((n.Arcs+cuda.MaxFragments-1)/cuda.MaxFragments, cuda.PieceArcs)
	l := Layout{Arcs: n.Arcs, Shift: bits.Len(uint(longest - 1))}
	if l.StaticSlots = l.Fragments(); slots < l.Fragments() {
		widest := (l.Fragments() + turnsInAPass - 1) / turnsInAPass
		l.BufferLen, l.StaticSlots = min(slots/2, widest), max(slots-2*widest, 0)
	}
	return l
}

// Allocation returns the size of the one allocation that a layout takes.
func (n Needs) Allocation(l Layout) int {
	arcs := l.Slots() << l.Shift
	return n.Fixed + arcs*n.ArcSize + arcs/8
}

func (n Needs) total(l Layout) int { return gpu.BlockSize(n.Allocation(l)) + n.Results }

// Least returns the lowest limit that Split accepts.
func (n Needs) Least() int { return n.total(n.layout(2)) }

// Split returns the layout that keeps the most arcs resident within a limit.
func (n Needs) Split(limit int) (l Layout, fits bool) {
	return n.Largest(func(l Layout) bool { return n.total(l) <= limit })
}

// Largest returns the layout with most slots that is accepted. If none is, it returns the smallest.
func (n Needs) Largest(accept func(Layout) bool) (l Layout, accepted bool) {
	for slots := cuda.MaxFragments; slots >= 2; slots-- {
		if l = n.layout(slots); accept(l) && (l.Share() <= 1-n.Missing || slots == 2) {
			return l, true
		}
	}
	return l, false
}
