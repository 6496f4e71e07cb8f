package graph

// Distances, Closeness and HarmonicCentrality search from many vertices.
//
// Searches that count hops run 64 at a time, with one bit each in a word for every vertex (Then and
// others, 2014). An arc then carries all of them in one step. In an undirected graph, a level that
// has most of the arcs is made the other way round: each vertex that is still open collects the
// words of its neighbours. Searches with weights are SSSP's, and on the CPU each thread has its own.

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// DistanceOptions are the settings of Distances.
type DistanceOptions struct {
	// Targets, if present, holds the vertex index of each column. Otherwise every vertex has one.
	Targets array.Array
	// Weighted takes any weights as lengths, and is true by default. Otherwise hops are counted.
	Weighted bool
	// KeepZeros uses every field as it is. Otherwise a field that is zero or false gets its default.
	KeepZeros bool
}

// DefaultDistanceOptions asks for the distances to all vertices, by their weights.
func DefaultDistanceOptions() DistanceOptions {
	return DistanceOptions{Weighted: true, KeepZeros: true}
}

// Matrix holds a table of numbers, row after row.
type Matrix struct {
	Values        array.Array
	Rows, Columns int
	// Device names where the call ran.
	Device string
}

// Close frees the values, if they hold GPU or allocator memory.
func (m Matrix) Close() { m.Values.Close() }

// newMatrix returns room for a result. It refuses a size that no memory has, before that overflows.
func newMatrix(c *engine.Call, kind mem.Type, rows, columns int) mem.Array {
	if float64(rows)*float64(columns) > 1<<50 {
		c.Fail(fault.New(gocore.ErrOutOfMemory, "a matrix of %d by %d entries does not fit in memory", rows, columns))
	}
	return c.New(kind, rows*columns)
}

// Distances returns a row for each source index, with the length of a shortest path to each target,
// or infinity if there is none. Lengths have the type that SSSP gives them. Hops are float32, or
// float64 in a graph of over 2^24 vertices, so that they are exact. For a paged graph the call runs
// on the CPU, and the matrix is on the host.
func Distances(ctx context.Context, dev *device.Device, g *Graph, sources array.Array, options DistanceOptions) (Matrix, error) {
	options = defaults.Fill(options, DefaultDistanceOptions())
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Matrix, error) {
		t.NeedAllRows()
		t.Require("sources", mem.Array(sources))
		m := g.newManySearches(t, g.indicesOnHost(t.Call, "sources", sources), Out, options.Weighted)
		m.targets, m.columns = t.Here(g.indices(t.Call, "Targets", options.Targets)), g.NumVertices()
		if m.targets.Present() {
			m.columns = m.targets.Len()
		}
		kind := mem.Float64
		if weights := m.rows.Weights; weights.Type() == mem.Float32 || !weights.Present() && g.NumVertices() <= 1<<24 {
			kind = mem.Float32
		}
		if m.matrix = newMatrix(t.Call, kind, len(m.sources), m.columns); m.columns > 0 {
			m.run()
		}
		return Matrix{result(t.Call, m.matrix), len(m.sources), m.columns, t.Where()}, nil
	})
}

// ClosenessOptions are the settings of Closeness and HarmonicCentrality.
type ClosenessOptions struct {
	// Vertices, if present, holds the indices to answer for, in the order of the result. Each costs a
	// search. Otherwise the result has every vertex.
	Vertices array.Array
	// Weighted takes any weights as lengths. Otherwise hops are counted.
	Weighted bool
}

// Closeness is 1 over the mean distance to a vertex from the others that reach it, times the share
// of all others that do (Wasserman and Faust, 1994). That is NetworkX's definition.
func Closeness(ctx context.Context, dev *device.Device, g *Graph, options ClosenessOptions) (Centrality, error) {
	return g.byFarness(ctx, dev, options, func(f cuda.Farness) float64 {
		if f.Total == 0 {
			return 0
		}
		return f.Reached / f.Total * (f.Reached / float64(g.NumVertices()-1))
	})
}

// HarmonicCentrality sums 1 over the distance to a vertex from each other one (Boldi and Vigna,
// 2014). A vertex at the distance 0 adds nothing.
func HarmonicCentrality(ctx context.Context, dev *device.Device, g *Graph, options ClosenessOptions) (Centrality, error) {
	return g.byFarness(ctx, dev, options, func(f cuda.Farness) float64 { return f.Inverses })
}

func (g *Graph) byFarness(ctx context.Context, dev *device.Device, options ClosenessOptions, score func(cuda.Farness) float64) (Centrality, error) {
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Centrality, error) {
		chosen := g.indicesOnHost(t.Call, "Vertices", options.Vertices)
		if options.Vertices.Type() == array.Absent {
			chosen = allVertices(t.Call, g.NumVertices())
		}
		m := g.newManySearches(t, chosen, In, options.Weighted)
		m.farness = engine.Make[cuda.Farness](t.Call, len(chosen))
		m.run()
		centrality := t.NewHost(mem.Float64, len(chosen))
		for i, values := 0, mem.Slice[float64](centrality); i < len(values); i++ {
			values[i] = score(m.farness[i])
		}
		return Centrality{Centrality: result(t.Call, centrality), Device: t.Where(), Transfers: transfers(t)}, nil
	})
}

// manySearches fills either a matrix or the farness of each source.
type manySearches struct {
	*csr.Traversal
	rows    csr.Rows // without weights if hops are counted
	facts   csr.Facts
	sources []int32

	farness         []cuda.Farness
	matrix, targets mem.Array // The targets are int32 or absent.
	columns         int
}

func (g *Graph) newManySearches(t *csr.Traversal, sources []int32, direction Direction, weighted bool) *manySearches {
	m := &manySearches{Traversal: t, rows: g.along(t.Call, direction), facts: g.rows.Facts(), sources: sources}
	if weighted {
		t.Fail(g.checkWeights(t, orUnweighted))
	} else {
		m.rows = m.rows.Unweighted()
	}
	return m
}

func (m *manySearches) run() {
	if m.Err() != nil || len(m.sources) == 0 {
		return
	}
	// The rows are moved first, so that any copy outlives the scratch of each search.
	if !m.OnGPU() || !m.IsPaged() {
		m.rows = m.RowsHere(m.rows)
	}
	switch weighted := m.rows.Weights.Present(); {
	case m.OnGPU() && weighted:
		m.weighOnGPU()
	case m.OnGPU():
		m.countOnGPU()
	case weighted:
		m.weighOnCPU()
	default:
		m.countOnCPU()
	}
}

// lengthsFrom returns the distances from the source at a place in the list, by the weights.
func (m *manySearches) lengthsFrom(t *csr.Traversal, place int) mem.Array {
	lengths, _ := shortestPaths{t, route{m.rows, m.sources[place : place+1], csr.None}, m.facts, math.Inf(1)}.distances()
	return lengths
}

// matrixRows returns the rows of some sources, or an absent array if there is no matrix.
func (m *manySearches) matrixRows(first, limit int) mem.Array {
	if !m.matrix.Present() {
		return m.matrix
	}
	return m.matrix.Sub(first*m.columns, limit*m.columns)
}
