package hitgraph

import (
	"math"
	"math/bits"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// searcher finds one point's neighbours after another. A candidate's key is (squared distance,
// position), which is the order in which neighbours are kept.
type searcher struct {
	*query
	tree   *pointTree
	points []float32 // the queries

	from     []float32
	position int32
	after    int // Only the targets at later places count.
	bound    uint64
	found    []uint64
	wide     wideSearch

	source, target []int32
	_              [64]byte // keeps threads out of each other's cache lines
}

func keyOf(squared float32, position int32) uint64 {
	return uint64(math.Float32bits(squared))<<32 | uint64(position)
}

func (q query) searchers(c *engine.Call) []searcher {
	if q.checkFinite(c); c.Err() != nil {
		return nil
	}
	s, targets := searcher{query: &q}, []float32(nil)
	if q.isWide() {
		s.wide = wideSearch{queries: c.Float64s(q.queries.values), targets: c.Float64s(q.targets.values)}
		s.points, targets = offsetsFrom(c, s.wide.queries, s.wide.targets[:q.targets.dimensions]), offsetsFrom(c, s.wide.targets, s.wide.targets[:q.targets.dimensions])
	} else {
		s.points, targets = mem.Slice[float32](c.ToHost(q.queries.values)), mem.Slice[float32](c.ToHost(q.targets.values))
	}
	s.tree = plantTree(c, targets, q.targets.dimensions)
	return slices.Repeat([]searcher{s}, c.Threads())
}

func (q query) pairsOnCPU(c *engine.Call) csr.EdgeList {
	const batch = 1 << 12 // queries between looks at the memory
	searchers, pairs := q.searchers(c), 0
	if q.queries.count*q.targets.count > 1<<24 {
		if likely, atLeast := q.estimate(c, searchers); atLeast > engine.MaxLength || !c.HasRoom(atLeast*bytesOfPair) {
			admit(c, likely, bytesOfPair, askForFewer)
		}
	}
	for done := 0; done < q.queries.count && c.Err() == nil; done += batch {
		c.For(min(batch, q.queries.count-done), 16, func(worker, first, limit int) {
			for i := first; i < limit; i++ {
				searchers[worker].search(done + i)
				searchers[worker].listPairs()
			}
		})
		pairs = 0
		for i := range searchers {
			pairs += len(searchers[i].source)
		}
		admit(c, pairs, bytesOfPair, askForFewer)
	}
	if c.Err() != nil {
		return csr.EdgeList{}
	}
	source, target := engine.Temporary[int32](c, pairs)[:0], engine.Temporary[int32](c, pairs)[:0]
	for i := range searchers {
		source, target = append(source, searchers[i].source...), append(target, searchers[i].target...)
	}
	return csr.EdgeList{Source: mem.Of(source), Target: mem.Of(target)}
}

// estimate judges the number of pairs from a sample of the queries. The second figure leaves out
// the busiest of them, which may be flukes.
func (q query) estimate(c *engine.Call, searchers []searcher) (likely, atLeast int) {
	const drawn, flukes = 256, 16
	var counts [drawn]int
	c.For(drawn, 1, func(worker, i, _ int) {
		searchers[worker].search((2*i + 1) * q.queries.count / (2 * drawn))
		counts[i] = len(searchers[worker].found)
	})
	slices.Sort(counts[:])
	for i, count := range counts {
		if likely += count * q.queries.count / drawn; i < drawn-flukes {
			atLeast = likely
		}
	}
	return likely, atLeast
}

func (s *searcher) search(i int) {
	s.position, s.after = int32(i), -1
	if s.isOwn {
		// Queries that follow each other in the tree read the same boxes.
		s.position = s.tree.order[i]
	}
	if s.isOwn && s.most == 0 {
		s.after = i // Unless neighbours are ranked, a pair need only be found from one of its ends.
	}
	s.from = s.points[int(s.position)*s.tree.dimensions:][:s.tree.dimensions]
	s.bound, s.found = keyOf(float32(s.squaredRadius), math.MaxInt32-1), s.found[:0]
	if s.wide.targets != nil {
		s.beginWide()
		s.enter(len(s.tree.levels)-1, 0)
		s.endWide()
		return
	}
	s.enter(len(s.tree.levels)-1, 0)
	s.keepNearest()
}

// reach is the squared distance beyond which nothing is kept.
func (s *searcher) reach() float32 { return math.Float32frombits(uint32(s.bound >> 32)) }

// enter searches one group of boxes.
func (s *searcher) enter(level, group int) {
	var squared row
	boxes, first := &s.tree.levels[level], group*width
	open := toBoxes(boxes.extents[group*len(s.from):], s.from, s.reach(), &squared)
	if passed := (s.after+1)>>(4*level+4) - first; passed > 0 {
		open &^= 1<<passed - 1
	}
	key := func(i int) uint64 { return keyOf(squared[i], boxes.lowest[first+i]) }
	for open != 0 {
		next := bits.TrailingZeros32(open)
		// Going to the nearest box first soon brings the bound down.
		for others := open & (open - 1); s.most > 0 && others != 0; others &= others - 1 {
			if other := bits.TrailingZeros32(others); key(other) < key(next) {
				next = other
			}
		}
		switch open &^= 1 << next; {
		case key(next) > s.bound:
			return
		case level == 0:
			s.compare(first + next)
		default:
			s.enter(level-1, first+next)
		}
	}
}

func (s *searcher) compare(tile int) {
	var squared row
	for near := toPoints(s.tree.tileAt(tile), s.from, s.reach(), &squared); near != 0; near &= near - 1 {
		i, order := bits.TrailingZeros32(near), s.tree.order
		if place := tile*width + i; place > s.after && place < len(order) && (!s.isOwn || order[place] != s.position) {
			switch key := keyOf(squared[i], order[place]); {
			case key > s.bound:
			case s.wide.targets != nil:
				s.measureWide(order[place])
			default:
				s.found = append(s.found, key)
			}
		}
	}
	if len(s.found) > s.most+s.most/2 {
		s.keepNearest()
	}
}

func (s *searcher) keepNearest() {
	if s.most > 0 && len(s.found) > s.most {
		prim.SelectLeast(s.found, s.most)
		s.found = s.found[:s.most]
		s.bound = slices.Max(s.found)
	}
}

func (s *searcher) listPairs() {
	for _, key := range s.found {
		source, target := s.position, int32(key)
		if s.isOwn {
			source, target = min(source, target), max(source, target)
		}
		s.source, s.target = append(s.source, source), append(s.target, target)
	}
}

func writeIndexOnCPU(c *engine.Call, rows csr.Rows, index mem.Array) {
	r, ends := rows.OnHost(c), mem.Slice[int64](index)
	r.EachArc(c, func(_ int, source int32, arc int64) {
		ends[arc], ends[len(r.Targets)+int(arc)] = int64(source), int64(r.Targets[arc])
	})
}
