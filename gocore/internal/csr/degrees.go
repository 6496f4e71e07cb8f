package csr

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// Counted is what degrees are read from: the rows of a graph, or of some of its vertices.
type Counted struct {
	rows Rows
	// stored lists the vertices that have rows. If it is absent, they are a range from firstStored.
	stored      mem.Array
	firstStored int

	paged    *Store // if not nil, its running sums of degrees serve a GPU in place of the rows
	entering bool
}

// StoredRows returns the number of vertices that take memory.
func (r Counted) StoredRows() int { return r.rows.Vertices() }

// Counted returns the source of the degrees out, or of those in.
func (s *Store) Counted(c *engine.Call, entering bool) Counted {
	switch {
	case s.paged != nil && c.OnGPU():
		return Counted{paged: s, entering: entering && s.facts.Directed}
	case entering:
		return Counted{rows: s.In(c)}
	default:
		return Counted{rows: s.out}
	}
}

// Query asks for the degrees of a list of indices or, if that is absent, of a range.
type Query struct {
	Of           Counted
	List         mem.Array
	First, Count int
	// Vertices is the number of vertices of the whole graph.
	Vertices int
}

// Answer fills the int64 degrees and adds to their total, either of which may be absent.
func (q Query) Answer(c *engine.Call, degrees, total mem.Array) {
	if !c.OnGPU() {
		q.answerOnCPU(c, mem.Slice[int64](degrees), mem.Slice[int64](total))
	} else if q.Queue(c, degrees, total, c.Link().Mailbox); !c.Wait() {
		CheckedPositions(c, q.List, q.Vertices)
	}
}

// Queue is Answer on a GPU, without the wait. A bad index is reported to the mailbox, if any.
func (q Query) Queue(c *engine.Call, degrees, total mem.Array, mailbox cuda.Ptr[cuda.Mailbox]) {
	r := q.Of.rows.withoutArcs().with(c.ToGPU)
	if s := q.Of.paged; s != nil {
		lease, err := s.paged.Lease(c)
		if err != nil {
			return
		}
		defer lease.Close()
		if sums := s.degreeSums(c, q.Of.entering); c.Err() == nil {
			r.Offsets = lease.Offsets(s.paged.column(sums))
		}
	}
	engine.Launch(c, cuda.Degrees, q.Count, cuda.DegreesArgs{
		Offsets: engine.Ptr[int64](r.Offsets), Mask: engine.Ptr[uint64](r.Mask), Ranks: engine.Ptr[int64](r.ranks),
		Loops: engine.Ptr[int32](r.loops), Stored: engine.Ptr[int32](c.ToGPU(q.Of.stored)),
		FirstStored: int32(q.Of.firstStored), StoredCount: int32(r.Vertices()),
		Vertices: engine.Integers(c.ToGPU(q.List)), FirstVertex: int64(q.First), Count: int64(q.Count),
		VertexCount: int32(q.Vertices), Degrees: engine.Ptr[int64](degrees), Total: engine.Ptr[uint64](total), Mailbox: mailbox,
	})
}

func (r Rows) withoutArcs() Rows {
	r.Targets, r.Weights = mem.Array{}, mem.Array{}
	return r
}

// degreeSums returns host offsets whose differences are a paged graph's degrees.
func (s *Store) degreeSums(c *engine.Call, entering bool) mem.Array {
	if !entering && !s.out.Mask.Present() && !s.out.loops.Present() {
		return s.out.Offsets
	}
	kept := &s.paged.degreeSums[engine.One(entering)]
	if !kept.Present() {
		sums, err := engine.OnHost(c, func(host *engine.Call) (mem.Array, error) {
			if entering {
				return s.out.OnHost(host).inDegreeSums(host), nil
			}
			n := s.out.Vertices()
			sums := host.Filled(mem.Int64, n+1, 0)
			Query{Of: Counted{rows: s.out}, Count: n, Vertices: n}.answerOnCPU(host, mem.Slice[int64](sums), nil)
			prim.Accumulate(mem.Slice[int64](sums))
			return sums, nil
		})
		c.Fail(err)
		*kept = sums
	}
	return *kept
}

// CheckedPositions returns a list of vertices on the host, and fails if one is out of range.
func CheckedPositions(c *engine.Call, given mem.Array, vertices int) []int64 {
	list := c.Int64s(given)
	if i := slices.IndexFunc(list, func(v int64) bool { return v < 0 || v >= int64(vertices) }); i >= 0 {
		c.Fail(fault.Value("vertices[%d] is %d, but the graph has %d vertices", i, list[i], vertices))
		return nil
	}
	return list
}

func (q Query) answerOnCPU(c *engine.Call, degrees, total []int64) {
	r, list, stored := q.Of.rows.withoutArcs().with(c.ToHost), CheckedPositions(c, q.List, q.Vertices), mem.Slice[int32](c.ToHost(q.Of.stored))
	offsets, mask, ranks, loops := mem.Slice[int64](r.Offsets), mem.Slice[uint64](r.Mask), mem.Slice[int64](r.ranks), mem.Slice[int32](r.loops)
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
	c.For(q.Count, 16*VertexGrain, func(_, first, limit int) {
		sum := int64(0)
		for i := first; i < limit; i++ {
			vertex := q.First + i
			if q.List.Present() {
				vertex = int(list[i])
			}
			row, found := vertex-q.Of.firstStored, true
			if q.Of.stored.Present() {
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
