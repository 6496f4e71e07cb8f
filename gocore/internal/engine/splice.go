package engine

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Splicer moves many arrays in one launch of cuda/ops/batch.cu: the events' inputs into the joined
// input, or the parts of the joined result into the events' own.
type Splicer struct {
	c       *Call
	strands []cuda.Strand
	tiles   int
}

// NewSplicer returns one that has nothing to move yet.
func NewSplicer(c *Call) *Splicer { return &Splicer{c: c} }

// Join notes that an event's array, from either side, goes into a joined one at a position.
// Each cuda.Splicing says what it makes of extent and shift.
func (s *Splicer) Join(how cuda.Splicing, joined mem.Array, at int, from mem.Array, extent, shift int) {
	if from.Len() == 0 {
		return
	}
	s.strands = append(s.strands, cuda.Strand{
		From: Ptr[byte](s.c.ToGPU(from)), To: Ptr[byte](joined.Sub(at, at+from.Len())),
		Wide: from.Type().Size() == 8, Splicing: how,
		Count: int32(from.Len()), Extent: int32(extent), Shift: int32(shift), FirstTile: int32(s.tiles),
	})
	s.tiles += (from.Len() + cuda.StrandTile - 1) / cuda.StrandTile
}

// Split returns a new array, which Run fills with the elements from first up to limit of a joined
// result. Those are bools, or positions and labels that the event counts from origin.
func (s *Splicer) Split(joined mem.Array, first, limit, origin int) mem.Array {
	how := cuda.SplicingLabels
	if joined.Type() == mem.Bool {
		how = cuda.SplicingBytes
	}
	part := s.c.NewGPU(joined.Type(), limit-first)
	s.Join(how, part, 0, joined.Sub(first, limit), 0, -origin)
	return part
}

// Run moves the arrays, and returns false after an error or if an element cannot be joined.
func (s *Splicer) Run() bool {
	const threadsPerTile = 256
	table := s.c.ToGPU(mem.OfBytes(mem.Uint8, mem.AsBytes(s.strands)))
	Launch(s.c, cuda.SpliceStrands, s.tiles*threadsPerTile, cuda.SpliceArgs{
		Strands: Ptr[cuda.Strand](table), StrandCount: int32(len(s.strands)), TileCount: int32(s.tiles),
		Mailbox: s.c.Link().Mailbox,
	})
	return s.c.Wait()
}

// Firsts returns where each event begins in a joined array, and where the last one ends.
func Firsts[Event any](events []Event, length func(Event) int) []int {
	firsts := make([]int, len(events)+1)
	for i, event := range events {
		firsts[i+1] = firsts[i] + length(event)
	}
	return firsts
}

// Seam is where an event's part of the joined tracks begins.
type Seam struct{ Track, Entry int }

// Seams cuts joined tracks, none of them empty, whose entries are positions in the array that
// firsts divides. It returns a seam for each of the firsts, or nil after an error.
func Seams(c *Call, offsets, entries mem.Array, firsts []int) []Seam {
	narrow := make([]int32, len(firsts))
	for i, first := range firsts {
		narrow[i] = int32(first)
	}
	found := c.NewGPU(mem.Int32, 2*len(firsts))
	Launch(c, cuda.FindSeams, len(firsts), cuda.FindSeamsArgs{
		Offsets: Ptr[int32](offsets), Entries: Ptr[int32](entries), TrackCount: int32(offsets.Len() - 1),
		Firsts: Ptr[int32](c.ToGPU(mem.Of(narrow))), SeamCount: int32(len(firsts)), Seams: Ptr[cuda.Seam](found),
	})
	pairs := mem.Slice[int32](c.ToHost(found))
	if c.Err() != nil {
		return nil
	}
	seams := make([]Seam, len(firsts))
	for i := range seams {
		seams[i] = Seam{int(pairs[2*i]), int(pairs[2*i+1])}
	}
	return seams
}
