package graphio

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// wordGrain is the number of edges that a thread takes at a time.
const wordGrain = 1 << 18

// The bytes that each binary format takes for a vertex, beside its offset, and for an edge.
var binaryLayouts = map[Format]struct{ vertex, edge uint64 }{BCSR: {0, 4}, BWCSR: {0, 8}, BCSC: {4, 4}}

var little = binary.LittleEndian

// countAt reads a count or an offset that has so many bytes.
func countAt(data []byte, at, width int) uint64 {
	if width == 4 {
		return uint64(little.Uint32(data[at:]))
	}
	return little.Uint64(data[at:])
}

// widthOfCounts returns the size of the counts and offsets with which the data is as long as its
// header claims, or 0. Ascetic writes 8 bytes, and its ancestor Subway 4.
func widthOfCounts(format Format, data []byte) int {
	for _, width := range []int{8, 4} {
		if len(data) < 2*width {
			continue
		}
		n, m, size, layout := countAt(data, 0, width), countAt(data, width, width), uint64(len(data)), binaryLayouts[format]
		if n <= size && m <= size && (2+n)*uint64(width)+n*layout.vertex+m*layout.edge == size {
			return width
		}
	}
	return 0
}

func fitsBinaryLayout(data []byte) bool {
	return widthOfCounts(BCSR, data)+widthOfCounts(BWCSR, data)+widthOfCounts(BCSC, data) > 0
}

func (f *file) checkBinarySize(format Format, width int) (n, m int, err error) {
	const usualHeaderSize = 16
	if width == 0 && len(f.Data) < usualHeaderSize {
		return 0, 0, f.Fail("the file has %d bytes, but its header alone takes %d", len(f.Data), usualHeaderSize)
	}
	if width == 0 {
		advice := fault.Value("")
		for _, other := range []Format{BCSR, BWCSR, BCSC} {
			if widthOfCounts(other, f.Data) > 0 {
				advice = fault.Value("; the size fits {Format: %q}", other)
			}
		}
		return 0, 0, f.Fail("the header claims %d vertices and %d edges, which as .%s do not take the file's %d bytes%s",
			countAt(f.Data, 0, 8), countAt(f.Data, 8, 8), format, len(f.Data), advice)
	}
	vertices, edges := countAt(f.Data, 0, width), countAt(f.Data, width, width)
	if vertices > engine.MaxLength {
		return 0, 0, f.Fail("there are %d vertices, and the limit is %d", vertices, engine.MaxLength)
	}
	return int(vertices), int(edges), nil
}

func binaryReader(format Format) reader {
	return reader{format, []string{"." + string(format)}, func(f *file, _ Options) (Contents, bool, error) {
		contents, err := f.parseBinary(format)
		contents.ParallelEdges = true
		return contents, false, err
	}}
}

func (f *file) parseBinary(format Format) (Contents, error) {
	width := widthOfCounts(format, f.Data)
	n, m, err := f.checkBinarySize(format, width)
	if err != nil {
		return Contents{}, err
	}
	edgeSize := int(binaryLayouts[format].edge)
	edgesAt := len(f.Data) - m*edgeSize
	offsets, err := f.readOffsets(edgesAt-width*n, width, n, m)
	if err != nil {
		return Contents{}, err
	}
	if err := f.checkEndpoints(edgesAt, edgeSize, n, m); err != nil {
		return Contents{}, err
	}
	contents := Contents{Offsets: array.Array(offsets)}
	switch {
	case format == BCSC:
		return f.transpose(mem.Slice[int64](offsets), 2*width, edgesAt)
	case format == BWCSR:
		contents.Weights = array.Array(f.readWords(edgesAt+4, edgeSize, m))
	case f.words.Present() && binary.NativeEndian.Uint16([]byte{1, 0}) == 1:
		contents.Target = array.Array(f.words.Sub(edgesAt/4, edgesAt/4+m))
		return contents, nil
	}
	contents.Target = array.Array(f.readWords(edgesAt, edgeSize, m).As(mem.Int32))
	return contents, f.Call.Err()
}

