package graphio

import (
	"bytes"
	"errors"

	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// piece is a run of whole lines that one thread parses.
type piece struct {
	*table
	text.Piece
	firstRow, room int

	columns [weightRole + 1][]int64
	rows    int
	floats  bool // whether the weights are the bits of floats
	names   localNames
	fields  [][]byte

	idMarks, weightMarks text.Marks
	directed, undirected text.Sighting
	spelling             idSpelling

	err       error
	errOffset int
}

// idSpelling records how integer ids are written.
type idSpelling struct {
	lengths  uint64 // a bit for each length that occurs
	hasZeros bool
}

func (s *idSpelling) note(id []byte) {
	s.lengths |= 1 << (len(id) & 63)
	if hasLeadingZero(id) {
		s.hasZeros = true
	}
}

func hasLeadingZero(id []byte) bool { return len(id) > 1 && id[0] == '0' && text.IsDigit(id[1]) }

func (p *piece) parse() {
	data := p.Data[:p.Limit]
	defer func() { p.names.numbers = nil }() // Only the list is needed afterwards.
	for at := p.First; at < len(data); {
		if !p.stringIDs {
			start := at
			if at = p.parsePlainRows(data, at); at > start {
				p.idMarks.PlainID.Note(data[start:at], start)
			}
			if at == len(data) {
				return
			}
		}
		l := text.LineAt(data, at)
		if p.err = p.parseRow(l); p.err != nil {
			p.errOffset = at
			return
		}
		at = l.Next
	}
}

// parsePlainRows reads rows of unsigned numbers with single separators, and returns the offset of
// the first line that is anything else.
func (p *piece) parsePlainRows(data []byte, start int) int {
	roles, separator, other := p.roles, p.Separator, p.Separator
	if separator == text.Blanks {
		other = '\t'
	}
	for ; p.rows < p.room; p.rows++ {
		at := start
		var withPoint []byte // It counts only if the whole line is plain, which 1.087,25 is not.
		for i, r := range roles {
			if i > 0 {
				if at == len(data) || data[at] != separator && data[at] != other {
					return start
				}
				at++
			}
			value, end := text.Digits(data, at, 0)
			// With one digit more than is safe, a number that does not fit wraps below zero.
			ok := uint(end-at-1) <= text.SafeDigits && value >= 0
			switch r {
			case sourceRole, targetRole:
				if p.spelling.note(data[at:end]); ok && p.declared != nil {
					value, ok = p.declared.position(value)
				}
				p.columns[r][p.rows] = value
			case weightRole:
				w := weight{bits: value}
				if ok && end < len(data) && data[end] == '.' && p.weights != integers && p.decimal != "," && !p.mayGroupThousands {
					var fraction float64
					fraction, end, ok = text.ScanFraction(data, at, end, value)
					w = floatWeight(fraction)
					withPoint = data[at:end]
				}
				if ok {
					p.putWeight(w)
				}
			case tagRole:
				end = at + 1
				ok = at < len(data) && data[at] == 'a'
			case directionRole:
				ok = false
			}
			if at = end; !ok {
				return start
			}
		}
		if at < len(data) && data[at] == '\r' {
			at++
		}
		if at == len(data) || data[at] != '\n' {
			return start
		}
		if withPoint != nil {
			p.weightMarks.ClearPoint.Note(withPoint, start)
		}
		start = at + 1
	}
	return start
}

func (p *piece) parseRow(l text.Line) (err error) {
	if p.isDIMACS && isDIMACSComment(l.Text) {
		return nil
	}
	if p.fields, err = p.Row(p.fields[:0], l.Text); err != nil || len(p.fields) == 0 {
		return err
	}
	for i, r := range p.roles {
		switch field := p.fields[i]; {
		case r == noRole:
		case r == tagRole:
			if !bytes.EqualFold(field, []byte("a")) {
				err = fault.Value(`an arc begins with "a", not %s`, text.Show(field))
			}
		case r == directionRole:
			err = p.noteDirection(field, l.Offset)
		case len(field) == 0:
			err = fault.Value("the %s is missing", roleNames[r])
		case r == weightRole:
			err = p.parseWeight(field, l.Offset)
		default:
			p.columns[r][p.rows], err = p.parseVertex(field, l.Offset)
		}
		if err != nil {
			return err
		}
	}
	p.rows++
	return nil
}

func (p *piece) noteDirection(field []byte, offset int) error {
	switch {
	case bytes.EqualFold(field, []byte("directed")):
		p.directed.Note(field, offset)
	case bytes.EqualFold(field, []byte("undirected")):
		p.undirected.Note(field, offset)
	default:
		return fault.Value(`the type %s is neither "Directed" nor "Undirected"; choose with {Directed}`, text.Show(field))
	}
	return nil
}

func (p *piece) parseVertex(field []byte, offset int) (int64, error) {
	if p.stringIDs {
		return p.numberName(field)
	}
	id, err := text.ParseInteger(text.Trim(field))
	if err != nil {
		if err = fault.Value("the vertex %s %v", text.Show(field), err); p.idsMayBeText {
			err = fault.Value("%v; if the ids are text, pass {StringIDs: Yes}", err)
		}
		return 0, err
	}
	p.idMarks.NoteID(text.Trim(field), offset)
	p.spelling.note(text.Trim(field))
	if p.declared == nil {
		return id, nil
	}
	position, ok := p.declared.position(id)
	if !ok {
		return 0, fault.Value("the vertex %d is not among %s", id, p.declared.description)
	}
	return position, nil
}

func (p *piece) parseWeight(field []byte, offset int) error {
	if field = text.Trim(field); p.attribute != nil {
		found := p.attribute.FindSubmatch(outermost(field))
		if found == nil {
			return fault.Value("%s has no weight; to read the graph without weights, pass {Columns: [0, 1]}", text.Show(field))
		}
		field = found[1]
	}
	w, err := parseWeight(field)
	if errors.Is(err, text.ErrNotNumber) && p.idsMayBeText {
		return fault.Value("the weight %s %v; if this column is no weight, leave it out with {Columns}", text.Show(field), err)
	}
	if err == nil && w.float && p.weights == integers {
		w.float = false
		w.bits, err = text.ParseInteger(field)
	}
	if err != nil {
		return fault.Value("the weight %s %v", text.Show(field), err)
	}
	p.weightMarks.NoteReal(field, offset)
	p.putWeight(w)
	return nil
}

func (p *piece) putWeight(w weight) {
	p.floats = storeWeight(p.columns[weightRole], p.rows, w, p.floats)
}
