package graphio

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// SNAP's files say in a comment whether they are undirected.
var saysUndirected = regexp.MustCompile(`(?i)^undirected( node)? (graph|network)\b`)

// Those that trackgraph writes say what could be mistaken: ids for numbers, an edge for a header or a
// header for an edge, the mark that keeps a spreadsheet from seeing a formula for part of an id, or
// parallel edges for repeats that are to be merged.
var (
	saysStringIDs = regexp.MustCompile(`^Vertex ids are strings\b`)
	saysNoHeader  = regexp.MustCompile(`^(Vertex ids are strings, and t|T)here is no header`)
	saysHeader    = regexp.MustCompile(`^The first row is a header`)
	saysEscapes   = regexp.MustCompile(`^Vertex ids are strings, and a leading ' is no part of one`)
	saysParallel  = regexp.MustCompile(`^Repeated edges are parallel edges`)
)

func declares(sample *text.Sample, statement *regexp.Regexp) bool {
	return slices.ContainsFunc(sample.Preamble, func(l text.Line) bool {
		return statement.Match(bytes.Join(bytes.Fields(text.Uncommented(l.Text)), []byte(" ")))
	})
}

// parseEdgeList reads an edge list, whose vertices may have been declared elsewhere. It also reports
// whether the file says that it is undirected.
func (f *file) parseEdgeList(options Options, declared *vertices) (contents Contents, undirected bool, err error) {
	hints := text.Hints{
		Separator: options.Separator, Header: text.Choice(options.Header), TextIDs: text.Choice(options.StringIDs),
		Expects: func(names []string) bool { return namesColumns(names, options.Columns) },
	}
	sample, err := text.Guess(&f.File, hints)
	if err != nil && options.StringIDs == Detect {
		// A comment may settle what the rows leave open.
		hints.TextIDs = text.Yes
		if again, _ := text.Guess(&f.File, hints); again != nil && declares(again, saysStringIDs) {
			sample, err = again, nil
		}
	}
	if err != nil {
		return contents, false, err
	}
	konect := konectHeaderOf(sample.Preamble)
	var first *firstLine
	if options.Header == Detect && konect == nil && declared == nil && !slices.ContainsFunc(options.Columns, Column.isNamed) {
		first = f.firstLineOf(sample)
	}
	settled, err := options.settledBy(sample, first)
	if err != nil {
		return contents, false, err
	} else if settled.Header != options.Header || settled.StringIDs != options.StringIDs {
		return f.parseEdgeList(settled, declared)
	}

	t := &table{file: f, Dialect: sample.Dialect, decimal: options.Decimal, declared: declared}
	wanted, err := konect.columns(f, options.Columns, sample.Width)
	if err = cmp.Or(err, t.assignRoles(sample, wanted)); err != nil {
		return contents, false, err
	}
	if declared == nil {
		t.stringIDs = options.StringIDs == Yes || options.StringIDs == Detect && !idsAreNumbers(sample, t.roles)
		t.anyTextIsID, t.idsMayBeText = options.StringIDs == Yes, true
		t.escapesIDs = declares(sample, saysEscapes)
	}
	t.mayGroupThousands = mayGroupThousands(sample, t.roles)
	guessesText := t.stringIDs && !t.anyTextIsID
	if guessesText {
		err = t.refusePunctuation(sample)
	}
	if err == nil && wanted == nil && declared == nil {
		err = t.refuseRowNumbers(sample)
	}
	if err != nil {
		return contents, false, err
	}
	if options.Directed != Detect {
		t.roles = replaced(t.roles, directionRole, noRole)
	}
	if contents, err = t.parse(); err == nil && t.hasUnevenZeros && options.StringIDs == Detect && declared == nil {
		contents, err = t.keepSpellingsApart(contents)
	}
	if err == nil && first != nil {
		if options.Header, err = first.settle(t, contents); options.Header == No {
			return f.parseEdgeList(options, declared)
		}
	}
	if err == nil && guessesText {
		err = t.refuseMissingIDs(contents)
	}
	if err != nil {
		return contents, false, err
	}
	if konect != nil && declared == nil {
		return konect.apply(f, contents)
	}
	contents.ParallelEdges = declares(sample, saysParallel)
	return contents, t.undirected || declares(sample, saysUndirected), nil
}

