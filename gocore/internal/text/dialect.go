package text

import (
	"bytes"
	"fmt"
)

// Dialect says how a text is a table.
type Dialect struct {
	Separator byte
	// Names has an entry for each column, or is nil if there is no header. A column of row labels has
	// the name "".
	Names []string
	// Width is the number of fields in a row, and ModelLine the number of the line that showed it.
	Width, ModelLine int
	// Body is the offset at which the rows begin.
	Body int
	// Tags says that the first column is text, so that a row may begin with a word such as #tea.
	Tags bool
	// DecimalComma says that some number among the first rows clearly has a decimal comma.
	DecimalComma bool
}

// Row appends a line's fields, of which there are Width. It appends none for a comment or an empty line.
func (d *Dialect) Row(fields [][]byte, text []byte) ([][]byte, error) {
	switch {
	case len(text) > LongestLine:
		return fields, errLongLine
	case IsEmpty(text) || d.IsComment(text):
		return fields, nil
	}
	row, err := Split(fields, text, d.Separator)
	if d.Separator == Blanks && (err != nil || !d.fits(row)) && bytes.IndexByte(text, '\t') >= 0 {
		// Tabs pass for blanks until a cell between them is empty or has a space in it.
		if cells, err := Split(nil, text, '\t'); err == nil && d.fits(cells) {
			return append(fields, cells[:d.Width]...), nil
		}
	}
	switch count := len(Filled(row)); {
	case err != nil || count == 0:
		return fields, err
	case !d.fits(row):
		return fields, fmt.Errorf("%s has %s, but %d are expected from line %d", Show(text), countOf(count, "field"), d.Width, d.ModelLine)
	}
	return row[:d.Width], nil
}

func (d *Dialect) fits(row [][]byte) bool { return len(Filled(row)) <= d.Width && len(row) >= d.Width }

// IsComment reports whether a line has a comment's mark and could not be a row.
func (d *Dialect) IsComment(text []byte) bool {
	return HasCommentMark(text) && (!d.Tags || !d.couldBeRow(text))
}

func (d *Dialect) couldBeRow(text []byte) bool {
	row, err := Split(nil, text, d.Separator)
	return isTagged(text) && err == nil && d.fits(row) && len(Filled(row)) >= min(2, d.Width)
}

func countOf(count int, thing string) string {
	if count != 1 {
		thing += "s"
	}
	return fmt.Sprint(count, " ", thing)
}
