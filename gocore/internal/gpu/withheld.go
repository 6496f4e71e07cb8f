package gpu

import (
	"slices"
	"time"

	"github.com/trackgraph/trackgraph/gocore/internal/driver"
)

// withheld holds the freed blocks that another library may still be reading.
//
// That library can queue work on any of its streams, and tells us about one at most. All such work
// is queued before the block is freed, though. So a block is safe to reuse once an event has
// finished that was recorded later, over all the streams of the context. The pool polls that event
// and takes other memory meanwhile, so no call waits for a stream that is not its own.
//
// The event is recorded when a call needs a block, and not when the block is freed. A garbage
// collector may free it while a CUDA graph is being captured, and the event would ruin that capture.
type withheld struct {
	memory   Memory
	unfenced []*Block
	bytes    int     // of the unfenced blocks
	fences   []fence // oldest first
	spare    []driver.Event
}

// fence is an event, and the blocks that were freed before it was recorded.
type fence struct {
	event  driver.Event
	blocks []*Block
}

const (
	// An event for each small block would slow a short call noticeably, so they share one.
	blocksForFence, bytesForFence = 16, 8 << 20
	// On an idle GPU a new event finishes within this time, which a large block is worth.
	patienceWithFence = 200 * time.Microsecond
	// Drivers before CUDA 12.5 cannot record the event. So many blocks then share one wait.
	mostUnfenced = 512
)

func (w *withheld) add(block *Block) {
	w.unfenced, w.bytes = append(w.unfenced, block), w.bytes+block.Size
}

// advance records an event if enough blocks are waiting for one. With a driver that cannot, it
// now and then waits for the whole device instead, and gives up all blocks.
func (w *withheld) advance() ([]*Block, error) {
	if len(w.unfenced) >= blocksForFence || w.bytes >= bytesForFence {
		w.record()
	}
	if len(w.unfenced) >= mostUnfenced {
		return w.drain()
	}
	return nil, nil
}

// collect gives up the blocks that have become safe, in the hope that one has the wanted size.
func (w *withheld) collect(size int) []*Block {
	safe := w.finished()
	isWanted := func(b *Block) bool { return b.Size == size }
	if size >= bytesForFence && len(w.fences) == 1 && slices.ContainsFunc(w.fences[0].blocks, isWanted) {
		for start := time.Now(); !slices.ContainsFunc(safe, isWanted) && time.Since(start) < patienceWithFence; {
			safe = append(safe, w.finished()...)
		}
	}
	return safe
}

// record puts the unfenced blocks behind a new event. If the driver refuses, they stay unfenced.
func (w *withheld) record() {
	if len(w.spare) == 0 {
		event, err := w.memory.NewEvent()
		if err != nil {
			return
		}
		w.spare = append(w.spare, event)
	}
	last := len(w.spare) - 1
	if w.memory.RecordAll(w.spare[last]) != nil {
		return
	}
	w.fences = append(w.fences, fence{w.spare[last], w.unfenced})
	w.spare, w.unfenced, w.bytes = w.spare[:last], nil, 0
}

// finished gives up the blocks behind the events that have finished.
func (w *withheld) finished() (safe []*Block) {
	for len(w.fences) > 0 {
		if done, err := w.memory.Finished(w.fences[0].event); !done || err != nil {
			break
		}
		safe = append(safe, w.takeOldest()...)
	}
	return safe
}

func (w *withheld) takeOldest() []*Block {
	oldest := w.fences[0]
	w.fences, w.spare = w.fences[1:], append(w.spare, oldest.event)
	return oldest.blocks
}

// drain waits for the whole device, and gives up all blocks.
func (w *withheld) drain() (safe []*Block, err error) {
	if len(w.unfenced)+len(w.fences) == 0 {
		return nil, nil
	}
	if err := w.memory.Synchronize(); err != nil {
		return nil, err
	}
	for len(w.fences) > 0 {
		safe = append(safe, w.takeOldest()...)
	}
	safe, w.unfenced, w.bytes = append(safe, w.unfenced...), nil, 0
	return safe, nil
}
