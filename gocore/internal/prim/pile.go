package prim

import (
	"sync"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// block is a part of a list of vertices, and what one thread takes of it at a time.
type block struct {
	next     *block
	size     int
	vertices [508]int32 // fills 2 KiB
}

// Lists are made of pooled blocks. Slices that grew by copying would touch several times as many
// fresh pages.
var spareBlocks = sync.Pool{New: func() any { return new(block) }}

// pile is a list of vertices in no order, to which one thread adds.
type pile struct{ top *block }

func (p *pile) add(vertex int32) {
	if p.top == nil || p.top.size == len(p.top.vertices) {
		p.grow()
	}
	p.top.vertices[p.top.size] = vertex
	p.top.size++
}

func (p *pile) grow() {
	fresh := spareBlocks.Get().(*block)
	fresh.next, fresh.size, p.top = p.top, 0, fresh
}

// VertexList holds the blocks that were taken from piles.
type VertexList struct {
	blocks []*block
	size   int
}

// Len returns the number of vertices.
func (l *VertexList) Len() int { return l.size }

// take empties a pile into the list.
func (l *VertexList) take(p *pile) {
	for ; p.top != nil; p.top = p.top.next {
		l.blocks, l.size = append(l.blocks, p.top), l.size+p.top.size
	}
}

// Consume empties the list, and gives its blocks to as many threads as they can keep busy.
func (l *VertexList) Consume(c *engine.Call, use func(worker int, vertices []int32)) {
	const leastToShare = 1 << 12 // Fewer vertices do not pay for waking other threads.
	grain := 1
	if l.size < leastToShare {
		grain = len(l.blocks) + 1
	}
	c.For(len(l.blocks), grain, func(worker, first, limit int) {
		for _, b := range l.blocks[first:limit] {
			use(worker, b.vertices[:b.size])
		}
	})
	for _, b := range l.blocks {
		spareBlocks.Put(b)
	}
	l.blocks, l.size = l.blocks[:0], 0
}
