package graphio

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// SNAP's files say in a comment whether they are undirected.
var saysUndirected = regexp.MustCompile(`(?i)^undirected( node)? (graph|network)\b`)

// Those that trackgraph writes say what could be mistaken: ids for numbers, an edge for a
// header, or the mark that keeps a spreadsheet from seeing a formula for part of an id.
var (
	saysStringIDs = regexp.MustCompile(`^Vertex ids are strings\b`)
	saysNoHeader  = regexp.MustCompile(`^Vertex ids are strings, and there is no header`)
	saysEscapes   = regexp.MustCompile(`^Vertex ids are strings, and a leading ' is no part of one`)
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
	if options.StringIDs == Detect && declares(sample, saysStringIDs) {
		if options.StringIDs = Yes; options.Header == Detect && declares(sample, saysNoHeader) {
			options.Header = No
		}
		return f.parseEdgeList(options, declared)
	}
	konect := konectHeaderOf(sample.Preamble)
	t := &table{file: f, Dialect: sample.Dialect, decimal: options.Decimal, declared: declared}
	if err := t.assignRoles(sample, konect.columns(options.Columns, sample.Width)); err != nil {
		return contents, false, err
	}
	if declared == nil {
		t.stringIDs = options.StringIDs == Yes || options.StringIDs == Detect && !idsAreNumbers(sample, t.roles)
		t.anyTextIsID, t.idsMayBeText = options.StringIDs == Yes, true
		t.escapesIDs = declares(sample, saysEscapes)
	}
	if options.Directed != Detect {
		t.roles = replaced(t.roles, directionRole, noRole)
	}
	if contents, err = t.parse(); err != nil {
		return contents, false, err
	}
	if konect != nil && declared == nil {
		return konect.apply(f, contents)
	}
	return contents, t.undirected || declares(sample, saysUndirected), nil
}

// namesColumns reports whether a line has two of the usual names, or the wanted ones.
func namesColumns(names []string, wanted []Column) bool {
	if slices.ContainsFunc(wanted, func(c Column) bool { return c.Name != "" }) {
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
	} else if wanted == nil && countRoles(names) >= 2 {
		unnameRemarks(sample, names, direction >= 0)
	}
	positions, err := ChooseColumns(names, wanted)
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

// unnameRemarks takes the unknown names from the columns that cannot be weights: those without
// numbers, and those that Gephi adds.
func unnameRemarks(sample *text.Sample, names []string, isGephi bool) {
	numeric := make([]bool, len(names))
	for _, row := range sample.Rows {
		for i, field := range sample.Fields(row) {
			if i < len(names) && text.IsNumber(field) {
				numeric[i] = true
			}
		}
	}
	for i, name := range names {
		isGephis := isGephi && slices.Contains([]string{"id", "label", "timeset"}, strings.ToLower(name))
		if isGephis || !numeric[i] && roleOf(name) == noRole {
			names[i] = remark
		}
	}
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
