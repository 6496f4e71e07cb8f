package engine

import (
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
)

// Target is where and how calls run.
type Target struct {
	GPU       *gpu.GPU
	Auto      bool
	Streams   []uintptr
	Threads   int
	Allocator memory.Allocator
	Closed    *Closure
}

// Closure says whether a handle is closed. A handle that was derived from the nil one has no Parent.
type Closure struct {
	Own     atomic.Bool
	Parent  *Closure
	Derived bool
}

// Load reports whether the handle is closed, or one that it was derived from.
func (c *Closure) Load() bool { return c != nil && (c.Own.Load() || c.Parent.Load()) }

// Device is the struct behind device.Device, which converts to it.
type Device struct{ target Target }

// NewDevice returns a handle on a target.
func NewDevice(target Target) *Device { return &Device{target} }

// Target returns the handle's settings. A nil handle is the CPU.
func (d *Device) Target() Target {
	if d == nil {
		return Target{}
	}
	return d.target
}
