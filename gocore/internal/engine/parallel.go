package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// patience is how long a thread spins before it parks. Waking it takes longer than the last pieces
// of a loop usually do, or than the gap before the next loop, such as an event's kernel.
const patience = 250 * time.Microsecond

// For calls body on pieces of [0, count) that have the size grain, from up to Threads goroutines.
// Each has its own worker number below Threads. Body must not use the Call, and a piece should take
// milliseconds at most, since cancellation is noticed between pieces.
func (c *Call) For(count, grain int, body func(worker, first, limit int)) {
	pieces := (count + grain - 1) / grain
	if pieces <= 1 || c.Threads() == 1 {
		for first := 0; first < count && c.Err() == nil; first += grain {
			body(0, first, min(first+grain, count))
		}
		return
	}
	if c.err != nil {
		return
	}

	l := &loop{ctx: c.ctx, count: count, grain: grain, body: body, done: make(chan struct{})}
	l.unfinished.Store(int64(pieces))
	for worker := 1; worker < min(c.Threads(), pieces); worker++ {
		if worker >= len(seats) || !seats[worker].CompareAndSwap(lingering, l) {
			go help(worker, l)
		}
	}
	l.work(0)
	c.await(l)
	if failure := l.failure.Load(); failure != nil {
		c.Fail(*failure)
	}
	c.Fail(c.ctx.Err())
}

// loop ends with its last piece, so it never waits for a helper that wakes too late to take one.
type loop struct {
	ctx          context.Context
	count, grain int
	body         func(worker, first, limit int)
	failure      atomic.Pointer[error]
	done         chan struct{}

	taken, unfinished atomic.Int64 // pieces
}

func (l *loop) work(worker int) {
	finished := int64(0)
	for ; ; finished++ {
		first := int(l.taken.Add(1)-1) * l.grain
		if first >= l.count {
			break
		}
		if l.failure.Load() != nil {
			continue
		}
		if err := l.run(worker, first); err != nil {
			l.failure.CompareAndSwap(nil, new(err))
		}
	}
	if finished > 0 && l.unfinished.Add(-finished) == 0 {
		close(l.done)
	}
}

func (l *loop) run(worker, first int) (err error) {
	defer fault.Recover(&err)
	if err = l.ctx.Err(); err == nil {
		l.body(worker, first, min(first+l.grain, l.count))
	}
	return err
}

// await keeps polling the context, because the bindings notice Ctrl-C only on the calling goroutine.
func (c *Call) await(l *loop) {
	if spinUntil(func() bool { return l.unfinished.Load() == 0 }) {
		return
	}
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-l.done:
			return
		case <-tick:
			c.Fail(c.ctx.Err())
		}
	}
}

// A helper that has run out of pieces lingers on the seat with its number, where it may be handed
// the next loop. A seat holds nil, lingering, or that loop.
var (
	seats [64]struct {
		atomic.Pointer[loop]
		_ [56]byte // the rest of a cache line
	}
	lingering = new(loop)
)

func help(worker int, l *loop) {
	for l != lingering {
		l.work(worker)
		if worker >= len(seats) || !seats[worker].CompareAndSwap(nil, lingering) {
			return
		}
		spinUntil(func() bool { return seats[worker].Load() != lingering })
		l = seats[worker].Swap(nil)
	}
}

// spinUntil returns false if its patience ran out first.
func spinUntil(ready func() bool) bool {
	for start := time.Now(); !ready(); {
		if time.Since(start) > patience {
			return false
		}
	}
	return true
}
