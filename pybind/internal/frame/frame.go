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

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/pybind/internal/handles"
	"github.com/trackgraph/trackgraph/pybind/internal/interrupt"
)

// Call is a call from Python, with its arrays imported.
type Call struct {
	Context context.Context
	Device  *device.Device
	// In holds the input arrays, which Python keeps alive until the call returns.
	In []array.Array

	header  *C.Header
	memory  *allocator
	outputs []array.Array
	copies  []byte
	values  []any
	streams []uintptr
	handed  []int64
}

// Serve runs work on the frame at an address, and returns its Reply.
func Serve(address int64, deviceName string, work func(*Call) error) string {
	c := &Call{Context: context.Background(), header: C.header_at(C.uintptr_t(address)), memory: new(allocator)}
	return Reply(func() ([]any, error) {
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
		if err := c.export(); err != nil {
			Abandon(address)
			return nil, err
		}
		return c.values, nil
	})
}

// Abandon frees the results in the frame at an address, which Python has failed to take over.
// Releasing a handle twice does no harm.
func Abandon(address int64) {
	header := C.header_at(C.uintptr_t(address))
	_, outputs := slots(header)
	for i := range outputs {
		handles.Release(int64(outputs[i].handle))
	}
	C.release_slots(unsafe.SliceData(outputs), header.outputs)
	handles.Release(int64(header.handed))
}

// Return hands arrays to Python, which takes over those that own their memory.
func (c *Call) Return(arrays ...array.Array) { c.outputs = append(c.outputs, arrays...) }

// ReturnCopy is Return for an array on Go's heap, which has to be copied into C memory first.
func (c *Call) ReturnCopy(a array.Array) error {
	clone, err := a.Copy(c.Context, c.configure(device.CPU()))
	c.Return(clone)
	return err
}

// Hand returns a handle for Python to take over, which is released if the call fails after all.
func (c *Call) Hand(value handles.Closer) int64 {
	handle := handles.New(value)
	c.handed, c.header.handed = append(c.handed, handle), C.int64_t(handle)
	return handle
}

func (c *Call) configure(dev *device.Device) *device.Device {
	dev = dev.WithAllocator(c.memory).WithThreads(int(c.header.threads))
	if len(c.streams) > 0 {
		dev = dev.WithStream(c.streams[0], c.streams[1:]...)
	}
	return dev
}

// Report hands values to Python as JSON.
func (c *Call) Report(values ...any) { c.values = append(c.values, values...) }

func slots(header *C.Header) (inputs, outputs []C.Slot) {
	first := (*C.Slot)(unsafe.Add(unsafe.Pointer(header), C.sizeof_Header))
	all := unsafe.Slice(first, header.inputs+header.outputs)
	return all[:header.inputs], all[header.inputs:]
}

func (c *Call) open(deviceName string) error {
	if c.header.interruptible != 0 {
		c.Context = interrupt.New()
	}
	inputs, outputs := slots(c.header)
	c.In, c.outputs = make([]array.Array, len(inputs)), make([]array.Array, 0, len(outputs))
	for i := range inputs {
		var err error
		if c.In[i], err = take(&inputs[i]); err != nil {
			return err
		}
		if stream := uintptr(inputs[i].stream); stream != 0 && !slices.Contains(c.streams, stream) {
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

func take(slot *C.Slot) (array.Array, error) {
	switch element := array.Type(slot.element); {
	case element == array.Absent:
		return array.Array{}, nil
	case slot.on_gpu != 0:
		return array.FromGPU(element, uintptr(slot.address), int(slot.length), int(slot.stride))
	default:
		return importArrow(element, &slot.host)
	}
}

func (c *Call) export() error {
	_, room := slots(c.header)
	if len(c.outputs) > len(room) {
		return fmt.Errorf("%w: %d results for %d slots", gocore.ErrInternal, len(c.outputs), len(room))
	}
	afterSlots := unsafe.Add(unsafe.Pointer(unsafe.SliceData(room)), len(room)*C.sizeof_Slot)
	c.copies = unsafe.Slice((*byte)(afterSlots), c.header.copies)[:0]
	c.header.outputs = C.int64_t(len(c.outputs))
	for i, output := range c.outputs {
		slot := &room[i]
		slot.element, slot.length = C.int64_t(output.Type()), C.int64_t(output.Len())
		if ordinal, ok := output.GPU(); ok {
			slot.on_gpu, slot.address = C.int64_t(ordinal+1), C.uint64_t(output.Address())
			slot.handle = C.int64_t(handles.New(output))
		} else if output.Len() == 0 {
			continue
		} else if err := c.exportHost(output, slot); err != nil {
			return err
		}
		c.outputs[i] = array.Array{}
	}
	c.handed, c.header.copies = nil, C.int64_t(len(c.copies))
	return nil
}

func (c *Call) release() {
	for _, handle := range c.handed {
		handles.Release(handle)
	}
	for _, output := range c.outputs {
		output.Close()
	}
	inputs, _ := slots(c.header)
	C.release_slots(unsafe.SliceData(inputs), c.header.inputs)
}
