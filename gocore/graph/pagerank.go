package graph

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// AsNeeded is the MaxIterations that lets an algorithm run until it has converged.
const AsNeeded = math.MinInt

// PageRankOptions are the settings of PageRank.
type PageRankOptions struct {
	// Alpha is the chance of following an edge rather than restarting. The default is 0.85.
	Alpha float64
	// Tolerance ends the iteration once the summed absolute change is below it. The default is 1e-6.
	// With 0, exactly MaxIterations are run.
	Tolerance float64
	// MaxIterations is AsNeeded by default. It is an error to reach it before a positive Tolerance.
	// AsNeeded stands for 100 if Tolerance is 0, and for 10,000 if Alpha is 1.
	MaxIterations int
	// Weighted follows edges in proportion to their weights, if they have any. It is true by default.
	Weighted bool
	// Personalization, if present, holds each vertex's weight as a place to restart.
	Personalization array.Array
	// Float64 asks for float64 ranks rather than float32.
	Float64 bool
	// Start, if present, is the first guess of the ranks. It need not sum to 1.
	Start array.Array
	// Dangling, if present, holds each vertex's weight as a place to go from a vertex without
	// outgoing edges. Otherwise such a walk restarts.
	Dangling array.Array
	// KeepZeros uses every field as it is. Otherwise a field that is zero or false gets its default.
	KeepZeros bool
}

// DefaultPageRankOptions returns the usual damping of 0.85.
func DefaultPageRankOptions() PageRankOptions {
	return PageRankOptions{Alpha: 0.85, Tolerance: 1e-6, MaxIterations: AsNeeded, Weighted: true, KeepZeros: true}
}

func (o PageRankOptions) check(t *csr.Traversal, g *Graph) error {
	switch {
	case !(o.Alpha >= 0 && o.Alpha <= 1):
		return fault.Value("{Alpha} is %v, but must be between 0 and 1", o.Alpha)
	case !(o.Tolerance >= 0):
		return fault.Value("{Tolerance} is %v, but must not be negative", o.Tolerance)
	case o.MaxIterations < 0 && o.MaxIterations != AsNeeded:
		return fault.Value("{PageRankOptions.MaxIterations} is %d, but must not be negative", o.MaxIterations)
	case o.Weighted:
		return g.checkProportions(t)
	}
	return nil
}

// IterationLimit returns the most iterations that PageRank will run, and whether that many are sure
// to reach the Tolerance. The first iteration changes the ranks by at most 2, and each further one
// by at most Alpha times as much as the one before. Any change beyond that is only rounding.
func (o PageRankOptions) IterationLimit() (limit int, suffices bool) {
	o = defaults.Fill(o, DefaultPageRankOptions())
	const most = engine.MaxLength - 1
	needed := math.Inf(1)
	if o.Tolerance > 0 && o.Alpha < 1 {
		needed = 2 + math.Floor((math.Log(min(o.Tolerance, 1))-math.Ln2)/math.Log(o.Alpha))
	}
	switch limit = min(o.MaxIterations, most); {
	case limit != AsNeeded:
	case o.Tolerance == 0:
		limit = 100
	case o.Alpha == 1:
		limit = 10_000
	default:
		limit = most
	}
	if needed <= float64(limit) {
		return int(needed), true
	}
	return limit, false
}

// Ranks is the result of PageRank.
type Ranks struct {
	// Ranks sum to 1.
	Ranks      array.Array
	Iterations int
	// Converged is false only if the Tolerance is 0.
	Converged bool
	// Device names where the call ran.
	Device string
	// Transfers says what was copied to the GPU. It is nil unless the graph is paged.
	Transfers *Transfers
}

// Close frees the ranks, if they hold GPU or allocator memory.
func (r Ranks) Close() { r.Ranks.Close() }

// Values returns the ranks on the host.
func (r Ranks) Values() ([]float64, error) { return asFloat64(r.Ranks) }