// settledBy fills in what the options leave open and the beginning of the file tells. The first line
// is nil if it is not in question.
func (o Options) settledBy(sample *text.Sample, first *firstLine) (_ Options, err error) {
	if o.StringIDs == Detect && declares(sample, saysStringIDs) {
		o.StringIDs = Yes
	}
	switch {
	case o.Header != Detect:
	case declares(sample, saysNoHeader):
		o.Header = No
	case declares(sample, saysHeader):
		o.Header = Yes
	case first != nil:
		o.Header, err = first.settleBeforeParsing()
	}
	return o, err
}

// keepSpellingsApart reads the ids again as strings. It returns those if two differ only in leading
// zeros, as 007 and 7 do, and otherwise the numbers.
func (t *table) keepSpellingsApart(asNumbers Contents) (Contents, error) {
	again := *t
	again.stringIDs = true
	asStrings, err := again.parse()
	hasZeros := func(name string) bool { return hasLeadingZero([]byte(name)) }
	spellings := map[int64]string{}
	for i := 0; i < len(asStrings.Names) && !t.Call.Interrupted(i); i++ {
		name := asStrings.Names[i]
		id, _ := text.ParseInteger(text.Trim([]byte(name)))
		if other, isTaken := spellings[id]; isTaken && (hasZeros(name) || hasZeros(other)) {
			t.stringIDs = true
			// As strings, 12 and 12.0 would be two vertices too.
			if odd := slices.IndexFunc(asStrings.Names, func(name string) bool { return strings.ContainsAny(name, ".,eE") }); odd >= 0 {
				return asStrings, t.Fail("the ids %q and %q differ only in leading zeros, but %q is written as a number; "+
					"choose with {StringIDs}", other, name, asStrings.Names[odd])
			}
			return asStrings, nil
		}
		spellings[id] = name
	}
	return asNumbers, err
}

// namesColumns reports whether a line has two of the usual names, or the wanted ones.
func namesColumns(names []string, wanted []Column) bool {
	if slices.ContainsFunc(wanted, Column.isNamed) {
		_, err := findColumns(names, wanted)
		return err == nil
	}
	return countRoles(names) >= 2 && !slices.ContainsFunc(names, func(name string) bool { return text.IsNumber([]byte(name)) })
}

func countRoles(names []string) (count int) {
	for r := range weightRole + 1 {
		if slices.ContainsFunc(names, func(name string) bool { return roleOf(name) == r }) {
			count++
		}
	}
	return count
}

// assignRoles decides what each column holds.
func (t *table) assignRoles(sample *text.Sample, wanted []Column) error {
	if sample.Width == 0 {
		t.Width, t.roles = 2, []role{sourceRole, targetRole}
		return nil
	}
	model := sample.Body
	if sample.Names == nil && len(sample.Rows) > 0 {
		model = sample.Rows[0].Offset
	} else if sample.Names != nil {
		model = max(model-1, 0)
	}
	if sample.Width < 2 {
		return t.FailAt(model, "an edge needs a source and a target, but the line has one field; see the options {Separator} and {SkipLines}")
	}
	names, direction := slices.Clone(sample.Names), directionColumn(sample)
	if names == nil {
		names, wanted = make([]string, sample.Width), t.findAttribute(sample, wanted)
	}
	positions, err := ChooseColumns(names, kindsOfColumns(sample, names, direction >= 0), wanted)
	if err != nil {
		return t.FailAt(model, "%v", err)
	}
	t.roles = slices.Repeat([]role{noRole}, len(names))
	if direction >= 0 {
		t.roles[direction] = directionRole
	}
	for r, position := range positions {
		t.roles[position] = role(r)
	}
	return nil
}

