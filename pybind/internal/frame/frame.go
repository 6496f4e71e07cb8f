// Package frame carries a call's arrays between Python and Go, in memory that Python owns. Host
// arrays travel by the Arrow C data interface, and GPU arrays by address.
package frame

// #include "frame.h"
import "C"

import (
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	"github.com/apache/arrow-go/v18/arrow/memory/mallocator"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/pybind/internal/handles"
	"github.com/trackgraph/trackgraph/pybind/internal/interrupt"
)

// Results are born in C memory, because Go's heap must not be handed to other languages.
var allocator = mallocator.NewMallocator()

// Call is a call from Python, with its arrays imported.
type Call struct {
	Context context.Context
	Device  *device.Device
	// In holds the input arrays, which Python keeps alive until the call returns.
	In []array.Array

	header   *C.Header
	imported []arrow.Array
	outputs  []array.Array
	values   []any
	streams  []uintptr
	handed   []int64
}

// Serve runs work on the frame at an address, and returns the reply that reply.go describes.
func Serve(address int64, deviceName string, work func(*Call) error) string {
	c := &Call{Context: context.Background(), header: C.header_at(C.uintptr_t(address))}
	return reply(func() ([]any, error) {
		defer c.release()
		if err := c.open(deviceName); err != nil {
			return nil, err
		}
		if err := work(c); err != nil {
			return nil, err
		}
		// Python will not read the results if a signal handler has raised.
		if err := c.Context.Err(); err != nil {
			return nil, err
		}
		return c.values, c.export()
	})
}

// Return hands arrays to Python, which takes over those that own their memory.
func (c *Call) Return(arrays ...array.Array) { c.outputs = append(c.outputs, arrays...) }

// ReturnIfNew returns no array in place of a view of the input, which Python already has.
func (c *Call) ReturnIfNew(output, input array.Array) {
	if output == input {
		output = array.Array{}
	}
	c.Return(output)
}

// Hand returns a handle for Python to take over, which is released if the call fails after all.
func (c *Call) Hand(value handles.Closer) int64 {
	c.handed = append(c.handed, handles.New(value))
	return c.handed[len(c.handed)-1]
}

// Host returns the CPU, with the call's streams and allocator.
func (c *Call) Host() *device.Device { return c.configure(device.CPU()) }

func (c *Call) configure(dev *device.Device) *device.Device {
	dev = dev.WithAllocator(allocator).WithThreads(int(c.header.threads))
	if len(c.streams) > 0 {
		dev = dev.WithStream(c.streams[0], c.streams[1:]...)
	}
	return dev
}

// Report hands values to Python as JSON.
func (c *Call) Report(values ...any) { c.values = append(c.values, values...) }

// Clone copies a slice into C memory, for results that the engine made on Go's heap.
func Clone[T array.Element](c *Call, values []T) error {
	clone, err := array.Of(values).Copy(c.Context, c.Host())
	c.Return(clone)
	return err
}

func (c *Call) slots() (in, out []C.Slot) {
	first := (*C.Slot)(unsafe.Add(unsafe.Pointer(c.header), C.sizeof_Header))
	all := unsafe.Slice(first, c.header.inputs+c.header.outputs)
	return all[:c.header.inputs], all[c.header.inputs:]
}

func (c *Call) open(deviceName string) error {
	if c.header.interruptible != 0 {
		c.Context = interrupt.New()
	}
	slots, _ := c.slots()
	c.In = make([]array.Array, len(slots))
	for i := range slots {
		var err error
		if c.In[i], err = c.take(&slots[i]); err != nil {
			return err
		}
		if stream := uintptr(slots[i].token); stream != 0 && !slices.Contains(c.streams, stream) {
			c.streams = append(c.streams, stream)
		}
	}
	dev, err := device.Open(deviceName)
	if err != nil {
		return err
	}
	c.Device = c.configure(dev)
	return nil
}

func arrowStruct(slot *C.Slot) *cdata.CArrowArray {
	return (*cdata.CArrowArray)(unsafe.Pointer(&slot.host))
}

func (c *Call) take(slot *C.Slot) (array.Array, error) {
	element := array.Type(slot.element)
	switch {
	case element == array.Absent:
		return array.Array{}, nil
	case slot.on_gpu != 0:
		return array.FromGPU(element, uintptr(slot.address), int(slot.length), int(slot.stride))
	}
	imported, err := cdata.ImportCArrayWithType(arrowStruct(slot), element.Arrow())
	if err != nil {
		return array.Array{}, err
	}
	c.imported = append(c.imported, imported)
	values, err := array.FromArrow(imported)
	if err != nil || element != array.Bool {
		return values, err
	}
	bytes, err := array.Values[uint8](values)
	return array.Of(unsafe.Slice((*bool)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes))), err
}

func (c *Call) export() error {
	_, slots := c.slots()
	if len(c.outputs) > len(slots) {
		return fmt.Errorf("%w: %d results for %d slots", gocore.ErrInternal, len(c.outputs), len(slots))
	}
	c.header.outputs = C.int64_t(len(c.outputs))
	for i, output := range c.outputs {
		slot := &slots[i]
		slot.element, slot.length = C.int64_t(output.Type()), C.int64_t(output.Len())
		if ordinal, ok := output.GPU(); ok {
			slot.on_gpu, slot.address = C.int64_t(ordinal+1), C.uint64_t(output.Address())
			slot.token = C.uint64_t(handles.New(output))
			c.outputs[i] = array.Array{}
		} else if output.Len() > 0 {
			exported, err := output.ToArrow()
			if err != nil {
				return err
			}
			cdata.ExportArrowArray(exported, arrowStruct(slot), nil)
			C.guard_against_fork(&slot.host)
			exported.Release()
		}
	}
	c.handed = nil
	return nil
}

func (c *Call) release() {
	for _, handle := range c.handed {
		handles.Release(handle)
	}
	for _, output := range c.outputs {
		output.Close()
	}
	for _, imported := range c.imported {
		imported.Release()
	}
	// An error may have left some inputs where Python put them.
	slots, _ := c.slots()
	for i := range slots {
		if slots[i].host.release != nil {
			cdata.ReleaseCArrowArray(arrowStruct(&slots[i]))
		}
	}
}
