package pybind

import (
	"errors"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/internal/force"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
	"github.com/trackgraph/trackgraph/pybind/internal/handles"
)

func serveGraph(address int64, deviceName string, handle int64, work func(*frame.Call, *graph.Graph) error) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		g, err := handles.Get[*graph.Graph](handle)
		if err != nil {
			return err
		}
		return work(c, g)
	})
}

// reportGraph hands over a new graph: its handle, and what Python shows of it.
func reportGraph(c *frame.Call) func(*graph.Graph, error) error {
	return func(g *graph.Graph, err error) error {
		if err == nil {
			c.Report(c.Hand(g), g.NumVertices(), g.NumEdges(), g.Directed(), g.Weighted(), g.Device(), g.Paged(), g.ResidentShare())
		}
		return err
	}
}

// GraphFromEdges takes source, target and weights, and returns the ids if it renumbers.
func GraphFromEdges(address int64, deviceName string, directed bool, vertices int64, renumber, keepRepeats bool) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		g, err := graph.FromEdges(c.Context, c.Device, graph.Edges{Source: c.In[0], Target: c.In[1], Weights: c.In[2]},
			graph.EdgeOptions{Undirected: !directed, NumVertices: int(vertices), Renumber: renumber, KeepRepeats: keepRepeats})
		if err = reportGraph(c)(g, err); err != nil || !renumber {
			return err
		}
		ids, err := g.VertexIDs().Copy(c.Context, c.Host())
		c.Return(ids)
		return err
	})
}

// GraphFromCSR takes offsets, targets and weights. Python keeps what is borrowed alive.
func GraphFromCSR(address int64, deviceName string, directed, borrow bool) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		csr := graph.CSR{Offsets: c.In[0], Targets: c.In[1], Weights: c.In[2]}
		return reportGraph(c)(graph.FromCSR(c.Context, c.Device, csr, graph.CSROptions{Undirected: !directed, Borrow: borrow}))
	})
}

// GraphTo copies a graph to a device.
func GraphTo(address int64, deviceName string, handle int64) string {
	return serveGraph(address, deviceName, handle, func(c *frame.Call, g *graph.Graph) error {
		return reportGraph(c)(g.To(c.Context, c.Device))
	})
}

// GraphToWithin pages a graph. The last three arguments are those of force.Paging.
func GraphToWithin(address int64, deviceName string, handle, memoryLimit int64, strategy string, missing float64, noReplacement bool) string {
	return serveGraph(address, deviceName, handle, func(c *frame.Call, g *graph.Graph) error {
		ctx := force.With(c.Context, force.Paging{Strategy: force.Strategy(strategy), Missing: missing, NoReplacement: noReplacement})
		return reportGraph(c)(g.ToWithin(ctx, c.Device, int(memoryLimit)))
	})
}

// GraphMasked takes a mask, and the source and target that it follows, if any. A bit offset of -1
// means that the mask is not packed.
func GraphMasked(address int64, deviceName string, handle, bitOffset, bits int64) string {
	return serveGraph(address, deviceName, handle, func(c *frame.Call, g *graph.Graph) error {
		mask := graph.BoolMask(c.In[0])
		if bitOffset >= 0 {
			mask = graph.BitMask(c.In[0], int(bitOffset), int(bits))
		}
		if c.In[1].Type() == array.Absent {
			return reportGraph(c)(g.Masked(c.Context, c.Device, mask))
		}
		return reportGraph(c)(g.MaskedByEdges(c.Context, c.Device, c.In[1], c.In[2], mask))
	})
}

// GraphEdges returns source, target and weights.
func GraphEdges(address int64, deviceName string, handle int64) string {
	return serveGraph(address, deviceName, handle, func(c *frame.Call, g *graph.Graph) error {
		edges, err := g.Edges(c.Context, c.Device)
		c.Return(edges.Source, edges.Target, edges.Weights)
		return err
	})
}

