package graph

import (
	"math"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// tally is kept for each piece of the vertices, so the totals do not depend on the threads.
type tally struct{ change, dangling float64 }

type hostWalk[Real float32 | float64] struct {
	in      hostRows // whose targets are slots
	slots   []int32  // where each vertex's share is kept, or nil for its position
	alpha   float64
	restart []float64 // or nil for a uniform one

	ranks        []Real
	portions     []Real // of a vertex's rank that goes along one unit of weight
	shares, next []Real // rank times portion
}

func walkOnCPU[Real float32 | float64](c *engine.Call, p walk, ranks []Real) (iterations int, converged bool) {
	out, pieces := p.out.onHost(c), make([]tally, len(ranks)/vertexGrain+1)
	w := &hostWalk[Real]{
		in: *p.in.onHost(c), alpha: p.Alpha, restart: mem.Slice[float64](p.restart), ranks: ranks,
		portions: engine.Temporary[Real](c, len(ranks)),
		shares:   engine.Temporary[Real](c, len(ranks)), next: engine.Temporary[Real](c, len(ranks)),
	}
	const iterationsThatRepayGrouping = 4
	if p.MaxIterations >= iterationsThatRepayGrouping {
		w.slots, w.in.targets = groupHubs(c, out, w.in.targets)
	}
	room := engine.Temporary[Real](c, min(c.Threads(), len(pieces))*min(vertexGrain, len(ranks)))
	sweep := func(rank func(first int, fresh []Real)) (total tally) {
		c.For(len(ranks), vertexGrain, func(worker, first, limit int) {
			fresh := room[worker*vertexGrain:][:limit-first]
			rank(first, fresh)
			pieces[first/vertexGrain] = w.publish(first, fresh)
		})
		w.shares, w.next = w.next, w.shares
		for _, piece := range pieces {
			total = tally{total.change + piece.change, total.dangling + piece.dangling}
		}
		return total
	}

	last := sweep(func(first int, fresh []Real) { w.start(out, first, fresh) })
	for ; iterations < p.MaxIterations && !converged && c.Err() == nil; iterations++ {
		restarting := 1 - p.Alpha + p.Alpha*last.dangling
		last = sweep(func(first int, fresh []Real) { w.pull(restarting, first, fresh) })
		converged = last.change < p.Tolerance
	}
	return iterations, converged
}

// start gives even ranks to the vertices from first on, and works out their portions.
func (w *hostWalk[Real]) start(out *hostRows, first int, ranks []Real) {
	for i := range ranks {
		ranks[i] = Real(1 / float64(len(w.ranks)))
		if weight := out.outflow(first + i); weight > 0 {
			w.portions[first+i] = Real(1 / weight)
		}
	}
}

// pull works out the next ranks of the vertices from first on.
func (w *hostWalk[Real]) pull(restarting float64, first int, ranks []Real) {
	uniform := 0.0
	if w.restart == nil {
		uniform = restarting / float64(len(w.ranks))
	}
	if w.in.plain() {
		pullPlain(ranks, w.in.offsets[first:], w.in.targets, w.shares, w.alpha, uniform)
	} else {
		for i := range ranks {
			ranks[i] = Real(w.alpha*inflow(&w.in, first+i, w.shares) + uniform)
		}
	}
	if w.restart != nil {
		for i := range ranks {
			ranks[i] += Real(restarting * w.restart[first+i])
		}
	}
}

// publish stores new ranks and their shares, and uses up its argument.
func (w *hostWalk[Real]) publish(first int, fresh []Real) (t tally) {
	ranks, portions, shares := w.ranks[first:][:len(fresh)], w.portions[first:][:len(fresh)], fresh
	if w.slots == nil {
		shares = w.next[first:]
	}
	shares = shares[:len(fresh)]
	for i, rank := range fresh {
		portion := portions[i]
		t.change += math.Abs(float64(ranks[i] - rank))
		ranks[i], shares[i] = rank, rank*portion
		if portion <= 0 {
			t.dangling += float64(rank)
		}
	}
	if w.slots != nil {
		for i, slot := range w.slots[first:][:len(shares)] {
			w.next[slot] = shares[i]
		}
	}
	return t
}

func (r *hostRows) plain() bool { return r.mask == nil && r.weights.kind == mem.Absent }

func (r *hostRows) outflow(vertex int) (weight float64) {
	if r.plain() {
		return float64(r.offsets[vertex+1] - r.offsets[vertex])
	}
	for arc := r.offsets[vertex]; arc < r.offsets[vertex+1]; arc++ {
		if r.keeps(arc) {
			weight += r.weights.at(arc)
		}
	}
	return weight
}

// inflow sums the shares that reach a vertex.
func inflow[Real float32 | float64](r *hostRows, vertex int, shares []Real) (sum float64) {
	for arc := r.offsets[vertex]; arc < r.offsets[vertex+1]; arc++ {
		if r.keeps(arc) {
			sum += float64(shares[r.targets[arc]]) * r.weights.at(arc)
		}
	}
	return sum
}

// pullPlain is pull without weights or a mask. It adds four shares before it widens them, and is a
// function of its own so that all its variables fit the registers.
//
//go:noinline
func pullPlain[Real float32 | float64](ranks []Real, offsets []int64, sources []int32, shares []Real, alpha, uniform float64) {
	arc := offsets[0]
	for i, end := range offsets[1:][:len(ranks)] {
		sum := 0.0
		for ; arc+4 <= end; arc += 4 {
			four := (*[4]int32)(sources[arc : arc+4])
			sum += float64((shares[four[0]] + shares[four[1]]) + (shares[four[2]] + shares[four[3]]))
		}
		for ; arc < end; arc++ {
			sum += float64(shares[sources[arc]])
		}
		ranks[i] = Real(alpha*sum + uniform)
	}
}
