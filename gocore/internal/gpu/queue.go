package gpu

import (
	"context"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/driver"
)

// Queue is what one call needs to queue work and hear back: a stream, an event and a mailbox. It
// serves one goroutine at a time.
type Queue struct {
	GPU     *GPU
	Mailbox *cuda.Mailbox

	stream    driver.Stream
	ownStream driver.Stream
	event     driver.Event
	partials  uintptr
	busy      bool
	sharers   int    // the number of calls among which its launches divide the multiprocessors
	staging   []byte // page-locked, once a copy has needed it
	staged    int    // the bytes of it that queued uploads still read
}

// Acquire returns a queue whose work follows all that is queued on the given streams. It uses the
// first of them, or without any a stream of its own.
func (g *GPU) Acquire(streams []uintptr) (*Queue, error) {
	q, err := g.idleQueue()
	if err != nil {
		return nil, err
	}
	*q.Mailbox = cuda.Mailbox{}
	q.stream, q.busy, q.sharers = q.ownStream, false, 1
	g.acquired.Add(1)
	if len(streams) == 0 {
		return q, nil
	}
	q.stream, q.busy = streamOf(streams[0]), true
	for _, other := range streams[1:] {
		if err := q.follow(streamOf(other)); err != nil {
			q.Release()
			return nil, err
		}
	}
	return q, nil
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

func (g *GPU) idleQueue() (*Queue, error) {
	g.queueMu.Lock()
	defer g.queueMu.Unlock()
	q := &Queue{GPU: g}
	if last := len(g.idleQueues) - 1; last >= 0 {
		q, g.idleQueues = g.idleQueues[last], g.idleQueues[:last]
	}
	if err := q.equip(); err != nil {
		g.idleQueues = append(g.idleQueues, q)
		return nil, err
	}
	return q, nil
}

// equip creates whatever the queue still lacks, so a failure loses nothing.
func (q *Queue) equip() (err error) {
	c := q.GPU.context
	if q.ownStream == 0 {
		q.ownStream, err = c.NewStream()
	}
	if err == nil && q.event == 0 {
		q.event, err = c.NewEvent()
	}
	if err == nil && q.partials == 0 {
		q.partials, err = c.Allocate(2 * cuda.MaxGridBlocks * int(unsafe.Sizeof(cuda.Partial{})))
	}
	if err == nil && q.Mailbox == nil {
		var mailbox unsafe.Pointer
		mailbox, err = c.AllocatePinned(int(unsafe.Sizeof(cuda.Mailbox{})))
		q.Mailbox = (*cuda.Mailbox)(mailbox)
	}
	return err
}

func (q *Queue) follow(other driver.Stream) error {
	if err := q.GPU.context.Record(q.event, other); err != nil {
		return err
	}
	return q.GPU.context.Await(q.stream, q.event)
}

// Follow makes the queue's later work wait for what another queue has queued.
func (q *Queue) Follow(other *Queue) error { return q.follow(other.stream) }

// Release gives the queue up. Its work must have been waited for.
func (q *Queue) Release() {
	q.GPU.acquired.Add(-1)
	q.GPU.queueMu.Lock()
	defer q.GPU.queueMu.Unlock()
	q.GPU.idleQueues = append(q.GPU.idleQueues, q)
}

// Link returns what a kernel needs to use the queue's mailbox and grid operations.
func (q *Queue) Link() cuda.GridLink {
	return cuda.GridLink{
		Partials: cuda.Ptr[cuda.Partial](q.partials),
		Mailbox:  cuda.Ptr[cuda.Mailbox](uintptr(unsafe.Pointer(q.Mailbox))),
	}
}

// Share makes the queue's launches leave room for the other calls that are using the GPU now.
func (q *Queue) Share() {
	q.sharers = min(int(q.GPU.acquired.Load()), mostSharers)
}

// mostSharers bounds how much slower a call gets if the others are only waiting for their streams.
const mostSharers = 4

// residentBlocks returns the most blocks that a launch may have.
//
// A cooperative kernel starts only when all its blocks fit at once. If it needed every
// multiprocessor, one small kernel on another stream would hold it up until that kernel ended.
func residentBlocks(kernel driver.Kernel, cooperative bool, multiprocessors, sharers int) int {
	const leastToSpareOne = 16
	if cooperative && multiprocessors >= leastToSpareOne {
		multiprocessors--
	}
	return int(kernel.BlocksPerMultiprocessor) * max(1, multiprocessors/sharers)
}

// Launch queues a kernel with enough blocks for the given number of threads, but no more than can
// run at once. Kernels loop over what remains.
func (q *Queue) Launch(entry cuda.Entry, threads int, args unsafe.Pointer) error {
	kernel, err := q.GPU.kernel(entry)
	if err != nil {
		return err
	}
	resident := residentBlocks(kernel, entry.Cooperative, int(q.GPU.device.Multiprocessors), q.sharers)
	wanted := (threads + int(kernel.Threads) - 1) / int(kernel.Threads)
	q.busy = true
	return q.GPU.context.Launch(kernel, entry.Cooperative, max(1, min(wanted, resident, cuda.MaxGridBlocks)), q.stream, args)
}

// Fill queues setting bytes of GPU memory to one value.
func (q *Queue) Fill(address uintptr, value byte, bytes int) error {
	q.busy = true
	return q.GPU.context.Fill(address, value, bytes, q.stream)
}

// Wait returns once the queued work has ended. A cancelled context asks the kernels to stop, and
// Wait still sees them out, since they use memory that the caller is about to free.
func (q *Queue) Wait(ctx context.Context) error {
	if !q.busy {
		return nil
	}
	q.busy = false
	if err := q.GPU.context.Record(q.event, q.stream); err != nil {
		return err
	}
	// Sleeping costs up to a millisecond, so only long waits do it.
	const spinFor = 50 * time.Millisecond
	var cancelled error
	for start := time.Now(); ; {
		if finished, err := q.GPU.context.Finished(q.event); err != nil {
			return err
		} else if finished {
			q.staged = 0
			return cancelled
		}
		if cancelled = ctx.Err(); cancelled != nil {
			atomic.StoreInt32(&q.Mailbox.Cancel, 1)
		}
		if time.Since(start) > spinFor {
			time.Sleep(100 * time.Microsecond)
		}
	}
}
