// Package pybind is what gopy exports to Python. gopy needs it to be importable, but it changes with
// the Python package and is outside the promise of compatibility. Programs should use the packages
// under gocore.
//
// Only numbers and strings cross gopy. Most functions take the address of a frame, which holds
// their arrays, and a device's name, and they return a reply in JSON (see internal/frame). All
// return something, because gopy adds an argument to a function that does not.
package pybind

import (
	"runtime"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
	"github.com/trackgraph/trackgraph/pybind/internal/handles"
)

// Release frees what a handle stands for, and reports whether it stood for anything.
func Release(handle int64) bool { return handles.Release(handle) }

// Abandon frees the results in a frame whose caller was interrupted.
func Abandon(address int64) bool {
	frame.Abandon(address)
	return true
}

// BorrowedRelease returns the address of the Arrow release callback for inputs.
func BorrowedRelease() int64 { return int64(frame.BorrowedRelease()) }

// Holdings reports the live handles, the bytes of host results, and those of Go's collected heap.
func Holdings(address int64, deviceName string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		c.Report(handles.Count(), frame.HostBytes(), stats.HeapAlloc)
		return nil
	})
}

// Share notes that another library has been given the GPU array behind a handle.
func Share(handle int64) bool {
	a, err := handles.Get[array.Array](handle)
	a.Share()
	return err == nil
}

// Copy returns a copy of its input on a device.
func Copy(address int64, deviceName string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		clone, err := c.In[0].Copy(c.Context, c.Device)
		c.Return(clone)
		return err
	})
}

// Locate reports the ordinal of the GPU that holds its input, once the input is complete.
func Locate(address int64, deviceName string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		ordinal, _ := c.In[0].GPU()
		c.Report(ordinal)
		return c.In[0].Wait(c.Context, c.Device)
	})
}

// Devices reports the devices.
func Devices(address int64, deviceName string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		for _, info := range device.List() {
			c.Report([]any{info.Name, info.Description, info.Memory})
		}
		return nil
	})
}

// MemoryUsage reports the pool's counts.
func MemoryUsage(address int64, deviceName string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		usage := c.Device.MemoryUsage()
		c.Report(usage.InUse, usage.Cached, usage.Peak, usage.Allocations)
		return nil
	})
}

// ReleaseMemory empties the pool's cache.
func ReleaseMemory(address int64, deviceName string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error { return c.Device.ReleaseMemory() })
}
