package graph

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// PageRankOptions are the settings of PageRank. Start from DefaultPageRankOptions.
type PageRankOptions struct {
	// Alpha is the chance of following an edge rather than restarting.
	Alpha float64
	// Tolerance ends the iteration once the summed absolute change is below it.
	Tolerance     float64
	MaxIterations int
	// Weighted follows edges in proportion to their weights.
	Weighted bool
	// Personalization, if present, holds each vertex's weight as a place to restart.
	Personalization array.Array
	// Float64 asks for float64 ranks rather than float32.
	Float64 bool
}

// DefaultPageRankOptions returns the usual damping of 0.85.
func DefaultPageRankOptions() PageRankOptions {
	return PageRankOptions{Alpha: 0.85, Tolerance: 1e-6, MaxIterations: 100}
}

func (o PageRankOptions) check(g *Graph) error {
	switch {
	case !(o.Alpha >= 0 && o.Alpha <= 1):
		return fault.Value("alpha is %v, but must be between 0 and 1", o.Alpha)
	case !(o.Tolerance >= 0):
		return fault.Value("tol is %v, but must not be negative", o.Tolerance)
	case o.MaxIterations < 0:
		return fault.Value("max_iter is %d, but must not be negative", o.MaxIterations)
	case o.Weighted:
		return g.checkWeights()
	}
	return nil
}

// Ranks is the result of PageRank.
type Ranks struct {
	// Ranks sum to 1.
	Ranks      array.Array
	Iterations int
	// Converged is false if MaxIterations came before the tolerance.
	Converged bool
	// Device names where the call ran.
	Device string
	// Transfers is nil unless the call was paged.
	Transfers *Transfers
}

// Close frees the ranks, if they hold GPU or allocator memory.
func (r Ranks) Close() { r.Ranks.Close() }

// PageRank ranks vertices as NetworkX defines it: the rank of a vertex without outgoing edges is
// spread like a restart.
//
// In each iteration every vertex pulls the shares of its incoming neighbours, so nothing is written
// twice. Devices differ only by their rounding.
func PageRank(ctx context.Context, dev *device.Device, g *Graph, options PageRankOptions) (Ranks, error) {
	return traverse(ctx, dev, g, func(c *engine.Call, l *lease) (Ranks, error) {
		c.Fail(options.check(g))
		options.MaxIterations = min(options.MaxIterations, engine.MaxLength-1)
		p := walk{PageRankOptions: options, restart: restartVector(c, mem.Array(options.Personalization), g.NumVertices())}
		place := func(r rows) rows {
			if !options.Weighted {
				r = r.unweighted()
			}
			if l != nil {
				return r
			}
			return r.each(c.Here)
		}
		p.out = place(g.out)
		if p.in = p.out; g.directed {
			p.in = place(g.incoming(c))
		}
		// Weights can be of any size, so their shares need float64's range. Masks share that code.
		wanted, working := mem.Float32, mem.Float32
		if options.Float64 {
			wanted = mem.Float64
		}
		if options.Float64 || p.out.weights.Present() || p.out.mask.Present() {
			working = mem.Float64
		}
		var ranks mem.Array
		if l != nil && working != wanted {
			ranks = l.Array(working, g.NumVertices())
		} else {
			ranks = c.New(working, g.NumVertices())
		}

		result := Ranks{Converged: true, Device: c.Where()}
		if err := c.Err(); err != nil {
			return Ranks{}, err
		}
		switch {
		case ranks.Len() == 0:
		case c.OnGPU():
			result.Iterations, result.Converged = p.onGPU(scratch{c, l}, ranks, g.directed)
		case working == mem.Float32:
			result.Iterations, result.Converged = walkOnCPU(c, p, mem.Slice[float32](ranks))
		default:
			result.Iterations, result.Converged = walkOnCPU(c, p, mem.Slice[float64](ranks))
		}
		result.Ranks, result.Transfers = array.Array(c.Result(c.Input("", ranks, wanted))), l.transfers()
		return result, nil
	})
}

// walk is a PageRank problem, with its rows where the call runs, unless they are paged.
type walk struct {
	PageRankOptions
	out, in rows
	restart mem.Array // float64 on the host that sums to 1, or absent for a uniform one
}

func restartVector(c *engine.Call, given mem.Array, vertices int) mem.Array {
	if !given.Present() {
		return given
	}
	c.CheckMatch("personalization", given, vertices, "vertices")
	c.Admit(given)
	restart := c.Copy(c.Input("personalization", c.ToHost(given), mem.Float64))
	values, total := mem.Slice[float64](restart), 0.0
	for i, value := range values {
		if total += value; !(value >= 0) {
			c.Fail(fault.Value("personalization[%d] is %v, but must not be negative", i, value))
			break
		}
	}
	if vertices > 0 && (total == 0 || math.IsInf(total, 1)) {
		c.Fail(fault.Value("personalization sums to %v", total))
	}
	for i := range values {
		values[i] /= total
	}
	return restart
}

func (p walk) onGPU(s scratch, ranks mem.Array, directed bool) (iterations int, converged bool) {
	c, n := s.call, ranks.Len()
	ranking := cuda.Ranking{
		Ranks: engine.Ptr[byte](ranks), Portions: engine.Ptr[byte](s.array(ranks.Type(), n)),
		Alpha: p.Alpha, Tolerance: p.Tolerance, MaxIterations: int32(p.MaxIterations),
	}
	if p.restart.Present() {
		restart := s.array(mem.Float64, n)
		c.Upload(restart, p.restart.Bytes())
		ranking.Restart = engine.Ptr[float64](restart)
	}
	sums := engine.Ptr[float64](s.array(mem.Float64, n))
	resident, paged := cuda.PageRankFloat32, cuda.PagedPageRankFloat32
	if ranks.Type() == mem.Float64 {
		resident, paged = cuda.PageRankFloat64, cuda.PagedPageRankFloat64
	}

	var report cuda.Mailbox
	if s.lease == nil {
		ranking.Shares = engine.Ptr[byte](s.array(ranks.Type(), 2*n))
		pieces := p.out.arcs()/cuda.PullPieceArcs + p.out.arcs()/cuda.PieceArcs
		engine.Launch(c, resident, p.in.threads(), cuda.PageRankArgs{
			Grid: c.Link(), Out: p.out.onGPU(c), In: p.in.onGPU(c), Hubs: s.list(pieces), OrderedHubs: s.list(pieces),
			HubSums: sums, Ranking: ranking,
		})
		report, _ = c.Wait() // The call remembers the error.
	} else {
		ranking.Shares = engine.Ptr[byte](s.array(ranks.Type(), n))
		args := cuda.PagedPageRankArgs{
			Grid: c.Link(), In: s.lease.hold(In, p.Weighted), Pieces: s.pieces(p.in.pieces()), Sums: sums, Ranking: ranking,
			Weigh: directed || p.out.weights.Present() || p.out.mask.Present(),
		}
		report = s.lease.Run(func(paging cuda.Paging) {
			args.Paging = paging
			engine.Launch(c, paged, p.in.threads(), args)
		})
	}
	return int(report.Counts[0]), report.Counts[1] != 0
}
