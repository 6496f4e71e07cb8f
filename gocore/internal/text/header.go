package text

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"unicode"
)

const mostTitleLines = 100

func namesIn(text []byte, separator byte) (names []string) {
	for _, field := range FieldsOf(text, separator) {
		names = append(names, string(Trim(field)))
	}
	return names
}

// names splits a header. Above rows of blanks, it may have another separator and spaces in its names.
func (s *Sample) names(header Line) []string {
	if s.Separator == Blanks && s.hints.Separator == "" {
		return namesIn(header.Text, separatorOf(header.Text))
	}
	return namesIn(header.Text, s.Separator)
}

// findHeader returns the header, if there is one, and takes it and any titles off the rows.
// A line is passed over as a title only if it could not be a row, whole or damaged.
func (s *Sample) findHeader() (Line, error) {
	switch {
	case s.hints.Header == No:
		return Line{}, nil
	case s.hints.Header == Yes && len(s.Rows) > 0:
		return s.dropRows(1), nil
	}
	width, numeric := s.usualWidth(), s.MostRows(isNumeric)
	if at := s.findExpectedNames(width, numeric); at >= 0 {
		return s.dropRows(at + 1), nil
	}
	titles, err := s.countTitles(width, numeric)
	switch {
	case err != nil:
		return Line{}, err
	case titles > 0:
		if header, err := s.headerAmong(titles, width); err != nil || header.Text != nil {
			return header, err
		}
	case s.headsNumbers() || s.isNumberedByPandas():
		return s.dropRows(1), nil
	}
	// NumPy and SNAP write the header as a comment.
	for _, comment := range slices.Backward(s.Preamble) {
		comment.Text, comment.Next = Uncommented(comment.Text), max(comment.Next, s.Body)
		if names := s.names(comment); s.hints.Expects(names) && (len(names) == width || len(s.Rows) == 0) {
			return comment, nil
		}
	}
	return Line{}, nil
}

// dropRows moves the body past the first rows, and returns the last of them.
func (s *Sample) dropRows(count int) Line {
	last := s.Rows[count-1]
	s.Rows, s.Body = s.Rows[count:], last.Next
	return last
}

// isNumeric holds for a row that begins with two numbers, or that is mostly numbers.
func isNumeric(fields [][]byte) bool {
	numbers := 0
	for _, field := range fields {
		if IsNumber(field) {
			numbers++
		}
	}
	return len(fields) >= 2 && allNumbers(fields[:2]) || 2*numbers > len(fields)
}

func (s *Sample) looksLikeRow(l Line, width int, numeric bool) bool {
	fields := s.Fields(l)
	return len(fields) == width && (slices.ContainsFunc(fields, IsNumber) || !numeric && s.hints.TextIDs != No)
}

// findExpectedNames returns the index of the header among the rows, if only titles are above it.
func (s *Sample) findExpectedNames(width int, numeric bool) int {
	for i, row := range s.Rows[:min(len(s.Rows), mostTitleLines)] {
		// A title may mention a column or two, but is then not as wide as the rows.
		names := s.names(row)
		isOutdone := func(later Line) bool { return len(s.names(later)) == width && s.hints.Expects(s.names(later)) }
		if s.hints.Expects(names) && (len(names) == width || !slices.ContainsFunc(s.Rows[i+1:min(len(s.Rows), i+4)], isOutdone)) {
			return i
		}
		if s.looksLikeRow(row, width, numeric) || !bytes.ContainsFunc(row.Text, unicode.IsLetter) {
			break
		}
	}
	return -1
}

// countTitles counts the lines of words above rows of numbers.
func (s *Sample) countTitles(width int, numeric bool) (int, error) {
	if !numeric || s.hints.TextIDs == Yes {
		return 0, nil
	}
	for i, row := range s.Rows[:min(len(s.Rows), mostTitleLines)] {
		isRowLike := s.looksLikeRow(row, width, numeric)
		switch {
		case startsWithDigit(row.Text) && (isRowLike || !isTitleWithNumber(s.Fields(row))), isRowLike && isNumeric(s.Fields(row)):
			return i, nil
		case isRowLike && s.hints.TextIDs == Detect:
			return 0, s.file.FailAt(row.Offset, "%s could be a title, a header or an edge among integer ids; "+
				"pass {SkipLines}, {Header: Yes} or {StringIDs: Yes}", Show(row.Text))
		case isRowLike:
			return i, nil
		}
	}
	return 0, nil
}

