package graphio

import (
	"bytes"
	"slices"
)

const (
	sampleSize     = 200 // lines
	mostTitleLines = 20
)

// sample is the first lines of an edge list that are not comments.
type sample struct {
	*file
	options     Options
	rows        []line
	lastComment line // before the first row
	separator   byte
}

// parseEdgeList reads an edge list, whose vertices may have been declared elsewhere.
func (f *file) parseEdgeList(options Options, declared *vertices) (Contents, error) {
	s := f.sample(options)
	t, err := s.layOut()
	if err != nil {
		return Contents{}, err
	}
	t.declared = declared
	if declared == nil {
		t.stringIDs = options.StringIDs == Yes || options.StringIDs == Detect && !s.idsAreNumbers(t.roles)
		t.idAdvice = "; if the ids are text, pass string_ids=True"
	}
	return t.parse()
}

func (f *file) sample(options Options) *sample {
	s := &sample{file: f, options: options, separator: blanks}
	var votes [256]int
	for l := range f.lines(f.start) {
		if isComment(l.text) {
			if len(s.rows) == 0 {
				s.lastComment = l
			}
			continue
		}
		if separator := separatorOf(l.text); len(fieldsOf(l.text, separator)) > 1 {
			if votes[separator]++; votes[separator] >= votes[s.separator] {
				s.separator = separator
			}
		}
		if s.rows = append(s.rows, l); len(s.rows) == sampleSize {
			break
		}
	}
	if options.Separator != "" {
		s.separator = options.Separator[0]
	}
	return s
}

func (s *sample) fields(l line) [][]byte { return fieldsOf(l.text, s.separator) }

// layOut finds the header and the columns, and leaves only edges in the sample.
func (s *sample) layOut() (*table, error) {
	t := &table{file: s.file, body: s.start, separator: s.separator, decimal: s.options.Decimal, isComment: isComment}
	if len(s.rows) == 0 {
		t.roles = []role{sourceRole, targetRole}
		return t, nil
	}
	header, titles, err := s.findHeader()
	if err != nil {
		return nil, err
	}
	if titles > 0 {
		t.body = s.rows[titles-1].next
	}
	s.rows = s.rows[titles:]
	var names []string
	if header.text != nil {
		names, t.model, t.body = s.names(header), header.offset, header.next
		if s.options.Columns == nil && countRoles(names) >= 2 {
			s.unnameRemarks(names)
		}
	} else {
		first, err := split(nil, s.rows[0].text, s.separator)
		// An empty last field is a missing value if other rows fill it, and otherwise padding.
		names, t.model = make([]string, max(len(filled(first)), min(len(first), s.usualWidth()))), s.rows[0].offset
		if err != nil {
			return nil, s.failAt(t.model, "%v", err)
		} else if len(names) < 2 {
			return nil, s.failAt(t.model, "an edge needs a source and a target, but the line is %s; "+
				"see the options separator and skip_lines", show(s.rows[0].text))
		}
	}
	positions, err := ChooseColumns(names, s.options.Columns)
	if err != nil {
		return nil, s.failAt(t.model, "%v", err)
	}
	t.roles = slices.Repeat([]role{noRole}, len(names))
	for r, position := range positions {
		t.roles[position] = role(r)
	}
	return t, nil
}

func (s *sample) usualWidth() (usual int) {
	votes := map[int]int{}
	for _, row := range s.rows {
		width := len(s.fields(row))
		if votes[width]++; votes[width] >= votes[usual] {
			usual = width
		}
	}
	return usual
}

// names splits a header, which may have its own separator and spaces within its names.
func (s *sample) names(header line) (names []string) {
	separator := s.separator
	if separator == blanks && s.options.Separator == "" {
		separator = separatorOf(header.text)
	}
	for _, field := range fieldsOf(header.text, separator) {
		names = append(names, string(field))
	}
	return names
}

// namesColumns reports whether a line has two of the usual names, or the wanted ones.
func (s *sample) namesColumns(l line) bool {
	names := s.names(l)
	if slices.ContainsFunc(s.options.Columns, func(c Column) bool { return c.Name != "" }) {
		_, err := findColumns(names, s.options.Columns)
		return err == nil
	}
	return countRoles(names) >= 2 && !slices.ContainsFunc(s.fields(l), isNumber)
}

