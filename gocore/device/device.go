// Package device selects the CPU or GPU on which algorithms run, and manages GPU memory.
//
// A Device is a cheap handle. The With methods derive handles with other settings, which share the
// GPU's memory pool and are closed with the handle that they came from. Closing a derived handle
// leaves that one open.
package device

import (
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
)

// Device is the CPU, one GPU, or a choice between them that is made in each call. Nil is the CPU.
type Device engine.Device

func handle(target engine.Target) *Device { return (*Device)(engine.NewDevice(target)) }

func (d *Device) target() engine.Target { return (*engine.Device)(d).Target() }

// derived returns the settings for a new handle, which closes with d but can also close alone.
func (d *Device) derived() engine.Target {
	t := d.target()
	t.Closed = &engine.Closure{Parent: t.Closed, Derived: true}
	return t
}

// CPU returns the host's processors.
func CPU() *Device { return handle(engine.Target{Closed: new(engine.Closure)}) }

// Auto returns a device that runs where the input is, and moves host input to a GPU only where
// that is faster.
func Auto() *Device { return handle(engine.Target{Auto: true, Closed: new(engine.Closure)}) }

// Open returns the device named "auto", "cpu", "cuda" or "cuda:N". A GPU that cannot be used gives
// a gocore.ErrNoGPU that says why.
func Open(name string) (*Device, error) {
	switch name {
	case "auto":
		return Auto(), nil
	case "cpu":
		return CPU(), nil
	case "cuda":
		name = "cuda:0"
	}
	digits, isGPU := strings.CutPrefix(name, "cuda:")
	ordinal, err := strconv.ParseUint(digits, 10, 16)
	if !isGPU || err != nil {
		return nil, fault.Value(`device is %q, but must be "auto", "cpu", "cuda" or "cuda:N"`, name)
	}
	g, err := gpu.Open(int(ordinal))
	if err != nil {
		return nil, err
	}
	return handle(engine.Target{GPU: g, Closed: new(engine.Closure)}), nil
}

// String returns "auto", "cpu" or "cuda:N".
func (d *Device) String() string {
	switch t := d.target(); {
	case t.Auto:
		return "auto"
	case t.GPU != nil:
		return t.GPU.Name
	default:
		return "cpu"
	}
}

// WithStream returns a handle whose GPU work runs on the caller's CUstream, after the work that is
// already queued there and on any further streams given. Without a stream, calls use a private
// stream and GPU input must be complete.
func (d *Device) WithStream(stream uintptr, others ...uintptr) *Device {
	t := d.derived()
	t.Streams = append([]uintptr{stream}, others...)
	return handle(t)
}

// AwaitEvent makes the later work on a CUstream of this GPU wait for a CUevent. That is how an
// ArrowDeviceArray says when its data will be complete.
func (d *Device) AwaitEvent(stream, event uintptr) error {
	if d.target().GPU == nil {
		return fault.Value("the device is %s, but only a GPU has events", d)
	}
	return d.target().GPU.Await(stream, event)
}

// WithThreads returns a handle that uses at most that many CPU threads in a call. The default, 0,
// is GOMAXPROCS, which honours a container's limit.
func (d *Device) WithThreads(threads int) *Device {
	t := d.derived()
	t.Threads = threads
	return handle(t)
}

// WithAllocator returns a handle whose host results come from the allocator. Close those results.
func (d *Device) WithAllocator(allocator memory.Allocator) *Device {
	t := d.derived()
	t.Allocator = allocator
	return handle(t)
}

// Close refuses further calls on the handle and on those that were derived from it. If it is not
// itself derived, it also releases the GPU's cached memory. Results stay valid. It may be called
// more than once.
func (d *Device) Close() error {
	if closed := d.target().Closed; closed == nil || closed.Own.Swap(true) || closed.Derived {
		return nil
	}
	return d.ReleaseMemory()
}
