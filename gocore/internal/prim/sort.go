package prim

import (
	"cmp"
	"slices"
	"sort"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// Sort is a merge sort that uses all threads. If the call fails first, the values are undefined.
func Sort[T cmp.Ordered](c *engine.Call, values []T) {
	const grain = 1 << 16
	c.For(len(values), grain, func(_, first, limit int) { slices.Sort(values[first:limit]) })
	if len(values) <= grain {
		return
	}
	from, to := values, engine.Make[T](c, len(values))
	for width := grain; width < len(values) && c.Err() == nil; width, from, to = 2*width, to, from {
		c.For(len(values), grain, func(_, first, limit int) {
			pair := from[first-first%(2*width):]
			middle, end := min(width, len(pair)), min(2*width, len(pair))
			mergePart(to[first:limit], pair[:middle], pair[middle:end], first%(2*width))
		})
	}
	copy(values, from)
}

// mergePart fills out with the part of the merge of a and b that follows its first skipped values.
func mergePart[T cmp.Ordered](out, a, b []T, skipped int) {
	// Bisect for how many of the skipped values come from a.
	least := max(0, skipped-len(b))
	i := least + sort.Search(min(skipped, len(a))-least, func(more int) bool { return a[least+more] > b[skipped-least-more-1] })
	j := skipped - i
	for k := range out {
		if j == len(b) || i < len(a) && a[i] <= b[j] {
			out[k], i = a[i], i+1
		} else {
			out[k], j = b[j], j+1
		}
	}
}
