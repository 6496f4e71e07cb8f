package graphio

import (
	"bytes"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

func isBanner(text []byte) bool {
	fields := words(bytes.TrimLeft(trim(text), `%"`))
	return isComment(bytes.TrimLeft(text, `"`)) && len(fields) > 1 &&
		bytes.EqualFold(fields[0], []byte("MatrixMarket")) && bytes.EqualFold(fields[1], []byte("matrix"))
}

// parseMatrixMarket reads the entry in row i and column j as an edge from i to j.
func (f *file) parseMatrixMarket(options Options) (contents Contents, symmetric bool, err error) {
	t := &table{file: f, decimal: options.Decimal, isComment: isComment}
	for l := range f.lines(f.start) {
		fields := words(l.text)
		switch {
		case t.roles == nil && isBanner(l.text):
			if symmetric, err = t.readBanner(l); err != nil {
				return contents, false, err
			}
		case isComment(l.text), t.roles == nil && (len(fields) == 0 || !isNumber(fields[0])):
		case t.roles == nil:
			return contents, false, f.failAt(l.offset, `numbers come before any "%%%%MatrixMarket matrix" line; for an edge list, pass format="edges"`)
		default:
			if contents, err = t.parseEntries(l); err == nil && symmetric && options.Directed == Yes {
				contents = f.mirror(contents)
			}
			return contents, symmetric, err
		}
	}
	return contents, false, f.failAt(len(f.data), "the file ends before a Matrix Market banner and its line of sizes")
}

func (t *table) readBanner(l line) (symmetric bool, err error) {
	fields := words(bytes.TrimLeft(trim(l.text), `%"`))
	if len(fields) != 5 {
		return false, t.failAt(l.offset, "the banner needs a layout, a field and a symmetry, as in \"matrix coordinate real general\"")
	}
	if !bytes.EqualFold(fields[2], []byte("coordinate")) {
		return false, t.failAt(l.offset, `the layout is %s, but only "coordinate" holds a graph`, show(fields[2]))
	}
	t.model, t.roles = l.offset, []role{sourceRole, targetRole, weightRole}
	switch strings.ToLower(string(fields[3])) {
	case "real", "double":
		t.weights = reals
	case "integer", "unsigned-integer":
		t.weights = integers
	case "pattern":
		t.roles = t.roles[:weightRole]
	default:
		return false, t.failAt(l.offset, `the field is %s, but must be "real", "integer" or "pattern"`, show(fields[3]))
	}
	symmetric = bytes.EqualFold(fields[4], []byte("symmetric"))
	if !symmetric && !bytes.EqualFold(fields[4], []byte("general")) {
		return false, t.failAt(l.offset, `the symmetry is %s, but must be "general" or "symmetric"`, show(fields[4]))
	}
	return symmetric, nil
}

func (t *table) parseEntries(sizes line) (Contents, error) {
	fields := words(sizes.text)
	if len(fields) != 3 {
		return Contents{}, t.failAt(sizes.offset, "%s should give the numbers of rows, columns and entries", show(sizes.text))
	}
	counts, err := t.parseCounts(sizes, fields)
	if err != nil {
		return Contents{}, err
	}
	if counts[0] != counts[1] {
		return Contents{}, t.failAt(sizes.offset, "the matrix has %d rows and %d columns, but a graph's is square", counts[0], counts[1])
	}
	return t.parseNumbered(sizes, counts[0], counts[2])
}

// mirror adds the entries that a symmetric matrix leaves out.
func (f *file) mirror(half Contents) Contents {
	source, target := mem.Slice[int64](mem.Array(half.Source)), mem.Slice[int64](mem.Array(half.Target))
	join := func(own, mirrored array.Array) array.Array {
		joined := f.call.NewHost(mem.Array(own).Type(), 2*own.Len())
		to, from := mem.Slice[int64](joined), mem.Slice[int64](mem.Array(mirrored))
		count := copy(to, mem.Slice[int64](mem.Array(own)))
		for i := 0; i < len(from) && !f.call.Interrupted(i); i++ {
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
