package text

import (
	"bytes"
	"fmt"

	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// ErrThousandsComma is the cause for which an id such as 1,020 is refused.
var ErrThousandsComma = fault.Value("has a comma that could mark thousands; save the file without such marks")

// Sighting is the first number of some kind, and where it stands: an offset in a file, or a row.
type Sighting struct {
	Text  []byte
	Place int
}

// Note records a number, unless another came first.
func (s *Sighting) Note(text []byte, place int) {
	if s.Text == nil {
		*s = Sighting{text, place}
	}
}

func (s *Sighting) seen() bool { return s.Text != nil }

// Marks records how a column writes its numbers. Alone, 1,234 could be 1234, but not beside 0,5.
type Marks struct {
	// A mark is clear if it cannot be grouping thousands.
	ClearPoint               Sighting
	point, comma, clearComma Sighting
	PlainID                  Sighting // an id without any mark
	groupedID                Sighting // an id such as 3.000
}

// NoteReal records the mark of a real number.
func (m *Marks) NoteReal(field []byte, place int) {
	point, comma := bytes.IndexByte(field, '.'), bytes.IndexByte(field, ',')
	if point > comma { // In 1,087.25 the last mark is the decimal one.
		if m.point.Note(field, place); !m.ClearPoint.seen() && !mayBeThousands(field, '.') {
			m.ClearPoint.Note(field, place)
		}
	} else if comma >= 0 {
		if m.comma.Note(field, place); !mayBeThousands(field, ',') {
			m.clearComma.Note(field, place)
		}
	}
}

// NoteID records the mark of an id.
func (m *Marks) NoteID(field []byte, place int) {
	if mayBeThousands(field, '.') {
		m.groupedID.Note(field, place)
	} else if !m.PlainID.seen() && bytes.IndexByte(field, '.') < 0 {
		m.PlainID.Note(field, place)
	}
}

// Add takes in the marks of later rows.
func (m *Marks) Add(later *Marks) {
	theirs := later.all()
	for i, ours := range m.all() {
		ours.Note(theirs[i].Text, theirs[i].Place)
	}
}

func (m *Marks) all() []*Sighting {
	return []*Sighting{&m.ClearPoint, &m.point, &m.comma, &m.clearComma, &m.PlainID, &m.groupedID}
}

// DoubtfulPoint returns the first number with a point, if every point could be grouping thousands.
func (m *Marks) DoubtfulPoint() Sighting {
	if m.ClearPoint.seen() {
		return Sighting{}
	}
	return m.point
}

// Check returns the number whose mark is in doubt and the cause, or a nil error. The user may have
// named the decimal mark, and the file's other columns may have shown a decimal comma.
func (m *Marks) Check(decimal string, commaElsewhere bool) (Sighting, error) {
	point := m.point
	point.Note(m.ClearPoint.Text, m.ClearPoint.Place)
	switch {
	case m.groupedID.seen() && (m.PlainID.seen() || decimal == ",") && decimal != ".":
		return m.groupedID, fault.Value(`has a point that could mark thousands; if it does not, pass {Decimal: "."}`)
	case point.seen() && decimal == ",":
		return point, fault.Value(`has a point, but {Decimal} is ","; save the file without marks for thousands`)
	case m.comma.seen() && decimal == ".":
		return m.comma, fault.Value(`has a comma, but {Decimal} is "."; save the file without marks for thousands`)
	case point.seen() && m.comma.seen():
		return m.comma, fmt.Errorf("has a comma, but %s has a point, so one of them may mark thousands", Show(point.Text))
	case m.comma.seen() && !m.clearComma.seen() && !commaElsewhere && decimal == "":
		return m.comma, fault.Value(`has a comma that could mark thousands or a fraction; for a fraction, pass {Decimal: ","}`)
	case point.seen() && !m.ClearPoint.seen() && commaElsewhere && decimal == "":
		return point, fault.Value(`has a point that could mark thousands, as other numbers have a decimal comma; if it does not, pass {Decimal: "."}`)
	}
	return Sighting{}, nil
}
