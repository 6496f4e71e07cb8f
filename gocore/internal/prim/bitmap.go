package prim

import (
	"math/bits"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// Bitmap is a set of small numbers. Only Has needs the other threads to leave it alone.
type Bitmap []uint64

// BitmapWords is the length of a bitmap for so many numbers. It has room for one more.
func BitmapWords(bits int) int { return bits/64 + 1 }

// Has reports whether a bit is set.
func (b Bitmap) Has(i int64) bool { return b[i>>6]>>(i&63)&1 != 0 }

// Set sets a bit.
func (b Bitmap) Set(i int64) { atomic.OrUint64(&b[i>>6], 1<<(i&63)) }

// Load is Has, for a bitmap that other threads are writing.
func (b Bitmap) Load(i int32) bool { return atomic.LoadUint64(&b[i>>6])>>(i&63)&1 != 0 }

// Claim sets a bit, and reports whether it was this thread that did so.
func (b Bitmap) Claim(i int32) bool {
	return !b.Load(i) && atomic.OrUint64(&b[i>>6], 1<<(i&63))>>(i&63)&1 == 0
}

// Release clears a bit, and reports whether it was this thread that did so.
func (b Bitmap) Release(i int32) bool {
	return b.Load(i) && atomic.AndUint64(&b[i>>6], ^(1<<(i&63)))>>(i&63)&1 != 0
}

// RankedSet is a set of numbers that can tell how many of its members are below a number.
type RankedSet []rankedWord

// rankedWord holds 32 numbers beside the count of the members before them, so that Rank has one
// cache miss at most.
type rankedWord struct{ members, before uint32 }

// NewRankedSet returns an empty set for numbers below a limit, until the call ends.
func NewRankedSet(c *engine.Call, limit int) RankedSet {
	return engine.Temporary[rankedWord](c, limit/32+1)
}

// Add may be called from several threads.
func (s RankedSet) Add(number uint32) {
	if members, bit := &s[number/32].members, uint32(1)<<(number%32); atomic.LoadUint32(members)&bit == 0 {
		atomic.OrUint32(members, bit)
	}
}

// Count must be called after the last Add and before the first Rank.
func (s RankedSet) Count() {
	total := 0
	for i := range s {
		s[i].before, total = uint32(total), total+bits.OnesCount32(s[i].members)
	}
}

// Rank returns the number of members below a number.
func (s RankedSet) Rank(number uint32) uint32 {
	word := s[number/32]
	return word.before + uint32(bits.OnesCount32(word.members&(1<<(number%32)-1)))
}
