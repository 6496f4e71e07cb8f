package mem

import (
	"fmt"
	"os"
	"strings"
)

// InMappedFile reports whether a host array is part of a file.
func (a Array) InMappedFile() bool {
	address := uintptr(a.host)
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
