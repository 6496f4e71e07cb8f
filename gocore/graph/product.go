package graph

// These move values one step along the edges. They are the rounds of algorithms on a graph whose
// edges are spread over several machines.

import (
	"context"
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// StepOptions are the settings of Spread and Relax.
type StepOptions struct {
	// Direction is Out to move values along the edges, and In to move them against.
	Direction Direction
	// Weighted uses the graph's weights. Otherwise every edge weighs 1.
	Weighted bool
}

// Spread sends each vertex's value along its edges, times their weights, and returns the float64
// sum that arrives at each vertex.
func Spread(ctx context.Context, dev *device.Device, g *Graph, values array.Array, options StepOptions) (array.Array, error) {
	return g.step(ctx, dev, values, options, false)
}

// Relax sends each vertex's distance along its edges, plus their weights, and returns the least
// float64 that arrives at each vertex, or infinity. An infinite distance is not sent.
func Relax(ctx context.Context, dev *device.Device, g *Graph, distances array.Array, options StepOptions) (array.Array, error) {
	return g.step(ctx, dev, distances, options, true)
}

func (g *Graph) step(ctx context.Context, dev *device.Device, values array.Array, options StepOptions, takesLeast bool) (array.Array, error) {
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (array.Array, error) {
		t.Admit(mem.Array(values))
		t.Require("values", mem.Array(values))
		t.CheckMatch("values", mem.Array(values), g.NumVertices(), "vertices")
		given := t.Input("values", mem.Array(values), mem.Float64)
		if takesLeast && slices.ContainsFunc(t.Float64s(t.ToHost(given)), func(d float64) bool { return !(d >= 0) }) {
			t.Fail(fault.Value("a distance is negative or NaN"))
		}
		// A sum is gathered where it arrives, so it reads the rows of the other direction.
		rows, job := g.along(t.Call, options.Direction^Direction(engine.One(!takesLeast))), csr.Job{Sweeps: csr.SumRows}
		// The graph is one block of a larger one, so the number of an edge would mislead.
		switch isBad := g.rows.Facts().BadWeight; {
		case !options.Weighted:
			rows = rows.Unweighted()
		case isBad && takesLeast:
			t.Fail(fault.Value("the graph has a negative or NaN weight"))
		case isBad:
			t.Fail(fault.Value("the graph has a negative or NaN weight" + orUnweighted))
		}
		results := t.New(mem.Float64, g.NumVertices())
		switch {
		case t.Err() != nil:
		case t.OnGPU():
			if job.Rows = rows; takesLeast {
				job.Sweeps = csr.ForRows
			}
			csr.Run[struct{}](t, cuda.Product, job, cuda.ProductArgs{
				Values: engine.Ptr[float64](t.Here(given)), Results: engine.Ptr[float64](results), TakesLeast: takesLeast,
			})
		case takesLeast:
			relaxOnCPU(t.Call, t.Host(rows), t.Float64s(t.ToHost(given)), results)
		default:
			spreadOnCPU(t.Call, t.Host(rows), t.Float64s(t.ToHost(given)), mem.Slice[float64](results))
		}
		return result(t.Call, results), t.Err()
	})
}

func spreadOnCPU(c *engine.Call, entering *csr.Host, values, sums []float64) {
	c.For(len(sums), csr.VertexGrain, func(_, first, limit int) {
		pullOnCPU(sums[first:limit], entering, first, values, 1, 1, 0)
	})
}

func relaxOnCPU(c *engine.Call, rows *csr.Host, distances []float64, results mem.Array) {
	least := mem.Slice[float64](results)
	prim.Fill(c, least, math.Inf(1))
	c.For(len(least), csr.VertexGrain, func(_, first, limit int) {
		for vertex := first; vertex < limit; vertex++ {
			if math.IsInf(distances[vertex], 1) {
				continue
			}
			for arc := rows.Offsets[vertex]; arc < rows.Offsets[vertex+1]; arc++ {
				if rows.Keeps(arc) {
					prim.AtomicMin(&least[rows.Targets[arc]], math.Abs(distances[vertex]+rows.Weights.At(arc)))
				}
			}
		}
	})
}
