package modulemap

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// LearnOptions are the settings of a Learner. A field that is left out gets its default.
type LearnOptions struct {
	// Convention is MMG by default.
	Convention Convention
	// MinPT leaves out the particles whose PT is not above it.
	MinPT float64
}

// Truth says which particle made each hit of a simulated event.
type Truth struct {
	// ParticleID holds an integer for each hit.
	ParticleID array.Array
	// Radius holds any quantity that grows along a track.
	Radius array.Array
	// PT holds the transverse momentum of each hit's particle. It may be absent if MinPT is 0.
	PT array.Array
	// Noise says which particle ids are no particles. By default they are 0 and -1.
	Noise hitgraph.TruthOptions
}

// Learner learns the tightest map that passes every true triple of hits in some simulated events.
// It takes one event at a time, and its memory grows only with the triplets of modules that it has
// seen. It works on the host, and downloads any arrays that are on a GPU.
type Learner struct {
	options LearnOptions

	lock   sync.Mutex
	rows   map[[3]uint64]*row
	spare  []row // Rows are allocated many at a time.
	broken error // why an event went in only in part
}

// NewLearner returns a learner that has seen no events.
func NewLearner(options LearnOptions) (*Learner, error) {
	if err := options.Convention.check(); err != nil {
		return nil, err
	}
	if !(options.MinPT >= 0 && options.MinPT <= math.MaxFloat64) {
		return nil, fault.Value("{MinPT} is %v, but must be finite and at least 0", options.MinPT)
	}
	options.Convention = cmp.Or(options.Convention, MMG)
	return &Learner{options: options}, nil
}

// Add learns from one event. Its true triples are every two successive edges of hitgraph.TrueEdges
// with modules. A triple is left out if one of its ten values is not finite.
//
// A bad event changes nothing. If Add is cancelled or runs out of memory midway, the learner holds
// a part of the event, and all later calls return that error.
func (l *Learner) Add(ctx context.Context, dev *device.Device, hits Hits, truth Truth) error {
	_, err := engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (struct{}, error) {
		if l == nil {
			return struct{}{}, errNoLearner
		}
		c.Admit(append(hits.arrays(), mem.Array(truth.ParticleID), mem.Array(truth.Radius), mem.Array(truth.PT))...)
		if event := l.prepare(c, hits.checked(c), truth); c.Err() == nil {
			l.change(c, func() bool { return l.addTriples(c, event) })
		}
		return struct{}{}, nil
	})
	return err
}

var errNoLearner = fault.Value("the learner is missing")

// trueEvent is a checked event on the host, with its true edges.
type trueEvent struct {
	points           []point
	modules          []int64
	isChosen         func(hit int64) bool
	sources, targets []int64
	edgeStarts       []int64 // where each hit's edges begin, and where the last one's end
}

func (l *Learner) prepare(c *engine.Call, hits hitArrays, truth Truth) trueEvent {
	onHost := func(name fault.Field, a array.Array) array.Array {
		c.Require(name, mem.Array(a))
		c.CheckMatch(name, mem.Array(a), hits.count(), "hits")
		return array.Array(c.ToHost(mem.Array(a)))
	}
	e := trueEvent{points: hits.points(c, l.options.Convention), modules: c.Int64s(hits.modules), isChosen: func(int64) bool { return true }}
	known := hitgraph.Hits{ParticleID: onHost("ParticleID", truth.ParticleID), Radius: onHost("Radius", truth.Radius), Module: array.Of(e.modules)}
	if l.options.MinPT > 0 || truth.PT.Type() != array.Absent {
		e.isChosen = above(c, mem.Array(onHost("PT", truth.PT)), l.options.MinPT)
	}
	if c.Err() != nil {
		return e
	}
	edges, err := hitgraph.TrueEdges(c.Context(), device.CPU(), known, truth.Noise)
	c.Fail(err)
	ends := mem.Slice[int64](mem.Array(edges.Ends))
	e.sources, e.targets, e.edgeStarts = ends[:edges.Len()], ends[edges.Len():], engine.Temporary[int64](c, hits.count()+1)
	for _, source := range e.sources {
		e.edgeStarts[source]++
	}
	prim.Accumulate(e.edgeStarts)
	return e
}

// above compares in the precision of the values, so that a float32 of 0.3 is not above 0.3.
func above(c *engine.Call, values mem.Array, least float64) func(hit int64) bool {
	if values.Type() == mem.Float32 {
		least = float64(float32(least))
	}
	wide := c.Float64s(values)
	return func(hit int64) bool { return wide[hit] > least }
}

