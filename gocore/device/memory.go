package device

import (
	"errors"

	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
)

// MemoryUsage counts the GPU memory in trackgraph's pool.
type MemoryUsage struct {
	// InUse is the bytes held by results and by running calls.
	InUse int
	// Cached is the bytes kept for later calls.
	Cached int
	// Peak is the highest InUse since the memory was last released.
	Peak int
	// Allocations is the number of blocks that were ever taken from the driver.
	Allocations int
	// Downloaded is the bytes that were ever copied from the GPU to the host.
	Downloaded int
}

// gpus returns the open GPUs that the handle may use.
func (d *Device) gpus() []*gpu.GPU {
	switch t := d.target(); {
	case t.Auto:
		return gpu.Opened()
	case t.GPU != nil:
		return []*gpu.GPU{t.GPU}
	default:
		return nil
	}
}

// MemoryUsage returns what the GPU's pool holds. For an automatic device it sums over all GPUs.
func (d *Device) MemoryUsage() MemoryUsage {
	var sum MemoryUsage
	for _, g := range d.gpus() {
		usage := g.Pool.Usage()
		sum.InUse += usage.InUse
		sum.Cached += usage.Cached
		sum.Peak += usage.Peak
		sum.Allocations += usage.Allocations
		sum.Downloaded += int(g.Downloaded.Load())
	}
	return sum
}

// ReleaseMemory gives the pool's cached memory back to the driver.
func (d *Device) ReleaseMemory() error {
	var failures []error
	for _, g := range d.gpus() {
		failures = append(failures, g.Pool.Trim())
	}
	return errors.Join(failures...)
}
