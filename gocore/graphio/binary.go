package graphio

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const binaryHeaderSize = 16

// The bytes that each binary format takes for a vertex and for an edge.
var binaryLayouts = map[Format]struct{ vertex, edge uint64 }{BCSR: {8, 4}, BWCSR: {8, 8}, BCSC: {12, 4}}

var little = binary.LittleEndian

// hasSizeOf reports whether the data is as long as its header claims.
func hasSizeOf(format Format, data []byte) bool {
	if len(data) < binaryHeaderSize {
		return false
	}
	n, m, size, layout := little.Uint64(data), little.Uint64(data[8:]), uint64(len(data)), binaryLayouts[format]
	return n <= size && m <= size && binaryHeaderSize+n*layout.vertex+m*layout.edge == size
}

func fitsBinaryLayout(data []byte) bool {
	return hasSizeOf(BCSR, data) || hasSizeOf(BWCSR, data) || hasSizeOf(BCSC, data)
}

func (f *file) checkBinarySize(format Format) (n, m int, err error) {
	if len(f.data) < binaryHeaderSize {
		return 0, 0, f.fail("the file has %d bytes, but its header alone takes %d", len(f.data), binaryHeaderSize)
	}
	vertices, edges := little.Uint64(f.data), little.Uint64(f.data[8:])
	if !hasSizeOf(format, f.data) {
		advice := ""
		for _, other := range []Format{BCSR, BWCSR, BCSC} {
			if hasSizeOf(other, f.data) {
				advice = `; the size fits format="` + string(other) + `"`
			}
		}
		return 0, 0, f.fail("the header claims %d vertices and %d edges, which as .%s do not take the file's %d bytes%s",
			vertices, edges, format, len(f.data), advice)
	}
	if vertices > engine.MaxLength {
		return 0, 0, f.fail("there are %d vertices, and the limit is %d", vertices, engine.MaxLength)
	}
	return int(vertices), int(edges), nil
}

func (f *file) parseBinary(format Format) (Contents, error) {
	n, m, err := f.checkBinarySize(format)
	if err != nil {
		return Contents{}, err
	}
	edgeSize := int(binaryLayouts[format].edge)
	edgesAt := len(f.data) - m*edgeSize
	offsets, err := f.readOffsets(edgesAt-8*n, n, m)
	if err != nil {
		return Contents{}, err
	}
	if err := f.checkEndpoints(edgesAt, edgeSize, n, m); err != nil {
		return Contents{}, err
	}
	contents := Contents{Offsets: array.Array(offsets)}
	switch {
	case format == BCSC:
		return f.transpose(mem.Slice[int64](offsets), edgesAt)
	case format == BWCSR:
		contents.Weights = array.Array(f.readWords(edgesAt+4, edgeSize, m))
	case f.mapping.Present() && binary.NativeEndian.Uint16([]byte{1, 0}) == 1:
		contents.Target = array.Array(f.mapping.Sub(edgesAt/4, edgesAt/4+m))
		return contents, nil
	}
	contents.Target = array.Array(f.readWords(edgesAt, edgeSize, m).As(mem.Int32))
	return contents, f.call.Err()
}

// readOffsets adds the final offset, which the file leaves out.
func (f *file) readOffsets(at, n, m int) (mem.Array, error) {
	result := f.call.NewHost(mem.Int64, n+1)
	offsets, previous := mem.Slice[int64](result), uint64(0)
	for v := 0; v < n && !f.call.Interrupted(v); v, at = v+1, at+8 {
		offset := little.Uint64(f.data[at:])
		switch {
		case v == 0 && offset != 0:
			return result, f.fail("at byte %d, the first offset is %d and not 0", at, offset)
		case offset < previous:
			return result, f.fail("at byte %d, the offset of vertex %d falls from %d to %d", at, v, previous, offset)
		case offset > uint64(m):
			return result, f.fail("at byte %d, the offset of vertex %d is %d, but there are only %d edges", at, v, offset, m)
		}
		offsets[v], previous = int64(offset), offset
	}
	if f.call.Err() == nil {
		offsets[n] = int64(m)
	}
	return result, f.call.Err()
}

func (f *file) checkEndpoints(at, stride, n, m int) error {
	firstBad := func(first, limit int) int {
		for first < limit && little.Uint32(f.data[at+first*stride:]) < uint32(n) {
			first++
		}
		return first
	}
	var damaged atomic.Bool
	f.call.For(m, pieceSize, func(_, first, limit int) {
		if firstBad(first, limit) < limit {
			damaged.Store(true)
		}
	})
	for first := 0; damaged.Load() && first < m && f.call.Err() == nil; first += pieceSize {
		limit := min(first+pieceSize, m)
		if edge := firstBad(first, limit); edge < limit {
			at += edge * stride
			return f.fail("at byte %d, edge %d has the vertex %d, but there are only %d vertices", at, edge, little.Uint32(f.data[at:]), n)
		}
	}
	return f.call.Err()
}

func (f *file) readWords(at, stride, count int) mem.Array {
	result := f.call.NewHost(mem.Uint32, count)
	values := mem.Slice[uint32](result)
	f.call.For(count, pieceSize, func(_, first, limit int) {
		for i := first; i < limit; i++ {
			values[i] = little.Uint32(f.data[at+i*stride:])
		}
	})
	return result
}

// transpose turns the columns of a .bcsc file into rows, whose lengths its out-degrees give.
func (f *file) transpose(columns []int64, sourcesAt int) (Contents, error) {
	n := len(columns) - 1
	m := columns[n]
	rows, targets := f.call.NewHost(mem.Int64, n+1), f.call.NewHost(mem.Int32, int(m))
	cursors := f.call.NewHost(mem.Int64, n)
	if err := f.call.Err(); err != nil {
		return Contents{}, err
	}
	offsets, next, target := mem.Slice[int64](rows), mem.Slice[int64](cursors), mem.Slice[int32](targets)
	offsets[0] = 0
	for v := 0; v < n && !f.call.Interrupted(v); v++ {
		next[v] = offsets[v]
		offsets[v+1] = offsets[v] + int64(little.Uint32(f.data[binaryHeaderSize+4*v:]))
	}
	if f.call.Err() == nil && offsets[n] != m {
		return Contents{}, f.fail("the out-degrees add up to %d, but there are %d edges", offsets[n], m)
	}
	for edge, column := 0, 0; edge < int(m) && !f.call.Interrupted(edge); edge++ {
		for columns[column+1] <= int64(edge) {
			column++
		}
		source := int(little.Uint32(f.data[sourcesAt+4*edge:]))
		if next[source] == offsets[source+1] {
			return Contents{}, f.fail("at byte %d, vertex %d has more edges than its out-degree of %d",
				sourcesAt+4*edge, source, offsets[source+1]-offsets[source])
		}
		target[next[source]] = int32(column)
		next[source]++
	}
	return Contents{Offsets: array.Array(rows), Target: array.Array(targets)}, f.call.Err()
}
