package gpu

import (
	"context"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/driver"
)

// Lane is what one call needs to queue work and hear back: a stream, an event and a mailbox. It
// serves one goroutine at a time.
type Lane struct {
	GPU     *GPU
	Mailbox *cuda.Mailbox

	stream    driver.Stream
	ownStream driver.Stream
	event     driver.Event
	partials  uintptr
	busy      bool
}

// Acquire returns a lane whose work follows all that is queued on the given streams. It uses the
// first of them, or without any a stream of its own.
func (g *GPU) Acquire(streams []uintptr) (*Lane, error) {
	l, err := g.idleLane()
	if err != nil {
		return nil, err
	}
	*l.Mailbox = cuda.Mailbox{}
	l.stream, l.busy = l.ownStream, false
	if len(streams) == 0 {
		return l, nil
	}
	l.stream, l.busy = streamOf(streams[0]), true
	for _, other := range streams[1:] {
		if err := l.follow(streamOf(other)); err != nil {
			l.Release()
			return nil, err
		}
	}
	return l, nil
}

// RefuseCapture returns an error if a CUDA graph is being recorded on one of the caller's streams.
func (g *GPU) RefuseCapture(streams []uintptr) error {
	for _, stream := range streams {
		if err := g.context.RefuseCapture(streamOf(stream)); err != nil {
			return err
		}
	}
	return nil
}

// Await makes the later work on one of the caller's streams wait for one of the caller's events.
func (g *GPU) Await(stream, event uintptr) error {
	return g.context.Await(streamOf(stream), driver.Event(event))
}

// streamOf replaces the handle of the per-thread default stream, since goroutines change threads.
// The legacy default stream waits for those of all threads.
func streamOf(handle uintptr) driver.Stream {
	const legacy, perThread = 1, 2
	if handle == perThread {
		return legacy
	}
	return driver.Stream(handle)
}

func (g *GPU) idleLane() (*Lane, error) {
	g.laneMu.Lock()
	defer g.laneMu.Unlock()
	l := &Lane{GPU: g}
	if last := len(g.idleLanes) - 1; last >= 0 {
		l, g.idleLanes = g.idleLanes[last], g.idleLanes[:last]
	}
	if err := l.equip(); err != nil {
		g.idleLanes = append(g.idleLanes, l)
		return nil, err
	}
	return l, nil
}

// equip creates whatever the lane still lacks, so a failure loses nothing.
func (l *Lane) equip() (err error) {
	c := l.GPU.context
	if l.ownStream == 0 {
		l.ownStream, err = c.NewStream()
	}
	if err == nil && l.event == 0 {
		l.event, err = c.NewEvent()
	}
	if err == nil && l.partials == 0 {
		l.partials, err = c.Allocate(2 * cuda.MaxGridBlocks * int(unsafe.Sizeof(cuda.Partial{})))
	}
	if err == nil && l.Mailbox == nil {
		var mailbox unsafe.Pointer
		mailbox, err = c.AllocatePinned(int(unsafe.Sizeof(cuda.Mailbox{})))
		l.Mailbox = (*cuda.Mailbox)(mailbox)
	}
	return err
}

func (l *Lane) follow(other driver.Stream) error {
	if err := l.GPU.context.Record(l.event, other); err != nil {
		return err
	}
	return l.GPU.context.Await(l.stream, l.event)
}

// Follow makes the lane's later work wait for what another lane has queued.
func (l *Lane) Follow(other *Lane) error { return l.follow(other.stream) }

// Release gives the lane up. Its work must have been waited for.
func (l *Lane) Release() {
	l.GPU.laneMu.Lock()
	defer l.GPU.laneMu.Unlock()
	l.GPU.idleLanes = append(l.GPU.idleLanes, l)
}

// Link returns what a kernel needs to use the lane's mailbox and grid operations.
func (l *Lane) Link() cuda.GridLink {
	return cuda.GridLink{
		Partials: cuda.Ptr[cuda.Partial](l.partials),
		Mailbox:  cuda.Ptr[cuda.Mailbox](uintptr(unsafe.Pointer(l.Mailbox))),
	}
}

// Launch queues a kernel with enough blocks for the given number of threads, but no more than can
// run at once. Kernels loop over what remains.
func (l *Lane) Launch(entry cuda.Entry, threads int, args unsafe.Pointer) error {
	kernel, err := l.GPU.kernel(entry)
	if err != nil {
		return err
	}
	resident := int(kernel.BlocksPerMultiprocessor * l.GPU.device.Multiprocessors)
	wanted := (threads + int(kernel.Threads) - 1) / int(kernel.Threads)
	l.busy = true
	return l.GPU.context.Launch(kernel, entry.Cooperative, max(1, min(wanted, resident, cuda.MaxGridBlocks)), l.stream, args)
}

// Fill queues setting bytes of GPU memory to one value.
func (l *Lane) Fill(address uintptr, value byte, bytes int) error {
	l.busy = true
	return l.GPU.context.Fill(address, value, bytes, l.stream)
}

// Upload queues a copy to the GPU.
func (l *Lane) Upload(ctx context.Context, to uintptr, from []byte) error {
	return l.inPieces(ctx, from, func(piece []byte, offset uintptr) error {
		return l.GPU.context.Upload(to+offset, piece, l.stream)
	})
}

// Download copies to the host and waits.
func (l *Lane) Download(ctx context.Context, to []byte, from uintptr) error {
	// A copy to pageable memory blocks until earlier work ends, and could not be cancelled.
	if err := l.Wait(ctx); err != nil {
		return err
	}
	err := l.inPieces(ctx, to, func(piece []byte, offset uintptr) error {
		return l.GPU.context.Download(piece, from+offset, l.stream)
	})
	if err != nil {
		return err
	}
	return l.Wait(ctx)
}

func (l *Lane) inPieces(ctx context.Context, host []byte, transfer func(piece []byte, offset uintptr) error) error {
	const pieceSize = 128 << 20
	l.busy = true
	for offset := 0; offset < len(host); offset += pieceSize {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := transfer(host[offset:min(offset+pieceSize, len(host))], uintptr(offset)); err != nil {
			return err
		}
	}
	return nil
}

// Wait returns once the queued work has ended. A cancelled context asks the kernels to stop, and
// Wait still sees them out, since they use memory that the caller is about to free.
func (l *Lane) Wait(ctx context.Context) error {
	if !l.busy {
		return nil
	}
	l.busy = false
	if err := l.GPU.context.Record(l.event, l.stream); err != nil {
		return err
	}
	// Sleeping costs up to a millisecond, so only long waits do it.
	const spinFor = 50 * time.Millisecond
	var cancelled error
	for start := time.Now(); ; {
		if finished, err := l.GPU.context.Finished(l.event); err != nil {
			return err
		} else if finished {
			return cancelled
		}
		if cancelled = ctx.Err(); cancelled != nil {
			atomic.StoreInt32(&l.Mailbox.Cancel, 1)
		}
		if time.Since(start) > spinFor {
			time.Sleep(100 * time.Microsecond)
		}
	}
}
