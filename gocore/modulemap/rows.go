package modulemap

import (
	"cmp"
	"math"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Options are the settings of ReadText and FromArrays. The zero value takes the cuts as they stand,
// and finds their convention.
type Options struct {
	// Convention is needed only if the cuts do not show it, as when deta is unbounded. It is an error
	// to name the other convention than the one that they show.
	Convention Convention
	// Labelled is the convention that a file says it has, as a ROOT file with MMG_min_version does.
	// It counts only if the cuts show none.
	Labelled Convention
	// Tolerance moves each bound outwards by that fraction of its size, as in acorn. That is done in
	// float64, before the bound is rounded to float32.
	Tolerance float64
}

func (o Options) check() error {
	if !(o.Tolerance >= 0 && o.Tolerance <= math.MaxFloat64) {
		return fault.Value("{Options.Tolerance} is %v, but must be finite and at least 0", o.Tolerance)
	}
	return cmp.Or(o.Convention.check(), o.Labelled.check())
}

// row is one triplet, in the form in which maps are read, learned and written.
type row struct {
	modules   [3]uint64
	count     int64
	low, high [NumCuts]float32
}

// givenRow is a row whose bounds have not been checked or rounded yet.
type givenRow struct {
	modules   [3]uint64
	count     int64
	low, high [NumCuts]float64
}

// batch is the rows that one thread has taken in, with their votes on the convention.
type batch struct {
	rows  []row
	votes votes
}

func (b *batch) add(given *givenRow, tolerance float64) error {
	if given.count < 0 {
		return fault.Value("the count is %d, but must not be negative", given.count)
	}
	r := row{modules: given.modules, count: given.count}
	for cut, low := range &given.low {
		high := given.high[cut]
		switch {
		case low <= high:
		case low > high:
			return fault.Value("%s has the minimum %v, which is above its maximum %v", CutNames()[cut], low, high)
		default:
			return fault.Value("a bound of %s is NaN", CutNames()[cut])
		}
		r.low[cut], r.high[cut] = moved(low, -tolerance), moved(high, tolerance)
	}
	b.votes.add(given.low[:4], given.high[:4])
	b.votes.add(given.low[4:8], given.high[4:8])
	b.rows = append(b.rows, r)
	return nil
}

// moved adds a fraction of a bound's size to it. Beyond the range of float32, a bound is infinite.
func moved(bound, fraction float64) float32 {
	switch {
	case fraction == 0 || math.IsInf(bound, 0):
		return float32(bound)
	case bound < 0:
		return float32(bound * (1 - fraction))
	default:
		return float32(bound * (1 + fraction))
	}
}

// mapOfBatches settles the convention and indexes the rows. A recorded convention needs no vote.
func mapOfBatches(c *engine.Call, batches []batch, recorded Convention, options Options) (*Map, error) {
	var all votes
	parts := make([][]row, len(batches))
	for i, b := range batches {
		parts[i], all = b.rows, votes{all.mmg + b.votes.mmg, all.acorn + b.votes.acorn}
	}
	convention, err := settle(cmp.Or(recorded, all.verdict(), options.Labelled), options.Convention)
	if err != nil {
		return nil, err
	}
	return &Map{index: newIndex(c, parts, convention)}, nil
}
