package pager

import (
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/plan"
	"github.com/trackgraph/trackgraph/internal/force"
)

// Run takes a kernel through its stages, on the rows that are held, and returns its last report.
// Launch must queue the kernel with the Paging that it is given.
func Run[Report any](l *Lease, launch func(cuda.Paging)) (report Report) {
	c := l.call
	if c.Err() != nil {
		return report
	}
	paging := cuda.Paging{
		Stage: cuda.StageRun, PauseFrom: l.pauseFrom(), PieceCost: int32(l.picking().PieceCost),
		ResidentShare: float32(l.region.Share()), AllReadable: l.direct() || l.region.Complete(), Saved: engine.Ptr[byte](l.saved),
		Table: cuda.FragmentTable{
			Fragments: engine.Ptr[cuda.Fragment](l.table), Shift: int32(l.region.Shift), LimitArc: math.MaxInt64,
			Demand: engine.Ptr[cuda.Demand](l.demand), Traffic: engine.Ptr[cuda.Traffic](l.traffic),
		},
	}
	l.region.ForgetVisits()
	c.Fill(l.traffic, 0)
	for ; ; paging.Stage = cuda.StageResume {
		c.Fill(l.demand, 0)
		l.setTable(nil)
		launch(paging)
		list, outcome := engine.Await[cuda.Listed](c)
		if outcome != cuda.OutcomePaused {
			report, _ = engine.Await[Report](c)
			l.countTraffic()
			return report
		}
		turn := paging
		turn.Stage, turn.Turn = cuda.StageTurn, list
		l.serveStep(turn, launch)
	}
}

// direct reports whether kernels can read the held rows from the host.
func (l *Lease) direct() bool {
	held := l.rows.columns()
	return !slices.ContainsFunc(held[:], func(c *Column) bool { return c != nil && c.pin == nil })
}

// picking describes how single rows of those held are fetched. The figures are an H200's, on PCIe 5.
func (l *Lease) picking() plan.Picking {
	// Scattered reads of the host take 2 ns each within this many bytes, and 16 ns within 2 GB, since
	// the GPU caches the translation of only so many addresses.
	const directReach = 256 << 20
	if !l.direct() {
		return plan.Picking{PieceCost: 256, Reach: cuda.MaxFragments}
	}
	fragmentSize := l.bytesOf(1 << l.region.Shift)
	return plan.Picking{PieceCost: 32, Reach: max(directReach/max(fragmentSize, 1), 1)}
}

// bytesOf returns the size of some arcs in the held columns.
func (l *Lease) bytesOf(arcs int) (bytes int) {
	for i, column := range l.rows.columns() {
		if column != nil && l.region.Slots() > 0 {
			bitsPerArc := 8 * l.fragmentSize(i) >> l.region.Shift
			bytes += arcs * bitsPerArc / 8
		}
	}
	return bytes
}

// pauseFrom is the number of pieces below which a step needs no plan, if it can read them.
func (l *Lease) pauseFrom() uint32 {
	const worthAPause = 1 << 13
	switch {
	case l.region.Complete():
		return math.MaxUint32
	case l.forced.Strategy == force.Stream:
		return 1
	default:
		return uint32(min(worthAPause, l.region.Arcs/cuda.PieceArcs))
	}
}

// serveStep brings the fragments that a paused step wants, and launches the kernel for each turn.
func (l *Lease) serveStep(paging cuda.Paging, launch func(cuda.Paging)) {
	c := l.call
	demand := make([]cuda.Demand, cuda.MaxFragments)
	if c.Download(mem.AsBytes(demand), l.demand.Address()); c.Err() != nil {
		return
	}
	it := l.region.Plan(demand, l.picking())
	l.setTable(it.Turns)
	l.packIfOftenStreamed()
	loadAside := func(turn int) {
		for i := 0; turn < len(it.Turns) && i < len(it.Turns[turn].Loads); i++ {
			load := it.Turns[turn].Loads[i]
			l.load(load, l.sendPacked(load))
		}
	}
	loadAside(0)
	queued := 0
	for i, turn := range it.Turns {
		// This turn must wait for its loads. The next turn's loads must wait for the turn before this
		// one, whose staging buffer they reuse.
		l.uploader.Meet()
		for _, load := range turn.Loads {
			l.unpack(load)
		}
		paging.Table.FirstArc, paging.Table.LimitArc = int64(turn.First)<<l.region.Shift, int64(turn.Limit)<<l.region.Shift
		launch(paging)
		loadAside(i + 1)
		// Queueing little ahead lets a cancelled call end soon.
		if queued += turn.Cost; queued >= plan.LongestTurn {
			c.Wait()
			queued = 0
		}
	}
	if len(it.Picked) > 0 && !l.direct() {
		l.gather(paging, it.Picked, launch)
	}
}

// setTable tells the kernels where each fragment is, once some turns' loads have been done.
func (l *Lease) setTable(turns []plan.Turn) {
	table, direct := make([]cuda.Fragment, l.region.Fragments()), l.direct()
	for fragment := range table {
		if slot := l.region.SlotOf(fragment); slot != plan.None {
			table[fragment] = l.inSlot(fragment, slot)
		} else if direct {
			table[fragment] = l.entry(func(_ int, column *Column) uintptr { return column.pin.Address })
			table[fragment].OnHost = true
		}
	}
	for _, turn := range turns {
		for _, load := range turn.Loads {
			table[load.Fragment] = l.inSlot(load.Fragment, load.Slot)
		}
	}
	l.call.Upload(l.table, mem.AsBytes(table))
}

// inSlot returns a fragment's entry. Its pointers are moved back by the fragment's start, so that
// an arc's place in the whole graph indexes them.
func (l *Lease) inSlot(fragment, slot int) cuda.Fragment {
	return l.entry(func(i int, _ *Column) uintptr { return l.slot(i, slot).Address() - uintptr(fragment*l.fragmentSize(i)) })
}

func (l *Lease) entry(address func(i int, column *Column) uintptr) cuda.Fragment {
	var at [columns]uintptr
	for i, column := range l.rows.columns() {
		if column != nil {
			at[i] = address(i, column)
		}
	}
	return cuda.Fragment{
		Targets: cuda.Ptr[int32](at[targets]), Weights: cuda.Ptr[byte](at[weights]), Mask: cuda.Ptr[uint64](at[mask]), Readable: true,
	}
}

// countTraffic adds what the kernel counted.
func (l *Lease) countTraffic() {
	traffic := make([]cuda.Traffic, 1)
	l.call.Download(mem.AsBytes(traffic), l.traffic.Address())
	l.Steps, l.Bytes = l.Steps+int(traffic[0].Steps), l.Bytes+l.bytesOf(int(traffic[0].DirectArcs))
}
