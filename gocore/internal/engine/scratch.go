package engine

import (
	"math/bits"
	"sync"
	"unsafe"
)

// hostBlocks keeps freed scratch by size, in powers of two, until the collector has passed twice.
// Fresh pages cost more than an event's whole work on them.
var hostBlocks [28]sync.Pool

// Temporary returns count zero values on the host, until the call ends. T must hold no pointers.
func Temporary[T any](c *Call, count int) []T {
	const leastPooled = 16 << 10
	bytes := count * int(unsafe.Sizeof(*new(T)))
	class := bits.Len(uint(bytes))
	if bytes < leastPooled || class >= len(hostBlocks) {
		return make([]T, count)
	}
	block, _ := hostBlocks[class].Get().(*[]uint64)
	if block == nil {
		block = new(make([]uint64, 1<<class/8))
	}
	c.hostBlocks = append(c.hostBlocks, block)
	values := unsafe.Slice((*T)(unsafe.Pointer(&(*block)[0])), count)
	clear(values)
	return values
}

func (c *Call) returnHostBlocks() {
	for _, block := range c.hostBlocks {
		hostBlocks[bits.Len(uint(8*len(*block)))-1].Put(block)
	}
}