// directionColumn finds the column Type, in which Gephi says of each edge whether it is directed.
func directionColumn(sample *text.Sample) int {
	column := slices.IndexFunc(sample.Names, func(name string) bool { return strings.EqualFold(name, "type") })
	if column < 0 || len(sample.Rows) == 0 {
		return -1
	}
	fields := sample.Fields(sample.Rows[0])
	if column >= len(fields) || !bytes.HasSuffix(bytes.ToLower(fields[column]), []byte("directed")) {
		return -1
	}
	return column
}

// findAttribute looks for the weight in the dictionaries of an edge list that NetworkX wrote, and
// returns the columns to read.
func (t *table) findAttribute(sample *text.Sample, wanted []Column) []Column {
	if sample.Width != 3 || len(sample.Rows) == 0 || len(wanted) == 2 {
		return wanted
	}
	if first := sample.Fields(sample.Rows[0]); len(first) != 3 || !text.IsDictionary(first[2]) {
		return wanted
	}
	name, columns := "weight", []Column{{Position: 0}, {Position: 1}, {Position: 2}}
	if wanted != nil {
		name = cmp.Or(wanted[weightRole].Name, name)
		copy(columns, wanted[:weightRole])
	} else if !bytes.Contains(t.Data, []byte("'weight': ")) {
		return columns[:weightRole]
	}
	t.attribute = attributePattern(strings.ToValidUTF8(name, ""))
	return columns
}

// A spreadsheet writes money and percentages with their signs.
var withUnit = regexp.MustCompile(`^[-(]?\p{Sc} ?-?\d[\d.,]*\)?$|^-?\d[\d.,]*\p{Zs}?[\p{Sc}%]$`)

// kindsOfColumns says what the first rows have in each column. Those that Gephi adds count as text.
func kindsOfColumns(sample *text.Sample, names []string, isGephi bool) []ColumnKind {
	kinds := slices.Repeat([]ColumnKind{TextColumn}, len(names))
	for _, row := range sample.Rows {
		fields := sample.Fields(row)
		for i, field := range fields[:min(len(fields), len(names))] {
			if withUnit.Match(field) {
				kinds[i] = RealColumn
			}
			if !text.IsNumber(field) || isGephi && slices.Contains([]string{"id", "label", "timeset"}, strings.ToLower(names[i])) {
				continue
			}
			// Some programs write all numbers with a point, ids too.
			_, _, err := text.ParseID(field)
			if errors.Is(err, text.ErrNotInteger) || bytes.ContainsAny(field, ".,") && !bytes.ContainsAny(fields[0], ".,") {
				kinds[i] = RealColumn
			} else if kinds[i] == TextColumn {
				kinds[i] = IntegerColumn
			}
		}
	}
	return kinds
}

// mayGroupThousands reports whether the file is like those of a spreadsheet that writes 900 and 1.250:
// it has semicolons, and some weights have no mark.
func mayGroupThousands(sample *text.Sample, roles []role) bool {
	column := slices.Index(roles, weightRole)
	return sample.Separator == ';' && column >= 0 && slices.ContainsFunc(sample.Rows, func(row text.Line) bool {
		fields := sample.Fields(row)
		return len(fields) > column && !bytes.ContainsAny(fields[column], ".,")
	})
}

func idsAreNumbers(sample *text.Sample, roles []role) bool {
	source, target := slices.Index(roles, sourceRole), slices.Index(roles, targetRole)
	return sample.MostRows(func(fields [][]byte) bool {
		return len(fields) > max(source, target) && text.IsNumber(fields[source]) && text.IsNumber(fields[target])
	})
}

func replaced(roles []role, old, with role) []role {
	if i := slices.Index(roles, old); i >= 0 {
		roles[i] = with
	}
	return roles
}