// GraphSplit returns all blocks' sources and then their targets, and reports each block's size.
func GraphSplit(address int64, deviceName string, handle, rows, columns int64) string {
	return serveGraph(address, deviceName, handle, func(c *frame.Call, g *graph.Graph) error {
		blocks, err := g.Split(c.Context, c.Device, int(rows), int(columns))
		sources, targets, arcs := [][]int32{}, [][]int32{}, 0
		for _, block := range blocks {
			sources, targets, arcs = append(sources, block.Source), append(targets, block.Target), arcs+len(block.Source)
			c.Report(len(block.Source))
		}
		// Each end is joined, and then copied into C memory.
		if err := errors.Join(err, device.CheckHostMemory(16*arcs)); err != nil {
			return err
		}
		return errors.Join(frame.Clone(c, slices.Concat(sources...)), frame.Clone(c, slices.Concat(targets...)))
	})
}

// NewPartition takes a block's sources and targets.
func NewPartition(address int64, deviceName string, vertices int64, directed bool) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		source, sourceErr := array.Values[int32](c.In[0])
		target, targetErr := array.Values[int32](c.In[1])
		if err := errors.Join(sourceErr, targetErr); err != nil {
			return err
		}
		block := graph.Block{NumVertices: int(vertices), Undirected: !directed, Source: source, Target: target}
		p, err := graph.NewPartition(c.Context, c.Device, block)
		if err == nil {
			c.Report(c.Hand(p), p.NumEdges(), p.StoredRows(), p.Device())
		}
		return err
	})
}

// Degrees takes a list of vertices, or none for the range. It reports their sum or returns them.
func Degrees(address int64, deviceName string, handle, first, limit int64, incoming, summed bool) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		g, err := handles.Get[interface {
			graph.Counter
			handles.Closer
		}](handle)
		if err != nil {
			return err
		}
		vertices := graph.VertexRange(int(first), int(limit))
		if c.In[0].Type() != array.Absent {
			vertices = graph.VertexList(c.In[0])
		}
		direction := graph.Out
		if incoming {
			direction = graph.In
		}
		if summed {
			total, err := graph.CountEdges(c.Context, c.Device, g, vertices, direction)
			c.Report(total)
			return err
		}
		degrees, err := graph.Degrees(c.Context, c.Device, g, vertices, direction)
		c.Return(degrees)
		return err
	})
}

// BFS returns hops and predecessors.
func BFS(address int64, deviceName string, handle, source, maxDepth int64, predecessors bool) string {
	return serveGraph(address, deviceName, handle, func(c *frame.Call, g *graph.Graph) error {
		paths, err := graph.BFS(c.Context, c.Device, g, int(source), graph.BFSOptions{MaxDepth: int(maxDepth), Predecessors: predecessors})
		c.Return(paths.Distances, paths.Predecessors)
		c.Report(paths.Device, paths.Transfers)
		return err
	})
}

// SSSP returns distances and predecessors.
func SSSP(address int64, deviceName string, handle, source int64, predecessors bool) string {
	return serveGraph(address, deviceName, handle, func(c *frame.Call, g *graph.Graph) error {
		paths, err := graph.SSSP(c.Context, c.Device, g, int(source), graph.SSSPOptions{Predecessors: predecessors})
		c.Return(paths.Distances, paths.Predecessors)
		c.Report(paths.Device, paths.Transfers)
		return err
	})
}

// WeakComponents returns labels.
func WeakComponents(address int64, deviceName string, handle int64) string {
	return serveGraph(address, deviceName, handle, func(c *frame.Call, g *graph.Graph) error {
		components, err := graph.ConnectedComponents(c.Context, c.Device, g, graph.DefaultComponentOptions())
		c.Return(components.Labels)
		c.Report(components.Device, components.Transfers, components.Count)
		return err
	})
}

// PageRank takes a personalization, and returns ranks.
func PageRank(address int64, deviceName string, handle int64, alpha, tolerance float64, maxIterations int64, weighted, wide bool) string {
	return serveGraph(address, deviceName, handle, func(c *frame.Call, g *graph.Graph) error {
		ranks, err := graph.PageRank(c.Context, c.Device, g, graph.PageRankOptions{
			Alpha: alpha, Tolerance: tolerance, MaxIterations: int(maxIterations),
			Weighted: weighted, Personalization: c.In[0], Float64: wide,
		})
		c.Return(ranks.Ranks)
		c.Report(ranks.Device, ranks.Transfers, ranks.Iterations, ranks.Converged)
		return err
	})
}
