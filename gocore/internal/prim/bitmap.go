package prim

import "sync/atomic"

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
