package graph

import (
	"context"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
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

// Vertices selects vertices by position. The zero value selects all.
type Vertices struct {
	list         mem.Array
	first, limit int
	isRange      bool
}

// VertexRange selects the positions from first up to limit.
func VertexRange(first, limit int) Vertices {
	return Vertices{first: first, limit: limit, isRange: true}
}

// VertexList selects the positions in an array, which may be on the GPU and may repeat.
func VertexList(positions array.Array) Vertices { return Vertices{list: mem.Array(positions)} }

// Counter is a Graph or a Partition.
type Counter interface {
	NumVertices() int
	NumEdges() int
	graph() *Graph
	counted(*engine.Call, Direction) countedRows
}

// countedRows is what degrees are read from. Its rows are those of the vertices in stored or, if
// that is absent, of a range.
type countedRows struct {
	rows
	paged       *Graph // if not nil, its running sums of degrees serve a GPU in place of the rows
	direction   Direction
	stored      mem.Array
	firstStored int
}

func (g *Graph) graph() *Graph { return g }

func (g *Graph) counted(c *engine.Call, direction Direction) countedRows {
	switch {
	case g.paged != nil && c.OnGPU():
		return countedRows{paged: g, direction: direction}
	case direction == In:
		return countedRows{rows: g.incoming(c)}
	default:
		return countedRows{rows: g.out}
	}
}

// Degrees returns the int64 degrees of some vertices. In an undirected graph a loop adds 2.
func Degrees(ctx context.Context, dev *device.Device, g Counter, vertices Vertices, direction Direction) (array.Array, error) {
	return run(ctx, dev, g.graph(), func(c *engine.Call) (array.Array, error) {
		q := newQuery(c, g, vertices, direction)
		degrees := c.New(mem.Int64, q.count)
		q.answer(c, degrees, mem.Array{})
		return array.Array(c.Result(degrees)), nil
	})
}

// CountEdges returns the sum of some vertices' degrees. For all vertices it is NumEdges.
func CountEdges(ctx context.Context, dev *device.Device, g Counter, vertices Vertices, direction Direction) (int, error) {
	return run(ctx, dev, g.graph(), func(c *engine.Call) (int, error) {
		if !vertices.isRange && !vertices.list.Present() {
			return g.NumEdges(), nil
		}
		total := c.Filled(mem.Int64, 1, 0)
		newQuery(c, g, vertices, direction).answer(c, mem.Array{}, total)
		if sum := mem.Slice[int64](c.ToHost(total)); c.Err() == nil {
			return int(sum[0]), nil
		}
		return 0, nil
	})
}

// QueueDegrees is Degrees and CountEdges without the wait. It queues the work on the stream that
// dev is bound to, and that work writes the degrees and their sum into the caller's int64 arrays,
// either of which may be absent. A position that is no vertex gets the degree -1.
//
// Everything must be on that GPU, and stay open until the stream has passed the work. A call that
// has to convert the list or build the transpose does wait, as does one on a paged graph.
func QueueDegrees(ctx context.Context, dev *device.Device, g Counter, vertices Vertices, direction Direction, degrees, total array.Array) error {
	_, err := run(ctx, dev, g.graph(), func(c *engine.Call) (struct{}, error) {
		q := newQuery(c, g, vertices, direction)
		outputs := []mem.Array{mem.Array(degrees), mem.Array(total)}
		c.Admit(outputs...)
		for i, a := range outputs {
			if length := [2]int{q.count, 1}[i]; a.Present() &&
				(a.GPU() == nil || a.Type() != mem.Int64 || !a.Contiguous() || a.Len() != length) {
				c.Fail(fault.Value("%s must be a contiguous int64 GPU array of %d entries", [2]string{"degrees", "total"}[i], length))
			}
		}
		if !c.OnGPU() {
			c.Fail(fault.Value("QueueDegrees needs a GPU"))
		}
		c.Fill(outputs[1], 0)
		q.queue(c, outputs[0], outputs[1], 0)
		c.LeaveRunning()
		return struct{}{}, nil
	})
	return err
}

type query struct {
	countedRows
	list                   mem.Array
	first, count, vertices int
}

func newQuery(c *engine.Call, g Counter, selection Vertices, direction Direction) query {
	if direction != Out && direction != In {
		c.Fail(fault.Value("direction is %d, but must be Out or In", direction))
	}
	q := query{countedRows: g.counted(c, direction), count: g.NumVertices(), vertices: g.NumVertices()}
	q.targets, q.weights = mem.Array{}, mem.Array{}
	if selection.list.Present() {
		c.Admit(selection.list)
		q.list, q.count = c.Indices("vertices", selection.list), selection.list.Len()
	} else if selection.isRange {
		if selection.first < 0 || selection.limit < selection.first || selection.limit > q.vertices {
			c.Fail(fault.Value("the range from %d to %d is not within the %d vertices", selection.first, selection.limit, q.vertices))
		}
		q.first, q.count = selection.first, selection.limit-selection.first
	}
	return q
}

func (q query) answer(c *engine.Call, degrees, total mem.Array) {
	if !c.OnGPU() {
		q.answerOnCPU(c, mem.Slice[int64](degrees), mem.Slice[int64](total))
		return
	}
	q.queue(c, degrees, total, c.Link().Mailbox)
	if report, err := c.Wait(); err == nil && report.Outcome == cuda.OutcomeBadInput {
		q.checkedList(c)
	}
}

func (q query) queue(c *engine.Call, degrees, total mem.Array, mailbox cuda.Ptr[cuda.Mailbox]) {
	r := q.each(c.ToGPU)
	if q.paged != nil {
		l, err := q.paged.lease(c)
		if err != nil {
			return
		}
		defer l.Close()
		r.offsets = l.degreeSums(q.direction)
	}
	engine.Launch(c, cuda.Degrees, q.count, cuda.DegreesArgs{
		Offsets: engine.Ptr[int64](r.offsets), Mask: engine.Ptr[uint64](r.mask), Ranks: engine.Ptr[int64](r.ranks),
		Loops: engine.Ptr[int32](r.loops), Stored: engine.Ptr[int32](c.ToGPU(q.stored)),
		FirstStored: int32(q.firstStored), StoredCount: int32(r.vertices()),
		Vertices: engine.Integers(c.ToGPU(q.list)), FirstVertex: int64(q.first), Count: int64(q.count),
		VertexCount: int32(q.vertices), Degrees: engine.Ptr[int64](degrees), Total: engine.Ptr[uint64](total), Mailbox: mailbox,
	})
}

func (q query) checkedList(c *engine.Call) []int64 {
	list := wideOnHost(c, q.list)
	if i := slices.IndexFunc(list, func(v int64) bool { return v < 0 || v >= int64(q.vertices) }); i >= 0 {
		c.Fail(fault.Value("vertices[%d] is %d, but the graph has %d vertices", i, list[i], q.vertices))
	}
	return list
}

func (q query) answerOnCPU(c *engine.Call, degrees, total []int64) {
	r, list, stored := q.each(c.ToHost), q.checkedList(c), mem.Slice[int32](c.ToHost(q.stored))
	offsets, mask, ranks, loops := mem.Slice[int64](r.offsets), mem.Slice[uint64](r.mask), mem.Slice[int64](r.ranks), mem.Slice[int32](r.loops)
	keptBefore := func(arc int64) int64 {
		if mask == nil {
			return arc
		}
		word := arc >> 6
		kept := bits.OnesCount64(mask[word] & (1<<(arc&63) - 1))
		for _, earlier := range mask[word-word%cuda.WordsPerRank : word] {
			kept += bits.OnesCount64(earlier)
		}
		return ranks[word/cuda.WordsPerRank] + int64(kept)
	}
	c.For(q.count, 16*vertexGrain, func(_, first, limit int) {
		sum := int64(0)
		for i := first; i < limit; i++ {
			vertex := q.first + i
			if q.list.Present() {
				vertex = int(list[i])
			}
			row, found := vertex-q.firstStored, true
			if q.stored.Present() {
				row, found = slices.BinarySearch(stored, int32(vertex))
			}
			degree := int64(0)
			if found && row >= 0 && row < len(offsets)-1 {
				if degree = keptBefore(offsets[row+1]) - keptBefore(offsets[row]); loops != nil {
					degree += int64(loops[row])
				}
			}
			if sum += degree; degrees != nil {
				degrees[i] = degree
			}
		}
		if total != nil {
			atomic.AddInt64(&total[0], sum)
		}
	})
}
