package engine

import "github.com/trackgraph/trackgraph/gocore/internal/mem"

// Uploader copies to the GPU on a second stream, so that its copies overlap the call's kernels.
// Only Meet orders the two streams.
type Uploader struct{ call *Call }

// NewUploader returns the uploader of a call.
func NewUploader(c *Call) Uploader { return Uploader{c} }

// Upload queues a copy from the host into the start of a GPU array.
func (u Uploader) Upload(to mem.Array, from []byte) {
	if c := u.call; u.ready() {
		c.Fail(c.aside.Upload(c.ctx, to.Address(), from))
	}
}

// Meet makes the later work of each stream wait for the earlier work of the other.
func (u Uploader) Meet() {
	if c := u.call; u.ready() {
		c.Fail(c.queue.Follow(c.aside))
		c.Fail(c.aside.Follow(c.queue))
	}
}

// Wait returns once the uploads have ended.
func (u Uploader) Wait() {
	if c := u.call; u.ready() {
		c.Fail(c.aside.Wait(c.ctx))
	}
}

func (u Uploader) ready() bool {
	c := u.call
	if c.ready() && c.aside == nil {
		c.aside, c.err = c.gpu.Acquire(nil)
	}
	return c.err == nil
}
