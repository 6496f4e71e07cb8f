package spatial

import (
	"math"
	"math/bits"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// Searcher finds the neighbours of one query after another. It serves one thread.
//
// A candidate's key is (squared distance, index), which is the order in which the nearest are kept.
// The key of a box is not above that of any point in it.
type Searcher struct {
	Tree   *Tree
	query  *HostQuery
	points []float32 // the queries

	index        int32
	from         []float32
	first, limit int    // Only the targets at these places count.
	bound        uint64 // Nothing with a higher key counts.
	walk         Walk
	stopped      bool

	most    int // the number of nearest targets that are kept, or 0 if all are visited
	found   []uint64
	nearest []int32
	wide    wideSearch
	_       [64]byte // keeps threads out of each other's cache lines
}

// Walk says how Each goes through the neighbours of a query.
type Walk struct {
	// Visit gets the index of each neighbour. It returns false to end the search.
	Visit func(neighbour int32) bool
	// FirstPlace leaves out the targets at earlier places.
	FirstPlace int
	// Skips may be nil. Otherwise it is asked before a box is opened.
	Skips func(level, box int) bool
	// NearestFirst opens the nearest boxes first, which suits a search that may end early.
	NearestFirst bool
}

func keyOf(squared float32, index int32) uint64 {
	return uint64(math.Float32bits(squared))<<32 | uint64(index)
}

// Searchers builds the tree, and returns a searcher for each thread. The query must not be empty.
// It returns nil if the call has failed.
func (q HostQuery) Searchers(c *engine.Call) []Searcher {
	if c.Err() != nil {
		return nil
	}
	s, targets := Searcher{query: &q}, []float32(nil)
	if q.IsWide() {
		s.wide = wideSearch{queries: mem.Slice[float64](q.Queries.values), targets: mem.Slice[float64](q.Targets.values)}
		origin := s.wide.targets[:q.Targets.dimensions]
		targets = offsetsFrom(c, s.wide.targets, origin)
		if s.points = targets; !q.IsOwn {
			s.points = offsetsFrom(c, s.wide.queries, origin)
		}
	} else {
		s.points, targets = mem.Slice[float32](q.Queries.values), mem.Slice[float32](q.Targets.values)
	}
	if s.Tree = plantTree(c, targets, q.Targets.dimensions, q.TargetEvents); c.Err() != nil {
		return nil
	}
	return slices.Repeat([]Searcher{s}, c.Threads())
}

// QueryAt returns the index of the query that should be searched in a given turn. For a tree's own
// points the turn is the place, because queries that follow each other there read the same boxes.
func (s *Searcher) QueryAt(turn int) int32 {
	if s.query.IsOwn {
		return s.Tree.order[turn]
	}
	return int32(turn)
}

// Each visits the neighbours of a query. It returns false if a visit ended the search.
func (s *Searcher) Each(query int32, walk Walk) bool {
	s.search(query, 0, walk)
	return !s.stopped
}

// Nearest returns the indices of at most that many neighbours of a query, the nearest first. A tie
// goes to the lower index. The next search overwrites the result.
func (s *Searcher) Nearest(query int32, most int) []int32 {
	s.found, s.nearest = s.found[:0], s.nearest[:0]
	s.search(query, most, Walk{NearestFirst: true})
	if s.wide.targets != nil {
		return s.nearestWide()
	}
	s.keepNearest()
	slices.Sort(s.found)
	for _, key := range s.found {
		s.nearest = append(s.nearest, int32(key))
	}
	return s.nearest
}

// AreNeighbours reports whether a search from a query would find a target, without searching.
func (s *Searcher) AreNeighbours(query, target int32) bool {
	if len(s.query.QueryEvents) > 0 && s.query.QueryEvents[query] != s.query.TargetEvents[target] {
		return false
	}
	dimensions := s.Tree.dimensions
	if s.wide.targets != nil {
		return squaredDistance(s.wide.queries, query, s.wide.targets, target, dimensions) <= s.query.squaredRadius
	}
	return squaredDistance(s.points, query, s.Tree.values, target, dimensions) <= float32(s.query.squaredRadius)
}

func (s *Searcher) search(query int32, most int, walk Walk) {
	s.index, s.most, s.walk, s.stopped = query, most, walk, false
	s.first, s.limit = s.query.TargetsOf(query)
	s.first = max(s.first, walk.FirstPlace)
	s.from = s.points[int(query)*s.Tree.dimensions:][:s.Tree.dimensions]
	s.bound = keyOf(float32(s.query.squaredRadius), math.MaxInt32-1)
	if s.wide.targets != nil {
		s.beginWide()
	}
	if s.first < s.limit {
		s.enter(len(s.Tree.levels)-1, 0)
	}
}

// reach is the squared distance beyond which nothing counts.
func (s *Searcher) reach() float32 { return math.Float32frombits(uint32(s.bound >> 32)) }

// inRange has a bit for each of 16 consecutive parts that holds a place that counts. Each part
// holds 1<<shift places.
func (s *Searcher) inRange(firstPart, shift int) uint32 {
	passed, reached := max(s.first>>shift-firstPart, 0), min((s.limit-1)>>shift-firstPart+1, width)
	return 1<<reached - 1<<passed
}

// enter searches one group of boxes.
func (s *Searcher) enter(level, group int) {
	var squared row
	boxes, first := &s.Tree.levels[level], group*width
	open := toBoxes(boxes.extents[group*len(s.from):], s.from, s.reach(), &squared) & s.inRange(first, 4*level+4)
	key := func(i int) uint64 { return keyOf(squared[i], boxes.lowest[first+i]) }
	for open != 0 && !s.stopped {
		next := bits.TrailingZeros32(open)
		for others := open & (open - 1); s.walk.NearestFirst && others != 0; others &= others - 1 {
			if other := bits.TrailingZeros32(others); key(other) < key(next) {
				next = other
			}
		}
		switch open &^= 1 << next; {
		case key(next) > s.bound: // Only a search for the nearest lowers its bound, so the other boxes are beyond it too.
			return
		case s.walk.Skips != nil && s.walk.Skips(level, first+next):
		case level == 0:
			s.compare(first + next)
		default:
			s.enter(level-1, first+next)
		}
	}
}

// compare searches one tile of points.
func (s *Searcher) compare(tile int) {
	var squared row
	near := toPoints(s.Tree.tileAt(tile), s.from, s.reach(), &squared)
	if near == 0 {
		return
	}
	for near &= s.inRange(tile*width, 0); near != 0 && !s.stopped; near &= near - 1 {
		i := bits.TrailingZeros32(near)
		target := s.Tree.order[tile*width+i]
		switch key := keyOf(squared[i], target); {
		case key > s.bound || s.query.IsOwn && target == s.index:
		case s.wide.targets != nil:
			s.measureWide(target)
		case s.most > 0:
			s.found = append(s.found, key)
		default:
			s.stopped = !s.walk.Visit(target)
		}
	}
	if s.most > 0 && len(s.found) > s.most+s.most/2 {
		s.keepNearest()
	}
}

func (s *Searcher) keepNearest() {
	if len(s.found) > s.most {
		prim.SelectLeast(s.found, s.most)
		s.found = s.found[:s.most]
		s.bound = slices.Max(s.found)
	}
}
