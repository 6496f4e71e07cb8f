package ambiguity

import (
	"math"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/heap"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// qualities checks the fits, and gives each track a number that is larger for a better one.
func qualities(c *engine.Call, in input, offsets []int32, minMeasurements int) []uint64 {
	pvalue := mem.Slice[float64](c.Input("PValue", c.ToHost(in.pvalue), mem.Float64))
	chi2 := mem.Slice[float32](c.ToHost(in.chi2))
	ndf := mem.Slice[int64](c.Input("NDF", c.ToHost(in.ndf), mem.Int64))
	if c.Err() != nil {
		return nil
	}
	quality := engine.Temporary[uint64](c, len(offsets)-1)
	for t, p := range pvalue {
		if math.IsNaN(p) {
			c.Fail(fault.Value("{PValue}[%d] is NaN", t))
			return nil
		}
		quality[t] = orderedBits64(p)
	}
	for t := range chi2 {
		length := offsets[t+1] - offsets[t]
		if math.IsNaN(float64(chi2[t])) {
			c.Fail(fault.Value("{Chi2}[%d] is NaN", t))
			return nil
		}
		if ndf[t] <= 0 && int(length) >= minMeasurements {
			c.Fail(fault.Value("{NDF}[%d] is %d, but must be positive", t, ndf[t]))
			return nil
		}
		quality[t] = uint64(length)<<32 | uint64(^prim.OrderedBits(chi2[t]/float32(ndf[t])))
	}
	return quality
}

// breakTies replaces qualities by ranks, in which the lower id is the worse of two equal tracks.
func breakTies(c *engine.Call, quality []uint64, trackIDs mem.Array) []uint64 {
	ids := mem.Slice[int64](c.Input("TrackIDs", c.ToHost(trackIDs), mem.Int64))
	if c.Err() != nil || len(ids) == 0 {
		return quality
	}
	tracks := engine.Temporary[heap.Entry](c, len(ids))
	for t, id := range ids {
		tracks[t] = heap.Entry{Key: quality[t], Tie: uint64(id ^ math.MinInt64), Item: int32(t)}
	}
	for rank, worstFirst := 0, heap.NewQueue(c, tracks); worstFirst.Len() > 0 && !c.Interrupted(rank); rank++ {
		quality[worstFirst.Pop().Item] = uint64(rank)
	}
	return quality
}

// orderedBits64 maps floats to integers in the same order. Adding zero turns -0 into 0.
func orderedBits64(value float64) uint64 {
	bits := int64(math.Float64bits(value + 0))
	return uint64(bits ^ (bits>>63 | math.MinInt64))
}
