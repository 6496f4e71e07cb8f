package graphio

import (
	"fmt"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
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
func (f *file) parseCounts(l text.Line, fields [][]byte) ([]int64, error) {
	counts := make([]int64, len(fields))
	for i, field := range fields {
		var err error
		if counts[i], err = text.ParseInteger(field); err != nil {
			return nil, f.FailAt(l.Offset, "the size %s %v", text.Show(field), err)
		} else if counts[i] < 0 {
			return nil, f.FailAt(l.Offset, "the size %d is negative", counts[i])
		}
	}
	return counts, nil
}

// checkVertexCount checks the number of vertices that a line claims.
func (f *file) checkVertexCount(claim text.Line, n int64) error {
	if n > engine.MaxLength {
		return f.FailAt(claim.Offset, "there are %d vertices, and the limit is %d", n, engine.MaxLength)
	} else if n > freeVertices+verticesPerByte*int64(len(f.Data)) {
		return f.FailAt(claim.Offset, "%d vertices are too many for a file of %d bytes; if that is right, "+
			`read only those with edges by {Format: "edges"} and {SkipLines: %d}`, n, len(f.Data), f.LineNumber(claim.Offset))
	}
	return nil
}

// countFromOne returns the ids 1 to n.
func (f *file) countFromOne(n int64) array.Array {
	ids := f.Call.NewHost(mem.Int64, int(n))
	f.Call.For(ids.Len(), readSize, func(_, first, limit int) {
		for i, values := first, mem.Slice[int64](ids); i < limit; i++ {
			values[i] = int64(i + 1)
		}
	})
	return array.Array(ids)
}

// parseNumbered reads the rows after a line that claims some edges among the vertices 1 to n.
func (t *table) parseNumbered(claim text.Line, n, edges int64) (Contents, error) {
	if err := t.checkVertexCount(claim, n); err != nil {
		return Contents{}, err
	}
	t.Body = claim.Next
	t.declared = &vertices{first: 1, count: n, description: fmt.Sprintf("the vertices 1 to %d of line %d", n, t.LineNumber(claim.Offset))}
	t.fixLayout()
	contents, err := t.parse()
	if err != nil {
		return contents, err
	}
	if found := int64(contents.Source.Len()); found < edges {
		return contents, t.FailAt(claim.Offset, "%d edges are announced, but the file ends after %d", edges, found)
	} else if found > edges {
		return contents, t.FailAt(t.offsetOfRow(int(edges)), "this is edge %d of %d, but line %d announces only %d", edges+1, found, t.LineNumber(claim.Offset), edges)
	}
	contents.VertexIDs = t.countFromOne(n)
	return contents, t.Call.Err()
}

// fixLayout sets the dialect of a format whose columns are known. A spreadsheet may have saved it
// with commas or semicolons.
func (t *table) fixLayout() {
	t.Separator, t.Width = text.Blanks, len(t.roles)
	for l := range t.Lines(t.Body) {
		if t.isComment(l.Text) {
			continue
		}
		for _, separator := range []byte(",;") {
			if fields, _ := text.Split(nil, l.Text, separator); len(fields) > 1 && len(text.Filled(fields)) == t.Width {
				t.Separator = separator
			}
		}
		return
	}
}
