package engine

import (
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Here is ToGPU or ToHost, for the side that does the work.
func (c *Call) Here(a mem.Array) mem.Array {
	if c.onGPU {
		return c.ToGPU(a)
	}
	return c.ToHost(a)
}

// ToGPU returns the array itself if it is on the GPU or absent, and otherwise an uploaded copy.
func (c *Call) ToGPU(a mem.Array) mem.Array {
	if a.GPU() != nil || !a.Present() {
		return a
	}
	uploaded := c.NewGPU(a.Type(), a.Len())
	c.Upload(uploaded, a.Bytes())
	return uploaded
}

// ToHost returns the array itself if it is on the host or absent, and otherwise a downloaded copy.
// Go has no 16-bit floats, so those arrive as float32.
func (c *Call) ToHost(a mem.Array) mem.Array {
	c.allToHost(&a)
	return a
}

func (c *Call) allToHost(arrays ...*mem.Array) {
	var copies []gpu.Copy
	for _, a := range arrays {
		if a.GPU() == nil {
			continue
		}
		if a.Type() == mem.Float16 || a.Type() == mem.BFloat16 {
			*a = c.convertOnGPU("", *a, mem.Float32)
		}
		from := c.contiguous(*a)
		*a = c.NewHost(from.Type(), from.Len())
		copies = append(copies, gpu.Copy{To: a.Bytes(), From: from.Address()})
	}
	c.download(copies...)
}

// Result moves an array to where the inputs live, and keeps it if the call succeeds.
func (c *Call) Result(a mem.Array) mem.Array {
	c.Results(&a)
	return a
}

// Results is Result for several arrays, whose downloads then share one wait.
func (c *Call) Results(arrays ...*mem.Array) {
	if c.home == nil {
		c.allToHost(arrays...)
	}
	for _, a := range arrays {
		if c.home != nil {
			*a = c.ToGPU(*a)
		}
		c.Keep(*a)
	}
}

// Upload queues a copy from the host into the start of a GPU array.
func (c *Call) Upload(to mem.Array, from []byte) {
	if !c.ready() {
		return
	}
	if staged := c.queue.Stage(len(from)); staged != nil {
		c.copyOnHost(staged, from)
		from = staged
	}
	c.Fail(c.queue.Upload(c.ctx, to.Address(), from))
}

// Download copies from an address on the GPU, and waits.
func (c *Call) Download(to []byte, from uintptr) { c.download(gpu.Copy{To: to, From: from}) }

func (c *Call) download(copies ...gpu.Copy) {
	const pageSize, grain = 4 << 10, 4 << 20
	for _, each := range copies {
		if len(each.To) <= grain {
			continue
		}
		// The driver would take the page faults of fresh memory one by one, which is most of its time.
		c.For(len(each.To), grain, func(_, first, limit int) {
			for i := first; i < limit; i += pageSize {
				each.To[i] = 0
			}
		})
	}
	if len(copies) > 0 && c.ready() {
		staged, err := c.queue.Download(c.ctx, copies...)
		c.Fail(err)
		for i, from := range staged {
			c.copyOnHost(copies[i].To, from)
		}
	}
}

// copyOnHost uses several threads, since one copies at a fraction of the speed of the link.
func (c *Call) copyOnHost(to, from []byte) {
	c.For(len(from), 128<<10, func(_, first, limit int) { copy(to[first:limit], from[first:limit]) })
}
