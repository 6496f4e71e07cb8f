package engine

import "github.com/trackgraph/trackgraph/gocore/internal/mem"

// Upload queues a copy from the host into the start of a GPU array.
func (c *Call) Upload(to mem.Array, from []byte) {
	if !c.ready() {
		return
	}
	if staged := c.queue.Stage(len(from)); staged != nil {
		// One thread copies at a fraction of the speed of the link.
		c.For(len(from), 128<<10, func(_, first, limit int) { copy(staged[first:limit], from[first:limit]) })
		from = staged
	}
	c.Fail(c.queue.Upload(c.ctx, to.Address(), from))
}

// Download copies from an address on the GPU, and waits.
func (c *Call) Download(to []byte, from uintptr) {
	const pageSize, grain = 4 << 10, 4 << 20
	if len(to) > grain {
		// The driver would take the page faults of fresh memory one by one, which is most of its time.
		c.For(len(to), grain, func(_, first, limit int) {
			for i := first; i < limit; i += pageSize {
				to[i] = 0
			}
		})
	}
	if c.ready() {
		c.Fail(c.queue.Download(c.ctx, to, from))
	}
}
