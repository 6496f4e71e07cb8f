package engine

import (
	"sync/atomic"
	"time"

	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// For calls body on pieces of [0, count) that have the size grain, from up to Threads goroutines.
// Each has its own worker number below Threads. Body must not use the Call, and a piece should take
// milliseconds at most, since cancellation is noticed between pieces.
func (c *Call) For(count, grain int, body func(worker, first, limit int)) {
	workers := min(c.Threads(), (count+grain-1)/grain)
	if workers <= 1 {
		for first := 0; first < count && c.Err() == nil; first += grain {
			body(0, first, min(first+grain, count))
		}
		return
	}
	if c.err != nil {
		return
	}

	var next atomic.Int64
	failures := make([]error, workers)
	work := func(worker int) {
		defer fault.Recover(&failures[worker])
		for c.ctx.Err() == nil {
			first := int(next.Add(int64(grain))) - grain
			if first >= count {
				return
			}
			body(worker, first, min(first+grain, count))
		}
	}
	done := make(chan struct{}, workers)
	for worker := 1; worker < workers; worker++ {
		go func() {
			work(worker)
			done <- struct{}{}
		}()
	}
	work(0)
	c.await(done, workers-1)
	for _, failure := range failures {
		c.Fail(failure)
	}
	c.Fail(c.ctx.Err())
}

// await keeps polling the context, because the bindings notice Ctrl-C only on the calling goroutine.
func (c *Call) await(done <-chan struct{}, helpers int) {
	// Parking and waking a thread takes longer than the last pieces usually do.
	for start := time.Now(); len(done) < helpers && time.Since(start) < 100*time.Microsecond; {
		continue
	}
	for tick := time.Tick(20 * time.Millisecond); helpers > 0; {
		select {
		case <-done:
			helpers--
		case <-tick:
			c.Fail(c.ctx.Err())
		}
	}
}
