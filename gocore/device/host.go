package device

import "github.com/trackgraph/trackgraph/gocore/internal/mem"

// CheckHostMemory returns gocore.ErrOutOfMemory if the process's limits leave no room for that many
// more bytes. The engine asks this before its own allocations, since Go cannot survive a failed one.
func CheckHostMemory(bytes int) error { return mem.Afford(bytes) }
