// Package batches handles the array that PyTorch Geometric calls batch. Several events are
// concatenated, and that array holds the event number of each row, in ascending order.
//
// The kernels check the same rule in cuda/hitgraph/event_numbers.cuh.
package batches

import (
	"sort"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Input returns an argument as int32 or int64, and checks that it has an entry for each of count
// things. An absent argument stays absent.
func Input(c *engine.Call, name fault.Field, given mem.Array, count int, things string) mem.Array {
	c.CheckMatch(name, given, count, things)
	return c.Indices(name, given)
}

// Numbers holds the event number of each row. It is empty if all rows belong to one event.
type Numbers []int64

// OnHost returns the event numbers. It fails the call if one is negative or out of order.
func OnHost(c *engine.Call, name fault.Field, batch mem.Array) Numbers {
	numbers := c.Int64s(batch)
	for i, number := range numbers {
		if number < 0 {
			c.Fail(fault.Value("%s[%d] is %d, but event numbers start at 0", name, i, number))
			break
		}
		if i > 0 && number < numbers[i-1] {
			c.Fail(fault.Value("%s[%d] is %d and follows %d, but event numbers must be in ascending order", name, i, number, numbers[i-1]))
			break
		}
	}
	return numbers
}

// Rows returns the range of the rows that belong to an event. It is empty if there are none.
func (n Numbers) Rows(event int64) (first, limit int) {
	first = sort.Search(len(n), func(i int) bool { return n[i] >= event })
	limit = sort.Search(len(n), func(i int) bool { return n[i] > event })
	return first, limit
}

// SameEvent reports whether two rows belong to the same event.
func (n Numbers) SameEvent(a, b int32) bool { return len(n) == 0 || n[a] == n[b] }
