//go:build unix

package graphio

import (
	"os"
	"syscall"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// mapping poses as the allocator of one buffer, so that the last reference to an array unmaps it.
type mapping struct {
	memory.Allocator
	data []byte
}

func (m mapping) Free([]byte) { _ = syscall.Munmap(m.data) } // It fails only for a wrong address.

// mapFile returns a file as int32, or an absent array where its file system cannot map it.
func mapFile(opened *os.File, size int) mem.Array {
	data, err := syscall.Mmap(int(opened.Fd()), 0, size, syscall.PROT_READ, syscall.MAP_PRIVATE)
	if err != nil {
		return mem.Array{}
	}
	return mem.OfBuffer(mem.Int32, memory.NewBufferWithAllocator(data, mapping{data: data}))
}
