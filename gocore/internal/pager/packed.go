package pager

import (
	"math/bits"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/plan"
)

// packedColumn holds targets in fewer bits, since streaming is bound by the link to the host. The
// format is described in cuda/ops/packed.cu.
type packedColumn struct {
	streamed  int // arcs, before it was packed
	tried     bool
	shift     int        // of the fragments that were packed
	fragments [][]uint32 // nil for one that was resident, or that packing would not shrink
	pin       *gpu.Pin
}

func (p *packedColumn) close() {
	if p.pin != nil {
		p.pin.Release()
	}
}

// packIfOftenStreamed packs the held targets once they have been streamed several times, as they
// are by an algorithm that goes over all arcs again and again. If memory is short they stay as they are.
func (l *Lease) packIfOftenStreamed() {
	column := l.rows.Targets
	p := &column.packed
	if p.tried || column.pin == nil || p.streamed < 4*column.host.Len() {
		return
	}
	p.tried, p.shift = true, l.region.Shift
	all, mask := mem.Slice[uint32](column.host), l.targetMask()
	targetsOf := func(fragment int) []uint32 {
		first, limit := l.region.Span(fragment)
		return all[min(first, len(all)):min(limit, len(all))]
	}
	sizes, total := make([]int, l.region.Fragments()), 0
	l.call.For(len(sizes), 1, func(_, fragment, _ int) {
		if l.region.SlotOf(fragment) == plan.None {
			if size := pack(nil, targetsOf(fragment), mask); size < len(targetsOf(fragment))*7/8 {
				sizes[fragment] = size
			}
		}
	})
	for _, size := range sizes {
		total += size
	}
	if total == 0 || mem.Afford(2*4*total) != nil {
		return
	}
	words, fragments := engine.Make[uint32](l.call, total), make([][]uint32, len(sizes))
	for fragment, rest := 0, words; fragment < len(sizes); fragment++ {
		if size := sizes[fragment]; size > 0 {
			fragments[fragment], rest = rest[:size], rest[size:]
		}
	}
	l.call.For(len(sizes), 1, func(_, fragment, _ int) {
		if fragments[fragment] != nil {
			pack(fragments[fragment], targetsOf(fragment), mask)
		}
	})
	if p.tried = l.call.Err() == nil; p.tried {
		if p.pin, _ = l.arena.GPU().Pin(mem.AsBytes(words)); p.pin != nil {
			p.fragments = fragments
		}
	}
}

// targetMask has as many bits as the highest vertex.
func (l *Lease) targetMask() uint32 { return 1<<bits.Len(uint(l.rows.Offsets.host.Len()-2)) - 1 }

// pack returns the number of words that some targets take, and writes them unless to is nil.
func pack(to, targets []uint32, mask uint32) (size int) {
	const group, groupsInRun = 32, cuda.PackedRun / 32
	runs := (len(targets) + cuda.PackedRun - 1) / cuda.PackedRun
	size = runs
	for run := range runs {
		widths, previous := size, uint32(0)
		if size += groupsInRun / 4; to != nil {
			to[run] = uint32(widths)
		}
		for g := range groupsInRun {
			var steps [group]uint32
			used, first := uint32(0), min(run*cuda.PackedRun+g*group, len(targets))
			for i, target := range targets[first:min(first+group, len(targets))] {
				steps[i], previous = (target-previous)&mask, target
				used |= steps[i]
			}
			width := bits.Len32(used)
			if to != nil {
				to[widths+g/4] |= uint32(width) << (8 * (g % 4))
				packGroup(to[size:size+width], &steps, width)
			}
			size += width
		}
	}
	return size
}

func packGroup(to []uint32, values *[32]uint32, width int) {
	pending, count, written := uint64(0), 0, 0
	for _, value := range values {
		pending |= uint64(value) << count
		if count += width; count >= 32 {
			to[written], pending, count, written = uint32(pending), pending>>32, count-32, written+1
		}
	}
}

// packedBuffer returns a load's packed targets and where they land on the GPU, or nil if they are
// sent as they are. Each staging slot has such a buffer, in what the call leaves of the workspace.
func (l *Lease) packedBuffer(load plan.Load) (packed []uint32, buffer mem.Array) {
	p, size := &l.rows.Targets.packed, l.fragmentSize(targets)
	first := l.taken + (load.Slot-l.region.StaticSlots)*size
	if load.Fragment >= len(p.fragments) || p.shift != l.region.Shift || load.Slot < l.region.StaticSlots || first+size > l.room.Len()-l.current.bytes() {
		return nil, buffer
	}
	return p.fragments[load.Fragment], l.room.Sub(first, first+size)
}

// sendPacked queues the copy of a load's packed targets, and reports whether there are any.
func (l *Lease) sendPacked(load plan.Load) bool {
	packed, buffer := l.packedBuffer(load)
	if packed == nil {
		l.rows.Targets.packed.streamed += 1 << l.region.Shift
		return false
	}
	l.upload(buffer, mem.AsBytes(packed), true)
	return true
}

// unpack queues the expansion of what sendPacked has sent.
func (l *Lease) unpack(load plan.Load) {
	if packed, buffer := l.packedBuffer(load); packed != nil {
		runs := int(packed[0]) // The first run begins just after the list of all runs.
		engine.Launch(l.call, cuda.Unpack, 32*runs, cuda.UnpackArgs{
			Packed: engine.Ptr[uint32](buffer), Runs: int32(runs), Mask: l.targetMask(), Targets: engine.Ptr[int32](l.slot(targets, load.Slot)),
		})
	}
}
