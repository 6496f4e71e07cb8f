// Package array carries one-dimensional arrays into and out of the algorithms without copying them.
//
// Algorithms read contiguous int32 or int64 indices and float32 values in place, and convert other
// types. They never change an input. Their results live where their inputs lived.
package array

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Array is an array on the host or on a GPU. The zero Array stands for an absent input. Copies of
// an Array share its memory and its Close.
type Array mem.Array

// Type is the type of an array's elements.
type Type int32

// The element types. A Bool takes one byte. The 16-bit floats occur only on a GPU.
const (
	Absent   = Type(mem.Absent)
	Bool     = Type(mem.Bool)
	Int8     = Type(mem.Int8)
	Int16    = Type(mem.Int16)
	Int32    = Type(mem.Int32)
	Int64    = Type(mem.Int64)
	Uint8    = Type(mem.Uint8)
	Uint16   = Type(mem.Uint16)
	Uint32   = Type(mem.Uint32)
	Uint64   = Type(mem.Uint64)
	Float16  = Type(mem.Float16)
	BFloat16 = Type(mem.BFloat16)
	Float32  = Type(mem.Float32)
	Float64  = Type(mem.Float64)
)

// String returns the name that NumPy gives the type.
func (t Type) String() string { return mem.Type(t).String() }

// Element is a Go type that an Array can hold: bool, or a sized integer or float.
type Element interface{ mem.Element }

// Of views a slice. A nil slice gives an empty array, not an absent one.
func Of[T Element](values []T) Array { return Array(mem.Of(values)) }

// Values returns the elements. For a host array that is its own memory, and for a GPU array a
// downloaded copy. T must be the array's type.
func Values[T Element](a Array) ([]T, error) {
	if want := Type(mem.TypeOf[T]()); a.Type() != want {
		return nil, fault.Type("the array holds %s, not %s", a.Type(), want)
	}
	var err error
	if _, onGPU := a.GPU(); onGPU || mem.Array(a).Closed() {
		a, err = a.Copy(context.Background(), device.CPU())
	}
	return mem.Slice[T](mem.Array(a)), err
}

// Len returns the number of elements.
func (a Array) Len() int { return mem.Array(a).Len() }

// Type returns the type of the elements.
func (a Array) Type() Type { return Type(mem.Array(a).Type()) }

// Copy returns a contiguous copy on a device. An automatic device puts it beside the original.
func (a Array) Copy(ctx context.Context, dev *device.Device) (Array, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Array, error) {
		from := mem.Array(a)
		c.Require("the array", from)
		c.Locate(from)
		switch onGPU := from.GPU() != nil; {
		case onGPU == c.OnGPU():
			return Array(c.Keep(c.Copy(from))), nil
		case onGPU:
			return Array(c.Keep(c.ToHost(from))), nil
		default:
			return Array(c.Keep(c.ToGPU(from))), nil
		}
	})
}

// Close frees a result's memory, if that is on a GPU or came from an allocator. It does nothing
// for views and garbage-collected memory, and may be called more than once.
func (a Array) Close() { mem.Array(a).Close() }
