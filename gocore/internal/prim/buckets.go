package prim

import (
	"math"
	"math/bits"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

const (
	digitBits = 6
	digits    = 8
	lastStep  = 1<<(digits*digitBits) - 1 // which holds every distance beyond it too
)

// Buckets is a radix heap of vertices, to which all threads may add at once. Distances are counted
// in steps. A vertex is filed under the highest digit in which its count differs from the current
// one, so near buckets are one step wide, far ones are wider, and any range of weights needs few.
type Buckets struct {
	stepsPerUnit float64
	current      uint64
	workers      []*ownBuckets // nil until the thread adds a vertex
}

type ownBuckets struct {
	piles [digits << digitBits]pile
	used  [digits]uint64 // a bit for each pile
}

// NewBuckets returns empty buckets. The step must be positive.
func NewBuckets(c *engine.Call, step float64) *Buckets {
	return &Buckets{stepsPerUnit: 1 / step, workers: make([]*ownBuckets, c.Threads())}
}

// Of returns the bucket for a distance that is not below the current step. Nearer ones come first.
func (b *Buckets) Of(distance float64) int {
	steps := uint64(lastStep)
	if exact := distance * b.stepsPerUnit; exact < lastStep {
		steps = uint64(int64(exact))
	}
	place := uint(bits.Len64(steps^b.current|1)-1) / digitBits
	return int(place<<digitBits) | int(steps>>(place*digitBits)%(1<<digitBits))
}

// Horizon returns a distance that lies beyond the current step, however it is rounded.
func (b *Buckets) Horizon() float64 {
	if b.current == lastStep {
		return math.Inf(1)
	}
	return float64(b.current+1) / b.stepsPerUnit * (1 + 0x1p-20)
}

// Add files a vertex in a bucket, from the thread with that worker number.
func (b *Buckets) Add(worker, bucket int, vertex int32) {
	own := b.workers[worker]
	if own == nil {
		own = new(ownBuckets)
		b.workers[worker] = own
	}
	own.piles[bucket].add(vertex)
	own.used[bucket>>digitBits] |= 1 << (bucket & 63)
}

// TakeNearest moves on to the start of the first bucket that is used, and empties it into a list. It
// reports whether that was one step wide. If not, its vertices must be added again.
func (b *Buckets) TakeNearest(into *VertexList) (oneStep bool) {
	for place := range digits {
		used := uint64(0)
		for _, own := range b.workers {
			if own != nil {
				used |= own.used[place]
			}
		}
		if used == 0 {
			continue
		}
		digit, shift := bits.TrailingZeros64(used), place*digitBits
		b.current = (b.current>>shift&^(1<<digitBits-1) | uint64(digit)) << shift
		for _, own := range b.workers {
			if own != nil {
				into.take(&own.piles[place<<digitBits|digit])
				own.used[place] &^= 1 << digit
			}
		}
		return place == 0
	}
	return false
}

// Refine makes the steps finer and empties all buckets, unless the count of steps has no room for it.
func (b *Buckets) Refine() (done bool) {
	const finer = 16
	if b.current > lastStep>>20 {
		return false
	}
	b.stepsPerUnit, b.current = b.stepsPerUnit*finer, b.current*finer
	clear(b.workers)
	return true
}

// HasPassed reports whether a distance lies before the current step.
func (b *Buckets) HasPassed(distance float64) bool {
	return distance*b.stepsPerUnit < float64(b.current)
}