func countRoles(names []string) (count int) {
	for r := range weightRole + 1 {
		if slices.ContainsFunc(names, func(name string) bool { return roleOf(name) == r }) {
			count++
		}
	}
	return count
}

// unnameRemarks takes the unknown names from columns without numbers, which cannot be weights.
func (s *sample) unnameRemarks(names []string) {
	numeric := make([]bool, len(names))
	for _, row := range s.rows {
		for i, field := range s.fields(row) {
			if i < len(names) && isNumber(field) {
				numeric[i] = true
			}
		}
	}
	for i, name := range names {
		if !numeric[i] && roleOf(name) == noRole {
			names[i] = ""
		}
	}
}

// findHeader returns the header, if any, and the number of rows that come before the first edge.
// A line is passed over as a title only if it could not be an edge, whole or damaged.
func (s *sample) findHeader() (header line, titles int, err error) {
	switch s.options.Header {
	case Yes:
		return s.rows[0], 1, nil
	case No:
		return header, 0, nil
	}
	width := s.usualWidth()
	numeric := s.mostRows(func(fields [][]byte) bool { return len(fields) >= 2 && allNumbers(fields[:2]) })
	isEdgeLike := func(l line) bool {
		fields := s.fields(l)
		return len(fields) == width && (!numeric || slices.ContainsFunc(fields, isNumber))
	}
	for i, row := range s.rows[:min(len(s.rows), mostTitleLines)] {
		switch {
		case s.namesColumns(row):
			return row, i + 1, nil
		case startsWithDigit(row.text):
			titles = i
		case !isEdgeLike(row):
			continue
		case numeric && s.options.StringIDs == Detect:
			return header, 0, s.failAt(row.offset, "%s could be a title, a header or an edge among integer ids; "+
				"pass skip_lines, header=True or string_ids=True", show(row.text))
		}
		break
	}
	if numeric && titles > 0 && s.options.StringIDs != Yes {
		return s.headerAmong(s.rows[:titles], width)
	}
	if s.headsNumbers() {
		return s.rows[0], 1, nil
	}
	// NumPy and SNAP write the header as a comment.
	header = s.lastComment
	header.text = bytes.TrimLeft(header.text, "#%/ \t")
	if s.namesColumns(header) && len(s.names(header)) == width {
		return header, 0, nil
	}
	return line{}, 0, nil
}

// headerAmong looks at the lines of words above integer ids, none of which has the usual names.
func (s *sample) headerAmong(titles []line, width int) (header line, count int, err error) {
	last := titles[len(titles)-1]
	if len(s.names(last)) != width {
		return header, len(titles), nil
	}
	if i := slices.IndexFunc(titles, func(l line) bool { return len(s.fields(l)) == width }); 0 <= i && i < len(titles)-1 {
		return header, 0, s.failAt(titles[i].offset, "%s could be a title or an edge among integer ids; "+
			"pass skip_lines or string_ids=True", show(titles[i].text))
	}
	return last, len(titles), nil
}

// headsNumbers reports whether the first row is words above a column of weights, or names one.
func (s *sample) headsNumbers() bool {
	first := s.fields(s.rows[0])
	if len(s.rows) < 2 || len(first) < 3 || slices.ContainsFunc(first, isNumber) {
		return false
	}
	second := s.fields(s.rows[1])
	if _, err := parseWeight(first[2]); err == nil || len(first[2]) == 0 {
		return false
	}
	return len(second) == len(first) && slices.ContainsFunc(second, isNumber)
}

// mostRows reports whether a test holds for half of the rows or more, leaving aside likely titles.
func (s *sample) mostRows(test func(fields [][]byte) bool) bool {
	width, passed, failed := s.usualWidth(), 0, 0
	for _, row := range s.rows {
		if fields := s.fields(row); test(fields) {
			passed++
		} else if len(fields) == width {
			failed++
		}
	}
	return passed >= failed
}

func (s *sample) idsAreNumbers(roles []role) bool {
	source, target := slices.Index(roles, sourceRole), slices.Index(roles, targetRole)
	return s.mostRows(func(fields [][]byte) bool {
		return len(fields) > max(source, target) && isNumber(fields[source]) && isNumber(fields[target])
	})
}

func startsWithDigit(text []byte) bool {
	text = bytes.TrimLeft(trim(text), "\"',;|+-. \t")
	return len(text) > 0 && isDigit(text[0])
}
