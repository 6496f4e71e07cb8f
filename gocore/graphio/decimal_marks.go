package graphio

import "bytes"

// sighting is the first weight of some kind, and the offset of its line.
type sighting line

func (s *sighting) note(l line) {
	if s.text == nil {
		*s = sighting(l)
	}
}

// marks records how a file writes fractions. Alone, 1,234 could be 1234, but not beside 0,5.
type marks struct{ point, comma, clearComma sighting }

func (m *marks) noteWeight(l line) {
	if bytes.IndexByte(l.text, '.') >= 0 {
		m.point.note(l)
	} else if bytes.IndexByte(l.text, ',') >= 0 {
		if m.comma.note(l); !mayBeThousands(trim(l.text), ',') {
			m.clearComma.note(l)
		}
	}
}

func (m *marks) add(later marks) {
	m.point.note(line(later.point))
	m.comma.note(line(later.comma))
	m.clearComma.note(line(later.clearComma))
}

func (t *table) checkMarks(m marks) error {
	switch point, comma := m.point.text != nil, m.comma.text != nil; {
	case point && t.decimal == ",":
		return t.failAt(m.point.offset, `the weight %s has a point, but decimal is ","`, show(m.point.text))
	case comma && t.decimal == ".":
		return t.failAt(m.comma.offset, `the weight %s has a comma, but decimal is "."`, show(m.comma.text))
	case point && comma:
		return t.failAt(m.comma.offset, "the weight %s has a comma, but %s in line %d has a point",
			show(m.comma.text), show(m.point.text), t.lineNumber(m.point.offset))
	case comma && m.clearComma.text == nil && t.decimal == "":
		return t.failAt(m.comma.offset, `the comma in the weight %s could mark thousands or a fraction; for a fraction, pass decimal=","`, show(m.comma.text))
	}
	return nil
}