// isTitleWithNumber holds for a line such as "2024 survey of roads", which no damage makes of a row.
func isTitleWithNumber(fields [][]byte) bool {
	words := Words(bytes.Join(fields, []byte{' '}))
	return len(words) > 2 && !slices.ContainsFunc(words[1:], func(word []byte) bool { return bytes.ContainsAny(word, "0123456789#") })
}

// headerAmong takes lines of words off the rows. None has the expected names, but the last is the
// header if it is as wide as the rows, or if it names all columns but their labels.
func (s *Sample) headerAmong(count, width int) (Line, error) {
	titles := s.Rows[:count]
	last := s.dropRows(count)
	names := s.names(last)
	if len(names) == width-1 && (s.labelsAreQuoted() || s.LabelsCount() && areVariables(names)) {
		return last, nil
	}
	if len(names) != width {
		return Line{}, nil
	}
	if i := slices.IndexFunc(titles, func(l Line) bool { return len(s.Fields(l)) == width }); 0 <= i && i < count-1 {
		return Line{}, s.file.FailAt(titles[i].Offset, "%s could be a title or a row; pass {SkipLines}, "+
			"or for ids that are text {StringIDs: Yes}", Show(titles[i].Text))
	}
	return last, nil
}

// headsNumbers reports whether the first row is words above a row that has a number.
func (s *Sample) headsNumbers() bool {
	if len(s.Rows) < 2 {
		return false
	}
	first, second := s.Fields(s.Rows[0]), s.Fields(s.Rows[1])
	if len(first) == len(second)-1 && s.Rows[0].Text[0] == '"' && IsNumber(second[0]) && s.Rows[1].Text[0] == '"' {
		return !slices.ContainsFunc(first, IsNumber) // R's header, above its row numbers.
	}
	if len(first) < 3 || slices.ContainsFunc(first, IsNumber) {
		return false
	}
	if _, err := ParseReal(first[2]); err == nil || len(first[2]) == 0 {
		return false
	}
	return len(second) == len(first) && slices.ContainsFunc(second, IsNumber)
}

// isNumberedByPandas reports whether the first row is ",0,1": a frame whose columns have no names.
func (s *Sample) isNumberedByPandas() bool {
	if len(s.Rows) == 0 {
		return false
	}
	names := s.names(s.Rows[0])
	for i := 1; i < len(names); i++ {
		if names[i] != strconv.Itoa(i-1) {
			return false
		}
	}
	return len(names) > 2 && names[0] == ""
}

func startsWithDigit(text []byte) bool {
	text = bytes.TrimLeft(Trim(text), "\"',;|+-. \t")
	return len(text) > 0 && IsDigit(text[0])
}

// findRowLabels adds a column without a name if the header is one name short, as R writes it.
func (s *Sample) findRowLabels(header Line) error {
	if len(s.Rows) == 0 || s.usualWidth() != s.Width+1 {
		return nil
	}
	// With two names, the rows could as well be edges from 1, 2, 3, ... with an unnamed weight.
	if !s.labelsAreQuoted() && (!s.LabelsCount() || s.Width < 3 && !isBlank(header.Text[0])) {
		return s.file.FailAt(header.Offset, "the header has %d names, but the rows have %d fields; name the "+
			"last column, or if the first holds row labels, begin the header with a name for it", s.Width, s.Width+1)
	}
	s.Names, s.Width = slices.Insert(s.Names, 0, ""), s.Width+1
	return nil
}

func (s *Sample) labelsAreQuoted() bool {
	return len(s.Rows) > 0 && !slices.ContainsFunc(s.Rows, func(l Line) bool { return !bytes.HasPrefix(l.Text, []byte{'"'}) })
}

// LabelsCount reports whether the first column counts the rows, from 0 or from 1.
func (s *Sample) LabelsCount() bool {
	for origin := range 2 {
		counts := len(s.Rows) > 0
		for i, row := range s.Rows {
			fields := s.Fields(row)
			counts = counts && len(fields) > 0 && View(fields[0]) == strconv.Itoa(origin+i)
		}
		if counts {
			return true
		}
	}
	return false
}

var variable = regexp.MustCompile(`^([VX]\d+|[a-z][\w.]*)$`)

// areVariables tells names of columns from the words of a title, which begins with a capital.
func areVariables(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !variable.MatchString(name) })
}
