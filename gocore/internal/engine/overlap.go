package engine

import "github.com/trackgraph/trackgraph/gocore/internal/mem"

// Upload queues a copy from the host into the start of a GPU array.
func (c *Call) Upload(to mem.Array, from []byte) {
	if c.ready() {
		c.Fail(c.lane.Upload(c.ctx, to.Address(), from))
	}
}

// Download copies from an address on the GPU, and waits.
func (c *Call) Download(to []byte, from uintptr) {
	if c.ready() {
		c.Fail(c.lane.Download(c.ctx, to, from))
	}
}

// UploadAside is Upload on a second stream, so that it overlaps the call's kernels. Only Meet
// orders the two.
func (c *Call) UploadAside(to mem.Array, from []byte) {
	if c.readyAside() {
		c.Fail(c.aside.Upload(c.ctx, to.Address(), from))
	}
}

// Meet makes the later work of each stream wait for the earlier work of the other.
func (c *Call) Meet() {
	if c.readyAside() {
		c.Fail(c.lane.Follow(c.aside))
		c.Fail(c.aside.Follow(c.lane))
	}
}

// WaitAside waits for the second stream's work.
func (c *Call) WaitAside() {
	if c.readyAside() {
		c.Fail(c.aside.Wait(c.ctx))
	}
}

func (c *Call) readyAside() bool {
	if c.ready() && c.aside == nil {
		c.aside, c.err = c.gpu.Acquire(nil)
	}
	return c.err == nil
}

// Drain sees all queued work out, even after an error.
func (c *Call) Drain() {
	if c.lane != nil {
		c.Fail(c.lane.Wait(c.ctx))
	}
	if c.aside != nil {
		c.Fail(c.aside.Wait(c.ctx))
	}
}
