package graphio

import (
	"context"
	"fmt"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Vertices lists the file's id or name for each vertex index, in ascending order. A file has IDs or
// Names, or neither if it is binary, where ids are indices. The graph's own ID and Position give the
// same IDs.
type Vertices struct {
	IDs   []int64
	Names []string
}

// Position returns the index of the vertex that has a name, and whether there is one.
func (v Vertices) Position(name string) (int, bool) { return slices.BinarySearch(v.Names, name) }

// Read returns a file's graph on the host. It has its own copy of the edges. To use a mapped file
// in place, pass the arrays of Parse with MemoryMap to graph.FromCSR with Borrow.
func Read(ctx context.Context, dev *device.Device, path string, options Options) (*graph.Graph, Vertices, error) {
	contents, err := Parse(ctx, dev, path, options)
	if err != nil {
		return nil, Vertices{}, err
	}
	defer contents.Close()
	g, err := contents.build(ctx, dev, options)
	if err != nil {
		return nil, Vertices{}, fmt.Errorf("%s: %w", path, err)
	}
	listed := Vertices{Names: contents.Names}
	if ids, err := array.Values[int64](g.VertexIDs()); err == nil {
		if listed.IDs, err = mem.Make[int64](len(ids)); err != nil {
			g.Close()
			return nil, Vertices{}, fmt.Errorf("%s: %w", path, err)
		}
		copy(listed.IDs, ids)
	}
	return g, listed, nil
}

func (c Contents) build(ctx context.Context, dev *device.Device, options Options) (*graph.Graph, error) {
	edges := graph.Edges{Source: c.Source, Target: c.Target, Weights: c.Weights}
	declared := c.VertexIDs.Len() + len(c.Names)
	if options.Repeats == graph.DefaultRepeats && c.ParallelEdges {
		options.Repeats = graph.KeepAll
	}
	if c.Offsets.Type() != array.Absent {
		rows := graph.CSR{Offsets: c.Offsets, Targets: c.Target, Weights: c.Weights}
		whole, err := graph.FromCSR(ctx, dev, rows, graph.CSROptions{Undirected: !c.Directed})
		if err != nil || options.Repeats == graph.KeepAll && !options.SortEdges {
			return whole, err
		}
		defer whole.Close()
		if edges, err = whole.Edges(ctx, dev); err != nil {
			return nil, err
		}
		defer edges.Close()
		declared = whole.NumVertices()
	}
	g, err := graph.FromEdges(ctx, dev, edges, graph.EdgeOptions{
		Undirected: !c.Directed, NumVertices: declared, Renumber: declared == 0, Repeats: options.Repeats, SortEdges: options.SortEdges,
	})
	if err != nil || c.VertexIDs.Len() == 0 {
		return g, err
	}
	defer g.Close() // The view keeps its memory.
	return g.WithIDs(ctx, dev, c.VertexIDs)
}
