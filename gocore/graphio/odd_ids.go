package graphio

// Any text can be an id, so a file that is no plain edge list can be read without an error and give
// a wrong graph. These checks refuse the usual cases. An option of the user's overrides each of them.

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

var (
	openBracket = regexp.MustCompile(`^(\([^)]*|\[[^\]]*|\{[^}]*)$`)
	listHead    = regexp.MustCompile(`^[^:]+:$`)
	arrow       = regexp.MustCompile(`^(<?[-=]+>|<[-=]+|--+|[-:→])$`)
)

// refusePunctuation refuses lines such as "(1, 2)", "1 -> 2" and "1: 2 3", whose marks would be
// taken for ids or for parts of them.
func (t *table) refusePunctuation(sample *text.Sample) error {
	source, target := slices.Index(t.roles, sourceRole), slices.Index(t.roles, targetRole)
	isPunctuated := func(fields [][]byte) bool {
		return len(fields) > max(source, target) &&
			(openBracket.Match(fields[source]) || listHead.Match(fields[source]) || arrow.Match(fields[target]))
	}
	at := slices.IndexFunc(sample.Rows, func(row text.Line) bool { return isPunctuated(sample.Fields(row)) })
	if at < 0 || !sample.MostRows(isPunctuated) {
		return nil
	}
	return t.FailAt(sample.Rows[at].Offset, "%s has brackets, an arrow or a colon beside its ids; remove those marks, "+
		"or if they are part of the ids, pass {StringIDs: Yes}", text.Show(sample.Rows[at].Text))
}

var (
	// R, SQL and pandas write these for a missing value.
	missingMarks = []string{"NA", "N/A", "<NA>", "NULL", `\N`, "NaN"}
	// So do Python and Spark, but these are ordinary words too.
	missingWords = []string{"None", "nan", "null"}
	countryCode  = regexp.MustCompile(`^[A-Z]{2}$`)
)

// refuseMissingIDs refuses a mark for a missing value, which would join all its rows in one vertex.
func (t *table) refuseMissingIDs(read Contents) error {
	isOtherCode := func(name string) bool { return name != "NA" && countryCode.MatchString(name) }
	isOtherText := func(name string) bool { return !slices.Contains(missingWords, name) && !text.IsNumber([]byte(name)) }
	for _, mark := range slices.Concat(missingMarks, missingWords) {
		index, occurs := slices.BinarySearch(read.Names, mark)
		switch {
		case !occurs, bytes.Contains(t.Data, []byte(`"`+mark+`"`)):
		case mark == "NA" && slices.ContainsFunc(read.Names, isOtherCode):
		case slices.Contains(missingWords, mark) && slices.ContainsFunc(read.Names, isOtherText):
		default:
			row, sources, targets := 0, mem.Slice[int64](mem.Array(read.Source)), mem.Slice[int64](mem.Array(read.Target))
			for sources[row] != int64(index) && targets[row] != int64(index) {
				row++
			}
			return t.FailAt(t.offsetOfRow(row), "the vertex %q marks a missing value; remove those rows, or if it is an id, pass {StringIDs: Yes}", mark)
		}
	}
	return nil
}

// refuseRowNumbers refuses three columns without a header if the first may only count the rows, as
// pandas and R write it. Many real lists also count up, but they use spaces or describe a path.
func (t *table) refuseRowNumbers(sample *text.Sample) error {
	const tooFewToTell = 5
	if sample.Names != nil || sample.Width != 3 || len(sample.Rows) == 0 || !sample.LabelsCount() {
		return nil
	}
	first := sample.Rows[0]
	isQuotedAlone := first.Text[0] == '"' && text.IsNumber(first.Text[len(first.Text)-1:])
	isByPandas := len(sample.Rows) > tooFewToTell && first.Text[0] == '0' && sample.Separator == ','
	isWeightedEdge := func(fields [][]byte) bool {
		if len(fields) != 3 {
			return true
		}
		source, _ := strconv.Atoi(text.View(fields[0]))
		isFraction := text.IsNumber(fields[2]) && bytes.ContainsAny(fields[2], ".eE")
		return text.View(fields[1]) == strconv.Itoa(source+1) || isFraction || text.IsNumber(fields[1]) != text.IsNumber(fields[2])
	}
	if !isQuotedAlone && (!isByPandas || sample.MostRows(isWeightedEdge)) {
		return nil
	}
	return t.FailAt(first.Offset, "the first column counts the rows, so it may hold row numbers and not the sources; "+
		"pass {Columns: [1, 2]} if it does, and {Columns: [0, 1, 2]} if it does not")
}
