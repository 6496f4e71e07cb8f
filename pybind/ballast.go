package pybind

// Python holds all lasting data, so Go's heap is nearly empty. It would be collected and handed
// back to the system after every event, which stalls all threads of a batch. The collector counts
// the ballast as live and allows as much garbage again. Its own pages are never touched.
var ballast []byte //nolint:unused // Being reachable is its job.

func init() { ballast = make([]byte, 32<<20) }