// PageRank ranks vertices as NetworkX defines it: the rank of a vertex without outgoing edges is
// spread like a restart.
//
// A vertex's share is its rank over its outgoing weight. In each iteration every vertex sums the
// shares of the vertices that point to it, so no two threads write to the same place. Devices differ
// only by their rounding. A large graph with hubs is first renumbered, so that the shares that are
// read most lie together, and keeps that copy of its rows.
func PageRank(ctx context.Context, dev *device.Device, g *Graph, options PageRankOptions) (Ranks, error) {
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Ranks, error) {
		options, suffices := defaults.Fill(options, DefaultPageRankOptions()), false
		if err := options.check(t, g); err != nil {
			return Ranks{}, err
		}
		options.MaxIterations, suffices = options.IterationLimit()
		w, found := newWalk(t, g, options), Ranks{Converged: true, Device: t.Where()}
		switch {
		case t.Err() != nil || g.NumVertices() == 0:
		case t.OnGPU():
			found.Iterations, found.Converged = w.onGPU(t)
		case w.ranks.Type() == mem.Float32:
			found.Iterations, found.Converged = walkOnCPU[float32](t, w)
		default:
			found.Iterations, found.Converged = walkOnCPU[float64](t, w)
		}
		if found.Converged = found.Converged || suffices; !found.Converged && options.Tolerance > 0 && t.Err() == nil {
			return Ranks{}, fault.Value("PageRank did not reach a {Tolerance} of %v in %d iterations; raise {PageRankOptions.MaxIterations}, "+
				"or pass {Tolerance: 0} for the ranks after exactly that many", options.Tolerance, found.Iterations)
		}
		if !options.Float64 {
			w.ranks = t.Input("", w.ranks, mem.Float32)
		}
		found.Ranks, found.Transfers = result(t.Call, w.renumbering.ByPosition(t.Call, w.ranks)), transfers(t)
		return found, nil
	})
}

// walk is a PageRank problem. Its vertices are numbered by slot.
type walk struct {
	PageRankOptions
	puller
	restart, start, dangling mem.Array // float64 that sum to 1, or absent
	ranks, outgoing          mem.Array // both float32 or both float64
}

func newWalk(t *csr.Traversal, g *Graph, options PageRankOptions) walk {
	n, out := g.NumVertices(), g.rows.Out()
	w := walk{PageRankOptions: options, puller: g.newPuller(t, In, options.Weighted, options.MaxIterations)}
	bySlot := func(name fault.Field, weights array.Array) mem.Array {
		return w.renumbering.BySlot(t.Call, distribution(t.Call, name, weights, n))
	}
	w.restart, w.start, w.dangling = bySlot("Personalization", options.Personalization), bySlot("Start", options.Start), bySlot("Dangling", options.Dangling)
	if !w.rows.Weights.Present() {
		out = out.Unweighted()
	}
	// Rare options use the code for float64. So does a tolerance that float32 could miss, as its
	// rounding adds up over about 1/(1-Alpha) iterations.
	precision, isFine := mem.Float32, options.Tolerance > 0 && options.Tolerance*(1-options.Alpha) < 0x1p-24
	if options.Float64 || isFine || !w.allowsFloat32 || w.dangling.Present() {
		precision = mem.Float64
	}
	w.ranks, w.outgoing = t.New(precision, n), t.Scratch(precision, n)
	t.RowWeights(out, w.weightScale, w.outgoing)
	w.outgoing = w.renumbering.BySlot(t.Call, w.outgoing)
	return w
}

// distribution scales a weight for each vertex so that they sum to 1.
func distribution(c *engine.Call, name fault.Field, weights array.Array, vertices int) mem.Array {
	given := mem.Array(weights)
	if !given.Present() {
		return given
	}
	c.CheckMatch(name, given, vertices, "vertices")
	c.Admit(given)
	scaled := c.Copy(c.Input(name, c.ToHost(given), mem.Float64))
	values, total := mem.Slice[float64](scaled), 0.0
	for i, value := range values {
		if total += value; !(value >= 0) {
			c.Fail(fault.Value("%s[%d] is %v, but must not be negative", name, i, value))
			break
		}
	}
	if vertices > 0 && (total == 0 || math.IsInf(total, 1)) {
		c.Fail(fault.Value("%s sums to %v, but its sum must be positive and finite", name, total))
	}
	for i := range values {
		values[i] /= total
	}
	return scaled
}
