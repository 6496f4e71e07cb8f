package ambiguity

import (
	"math/bits"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/heap"
	"github.com/trackgraph/trackgraph/gocore/internal/jagged"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// contest runs the sequential definition. A track's rank only improves, so it can wait in the
// queue under an old rank and be put back when that comes up.
type contest struct {
	offsets     []int32
	measurement []int32 // of each entry; the complement if the track has had it before
	holders     []holders
	repeats     []int32 // of each measurement within living tracks, or nil if no track has any
	shared      []int32
	alive       []bool
	maxShared   int
	offenders   int    // the living tracks that share too much
	scale       uint64 // of the shared fractions
}

// holders describes the living tracks that hold a measurement. It is small, since entries reach it
// in random order.
type holders struct {
	tracks uint32
	xor    int32 // of their indices, which names the last one
}

func resolveOnCPU(c *engine.Call, in input, options Options) survivors {
	offsets := jagged.Check(c, in.offsets, in.ids.Len())
	quality := breakTies(c, qualities(c, in, offsets, options.MinMeasurements), in.trackIDs)
	measurement, count := numberMeasurements(c, c.ToHost(in.ids))
	if c.Err() != nil {
		return survivors{}
	}
	s := contest{
		offsets: offsets, measurement: measurement, maxShared: options.MaxShared,
		holders: engine.Temporary[holders](c, count), shared: engine.Temporary[int32](c, len(quality)),
		alive: engine.Temporary[bool](c, len(quality)),
	}
	longest := 0
	for t := range int32(len(quality)) {
		if c.Interrupted(int(t)) {
			return survivors{}
		}
		if len(s.entries(t)) >= options.MinMeasurements {
			s.enter(c, t)
			longest = max(longest, len(s.entries(t)))
		}
	}
	s.scale = 1 << (2 * bits.Len(uint(longest)))
	queue := s.rankAll(c, quality)
	for step, removed := 0, 0; s.offenders > 0 && removed < options.MaxIterations; step++ {
		if c.Interrupted(step) {
			return survivors{}
		}
		if step%lookAhead == 0 {
			s.preload(queue.Upcoming(lookAhead))
		}
		worst := queue.Pop()
		if current := s.shareKey(worst.Item); current == worst.Key {
			s.remove(worst.Item)
			removed++
		} else if s.shared[worst.Item] > 0 {
			worst.Key = current
			queue.Push(worst)
		}
	}
	return s.pack(c)
}

func numberMeasurements(c *engine.Call, ids mem.Array) (numbers []int32, count int) {
	if ids.Type() == mem.Int32 {
		return prim.Compact(c, mem.Slice[int32](ids))
	}
	return prim.Compact(c, mem.Slice[int64](ids))
}

func (s *contest) entries(t int32) []int32 { return s.measurement[s.offsets[t]:s.offsets[t+1]] }

const lookAhead = 64

// preload reads what removing the tracks will need. They come in random order, and in these short
// loops their cache misses overlap.
func (s *contest) preload(tracks []heap.Entry) {
	for _, t := range tracks {
		engine.Touch(&s.shared[t.Item])
		engine.Touch(&s.measurement[s.offsets[t.Item]])
		engine.Touch(&s.measurement[s.offsets[t.Item+1]-1])
	}
}

func (s *contest) enter(c *engine.Call, t int32) {
	const heldByThisTrack = 1 << 31
	s.alive[t] = true
	entries, all := s.entries(t), s.holders
	for i, m := range entries {
		if h := &all[m]; h.tracks < heldByThisTrack {
			h.tracks, h.xor = h.tracks+1+heldByThisTrack, h.xor^t
			continue
		}
		if s.repeats == nil {
			s.repeats = engine.Temporary[int32](c, len(all))
		}
		s.repeats[m]++
		entries[i] = ^m
	}
	for _, m := range entries {
		all[max(m, ^m)].tracks &^= heldByThisTrack
	}
}

// rankAll counts each track's shared entries, and queues the tracks that have any.
func (s *contest) rankAll(c *engine.Call, quality []uint64) *heap.Queue {
	contenders := engine.Temporary[heap.Entry](c, len(quality))[:0]
	for t := range int32(len(quality)) {
		if c.Interrupted(int(t)) {
			break
		}
		if !s.alive[t] {
			continue
		}
		shared := int32(0)
		for _, m := range s.entries(t) {
			shared += int32(engine.One(s.holders[max(m, ^m)].tracks > 1))
		}
		s.shared[t] = shared
		if int(shared) >= s.maxShared {
			s.offenders++
		}
		if shared > 0 {
			contenders = append(contenders, heap.Entry{Key: s.shareKey(t), Tie: quality[t], Item: t})
		}
	}
	return heap.NewQueue(c, contenders)
}

// shareKey is lowest for the highest shared fraction. Two different fractions of n-bit numbers
// differ by more than 2⁻²ⁿ, so 2n binary places order them exactly, and a short key is quick to sort.
func (s *contest) shareKey(t int32) uint64 {
	high, low := bits.Mul64(uint64(s.shared[t]), s.scale)
	fraction, _ := bits.Div64(high, low, uint64(len(s.entries(t))))
	return ^fraction
}

func (s *contest) remove(t int32) {
	s.alive[t] = false
	if int(s.shared[t]) >= s.maxShared {
		s.offenders--
	}
	// Backwards, so that a measurement's repeats are gone before its first entry is reached.
	entries := s.entries(t)
	for i := len(entries) - 1; i >= 0; i-- {
		m := entries[i]
		if m < 0 {
			s.repeats[^m]--
			continue
		}
		h := &s.holders[m]
		if h.tracks, h.xor = h.tracks-1, h.xor^t; h.tracks == 1 {
			s.unshare(h.xor, m)
		}
	}
}

// unshare tells a track that it has become the only holder of a measurement.
func (s *contest) unshare(t, m int32) {
	before := int(s.shared[t])
	if s.shared[t]--; s.repeats != nil {
		s.shared[t] -= s.repeats[m]
	}
	s.offenders -= engine.One(before >= s.maxShared) - engine.One(int(s.shared[t]) >= s.maxShared)
}

func (s *contest) pack(c *engine.Call) survivors {
	tracks, entries := 0, 0
	for t, alive := range s.alive {
		if alive {
			tracks, entries = tracks+1, entries+len(s.entries(int32(t)))
		}
	}
	out := survivors{
		mask:      c.Copy(mem.Of(s.alive)),
		accepted:  c.NewHost(mem.Int32, tracks),
		offsets:   c.NewHost(mem.Int32, tracks+1),
		entries:   c.NewHost(mem.Int32, entries),
		converged: s.offenders == 0,
	}
	if c.Err() != nil {
		return survivors{}
	}
	accepted, kept := mem.Slice[int32](out.accepted)[:0], mem.Slice[int32](out.entries)[:0]
	offsets := append(mem.Slice[int32](out.offsets)[:0], 0)
	for t, alive := range s.alive {
		if alive {
			for entry := s.offsets[t]; entry < s.offsets[t+1]; entry++ {
				kept = append(kept, entry)
			}
			accepted, offsets = append(accepted, int32(t)), append(offsets, int32(len(kept)))
		}
	}
	return out
}
