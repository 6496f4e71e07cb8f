package mem

import (
	"os"
	"syscall"
	"unsafe"
)

// PreferHugePages asks for huge pages under a large block that is still untouched, as NumPy does.
// They save most page faults, and most TLB misses of scattered reads.
func PreferHugePages(block []byte) {
	const leastSize = 4 << 20
	if len(block) >= leastSize {
		toPageStart := -uintptr(unsafe.Pointer(&block[0])) % uintptr(os.Getpagesize())
		_ = syscall.Madvise(block[toPageStart:], syscall.MADV_HUGEPAGE) // It is only advice.
	}
}
