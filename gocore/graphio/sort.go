package graphio

import (
	"cmp"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// sortInterruptibly is a merge sort over runs that are sorted in parallel.
func sortInterruptibly[T cmp.Ordered](c *engine.Call, values []T) {
	const run = 1 << 16
	c.For(len(values), run, func(_, first, limit int) { slices.Sort(values[first:limit]) })
	for width := run; width < len(values); width *= 2 {
		left := engine.Make[T](c, width)
		for first := 0; first+width < len(values) && c.Err() == nil; first += 2 * width {
			both := values[first:min(first+2*width, len(values))]
			if both[width-1] <= both[width] {
				continue
			}
			copy(left, both)
			for to, i, j := 0, 0, width; i < width && !c.Interrupted(to); to++ {
				if j < len(both) && both[j] < left[i] {
					both[to], j = both[j], j+1
				} else {
					both[to], i = left[i], i+1
				}
			}
		}
	}
}
