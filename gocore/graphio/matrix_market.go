package graphio

import (
	"bytes"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

func isBanner(line []byte) bool {
	fields := text.Words(bytes.TrimLeft(text.Trim(line), `%"`))
	return text.HasCommentMark(bytes.TrimLeft(line, `"`)) && len(fields) > 1 &&
		bytes.EqualFold(fields[0], []byte("MatrixMarket")) && bytes.EqualFold(fields[1], []byte("matrix"))
}

// parseMatrixMarket reads the entry in row i and column j as an edge from i to j.
func (f *file) parseMatrixMarket(options Options) (contents Contents, symmetric bool, err error) {
	t, hasParallelEdges := &table{file: f, decimal: options.Decimal}, false
	for l := range f.Lines(f.Start) {
		fields := text.Words(l.Text)
		switch {
		case t.roles == nil && isBanner(l.Text):
			if symmetric, err = t.readBanner(l); err != nil {
				return contents, false, err
			}
		case text.HasCommentMark(l.Text), t.roles == nil && (len(fields) == 0 || !text.IsNumber(fields[0])):
			hasParallelEdges = hasParallelEdges || saysParallel.Match(text.Uncommented(l.Text))
		case t.roles == nil:
			return contents, false, f.FailAt(l.Offset, `numbers come before any "%%%%MatrixMarket matrix" line; for an edge list, pass {Format: "edges"}`)
		default:
			if contents, err = t.parseEntries(l); err == nil && symmetric && options.Directed == Yes {
				contents = f.mirror(contents)
			}
			contents.ParallelEdges = hasParallelEdges
			return contents, symmetric, err
		}
	}
	return contents, false, f.FailAt(len(f.Data), "the file ends before a Matrix Market banner and its line of sizes")
}

func (t *table) readBanner(l text.Line) (symmetric bool, err error) {
	fields := text.Words(bytes.TrimLeft(text.Trim(l.Text), `%"`))
	if len(fields) != 5 {
		return false, t.FailAt(l.Offset, "the banner needs a layout, a field and a symmetry, as in \"matrix coordinate real general\"")
	}
	if !bytes.EqualFold(fields[2], []byte("coordinate")) {
		return false, t.FailAt(l.Offset, `the layout is %s, but only "coordinate" holds a graph`, text.Show(fields[2]))
	}
	t.ModelLine, t.roles = t.LineNumber(l.Offset), []role{sourceRole, targetRole, weightRole}
	switch strings.ToLower(string(fields[3])) {
	case "real", "double":
		t.weights = reals
	case "integer", "unsigned-integer":
		t.weights = integers
	case "pattern":
		t.roles = t.roles[:weightRole]
	default:
		return false, t.FailAt(l.Offset, `the field is %s, but must be "real", "integer" or "pattern"`, text.Show(fields[3]))
	}
	symmetric = bytes.EqualFold(fields[4], []byte("symmetric"))
	if !symmetric && !bytes.EqualFold(fields[4], []byte("general")) {
		return false, t.FailAt(l.Offset, `the symmetry is %s, but must be "general" or "symmetric"`, text.Show(fields[4]))
	}
	return symmetric, nil
}

func (t *table) parseEntries(sizes text.Line) (Contents, error) {
	fields := text.Words(sizes.Text)
	if len(fields) != 3 {
		return Contents{}, t.FailAt(sizes.Offset, "%s should give the numbers of rows, columns and entries", text.Show(sizes.Text))
	}
	counts, err := t.parseCounts(sizes, fields)
	if err != nil {
		return Contents{}, err
	}
	if counts[0] != counts[1] {
		return Contents{}, t.FailAt(sizes.Offset, "the matrix has %d rows and %d columns, but a graph's is square", counts[0], counts[1])
	}
	return t.parseNumbered(sizes, counts[0], counts[2])
}

// mirror adds the entries that a symmetric matrix leaves out.
func (f *file) mirror(half Contents) Contents {
	source, target := mem.Slice[int64](mem.Array(half.Source)), mem.Slice[int64](mem.Array(half.Target))
	join := func(own, mirrored array.Array) array.Array {
		joined := f.Call.NewHost(mem.Array(own).Type(), 2*own.Len())
		to, from := mem.Slice[int64](joined), mem.Slice[int64](mem.Array(mirrored))
		count := copy(to, mem.Slice[int64](mem.Array(own)))
		for i := 0; i < len(from) && !f.Call.Interrupted(i); i++ {
			if source[i] != target[i] {
				to[count] = from[i]
				count++
			}
		}
		return array.Array(joined.Sub(0, count))
	}
	whole := half
	whole.Source, whole.Target = join(half.Source, half.Target), join(half.Target, half.Source)
	if half.Weights.Type() != array.Absent {
		whole.Weights = join(half.Weights, half.Weights)
	}
	return whole
}
