package mem

import (
	"fmt"
	"os"
	"strings"
	"unsafe"
)

// CanLock reports whether the process can keep all of some memory in RAM. A mapped file may be
// larger than that, and locking it would get the process killed.
func CanLock(memory []byte) bool {
	return len(memory) < checkEvery || !inMappedFile(uintptr(unsafe.Pointer(&memory[0]))) || Afford(len(memory)) == nil
}

func inMappedFile(address uintptr) bool {
	maps, _ := os.ReadFile("/proc/self/maps") // Without it, nothing is known to be a file.
	for line := range strings.Lines(string(maps)) {
		var first, limit uintptr
		var access, offset, device string
		var inode uint64
		if _, err := fmt.Sscanf(line, "%x-%x %s %s %s %d", &first, &limit, &access, &offset, &device, &inode); err == nil && first <= address && address < limit {
			return inode != 0
		}
	}
	return false
}
