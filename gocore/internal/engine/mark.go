package engine

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Mark is a point in a call's life, for loops that would otherwise pile up memory.
type Mark struct{ arrays, hostBlocks int }

// Mark returns the present point.
func (c *Call) Mark() Mark { return Mark{len(c.temporaries), len(c.hostBlocks)} }

// FreeSince frees the memory that the call took after a mark, apart from some arrays. None of it
// may have been made a result.
func (c *Call) FreeSince(mark Mark, spared ...mem.Array) {
	c.Drain()
	left := c.temporaries[:mark.arrays]
	for _, a := range c.temporaries[mark.arrays:] {
		if slices.ContainsFunc(spared, func(kept mem.Array) bool { return kept.Owner() == a.Owner() }) {
			left = append(left, a)
		} else {
			a.Close()
		}
	}
	c.temporaries = left
	c.returnHostBlocks(mark.hostBlocks)
}
