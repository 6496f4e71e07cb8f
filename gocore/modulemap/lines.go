package modulemap

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// This file has the lines of the text form: three modules, a count, and each cut's maximum and minimum.

const columns = 4 + 2*NumCuts

// WriteText writes the text form that ReadText reads. Each bound has nine digits, so it comes back
// unchanged. The form has no place for the convention, which a reader finds from the cuts.
func (m *Map) WriteText(ctx context.Context, to io.Writer) error {
	if m == nil || m.index == nil {
		return errNoMap
	}
	var lines []byte
	for first := 0; first < m.Len() && ctx.Err() == nil; first += rowGrain {
		lines = m.AppendText(lines[:0], first, first+rowGrain)
		if _, err := to.Write(lines); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// AppendText appends the lines of the triplets from first up to limit, as far as the map has them.
func (m *Map) AppendText(lines []byte, first, limit int) []byte {
	for i := max(first, 0); i < min(limit, m.Len()); i++ {
		r := m.row(i)
		for _, module := range r.modules {
			lines = append(strconv.AppendUint(lines, module, 10), ' ')
		}
		lines = strconv.AppendInt(lines, r.count, 10)
		for cut := range NumCuts {
			lines = appendBound(appendBound(lines, r.high[cut]), r.low[cut])
		}
		lines = append(lines, '\n')
	}
	return lines
}

func appendBound(line []byte, bound float32) []byte {
	switch {
	case bound > math.MaxFloat32:
		return append(line, " inf"...)
	case bound < -math.MaxFloat32:
		return append(line, " -inf"...)
	default:
		return strconv.AppendFloat(append(line, ' '), float64(bound), 'g', 9, 64)
	}
}

// bound returns the place of the bound in a column, counted from the first cut.
func (r *givenRow) bound(column int) *float64 {
	if column%2 == 0 {
		return &r.high[column/2]
	}
	return &r.low[column/2]
}

// parse reads a line, and reports whether it is a row and not an empty line or a comment.
func (r *givenRow) parse(line []byte) (isRow bool, err error) {
	switch {
	case r.parsePlain(line):
		return true, nil
	case text.IsEmpty(text.Trim(line)) || text.HasCommentMark(line):
		return false, nil
	default:
		return true, r.parseFields(line)
	}
}

// parsePlain reads a line as programs write it, in one pass. It returns false at anything unusual.
func (r *givenRow) parsePlain(line []byte) bool {
	const mostDigits = 19 // that always fit a uint64
	at := 0
	for column := range columns {
		before := at
		for at < len(line) && (line[at] == ' ' || line[at] == '\t') {
			at++
		}
		if at == len(line) || column > 0 && at == before {
			return false
		}
		sign := 1.0
		if column >= 4 && line[at] == '-' {
			sign, at = -1, at+1
		}
		first := at
		whole, end := text.Digits(line, first, 0)
		switch at = end; {
		case end == first || end-first > mostDigits:
			return false
		case column < 3:
			r.modules[column] = uint64(whole)
		case end-first > text.SafeDigits:
			return false
		case column == 3:
			r.count = whole
		case end < len(line) && line[end] == '.':
			value, limit, ok := text.ScanFraction(line, first, end, whole)
			if *r.bound(column - 4), at = sign*value, limit; !ok {
				return false
			}
		default:
			*r.bound(column - 4) = sign * float64(whole)
		}
	}
	return len(bytes.TrimLeft(line[at:], " \t")) == 0
}

// parseFields reads a line in any form that a spreadsheet or an editor may have given it.
func (r *givenRow) parseFields(line []byte) error {
	fields, err := splitLine(bytes.ReplaceAll(text.Trim(line), []byte("\u00a0"), []byte(" ")))
	if err != nil {
		return err
	}
	for column, field := range fields[:4] {
		value, isHuge, err := text.ParseID(field)
		switch {
		case err != nil:
			return fault.Value("%s in column %d %v", text.Show(field), column+1, err)
		case column < 3:
			r.modules[column] = uint64(value)
		case isHuge:
			return fault.Value("the count %s %v", text.Show(field), text.ErrTooLarge)
		default:
			r.count = value
		}
	}
	hasPoint, hasComma := false, false
	for column, field := range fields[4:] {
		value, err := text.ParseReal(field)
		if errors.Is(err, text.ErrTooLarge) {
			value, err = math.Inf(1-2*bytes.Count(field[:1], []byte("-"))), nil
		}
		if err != nil {
			return fault.Value("%s in column %d %v", text.Show(field), column+5, err)
		}
		*r.bound(column) = value
		point, comma := bytes.LastIndexByte(field, '.'), bytes.LastIndexByte(field, ',')
		hasPoint, hasComma = hasPoint || point > comma, hasComma || comma > point
	}
	if doubtful := slices.IndexFunc(fields, mayBeThousands.Match); hasPoint && hasComma && doubtful >= 0 {
		return fault.Value("%s in column %d may have a decimal mark or grouped thousands, since the line has both points and commas",
			text.Show(fields[doubtful]), doubtful+1)
	}
	return nil
}

var mayBeThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// splitLine uses the separator that gives a line its 24 fields.
func splitLine(line []byte) ([][]byte, error) {
	most := 0
	for _, separator := range []byte{';', '|', text.Blanks, ','} {
		if separator != text.Blanks && bytes.IndexByte(line, separator) < 0 {
			continue
		}
		fields, err := text.Split(nil, line, separator)
		if fields = text.Filled(fields); err == nil && len(fields) == columns && (separator != text.Blanks || !bytes.HasSuffix(fields[0], []byte(","))) {
			return fields, nil
		}
		most = max(most, len(fields))
	}
	return nil, fault.Value("%s has %d columns, but a line of a module map has %d: three modules, a count, "+
		"and the maximum and minimum of ten cuts", text.Show(line), most, columns)
}
