package graphio

import (
	"bytes"
	"math/bits"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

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
	text.Dialect
	roles     []role // one for each field
	isDIMACS  bool   // whose comments begin with "c"
	decimal   string
	weights   weightKind
	attribute *regexp.Regexp // finds the weight in its column, if that holds dictionaries
	// mayGroupThousands says that a point in the weights may not be a decimal mark.
	mayGroupThousands bool

	declared     *vertices
	stringIDs    bool
	anyTextIsID  bool // even a spreadsheet's #N/A
	escapesIDs   bool // with a leading apostrophe
	idsMayBeText bool

	undirected bool // what a column with the directionRole has said
	// hasUnevenZeros says that some id has a leading zero, and that not all ids are equally long.
	hasUnevenZeros bool
}

func (t *table) isComment(line []byte) bool {
	return t.isDIMACS && isDIMACSComment(line) || t.IsComment(line)
}

// parse returns the rows as edges.
func (t *table) parse() (Contents, error) {
	pieces, room := t.cut()
	var columns [weightRole + 1]mem.Array
	for r := range columns {
		if slices.Contains(t.roles, role(r)) {
			columns[r] = t.Call.NewHost(mem.Int64, room)
		}
	}
	var shortage atomic.Pointer[error]
	t.Call.For(len(pieces), 1, func(_, first, _ int) {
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
		t.Call.For(len(pieces), 1, func(_, first, _ int) {
			if p := &pieces[first]; !p.floats {
				turnToFloats(p.columns[weightRole][:p.rows])
			}
		})
		columns[weightRole] = columns[weightRole].As(mem.Float64)
	}
	contents.Source = t.closeGaps(pieces, columns[sourceRole])
	contents.Target = t.closeGaps(pieces, columns[targetRole])
	contents.Weights = t.closeGaps(pieces, columns[weightRole])
	return contents, t.Call.Err()
}

// cut divides the body at line ends, and gives each piece room for as many rows as it could hold.
func (t *table) cut() (pieces []piece, room int) {
	for _, span := range t.Pieces(t.Body) {
		pieces = append(pieces, piece{table: t, Piece: span})
	}
	t.Call.For(len(pieces), 1, func(_, first, _ int) {
		p := &pieces[first]
		lines := t.Data[p.First:p.Limit]
		p.room = min(bytes.Count(lines[:len(lines)-1], []byte{'\n'})+1, len(lines)/2+1)
	})
	for i := range pieces {
		pieces[i].firstRow = room
		room += pieces[i].room
	}
	return pieces, room
}

func (t *table) firstError(pieces []piece) error {
	if err := t.Call.Err(); err != nil {
		return err
	}
	var ids, weights text.Marks
	var directed, undirected text.Sighting
	var spelling idSpelling
	for i := range pieces {
		p := &pieces[i]
		if p.err != nil {
			return t.FailAt(p.errOffset, "%v", p.err)
		}
		ids.Add(&p.idMarks)
		spelling = idSpelling{spelling.lengths | p.spelling.lengths, spelling.hasZeros || p.spelling.hasZeros}
		weights.Add(&p.weightMarks)
		directed.Note(p.directed.Text, p.directed.Place)
		undirected.Note(p.undirected.Text, p.undirected.Place)
	}
	t.hasUnevenZeros = spelling.hasZeros && bits.OnesCount64(spelling.lengths) > 1
	if doubted, err := ids.Check(t.decimal, false); err != nil {
		return t.FailAt(doubted.Place, "the vertex %s %v", text.Show(doubted.Text), err)
	}
	if doubted, err := weights.Check(t.decimal, false); err != nil {
		return t.FailAt(doubted.Place, "the weight %s %v", text.Show(doubted.Text), err)
	}
	if doubted := weights.DoubtfulPoint(); doubted.Text != nil && t.mayGroupThousands && t.decimal == "" {
		return t.FailAt(doubted.Place, `the weight %s has a point that could mark thousands; if it does not, pass {Decimal: "."}`, text.Show(doubted.Text))
	}
	if t.undirected = undirected.Text != nil; t.undirected && directed.Text != nil {
		return t.FailAt(max(directed.Place, undirected.Place), "the file has both directed and undirected edges; choose with {Directed}")
	}
	return nil
}

// closeGaps moves the pieces' rows together, where comments and empty lines have left room unused.
func (t *table) closeGaps(pieces []piece, column mem.Array) array.Array {
	if !column.Present() {
		return array.Array{}
	}
	values, rows := mem.Slice[int64](column), 0
	for i := 0; i < len(pieces) && t.Call.Err() == nil; i++ {
		if p := &pieces[i]; p.firstRow != rows {
			copy(values[rows:], values[p.firstRow:][:p.rows])
		}
		rows += pieces[i].rows
	}
	return array.Array(column.Sub(0, rows))
}

// offsetOfRow finds a row again, for an error.
func (t *table) offsetOfRow(row int) int {
	for l := range t.Lines(t.Body) {
		if !t.isComment(l.Text) {
			if row--; row < 0 {
				return l.Offset
			}
		}
	}
	return len(t.Data)
}