// readOffsets adds the final offset, which the file leaves out.
func (f *file) readOffsets(at, width, n, m int) (mem.Array, error) {
	result := f.Call.NewHost(mem.Int64, n+1)
	offsets, previous := mem.Slice[int64](result), uint64(0)
	for v := 0; v < n && !f.Call.Interrupted(v); v, at = v+1, at+width {
		offset := countAt(f.Data, at, width)
		switch {
		case v == 0 && offset != 0:
			return result, f.Fail("at byte %d, the first offset is %d and not 0", at, offset)
		case offset < previous:
			return result, f.Fail("at byte %d, the offset of vertex %d falls from %d to %d", at, v, previous, offset)
		case offset > uint64(m):
			return result, f.Fail("at byte %d, the offset of vertex %d is %d, but there are only %d edges", at, v, offset, m)
		}
		offsets[v], previous = int64(offset), offset
	}
	if f.Call.Err() == nil {
		offsets[n] = int64(m)
	}
	return result, f.Call.Err()
}

func (f *file) checkEndpoints(at, stride, n, m int) error {
	firstBad := func(first, limit int) int {
		for first < limit && little.Uint32(f.Data[at+first*stride:]) < uint32(n) {
			first++
		}
		return first
	}
	var damaged atomic.Bool
	f.Call.For(m, wordGrain, func(_, first, limit int) {
		if firstBad(first, limit) < limit {
			damaged.Store(true)
		}
	})
	for first := 0; damaged.Load() && first < m && f.Call.Err() == nil; first += wordGrain {
		limit := min(first+wordGrain, m)
		if edge := firstBad(first, limit); edge < limit {
			at += edge * stride
			return f.Fail("at byte %d, edge %d has the vertex %d, but there are only %d vertices", at, edge, little.Uint32(f.Data[at:]), n)
		}
	}
	return f.Call.Err()
}

func (f *file) readWords(at, stride, count int) mem.Array {
	result := f.Call.NewHost(mem.Uint32, count)
	values := mem.Slice[uint32](result)
	f.Call.For(count, wordGrain, func(_, first, limit int) {
		for i := first; i < limit; i++ {
			values[i] = little.Uint32(f.Data[at+i*stride:])
		}
	})
	return result
}

// transpose turns the columns of a .bcsc file into rows, whose lengths its out-degrees give.
func (f *file) transpose(columns []int64, degreesAt, sourcesAt int) (Contents, error) {
	n := len(columns) - 1
	m := columns[n]
	rows, targets := f.Call.NewHost(mem.Int64, n+1), f.Call.NewHost(mem.Int32, int(m))
	cursors := f.Call.NewHost(mem.Int64, n)
	if err := f.Call.Err(); err != nil {
		return Contents{}, err
	}
	offsets, next, target := mem.Slice[int64](rows), mem.Slice[int64](cursors), mem.Slice[int32](targets)
	offsets[0] = 0
	for v := 0; v < n && !f.Call.Interrupted(v); v++ {
		next[v] = offsets[v]
		offsets[v+1] = offsets[v] + int64(little.Uint32(f.Data[degreesAt+4*v:]))
	}
	if f.Call.Err() == nil && offsets[n] != m {
		return Contents{}, f.Fail("the out-degrees add up to %d, but there are %d edges", offsets[n], m)
	}
	for edge, column := 0, 0; edge < int(m) && !f.Call.Interrupted(edge); edge++ {
		for columns[column+1] <= int64(edge) {
			column++
		}
		source := int(little.Uint32(f.Data[sourcesAt+4*edge:]))
		if next[source] == offsets[source+1] {
			return Contents{}, f.Fail("at byte %d, vertex %d has more edges than its out-degree of %d",
				sourcesAt+4*edge, source, offsets[source+1]-offsets[source])
		}
		target[next[source]] = int32(column)
		next[source]++
	}
	return Contents{Offsets: array.Array(rows), Target: array.Array(targets)}, f.Call.Err()
}
