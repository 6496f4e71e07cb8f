package spatial

// Go does not vectorise loops, so these repeat distances.go in SSE, which every x86-64 has.

//go:noescape
func toPoints(tile []row, from []float32, bound float32, squared *row) uint32

//go:noescape
func toBoxes(group []extent, from []float32, bound float32, squared *row) uint32
