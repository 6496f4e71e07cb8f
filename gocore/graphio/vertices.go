package graphio

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Isolated vertices take memory but no room in a file, so a header may claim only this many.
const (
	freeVertices    = 1 << 24
	verticesPerByte = 16
)

// vertices are those that a file declares.
type vertices struct {
	first, count int64
	sparse       []int64 // the ids, ascending, unless they are consecutive
	description  string
}

func (v *vertices) position(id int64) (int64, bool) {
	if v.sparse != nil {
		position, ok := slices.BinarySearch(v.sparse, id)
		return int64(position), ok
	}
	return id - v.first, uint64(id-v.first) < uint64(v.count)
}

// parseCounts reads the numbers of a line that gives a graph's size.
func (f *file) parseCounts(l line, fields [][]byte) ([]int64, error) {
	counts := make([]int64, len(fields))
	for i, field := range fields {
		var err error
		if counts[i], err = parseInteger(field); err != nil {
			return nil, f.failAt(l.offset, "the size %s %v", show(field), err)
		} else if counts[i] < 0 {
			return nil, f.failAt(l.offset, "the size %d is negative", counts[i])
		}
	}
	return counts, nil
}

// parseNumbered reads the rows after a line that claims some edges among the vertices 1 to n.
func (t *table) parseNumbered(claim line, n, edges int64) (Contents, error) {
	if n > engine.MaxLength {
		return Contents{}, t.failAt(claim.offset, "there are %d vertices, and the limit is %d", n, engine.MaxLength)
	} else if n > freeVertices+verticesPerByte*int64(len(t.data)) {
		return Contents{}, t.failAt(claim.offset, "%d vertices are too many for a file of %d bytes; if that is right, "+
			`read only those with edges by format="edges" and skip_lines=%d`, n, len(t.data), t.lineNumber(claim.offset))
	}
	t.body = claim.next
	t.declared = &vertices{first: 1, count: n, description: fmt.Sprintf("the vertices 1 to %d of line %d", n, t.lineNumber(claim.offset))}
	t.separator = t.fixedSeparator()
	contents, err := t.parse()
	if err != nil {
		return contents, err
	}
	if found := int64(contents.Source.Len()); found < edges {
		return contents, t.failAt(claim.offset, "%d edges are announced, but the file ends after %d", edges, found)
	} else if found > edges {
		return contents, t.failAt(t.offsetOfRow(int(edges)), "this is edge %d of %d, but line %d announces only %d", edges+1, found, t.lineNumber(claim.offset), edges)
	}
	ids := t.call.NewHost(mem.Int64, int(n))
	t.call.For(ids.Len(), pieceSize, func(_, first, limit int) {
		for i, values := first, mem.Slice[int64](ids); i < limit; i++ {
			values[i] = int64(i + 1)
		}
	})
	contents.VertexIDs = array.Array(ids)
	return contents, t.call.Err()
}

// fixedSeparator returns the separator that gives the first row its known number of fields.
func (t *table) fixedSeparator() byte {
	for l := range t.lines(t.body) {
		if t.isComment(l.text) {
			continue
		}
		for _, separator := range []byte(";,") {
			if fields, _ := split(nil, l.text, separator); len(fields) > 1 && len(filled(fields)) == len(t.roles) {
				return separator
			}
		}
		break
	}
	return blanks
}

// words splits a line of a header at any of the usual separators.
func words(text []byte) [][]byte {
	return bytes.FieldsFunc(trim(text), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) })
}
