package pager

import (
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// bounceBuffers are the host's staging buffers, for memory that is not page-locked. All threads fill
// one while the other is sent, which is several times as fast as leaving it to the driver.
type bounceBuffers struct {
	filling, sent []byte
	pin           *gpu.Pin
}

func (b *bounceBuffers) close() {
	if b.pin != nil {
		b.pin.Release()
	}
}

// upload queues a copy on the second stream. Memory that is not pinned has been read on return.
func (l *Lease) upload(to mem.Array, from []byte, pinned bool) {
	const bufferSize, grain = 16 << 20, 256 << 10
	c, b := l.call, &l.bounce
	if l.Bytes += len(from); pinned {
		l.uploader.Upload(to, from)
		return
	}
	if b.filling == nil {
		size := min(bufferSize, l.arena.Len())
		both := engine.Make[byte](c, 2*size)
		b.filling, b.sent = both[:size], both[size:]
		b.pin, _ = l.arena.GPU().Pin(both) // Without a pin they are only slower.
	}
	for len(from) > 0 && c.Err() == nil {
		size := min(len(from), len(b.filling))
		c.For(size, grain, func(_, first, limit int) { copy(b.filling[first:limit], from[first:limit]) })
		l.uploader.Wait()
		l.uploader.Upload(to, b.filling[:size])
		b.filling, b.sent = b.sent, b.filling
		to, from = to.Sub(size, to.Len()), from[size:]
	}
}
