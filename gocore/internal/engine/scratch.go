package engine

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// hostBlocks keeps freed scratch by size, in powers of two, until the collector has passed twice.
// Fresh pages cost more than an event's whole work on them.
var hostBlocks [28]sync.Pool

// Make is make for a size that the input decides. If the process cannot afford it, the call ends
// at once with that error.
func Make[T any](c *Call, count int) []T {
	values, err := mem.Make[T](count)
	if err != nil {
		c.abandon(err)
	}
	return values
}

// Afford is Make's check alone, for memory that the call is about to take in some other way.
func (c *Call) Afford(bytes int) {
	if err := mem.Afford(bytes); err != nil {
		c.abandon(err)
	}
}

// abandon unwinds to Run, which returns the call's first error.
func (c *Call) abandon(err error) {
	c.Fail(err)
	panic(err)
}

// Temporary is Make for values that are used only until the call ends. T must hold no pointers.
func Temporary[T any](c *Call, count int) []T {
	const leastPooled = 16 << 10
	bytes := count * int(unsafe.Sizeof(*new(T)))
	class := bits.Len(uint(bytes))
	switch {
	case bytes < leastPooled:
		return make([]T, count)
	case class >= len(hostBlocks):
		return largeTemporary[T](c, count, bytes)
	}
	block, _ := hostBlocks[class].Get().(*[]uint64)
	if block == nil {
		block = new(Make[uint64](c, 1<<class/8))
		// The advice outlasts the block, so it is kept from the heap of a plain Go program.
		if c.target.Allocator != nil {
			mem.PreferHugePages(mem.AsBytes(*block))
		}
	}
	c.hostBlocks = append(c.hostBlocks, block)
	values := unsafe.Slice((*T)(unsafe.Pointer(&(*block)[0])), count)
	c.clear(mem.AsBytes(values))
	return values
}

// largeTemporary prefers the allocator, because Go's heap never gives addresses back.
func largeTemporary[T any](c *Call, count, bytes int) []T {
	if c.target.Allocator == nil {
		return Make[T](c, count)
	}
	block := c.NewHost(mem.Uint8, bytes).Bytes()
	c.clear(block)
	return unsafe.Slice((*T)(unsafe.Pointer(&block[0])), count)
}

// clear uses all threads for a large block, whose page faults would otherwise take turns.
func (c *Call) clear(block []byte) {
	c.For(len(block), 1<<22, func(_, first, limit int) { clear(block[first:limit]) })
	if c.err != nil {
		c.abandon(c.err)
	}
}

func (c *Call) returnHostBlocks(from int) {
	for _, block := range c.hostBlocks[from:] {
		hostBlocks[bits.Len(uint(8*len(*block)))-1].Put(block)
	}
	c.hostBlocks = c.hostBlocks[:from]
}
