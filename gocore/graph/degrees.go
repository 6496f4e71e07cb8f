package graph

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Direction selects the edges that leave a vertex or those that enter it.
type Direction int

// The directions.
const (
	Out Direction = iota
	In
)

func (d Direction) check() error {
	if d != Out && d != In {
		return fault.Value("direction is %d, but must be Out or In", d)
	}
	return nil
}

// along returns the rows of the arcs that leave or enter each vertex.
func (g *Graph) along(c *engine.Call, direction Direction) csr.Rows {
	if c.Fail(direction.check()); direction == In {
		return g.rows.In(c)
	}
	return g.rows.Out()
}

// Vertices selects vertices by index. The zero value selects all.
type Vertices struct {
	list         mem.Array
	first, limit int
	isRange      bool
}

// VertexRange selects the indices from first up to limit.
func VertexRange(first, limit int) Vertices {
	return Vertices{first: first, limit: limit, isRange: true}
}

// VertexList selects the indices in an array, which may be on the GPU and may repeat.
func VertexList(positions array.Array) Vertices { return Vertices{list: mem.Array(positions)} }

// Counter is a Graph or a Partition.
type Counter interface {
	NumVertices() int
	NumEdges() int
	store() *csr.Store
	counted(*engine.Call, Direction) csr.Counted
}

func storeOf(g Counter) *csr.Store {
	if g == nil {
		return nil
	}
	return g.store()
}

func (g *Graph) counted(c *engine.Call, direction Direction) csr.Counted {
	return g.rows.Counted(c, direction == In)
}

// Degrees returns the int64 degrees of some vertices. In an undirected graph a loop adds 2.
func Degrees(ctx context.Context, dev *device.Device, g Counter, vertices Vertices, direction Direction) (array.Array, error) {
	return csr.Use(ctx, dev, storeOf(g), func(c *engine.Call) (array.Array, error) {
		q := newQuery(c, g, vertices, direction)
		degrees := c.New(mem.Int64, q.Count)
		q.Answer(c, degrees, mem.Array{})
		return result(c, degrees), nil
	})
}

// CountEdges returns the sum of some vertices' degrees. For all vertices it is NumEdges.
func CountEdges(ctx context.Context, dev *device.Device, g Counter, vertices Vertices, direction Direction) (int, error) {
	return csr.Use(ctx, dev, storeOf(g), func(c *engine.Call) (int, error) {
		if !vertices.isRange && !vertices.list.Present() {
			return g.NumEdges(), nil
		}
		total := c.Filled(mem.Int64, 1, 0)
		newQuery(c, g, vertices, direction).Answer(c, mem.Array{}, total)
		if sum := mem.Slice[int64](c.ToHost(total)); c.Err() == nil {
			return int(sum[0]), nil
		}
		return 0, nil
	})
}

// QueueDegrees is an asynchronous Degrees and CountEdges. It queues the work on the stream that dev
// is bound to, and that work writes the degrees and their sum into the caller's int64 arrays, either
// of which may be absent. An index that is out of range gets the degree -1.
//
// Everything must be on that GPU, and stay open until the stream has passed the work. A call that
// has to convert the list or build the transpose does wait, as does one on a paged graph.
func QueueDegrees(ctx context.Context, dev *device.Device, g Counter, vertices Vertices, direction Direction, degrees, total array.Array) error {
	_, err := csr.Use(ctx, dev, storeOf(g), func(c *engine.Call) (struct{}, error) {
		q := newQuery(c, g, vertices, direction)
		outputs := []mem.Array{mem.Array(degrees), mem.Array(total)}
		c.Admit(outputs...)
		for i, a := range outputs {
			if length := [2]int{q.Count, 1}[i]; a.Present() &&
				(a.GPU() == nil || a.Type() != mem.Int64 || !a.Contiguous() || a.Len() != length) {
				c.Fail(fault.Value("%s must be a contiguous int64 GPU array of %d entries", [2]string{"degrees", "total"}[i], length))
			}
		}
		if !c.OnGPU() {
			c.Fail(fault.Value("QueueDegrees needs a GPU"))
		}
		c.Fill(outputs[1], 0)
		q.Queue(c, outputs[0], outputs[1], 0)
		c.LeaveRunning()
		return struct{}{}, nil
	})
	return err
}

func newQuery(c *engine.Call, g Counter, chosen Vertices, direction Direction) csr.Query {
	c.Fail(direction.check())
	q := csr.Query{Of: g.counted(c, direction), Count: g.NumVertices(), Vertices: g.NumVertices()}
	if chosen.list.Present() {
		c.Admit(chosen.list)
		q.List, q.Count = c.Indices("vertices", chosen.list), chosen.list.Len()
	} else if chosen.isRange {
		if chosen.first < 0 || chosen.limit < chosen.first || chosen.limit > q.Vertices {
			c.Fail(fault.Value("the range from %d to %d is not within the %d vertices", chosen.first, chosen.limit, q.Vertices))
		}
		q.First, q.Count = chosen.first, chosen.limit-chosen.first
	}
	return q
}
