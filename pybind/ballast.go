package pybind

import "runtime"

// Python holds all lasting data, so Go's heap is nearly empty. It would be collected and handed
// back to the system after every event, which stalls all threads of a batch. The collector counts
// the ballast as live and allows as much garbage again. Its own pages are never touched.
var ballast []byte //nolint:unused // Being reachable is its job.

// garbageRoom is allocated once and dropped, so that the heap already has the addresses for that
// garbage. Under ulimit -v they may be gone later, and Go aborts when its heap cannot grow.
var garbageRoom []byte //nolint:unused // Assigning to it keeps the allocation on the heap.

func init() {
	ballast = make([]byte, 32<<20)
	garbageRoom = make([]byte, 48<<20)
	garbageRoom = nil
	runtime.GC()
}
