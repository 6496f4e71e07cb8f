// Package jagged checks tracks that are given as offsets into a flat array.
package jagged

import (
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Offsets makes the checks that read no data, and returns the offsets as int32.
func Offsets(c *engine.Call, offsets, hits mem.Array) mem.Array {
	c.Require("Hits", hits)
	c.CheckIntegers("Hits", hits)
	c.CheckLength("Hits", hits)
	c.CheckLength("Offsets", offsets)
	if offsets.Len() == 0 {
		c.Fail(fault.Value("{Offsets} is empty, but needs one entry more than there are tracks"))
	}
	return c.Input("Offsets", offsets, mem.Int32)
}

// Check verifies int32 offsets into the given number of entries, and returns them on the host.
func Check(c *engine.Call, offsets mem.Array, entries int) []int32 {
	bounds := mem.Slice[int32](c.ToHost(offsets))
	if c.Err() != nil {
		return nil
	}
	if bounds[0] != 0 {
		c.Fail(fault.Value("{Offsets}[0] is %d, but must be 0", bounds[0]))
	}
	for i := 1; i < len(bounds); i++ {
		if bounds[i] < bounds[i-1] {
			c.Fail(fault.Value("{Offsets}[%d] is %d, which is below the %d before it", i, bounds[i], bounds[i-1]))
			break
		}
	}
	if last := len(bounds) - 1; int(bounds[last]) != entries {
		c.Fail(fault.Value("{Offsets}[%d] is %d, but must end at the %d hits", last, bounds[last], entries))
	}
	return bounds
}
