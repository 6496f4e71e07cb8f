package graph

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// WalkOptions are the settings of RandomWalks.
type WalkOptions struct {
	// Seed decides the walks, which are then the same on every device.
	Seed uint64
	// Weighted follows edges in proportion to their weights, if they have any. It is true by default.
	Weighted bool
	// P and Q are node2vec's (Grover and Leskovec, 2016), and are 1 by default. P divides the weight
	// of a step back to the vertex before. Q divides that of a step to a vertex that the one before
	// has no edge to.
	P, Q float64
	// KeepZeros uses every field as it is. Otherwise a field that is zero or false gets its default.
	KeepZeros bool
}

// DefaultWalkOptions follows the weights, with no memory of the vertex before.
func DefaultWalkOptions() WalkOptions {
	return WalkOptions{Weighted: true, P: 1, Q: 1, KeepZeros: true}
}

func (o WalkOptions) check(t *csr.Traversal, g *Graph, length int) error {
	switch {
	case length < 0 || length >= engine.MaxLength:
		return fault.Value("length is %d, but must be between 0 and %d", length, engine.MaxLength-1)
	case !(o.P > 0) || math.IsInf(o.P, 1):
		return fault.Value("{P} is %v, but must be positive and finite", o.P)
	case !(o.Q > 0) || math.IsInf(o.Q, 1):
		return fault.Value("{Q} is %v, but must be positive and finite", o.Q)
	case o.Weighted:
		return g.checkProportions(t)
	}
	return nil
}

// RandomWalks takes a walk of some steps from each of the starting indices. A row of the result has
// length+1 int32 indices, and begins with its start. After a vertex that has no edge to follow, the
// rest of the row is -1. For a paged graph the call runs on the CPU, and the matrix is on the host.
//
// A step finds its edge in the running sums of its row's weights, which the graph keeps for later
// calls. With P or Q it then accepts that edge by chance, or tries again (Yang and others, 2019).
func RandomWalks(ctx context.Context, dev *device.Device, g *Graph, starts array.Array, length int, options WalkOptions) (Matrix, error) {
	options = defaults.Fill(options, DefaultWalkOptions())
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Matrix, error) {
		if err := options.check(t, g, length); err != nil {
			return Matrix{}, err
		}
		t.NeedAllRows()
		t.Require("starts", mem.Array(starts))
		least := min(options.P, 1, options.Q)
		w := walker{
			Traversal: t, starts: t.Here(g.indices(t.Call, "starts", starts)), width: length + 1, seed: options.Seed,
			bias: cuda.WalkBias{Back: least / options.P, Near: least, Away: least / options.Q},
		}
		if w.rows = g.rows.Sorted(t.Call).Unweighted(); options.Weighted && g.Weighted() {
			w.rows = g.rows.RunningWeights(t.Call)
		}
		fill, count := w.onCPU, w.starts.Len()
		if t.OnGPU() {
			fill = w.onGPU
		}
		if w.walks = newMatrix(t.Call, mem.Int32, count, w.width); count > 0 {
			// All walks advance by some steps at a time, so that even a few long ones can be interrupted.
			t.InStages(w.width, min(1<<27/count+1, 1<<12), fill)
		}
		return Matrix{result(t.Call, w.walks), count, w.width, t.Where()}, nil
	})
}

// walker is the work of RandomWalks. Its two forms fill a range of the columns.
type walker struct {
	*csr.Traversal
	rows          csr.Rows // sorted, and with the running sums of any weights
	starts, walks mem.Array
	width         int
	bias          cuda.WalkBias
	seed          uint64
}

// onGPU runs cuda/graph/walks.cu.
func (w *walker) onGPU(first, limit int) {
	engine.Launch(w.Call, cuda.TakeWalks, w.starts.Len(), cuda.WalkArgs{
		Rows: w.RowsHere(w.rows).OnGPU(w.Call), Starts: engine.Ptr[int32](w.starts), Walks: engine.Ptr[int32](w.walks),
		Count: int64(w.starts.Len()), Width: int64(w.width), First: int64(first), Limit: int64(limit), Bias: w.bias, Seed: w.seed,
	})
	w.Wait()
}