// change runs an update of the rows under the lock, and remembers if it did not finish.
func (l *Learner) change(c *engine.Call, update func() (isWhole bool)) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if c.Fail(l.broken); c.Err() != nil {
		return
	}
	isWhole := false
	defer func() { // Running out of memory unwinds the call.
		if !isWhole {
			l.broken = c.Err()
		}
	}()
	isWhole = update()
}

func (l *Learner) addTriples(c *engine.Call, e trueEvent) (isWhole bool) {
	sign, steps := l.options.Convention.sign(), 0
	for edge, first := range e.sources {
		middle := e.targets[edge]
		if !e.isChosen(first) || !e.isChosen(middle) {
			continue
		}
		for _, last := range e.targets[e.edgeStarts[middle]:e.edgeStarts[middle+1]] {
			if steps++; c.Interrupted(steps) {
				return false
			}
			values := tripleValues(&e.points[first], &e.points[middle], &e.points[last], sign)
			if e.isChosen(last) && !slices.ContainsFunc(values[:], func(v float32) bool { return v*0 != 0 }) {
				modules := [3]uint64{uint64(e.modules[first]), uint64(e.modules[middle]), uint64(e.modules[last])}
				l.include(c, &row{modules, 1, values, values})
			}
		}
	}
	return true
}

// include adds a row's count to that of its triplet, and widens the triplet's cuts to cover it.
func (l *Learner) include(c *engine.Call, r *row) {
	if known := l.rows[r.modules]; known != nil {
		known.count += min(r.count, math.MaxInt64-known.count)
		for cut := range NumCuts {
			known.low[cut], known.high[cut] = min(known.low[cut], r.low[cut]), max(known.high[cut], r.high[cut])
		}
		return
	}
	if l.rows == nil {
		l.rows = map[[3]uint64]*row{}
	}
	if len(l.spare) == 0 {
		const bytesInTable = 72
		c.Afford(rowGrain * (int(unsafe.Sizeof(row{})) + bytesInTable))
		l.spare = make([]row, rowGrain)
	}
	l.spare[0] = *r
	l.rows[r.modules], l.spare = &l.spare[0], l.spare[1:]
}

// Map returns the map of the events so far, on the host. Its triplets are sorted by their modules.
// The learner can go on afterwards.
func (l *Learner) Map(ctx context.Context, dev *device.Device) (*Map, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*Map, error) {
		if l == nil {
			return nil, errNoLearner
		}
		l.lock.Lock()
		defer l.lock.Unlock()
		if l.broken != nil {
			return nil, l.broken
		}
		return &Map{index: newIndex(c, l.sortedRows(c), cmp.Or(l.options.Convention, MMG))}, nil
	})
}

// sortedRows returns the rows in one part for each first module, so that threads can sort them.
func (l *Learner) sortedRows(c *engine.Call) [][]row {
	byFirst, steps := map[uint64][]*row{}, 0
	for modules, r := range l.rows {
		if steps++; c.Interrupted(steps) {
			return nil
		}
		byFirst[modules[0]] = append(byFirst[modules[0]], r)
	}
	firsts := slices.Sorted(maps.Keys(byFirst))
	parts, rows := make([][]row, len(firsts)), engine.Temporary[row](c, len(l.rows))
	for i, first := range firsts {
		parts[i], rows = rows[:len(byFirst[first])], rows[len(byFirst[first]):]
	}
	c.For(len(firsts), 1, func(_, i, _ int) {
		group := byFirst[firsts[i]]
		slices.SortFunc(group, func(a, b *row) int { return slices.Compare(a.modules[:], b.modules[:]) })
		for j, r := range group {
			parts[i][j] = *r
		}
	})
	return parts
}

// Close frees what the learner has learned, and leaves it as it was when new.
func (l *Learner) Close() {
	if l == nil {
		return
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.rows, l.spare, l.broken = nil, nil, nil
}

// Sum returns the map that one learner would have made from the events of all the given maps. Each
// triplet gets the sum of its counts and the widest of its cuts. The maps must have one convention.
func Sum(ctx context.Context, dev *device.Device, parts []*Map) (*Map, error) {
	if len(parts) == 0 {
		return nil, fault.Value("there are no maps to add")
	}
	var total Learner
	for _, m := range parts {
		_, err := use(ctx, dev, m, func(c *engine.Call) struct{} {
			if total.options.Convention = cmp.Or(total.options.Convention, m.convention); total.options.Convention != m.convention {
				c.Fail(fault.Value("a map in the convention %q cannot be added to one in %q", m.convention, total.options.Convention))
			}
			for i := 0; i < m.Len() && !c.Interrupted(i); i++ {
				total.include(c, new(m.row(i)))
			}
			return struct{}{}
		})
		if err != nil {
			return nil, err
		}
	}
	return total.Map(ctx, dev)
}
