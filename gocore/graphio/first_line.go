package graphio

// An edge list's first line may be a header or a line of sizes that looks just like an edge, or the
// other way round. The rest of the file often tells. Where it leaves the question open, reading fails
// with an error that names the option that settles it.

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// firstLine is the first line that is not a comment.
type firstLine struct {
	text.Line
	file   *file
	sample *text.Sample
	fields []string
}

// firstLineOf returns nil if the line is a title, or if a comment above it names the columns.
func (f *file) firstLineOf(sample *text.Sample) *firstLine {
	for l := range f.Lines(f.Start) {
		if text.HasCommentMark(l.Text) {
			continue
		}
		isHeader, isRow := sample.Names != nil && l.Next == sample.Body, sample.Names == nil && l.Offset >= sample.Body
		if !isHeader && !isRow {
			break
		}
		first := &firstLine{Line: l, file: f, sample: sample}
		for _, field := range sample.Fields(l) {
			first.fields = append(first.fields, string(field))
		}
		return first
	}
	return nil
}

func (l *firstLine) doubt(what string) error {
	return l.file.FailAt(l.Offset, "%s could be %s or an edge; pass {Header: Yes} if it is no edge, and {Header: No} if it is one", text.Show(l.Text), what)
}

// isBetweenSpaces tells a plain edge list from a table, which programs write with a header.
func (l *firstLine) isBetweenSpaces() bool {
	return l.sample.Separator == text.Blanks && !slices.Contains(l.Text, '\t')
}

// countsColumns reports whether the line is 0,1,2 or the like, at the very top. That is the header
// that pandas writes for columns without names.
func (l *firstLine) countsColumns() bool {
	for i, field := range l.fields {
		if field != strconv.Itoa(i) {
			return false
		}
	}
	return len(l.fields) >= 2 && len(l.sample.Preamble) == 0
}

// settleBeforeParsing returns Yes if a line that counts the columns is a header, and otherwise Detect.
func (l *firstLine) settleBeforeParsing() (Choice, error) {
	if !l.countsColumns() || l.isBetweenSpaces() {
		return Detect, nil
	}
	hasNumberedEnd := func(row text.Line) bool {
		fields := l.sample.Fields(row)
		return slices.ContainsFunc(fields[:min(2, len(fields))], text.IsNumber)
	}
	if rest := l.sample.Rows[min(1, len(l.sample.Rows)):]; len(rest) > 0 && !slices.ContainsFunc(rest, hasNumberedEnd) {
		return Yes, nil
	} else if len(l.fields) > 2 {
		return Detect, l.doubt("the header that pandas writes")
	}
	return Detect, nil
}

// settle checks the line against the edges that were read. It returns No if the line was taken for a
// header but is an edge, and otherwise Detect.
func (l *firstLine) settle(t *table, read Contents) (Choice, error) {
	source, target := mem.Slice[int64](mem.Array(read.Source)), mem.Slice[int64](mem.Array(read.Target))
	if l.sample.Names != nil {
		return l.settleHeader(t, read.Names)
	} else if len(source) < 2 {
		return Detect, nil
	}
	occursLater := func(test func(id int64) bool) bool {
		return slices.ContainsFunc(source[1:], test) || slices.ContainsFunc(target[1:], test)
	}
	switch {
	case t.stringIDs:
		if l.mayNameColumns(read.Names, len(source)) && !occursLater(func(id int64) bool { return id == source[0] || id == target[0] }) {
			return Detect, l.doubt("a header")
		}
	case l.countsColumns():
		// Among ids that count from 0 the line is an ordinary edge.
		if !occursLater(func(id int64) bool { return 0 <= id && id <= 2 }) {
			return Detect, l.doubt("the header that pandas writes")
		}
	case l.countsEdges(len(source) - 1):
		if !occursLater(func(id int64) bool { return id > source[0] }) {
			return Detect, l.doubt("the numbers of vertices and edges,")
		}
	}
	return Detect, nil
}

// settleHeader takes a header for an edge if its names occur again as ids.
func (l *firstLine) settleHeader(t *table, ids []string) (Choice, error) {
	isID := func(r role) bool {
		_, found := slices.BinarySearch(ids, l.sample.Names[slices.Index(t.roles, r)])
		return found
	}
	switch {
	case slices.Contains(t.roles, weightRole) || directionColumn(l.sample) >= 0: // No edge has a name there.
		return Detect, nil
	case !isID(sourceRole) && !isID(targetRole):
		return Detect, nil
	case len(l.fields) > 2 || strings.EqualFold(l.fields[0], "source"): // A flow network may have a vertex of that name.
		return Detect, l.doubt("a header")
	}
	return No, nil
}

var columnName = regexp.MustCompile(`^[\pL_][\pL_ .()/-]*(\d[\pL_ .()/-]*)?$`)

// mayNameColumns reports whether the line is words, such as person,friend, in a table with separators.
// Words are no sign of a header where all ids have one length, or where all are words that occur once.
func (l *firstLine) mayNameColumns(ids []string, edges int) bool {
	isNoName := func(field string) bool { return !columnName.MatchString(field) }
	isUnnumbered := func(field string) bool { return !numberedName.MatchString(field) }
	if !slices.ContainsFunc(l.fields, isNoName) && !slices.ContainsFunc(l.fields, isUnnumbered) && slices.ContainsFunc(ids, isUnnumbered) {
		return true // R writes V1 V2, also between spaces.
	}
	return !l.isBetweenSpaces() && !slices.ContainsFunc(l.fields, isNoName) &&
		slices.ContainsFunc(ids, func(id string) bool { return len(id) != len(ids[0]) }) &&
		(len(ids) < 2*edges || slices.ContainsFunc(ids, isNoName))
}

// countsEdges reports whether the line could be "VERTICES EDGES", or a matrix's "ROWS ROWS ENTRIES".
func (l *firstLine) countsEdges(edges int) bool {
	const tooFewToTell = 2
	isSquare := len(l.fields) == 3 && l.fields[0] == l.fields[1]
	return edges > tooFewToTell && (len(l.fields) == 2 || isSquare) && l.fields[len(l.fields)-1] == strconv.Itoa(edges)
}
