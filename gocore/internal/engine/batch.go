package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const (
	// A group is large enough to hide the latency of its launches and barriers. One from the host is
	// no larger, since its upload overlaps only the work of others.
	maxGroupEvents       = 64
	maxUploadedGroupSize = 3 << 20
	maxResidentGroupSize = 12 << 20
	// groupsInFlight lets one group upload and another download while a third computes.
	groupsInFlight = 3
	// coresWorthAGPU is about the number of cores that keep up with a GPU that is fed from the host.
	coresWorthAGPU = 8
)

// Batch says how an algorithm runs on many events. On the CPU they spread over the threads. On a
// GPU they run in groups, each as one joined event, and several groups are in flight at once.
type Batch[Event any, Result interface{ Close() }] struct {
	// Arrays lists an event's inputs.
	Arrays func(Event) []mem.Array
	// Size measures an event's work, and BreakEven is the size from which uploading it pays.
	Size      func(Event) int
	BreakEven int
	// Preferred optionally names a GPU that an automatic device uses whatever the size.
	Preferred string
	// Alone is the algorithm's own function.
	Alone func(context.Context, *Device, Event) (Result, error)
	// Joined runs a group on the GPU. If it fails or returns nil, the events run alone, which finds
	// and words what is wrong. Without it they always do.
	Joined func(*Call, []Event) []Result
}

// Run returns each event's result, or the error of the first event that has one.
func (b Batch[Event, Result]) Run(ctx context.Context, dev *Device, events []Event) ([]Result, error) {
	r := &batchRun[Event, Result]{Batch: b, ctx: ctx, events: events, results: make([]Result, len(events))}
	results, err := Run(ctx, dev, r.run)
	if err != nil {
		r.dropResults()
	}
	return results, err
}

type batchRun[Event any, Result interface{ Close() }] struct {
	Batch[Event, Result]
	ctx     context.Context
	events  []Event
	results []Result
	device  *Device
	// memory is held for reading by all work, so that a writer has the device's memory to itself.
	memory sync.RWMutex
}

// group is the events from first up to limit.
type group struct{ first, limit int }

func (r *batchRun[Event, Result]) run(c *Call) ([]Result, error) {
	r.dropResults() // This may be a second try, on the CPU.
	if err := r.place(c); err != nil {
		return nil, err
	}
	groups := r.groups(c.OnGPU() && r.Joined != nil)
	target := c.target
	target.Auto, target.GPU, target.Threads = false, nil, max(1, c.Threads()/max(1, len(groups)))
	if c.OnGPU() {
		target.GPU = c.gpu
		c.target.Threads = min(c.Threads(), groupsInFlight)
	}
	r.device = NewDevice(target)

	// Groups start in order and only those after a failure are skipped, so the first error is found.
	failures := make([]error, len(groups))
	var failedAt atomic.Int64
	failedAt.Store(int64(len(groups)))
	c.For(len(groups), 1, func(_, i, _ int) {
		if int64(i) > failedAt.Load() {
			return
		}
		if failures[i] = r.runGroup(groups[i]); failures[i] != nil {
			failedAt.CompareAndSwap(int64(len(groups)), int64(i))
		}
	})
	for _, failure := range failures {
		c.Fail(failure)
	}
	return r.results, nil
}

func (r *batchRun[Event, Result]) dropResults() {
	for _, result := range r.results {
		result.Close()
	}
	clear(r.results)
}

// place chooses one device for the whole batch.
func (r *batchRun[Event, Result]) place(c *Call) error {
	size := 0
	for i, event := range r.events {
		if c.Locate(r.Arrays(event)...); c.err != nil {
			c.err = inEvent(i, c.err)
			return c.err
		}
		size += r.Size(event)
	}
	c.Prefer(r.Preferred)
	workers := min(c.Threads(), len(r.events))
	if workers > 0 && workers <= coresWorthAGPU && size/len(r.events) >= r.BreakEven {
		c.Offload(size/workers, r.BreakEven)
	}
	return nil
}

// groups divides the events. A call's results all go to one side, so a group's inputs share one.
func (r *batchRun[Event, Result]) groups(join bool) []group {
	var groups []group
	size, wasResident := 0, false
	for i, event := range r.events {
		resident := slices.ContainsFunc(r.Arrays(event), func(a mem.Array) bool { return a.GPU() != nil })
		maxGroupSize := maxUploadedGroupSize
		if size += r.Size(event); resident {
			maxGroupSize = maxResidentGroupSize
		}
		if last := len(groups) - 1; join && last >= 0 && resident == wasResident &&
			size <= maxGroupSize && i-groups[last].first < maxGroupEvents {
			groups[last].limit++
			continue
		}
		groups = append(groups, group{i, i + 1})
		size, wasResident = r.Size(event), resident
	}
	return groups
}

func (r *batchRun[Event, Result]) runGroup(g group) error {
	if g.limit-g.first > 1 {
		results, err := r.runJoined(r.events[g.first:g.limit])
		if results != nil {
			copy(r.results[g.first:], results)
			return nil
		}
		if middle := (g.first + g.limit) / 2; errors.Is(err, gocore.ErrOutOfMemory) {
			if err := r.runGroup(group{g.first, middle}); err != nil {
				return err
			}
			return r.runGroup(group{middle, g.limit})
		}
	}
	for i := g.first; i < g.limit; i++ {
		err := r.runAlone(i, r.memory.RLocker())
		if errors.Is(err, gocore.ErrOutOfMemory) {
			err = r.runAlone(i, &r.memory)
		}
		if err != nil {
			return inEvent(i, err)
		}
	}
	return nil
}

func (r *batchRun[Event, Result]) runJoined(events []Event) ([]Result, error) {
	r.memory.RLock()
	defer r.memory.RUnlock()
	return Run(r.ctx, r.device, func(c *Call) ([]Result, error) { return r.Joined(c, events), nil })
}

func (r *batchRun[Event, Result]) runAlone(i int, lock sync.Locker) (err error) {
	lock.Lock()
	defer lock.Unlock()
	r.results[i], err = r.Alone(r.ctx, r.device, r.events[i])
	return err
}

func inEvent(i int, err error) error { return fmt.Errorf("events[%d]: %w", i, err) }
