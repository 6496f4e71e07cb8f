package engine

import (
	"unsafe"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// ready reports whether GPU work can be queued, acquiring a lane on first use.
func (c *Call) ready() bool {
	if c.err == nil && c.lane == nil {
		c.lane, c.err = c.gpu.Acquire(c.target.Streams)
	}
	return c.err == nil
}

// Link returns the GridLink for the call's kernels.
func (c *Call) Link() cuda.GridLink {
	if !c.ready() {
		return cuda.GridLink{}
	}
	return c.lane.Link()
}

// Launch queues a kernel that could keep the given number of threads busy.
func Launch[Args any](c *Call, kernel cuda.Kernel[Args], threads int, args Args) {
	if c.ready() {
		c.Fail(c.lane.Launch(cuda.Entry(kernel), threads, unsafe.Pointer(&args)))
	}
}

// Fill queues setting every byte of an array.
func (c *Call) Fill(a mem.Array, value byte) {
	if a.GPU() == nil {
		for i, bytes := 0, a.Bytes(); i < len(bytes); i++ {
			bytes[i] = value
		}
	} else if a.Len() > 0 && c.ready() {
		c.Fail(c.lane.Fill(a.Address(), value, a.Len()*a.Type().Size()))
	}
}

// Filled is New with every byte set.
func (c *Call) Filled(t mem.Type, length int, value byte) mem.Array {
	a := c.New(t, length)
	c.Fill(a, value)
	return a
}

// Wait waits for the queued work, and returns what its last kernel reported.
func (c *Call) Wait() (cuda.Mailbox, error) {
	if !c.ready() {
		return cuda.Mailbox{}, c.err
	}
	c.Fail(c.lane.Wait(c.ctx))
	report := *c.lane.Mailbox
	c.lane.Mailbox.Outcome = cuda.OutcomeDone
	return report, c.err
}

// Scratch returns room for count values on the GPU, with undefined contents, until the call ends.
func Scratch[T any](c *Call, count int) cuda.Ptr[T] {
	return Ptr[T](c.NewGPU(mem.Uint8, count*int(unsafe.Sizeof(*new(T)))))
}

// Ptr returns a GPU array's address, which is null for an absent array.
func Ptr[T any](a mem.Array) cuda.Ptr[T] { return cuda.Ptr[T](a.Address()) }

// Integers passes an int32 or int64 array to a kernel.
func Integers(a mem.Array) cuda.Integers {
	return cuda.Integers{Data: Ptr[byte](a), Wide: a.Type() == mem.Int64}
}

// Reals passes a float32 or float64 array to a kernel.
func Reals(a mem.Array) cuda.Reals {
	return cuda.Reals{Data: Ptr[byte](a), Wide: a.Type() == mem.Float64}
}
