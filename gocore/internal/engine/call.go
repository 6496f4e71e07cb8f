// Package engine runs one call of an algorithm: it decides where the work happens, brings the
// inputs there, and frees everything but the results afterwards.
//
// A Call remembers its first error and then does nothing, so a sequence of steps needs one check,
// before the first use of a value that they computed.
package engine

import (
	"context"
	"errors"
	"runtime"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Call is one run of an algorithm. It belongs to one goroutine.
type Call struct {
	ctx    context.Context
	target Target
	err    error

	home      *gpu.GPU // where results go, or nil for the host
	gpu       *gpu.GPU // where any GPU work is queued
	onGPU     bool
	queue     *gpu.Queue
	aside     *gpu.Queue // for uploads that overlap the queue's work
	detached  bool
	shared    bool // see ShareGPU
	offloaded bool // whether an automatic device chose a GPU for host input

	temporaries, results []mem.Array
	hostBlocks           []*[]uint64
}

// Run calls work, turns a panic into an error, and cleans up.
func Run[Result any](ctx context.Context, dev *Device, work func(*Call) (Result, error)) (Result, error) {
	target := dev.Target()
	c := &Call{ctx: ctx, target: target, gpu: target.GPU, onGPU: target.GPU != nil}
	if target.Closed != nil && target.Closed.Load() {
		c.Fail(fault.New(gocore.ErrClosed, "the device is closed"))
	}
	var result Result
	c.Fail(func() (err error) {
		defer fault.Recover(&err)
		if err = c.Err(); err == nil {
			result, err = work(c)
		}
		return err
	}())
	switch err := c.finish(); {
	case c.offloaded && errors.Is(err, gocore.ErrOutOfMemory):
		// The GPU was only a way to be faster, and the CPU may have room.
		target.Auto = false
		return Run(ctx, NewDevice(target), work)
	case err != nil:
		return *new(Result), err
	}
	return result, nil
}

// Within runs part of a call as a call of its own, with the same settings and an automatic device.
func Within[Result any](c *Call, work func(*Call) (Result, error)) (Result, error) {
	if err := c.Err(); err != nil {
		return *new(Result), err
	}
	target := c.target
	target.Auto, target.GPU = true, nil
	return Run(c.ctx, NewDevice(target), work)
}

// OnHost is Within on the CPU. Its arrays are garbage-collected, so they all outlive it.
func OnHost[Result any](c *Call, work func(*Call) (Result, error)) (Result, error) {
	if err := c.Err(); err != nil {
		return *new(Result), err
	}
	return Run(c.ctx, NewDevice(Target{Threads: c.target.Threads}), work)
}

// LeaveRunning lets the call return before its GPU work has ended, if that is on the caller's
// stream and uses no memory of the call's own.
func (c *Call) LeaveRunning() {
	c.detached = len(c.target.Streams) > 0 && len(c.temporaries) == 0
}

func (c *Call) finish() error {
	if !c.detached {
		c.Drain()
	}
	for _, queue := range [...]*gpu.Queue{c.queue, c.aside} {
		if queue != nil {
			queue.Release()
		}
	}
	// A batch has hundreds of results, so they are not searched for one by one.
	kept := make(map[mem.Owner]bool, len(c.results))
	for _, a := range c.results {
		kept[a.Owner()] = c.err == nil
	}
	for _, a := range c.temporaries {
		if !kept[a.Owner()] {
			a.Close()
		}
	}
	c.returnHostBlocks(0)
	return c.err
}

// Fail records an error, unless it is nil or another came first.
func (c *Call) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// Err returns the call's first error, or its context's.
func (c *Call) Err() error {
	c.Fail(c.ctx.Err())
	return c.err
}

// Interrupted is for long loops, which pass it a count of their steps. It looks at the context
// only now and then.
func (c *Call) Interrupted(step int) bool {
	return uint16(step) == 0 && c.failed()
}

// failed is apart so that Interrupted is inlined.
//
//go:noinline
func (c *Call) failed() bool { return c.Err() != nil }

// InStages calls body on pieces of [0, count) one after the other, and reports each as progress.
func (c *Call) InStages(count, size int, body func(first, limit int)) {
	for first := 0; first < count && c.Err() == nil; first += size {
		gocore.ReportProgress(c.ctx, first, count)
		body(first, min(first+size, count))
	}
	if c.Err() == nil {
		gocore.ReportProgress(c.ctx, count, count)
	}
}

// Context returns the call's context.
func (c *Call) Context() context.Context { return c.ctx }

// Threads returns the number of CPU threads that the call may use.
func (c *Call) Threads() int {
	if c.target.Threads > 0 {
		return c.target.Threads
	}
	return runtime.GOMAXPROCS(0)
}

// Locate sends the results to where the inputs live, and lets an automatic device follow them.
func (c *Call) Locate(inputs ...mem.Array) {
	for _, a := range inputs {
		if a.Closed() {
			c.Fail(fault.New(gocore.ErrClosed, "an input array is closed"))
		}
		if a.GPU() == nil {
			continue
		}
		if c.gpu != nil && c.gpu != a.GPU() {
			c.Fail(fault.Value("an input is on %s, but the call uses %s", a.GPU().Name, c.gpu.Name))
		}
		if c.home == nil {
			// This comes before any allocation, which would spoil the caller's capture.
			c.Fail(a.GPU().RefuseCapture(c.target.Streams))
		}
		c.home, c.gpu = a.GPU(), a.GPU()
		c.onGPU = c.onGPU || c.target.Auto
	}
}

// Admit is Locate for further inputs, which decide neither where the call runs nor where its
// results go.
func (c *Call) Admit(inputs ...mem.Array) {
	home, onGPU := c.home, c.onGPU
	c.Locate(inputs...)
	c.home, c.onGPU = home, onGPU
}

// Offload lets an automatic device move host input to a GPU, if its size is at least breakEven.
// Starting the driver takes as long as thousands of such calls, so a cold GPU needs that much more.
func (c *Call) Offload(size, breakEven int) {
	const coldStartFactor = 2000
	if !c.target.Auto || c.gpu != nil || size < breakEven {
		return
	}
	if opened := gpu.Opened(); len(opened) > 0 {
		c.gpu = opened[0]
	} else if size >= breakEven*coldStartFactor {
		c.gpu, _ = gpu.Open(0) // Without a GPU, the CPU is the right choice.
	}
	c.onGPU, c.offloaded = c.gpu != nil, c.gpu != nil
}

// Prefer lets an automatic device move host input to the open GPU of that name, whatever its size.
// The results still go to the host.
func (c *Call) Prefer(name string) {
	for _, g := range gpu.Opened() {
		if c.target.Auto && c.gpu == nil && g.Name == name {
			c.gpu, c.onGPU = g, true
		}
	}
}

// Device returns a device for other algorithms that are steps of this call. It has the same
// settings, and is fixed to the side where this call runs. Drain the call before using it.
func (c *Call) Device() *Device {
	target := c.target
	if target.Auto, target.GPU = false, nil; c.onGPU {
		target.GPU = c.gpu
	}
	return NewDevice(target)
}

// Adopt takes over the result of such a step, which is then freed like the call's own arrays.
func (c *Call) Adopt(a mem.Array) mem.Array { return c.track(a, nil) }

// OnGPU reports whether the work belongs on the GPU.
func (c *Call) OnGPU() bool { return c.onGPU }

// FallBack notes that the work has moved to the CPU.
func (c *Call) FallBack() { c.onGPU = false }

// StayOnHost moves the work to the CPU, and keeps its results there.
func (c *Call) StayOnHost() { c.onGPU, c.home = false, nil }

// AvailableOnGPU returns the bytes that the call's GPU has left.
func (c *Call) AvailableOnGPU() int {
	available, err := c.gpu.Pool.Available()
	c.Fail(err)
	return available
}

// HasRoom reports whether the side that does the work can spare that many bytes.
func (c *Call) HasRoom(bytes int) bool {
	if c.onGPU {
		// Asking the driver would slow a small call, which learns as much from its allocation.
		return bytes < 1<<28 || bytes <= c.AvailableOnGPU()
	}
	return mem.Afford(bytes) == nil
}

// Where names the device that does the work.
func (c *Call) Where() string {
	if c.onGPU {
		return c.gpu.Name
	}
	return "cpu"
}

// Keep exempts an array from the clean-up, if the call succeeds.
func (c *Call) Keep(a mem.Array) mem.Array {
	c.results = append(c.results, a)
	return a
}

// New is NewHost or NewGPU, for the side that does the work. The type Absent gives no array.
func (c *Call) New(t mem.Type, length int) mem.Array {
	switch {
	case t == mem.Absent:
		return mem.Array{}
	case c.onGPU:
		return c.NewGPU(t, length)
	default:
		return c.NewHost(t, length)
	}
}

// NewHost returns a host array that may become a result. Its contents are undefined.
func (c *Call) NewHost(t mem.Type, length int) mem.Array {
	if c.err != nil {
		return mem.Array{}
	}
	return c.track(mem.NewHost(c.target.Allocator, t, length))
}

// NewGPU returns a GPU array that may become a result. Its contents are undefined.
func (c *Call) NewGPU(t mem.Type, length int) mem.Array {
	if c.err != nil {
		return mem.Array{}
	}
	return c.track(mem.NewGPU(c.gpu, t, length))
}

func (c *Call) track(a mem.Array, err error) mem.Array {
	c.Fail(err)
	if a.Owned() {
		c.temporaries = append(c.temporaries, a)
	}
	return a
}
