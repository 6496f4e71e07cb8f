package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"math"
)

// piece is a run of whole lines that one thread parses.
type piece struct {
	*table
	first, limit   int // in bytes
	firstRow, room int

	columns [weightRole + 1][]int64
	rows    int
	floats  bool // whether the weights are the bits of floats
	marks   marks
	names   localNames
	fields  [][]byte

	err       error
	errOffset int
}

func (p *piece) parse() {
	data := p.data[:p.limit]
	defer func() { p.names.numbers = nil }() // Only the list is needed afterwards.
	for at := p.first; at < len(data); {
		if !p.stringIDs {
			if at = p.parsePlainRows(data, at); at == len(data) {
				return
			}
		}
		l := lineAt(data, at)
		if p.err = p.parseRow(l); p.err != nil {
			p.errOffset = at
			return
		}
		at = l.next
	}
}

// parsePlainRows reads rows of unsigned numbers with single separators, and returns the offset of
// the first line that is anything else.
func (p *piece) parsePlainRows(data []byte, start int) int {
	roles, separator, other := p.roles, p.separator, p.separator
	if separator == blanks {
		other = '\t'
	}
	for ; p.rows < p.room; p.rows++ {
		at := start
		for i, r := range roles {
			if i > 0 {
				if at == len(data) || data[at] != separator && data[at] != other {
					return start
				}
				at++
			}
			value, end := digits(data, at, 0)
			ok := uint(end-at-1) < safeDigits
			switch r {
			case sourceRole, targetRole:
				if ok && p.declared != nil {
					value, ok = p.declared.position(value)
				}
				p.columns[r][p.rows] = value
			case weightRole:
				w := weight{bits: value}
				if ok && end < len(data) && data[end] == '.' && p.weights != integers && p.decimal != "," {
					w, end, ok = scanFraction(data, at, end, value)
					p.marks.point.note(line{text: data[at:end], offset: start})
				}
				if ok {
					p.putWeight(w)
				}
			case tagRole:
				end = at + 1
				ok = at < len(data) && data[at] == 'a'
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
		start = at + 1
	}
	return start
}

func (p *piece) parseRow(l line) (err error) {
	switch {
	case len(l.text) > longestLine:
		return errLongLine
	case isEmpty(l.text):
		return nil
	case p.isComment(l.text):
		return p.checkComment(l.text)
	}
	if p.fields, err = split(p.fields[:0], l.text, p.separator); err != nil {
		return err
	}
	if count := len(filled(p.fields)); count == 0 {
		return nil
	} else if count > len(p.roles) || len(p.fields) < len(p.roles) {
		return fmt.Errorf("%s has %s, but line %d calls for %d", show(l.text), countOf(count, "field"), p.lineNumber(p.model), len(p.roles))
	}
	for i, r := range p.roles {
		switch field := p.fields[i]; {
		case r == noRole:
		case r == tagRole:
			if !bytes.EqualFold(field, []byte("a")) {
				err = fmt.Errorf(`an arc begins with "a", not %s`, show(field))
			}
		case len(field) == 0:
			err = fmt.Errorf("the %s is missing", roleNames[r])
		case r == weightRole:
			err = p.parseWeight(field, l.offset)
		default:
			p.columns[r][p.rows], err = p.parseVertex(field)
		}
		if err != nil {
			return err
		}
	}
	p.rows++
	return nil
}

// checkComment refuses a line such as "#go,#rust", which may well be an edge.
func (p *piece) checkComment(text []byte) error {
	if !p.stringIDs {
		return nil
	}
	rest := bytes.TrimLeft(trim(text), "#%/")
	if len(rest) > 0 && !isBlank(rest[0]) && len(fieldsOf(text, p.separator)) == len(p.roles) {
		return fmt.Errorf("%s could be a comment or an edge; put a space after a comment's mark, or an id in quotation marks", show(text))
	}
	return nil
}

func (p *piece) parseVertex(field []byte) (int64, error) {
	if p.stringIDs {
		return p.names.number(field)
	}
	id, err := parseInteger(trim(field))
	if err != nil {
		return 0, fmt.Errorf("the vertex %s %w%s", show(field), err, p.idAdvice)
	}
	if p.decimal != "." && mayBeThousands(trim(field), '.') && !p.idsHavePoints() {
		return 0, fmt.Errorf(`the point in the vertex %s could mark thousands; if it does not, pass decimal="."`, show(field))
	}
	if p.declared == nil {
		return id, nil
	}
	position, ok := p.declared.position(id)
	if !ok {
		return 0, fmt.Errorf("the vertex %d is not among %s", id, p.declared.description)
	}
	return position, nil
}

// idsHavePoints reports whether the row's ids were all written as floats.
func (p *piece) idsHavePoints() bool {
	for i, r := range p.roles {
		if r <= targetRole && bytes.IndexByte(p.fields[i], '.') < 0 {
			return false
		}
	}
	return true
}

func (p *piece) parseWeight(field []byte, offset int) error {
	w, err := parseWeight(trim(field))
	if errors.Is(err, errNotNumber) && p.idAdvice != "" {
		return fmt.Errorf("the weight %s %w; if this column is no weight, leave it out with columns", show(field), err)
	}
	if err == nil && w.float && p.weights == integers {
		w.float = false
		w.bits, err = parseInteger(trim(field))
	}
	if err != nil {
		return fmt.Errorf("the weight %s %w", show(field), err)
	}
	p.marks.noteWeight(line{text: field, offset: offset})
	p.putWeight(w)
	return nil
}

func (p *piece) putWeight(w weight) {
	if w.float != p.floats {
		p.turnToFloats()
		w = w.asFloat()
	}
	p.columns[weightRole][p.rows] = w.bits
}

func (p *piece) turnToFloats() {
	if p.floats {
		return
	}
	p.floats = true
	weights := p.columns[weightRole][:p.rows]
	for i, value := range weights {
		weights[i] = int64(math.Float64bits(float64(value)))
	}
}

func countOf(count int, thing string) string {
	if count != 1 {
		thing += "s"
	}
	return fmt.Sprint(count, " ", thing)
}
