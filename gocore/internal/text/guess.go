package text

import (
	"bytes"
	"slices"
)

// sampleSize is the number of lines, comments aside, from which a dialect is guessed.
const sampleSize = 200

// Choice answers a question about a file, or leaves it to the file.
type Choice int

// The choices.
const (
	Detect Choice = iota
	Yes
	No
)

// Hints are what the user and the reader know about a table before they see it.
type Hints struct {
	// Separator is empty unless the user has named it.
	Separator string
	// Header says whether the first line that is not a comment names the columns.
	Header Choice
	// TextIDs says whether a row may begin with words. If so, a title can look just like a row.
	TextIDs Choice
	// Expects reports whether names are those of the columns that the reader is after.
	Expects func(names []string) bool
}

// Sample is the beginning of a table, with the dialect that it shows.
type Sample struct {
	Dialect
	// Rows holds the first rows below any header, and Preamble the comments above all else.
	Rows, Preamble []Line

	file   *File
	hints  Hints
	tagged []Line // the lines that begin with a word such as #tea, which may be rows or comments
}

// Guess finds a table's dialect. Where the text is ambiguous, the error names the option that settles it.
func Guess(f *File, hints Hints) (*Sample, error) {
	s := &Sample{file: f, hints: hints, Dialect: Dialect{Body: f.Start}}
	for l := range f.Lines(f.Start) {
		if !HasCommentMark(l.Text) {
			if s.Rows = append(s.Rows, l); len(s.Rows) == sampleSize {
				break
			}
			continue
		}
		if len(s.Rows) == 0 && len(s.Preamble) < sampleSize {
			s.Preamble = append(s.Preamble, l)
		}
		if isTagged(l.Text) && len(s.tagged) < sampleSize {
			s.tagged = append(s.tagged, l)
		}
	}
	s.Separator = s.findSeparator()
	header, err := s.findHeader()
	if err != nil {
		return nil, err
	}
	if err := s.findColumns(header); err != nil {
		return nil, err
	}
	if err := s.admitTagged(); err != nil {
		return nil, err
	}
	s.DecimalComma = slices.ContainsFunc(s.Rows, func(l Line) bool {
		return slices.ContainsFunc(s.Fields(l), func(field []byte) bool {
			return bytes.IndexByte(field, ',') > bytes.IndexByte(field, '.') && IsNumber(field) && !mayBeThousands(field, ',')
		})
	})
	return s, f.Call.Err()
}

// Fields returns a line's fields, up to the last that is not empty.
func (s *Sample) Fields(l Line) [][]byte { return FieldsOf(l.Text, s.Separator) }

// MostRows reports whether a test holds for half of the rows or more, leaving aside likely titles.
func (s *Sample) MostRows(test func(fields [][]byte) bool) bool {
	width, passed, failed := s.usualWidth(), 0, 0
	for _, row := range s.Rows {
		if fields := s.Fields(row); test(fields) {
			passed++
		} else if len(fields) == width {
			failed++
		}
	}
	return passed >= failed
}

func (s *Sample) usualWidth() (usual int) {
	votes := map[int]int{}
	for _, row := range s.Rows {
		width := len(s.Fields(row))
		if votes[width]++; votes[width] >= votes[usual] {
			usual = width
		}
	}
	return usual
}

// findColumns sets the names and the width, by the header or else by the first row.
func (s *Sample) findColumns(header Line) error {
	if header.Text != nil {
		s.Names, s.ModelLine, s.Body = s.names(header), s.file.LineNumber(header.Offset), header.Next
		s.Width = len(s.Names)
		return s.findRowLabels(header)
	}
	if len(s.Rows) == 0 {
		return nil
	}
	first, err := Split(nil, s.Rows[0].Text, s.Separator)
	if err != nil {
		return s.file.FailAt(s.Rows[0].Offset, "%v", err)
	}
	// An empty last field is a missing value if other rows fill it, and otherwise padding.
	s.Width, s.ModelLine = max(len(Filled(first)), min(len(first), s.usualWidth())), s.file.LineNumber(s.Rows[0].Offset)
	return nil
}

// admitTagged decides whether a line such as "#tea,#cake" is a row. Beside numbers it is a comment.
func (s *Sample) admitTagged() error {
	tagged := slices.DeleteFunc(s.tagged, func(l Line) bool { return l.Offset < s.Body })
	if s.Width == 0 {
		// Nothing else shows what a row looks like, so only a second tag sets one apart from a comment.
		tagged = slices.DeleteFunc(tagged, func(l Line) bool {
			fields := s.Fields(l)
			return s.hints.Header != No && (len(fields) < 2 || s.Separator == Blanks && !HasCommentMark(fields[1]))
		})
		if len(tagged) > 0 {
			s.Width, s.ModelLine = len(s.Fields(tagged[0])), s.file.LineNumber(tagged[0].Offset)
		}
	}
	tagged = slices.DeleteFunc(tagged, func(l Line) bool { return !s.couldBeRow(l.Text) })
	startsWithNumber := func(fields [][]byte) bool { return len(fields) > 0 && IsNumber(fields[0]) }
	if len(s.Rows) > 0 {
		s.Tags = s.hints.TextIDs == Yes || !s.MostRows(startsWithNumber)
	} else {
		s.Tags = len(tagged) > 0 && !startsWithNumber(FieldsOf(Uncommented(tagged[0].Text), s.Separator))
	}
	if !s.Tags || len(tagged) == 0 {
		return nil
	}
	if s.Names == nil && s.hints.Header != No && (len(s.Rows) == 0 || tagged[0].Offset < s.Rows[0].Offset) {
		return s.file.FailAt(tagged[0].Offset, "%s could be a comment or a row; for a row pass {Header: No}, "+
			"and for a comment put a space after its mark", Show(tagged[0].Text))
	}
	s.Rows = append(s.Rows, tagged...)
	return nil
}
