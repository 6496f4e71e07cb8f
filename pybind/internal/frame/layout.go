package frame

// #include "frame.h"
import "C"

import "unsafe"

// Offset is where a field lies in one of the structs of frame.h. The name "end" gives the size.
type Offset struct {
	Struct, Field string
	Bytes         uintptr
}

// Layout lists the offsets that Python relies on, so that a test can compare them with Python's.
func Layout() []Offset {
	var (
		header C.Header
		slot   C.Slot
		host   C.struct_ArrowArray
	)
	return []Offset{
		{"Header", "inputs", unsafe.Offsetof(header.inputs)},
		{"Header", "outputs", unsafe.Offsetof(header.outputs)},
		{"Header", "copies", unsafe.Offsetof(header.copies)},
		{"Header", "threads", unsafe.Offsetof(header.threads)},
		{"Header", "interruptible", unsafe.Offsetof(header.interruptible)},
		{"Header", "end", unsafe.Sizeof(header)},
		{"Slot", "element", unsafe.Offsetof(slot.element)},
		{"Slot", "on_gpu", unsafe.Offsetof(slot.on_gpu)},
		{"Slot", "length", unsafe.Offsetof(slot.length)},
		{"Slot", "address", unsafe.Offsetof(slot.address)},
		{"Slot", "stride", unsafe.Offsetof(slot.stride)},
		{"Slot", "stream", unsafe.Offsetof(slot.stream)},
		{"Slot", "handle", unsafe.Offsetof(slot.handle)},
		{"Slot", "host", unsafe.Offsetof(slot.host)},
		{"Slot", "validity", unsafe.Offsetof(slot.validity)},
		{"Slot", "values", unsafe.Offsetof(slot.values)},
		{"Slot", "end", unsafe.Sizeof(slot)},
		{"ArrowArray", "length", unsafe.Offsetof(host.length)},
		{"ArrowArray", "n_buffers", unsafe.Offsetof(host.n_buffers)},
		{"ArrowArray", "buffers", unsafe.Offsetof(host.buffers)},
		{"ArrowArray", "release", unsafe.Offsetof(host.release)},
	}
}
