package array

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// FromGPU views memory that another library holds on a GPU. The stride is in bytes and may be zero
// or negative. The memory must outlive the calls that use the array.
func FromGPU(t Type, address uintptr, length, stride int) (Array, error) {
	kind := mem.Type(t)
	if !kind.Valid() {
		return Array{}, fault.Type("%d is not an element type", t)
	}
	if length < 0 || length > 1 && max(stride, -stride) > math.MaxInt/length {
		return Array{}, fault.Value("a GPU array cannot have length %d and stride %d", length, stride)
	}
	if length == 0 {
		return emptyOnGPU(kind, address)
	}
	// A kernel that faults ruins the context for every library in the process.
	if address%uintptr(kind.Size()) != 0 || length > 1 && stride%kind.Size() != 0 {
		return Array{}, fault.Value("the GPU array at %#x is not aligned for %s", address, t)
	}
	g, err := gpu.Holding(address)
	if err != nil {
		return Array{}, err
	}
	if length > 1 {
		if last, _ := gpu.Holding(address + uintptr((length-1)*stride)); last != g {
			return Array{}, fault.Value("the GPU array at %#x is shorter than its %d elements", address, length)
		}
	}
	return Array(mem.OfGPU(g, kind, address, length, stride)), nil
}

// emptyOnGPU settles for any GPU if the address is null, or lies just past the end of a block.
func emptyOnGPU(kind mem.Type, address uintptr) (Array, error) {
	g, err := gpu.Holding(address)
	if opened := gpu.Opened(); err != nil && len(opened) > 0 {
		g, err = opened[0], nil
	} else if err != nil {
		g, err = gpu.Open(0)
	}
	return Array(mem.OfGPU(g, kind, 0, 0, 0)), err
}

// GPU returns the ordinal of the GPU that holds the array, and false for a host array.
func (a Array) GPU() (ordinal int, ok bool) {
	if g := mem.Array(a).GPU(); g != nil {
		return g.Ordinal, true
	}
	return 0, false
}

// Address returns a GPU array's address, and 0 for a host array. Results are contiguous.
func (a Array) Address() uintptr { return mem.Array(a).Address() }

// Wait returns once the work that is queued on the device's streams for a GPU array has ended.
func (a Array) Wait(ctx context.Context, dev *device.Device) error {
	_, err := engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (bool, error) {
		c.Locate(mem.Array(a))
		return mem.Array(a).GPU() == nil || c.Wait(), nil
	})
	return err
}

// Share declares that another library uses a GPU result. Work that it has queued by the time of
// Close may then still be running, and the memory is not reused before that work ends.
func (a Array) Share() { mem.Array(a).Lend() }
