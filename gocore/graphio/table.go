package graphio

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const pieceSize = 1 << 18

// weightKind is what a format says about its weights.
type weightKind int

const (
	asWritten weightKind = iota
	integers
	reals
)

// table is the rows of any text format, and how to read them.
type table struct {
	*file
	body      int // the offset of the first row
	model     int // the offset of the line that set the number of fields
	separator byte
	roles     []role // one for each field
	isComment func(text []byte) bool
	decimal   string
	weights   weightKind
	declared  *vertices
	stringIDs bool
	idAdvice  string
}

// parse returns the rows as edges.
func (t *table) parse() (Contents, error) {
	pieces, room := t.cut()
	var columns [weightRole + 1]mem.Array
	for r := range columns {
		if slices.Contains(t.roles, role(r)) {
			columns[r] = t.call.NewHost(mem.Int64, room)
		}
	}
	var shortage atomic.Pointer[error]
	t.call.For(len(pieces), 1, func(_, first, _ int) {
		p := &pieces[first]
		if shortage.Load() != nil {
			return
		} else if err := p.affordNames(); err != nil {
			shortage.Store(&err)
			return
		}
		for r, column := range columns {
			if column.Present() {
				p.columns[r] = mem.Slice[int64](column)[p.firstRow:][:p.room]
			}
		}
		p.parse()
	})
	if err := shortage.Load(); err != nil {
		return Contents{}, *err
	}
	if err := t.firstError(pieces); err != nil {
		return Contents{}, err
	}

	var contents Contents
	if t.stringIDs {
		contents.Names = t.mergeNames(pieces)
	}
	if t.weights == reals || slices.ContainsFunc(pieces, func(p piece) bool { return p.floats }) {
		t.call.For(len(pieces), 1, func(_, first, _ int) { pieces[first].turnToFloats() })
		columns[weightRole] = columns[weightRole].As(mem.Float64)
	}
	contents.Source = t.closeGaps(pieces, columns[sourceRole])
	contents.Target = t.closeGaps(pieces, columns[targetRole])
	contents.Weights = t.closeGaps(pieces, columns[weightRole])
	return contents, t.call.Err()
}

// cut divides the body at line ends, and gives each piece room for as many rows as it could hold.
func (t *table) cut() (pieces []piece, room int) {
	for first := t.body; first < len(t.data) && t.call.Err() == nil; {
		limit := lineAt(t.data, min(first+pieceSize, len(t.data))).next
		pieces = append(pieces, piece{table: t, first: first, limit: limit})
		first = limit
	}
	t.call.For(len(pieces), 1, func(_, first, _ int) {
		p := &pieces[first]
		text := t.data[p.first:p.limit]
		p.room = bytes.Count(text[:len(text)-1], []byte{'\n'}) + 1
		p.room = min(p.room, len(text)/2+1)
	})
	for i := range pieces {
		pieces[i].firstRow = room
		room += pieces[i].room
	}
	return pieces, room
}

func (t *table) firstError(pieces []piece) error {
	if err := t.call.Err(); err != nil {
		return err
	}
	var seen marks
	for i := range pieces {
		if p := &pieces[i]; p.err != nil {
			return t.failAt(p.errOffset, "%v", p.err)
		}
		seen.add(pieces[i].marks)
	}
	return t.checkMarks(seen)
}

// closeGaps moves the pieces' rows together, where comments and empty lines have left room unused.
func (t *table) closeGaps(pieces []piece, column mem.Array) array.Array {
	if !column.Present() {
		return array.Array{}
	}
	values, rows := mem.Slice[int64](column), 0
	for i := 0; i < len(pieces) && t.call.Err() == nil; i++ {
		if p := &pieces[i]; p.firstRow != rows {
			copy(values[rows:], values[p.firstRow:][:p.rows])
		}
		rows += pieces[i].rows
	}
	return array.Array(column.Sub(0, rows))
}

// offsetOfRow finds a row again, for an error.
func (t *table) offsetOfRow(row int) int {
	for l := range t.lines(t.body) {
		if !t.isComment(l.text) {
			if row--; row < 0 {
				return l.offset
			}
		}
	}
	return len(t.data)
}
