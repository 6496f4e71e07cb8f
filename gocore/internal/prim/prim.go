// Package prim holds the building blocks that several algorithms share on the CPU, such as hash
// tables, bitmaps and priority queues.
package prim

import "github.com/trackgraph/trackgraph/gocore/internal/engine"

// Fill sets every value. All threads write, so that they share the cost of fresh pages.
func Fill[T any](c *engine.Call, values []T, value T) {
	c.For(len(values), 1<<17, func(_, first, limit int) {
		piece := values[first:limit]
		piece[0] = value
		for done := 1; done < len(piece); done *= 2 {
			copy(piece[done:], piece[:done])
		}
	})
}

// Accumulate turns counts into where each begins, and returns their sum.
func Accumulate(counts []int64) (total int64) {
	for i, count := range counts {
		counts[i], total = total, total+count
	}
	return total
}

// Scramble mixes the bits of a number as SplitMix64's finaliser does, and as scramble does in
// cuda/core/kernel.cuh.
func Scramble(z uint64) uint64 {
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}
