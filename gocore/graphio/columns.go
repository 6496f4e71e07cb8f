package graphio

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// Column selects a column by its Name, in any letter case. If Name is empty, Position is the
// column's index from 0.
type Column struct {
	Name     string
	Position int
}

func (c Column) isNamed() bool { return c.Name != "" }

// ColumnKind says what a column holds.
type ColumnKind int

// Integers and text may be ids, and integers and reals may be weights.
const (
	IntegerColumn ColumnKind = iota
	RealColumn
	TextColumn
)

// role is what a column holds.
type role uint8

const (
	sourceRole role = iota
	targetRole
	weightRole
	tagRole       // the "a" of a DIMACS arc
	directionRole // Gephi's "Directed" or "Undirected"
	noRole
)

var roleNames = [...]string{sourceRole: "source", targetRole: "target", weightRole: "weight"}

// usualNames are in lower case, and without punctuation or the words that roleOf takes out.
var usualNames = [...][]string{
	sourceRole: {"source", "sources", "src", "from", "start", "origin", "u", "1", "edge0", "row"},
	targetRole: {"target", "targets", "dst", "dest", "destination", "tgt", "to", "end", "v", "2", "edge1", "col"},
	weightRole: {"weight", "weights", "wgt", "wt", "w", "value", "cost", "length", "distance", "score", "edgeweight"},
}

var fillerWords = strings.NewReplacer("vertex", "", "node", "", "nid", "", "index", "", "idx", "", "id", "", "name", "")

func roleOf(name string) role {
	if text.IsNumber([]byte(name)) {
		return noRole
	}
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	name = fillerWords.Replace(name)
	for r, names := range usualNames {
		if slices.Contains(names, name) {
			return role(r)
		}
	}
	return noRole
}

func checkColumnCount(columns []Column) error {
	if columns != nil && len(columns) != 2 && len(columns) != 3 {
		return fault.Value("{Columns} has %d entries, but needs a source, a target and at most a weight", len(columns))
	}
	return nil
}

// ChooseColumns returns the indices of the source, the target and any weight among a table's
// columns: the wanted ones, or if wanted is nil, those that Read would choose for this header. kinds
// has an entry for each column.
func ChooseColumns(header []string, kinds []ColumnKind, wanted []Column) ([]int, error) {
	if err := checkColumnCount(wanted); err != nil {
		return nil, err
	}
	if wanted != nil {
		return findColumns(header, wanted)
	} else if len(kinds) != len(header) {
		return nil, fault.Value("there are %d kinds for %d columns", len(kinds), len(header))
	}
	known := [...]int{-1, -1, -1}
	var others []int
	hasNames := slices.ContainsFunc(header, func(name string) bool { return name != "" })
	for position, name := range header {
		switch r := roleOf(name); {
		case hasNames && isRowLabel(name) && (name != "" || position == 0 || header[position-1] == ""):
		case r == noRole:
			others = append(others, position)
		case known[r] >= 0:
			return nil, fault.Value("both %q and %q could be the %s; choose with {Columns}", header[known[r]], name, roleNames[r])
		default:
			known[r] = position
		}
	}
	if len(others) >= 2 && known[sourceRole] < 0 && known[targetRole] < 0 &&
		targetWord.MatchString(header[others[0]]) && sourceWord.MatchString(header[others[1]]) {
		others[0], others[1] = others[1], others[0]
	}
	if known == [...]int{-1, -1, -1} && len(others) == 3 {
		return others, checkUnknownColumns(header, kinds, [3]int(others))
	}
	if known[sourceRole] >= 0 && known[targetRole] >= 0 {
		if source := known[sourceRole]; mayBeginPeriod(header[source], source, others) {
			return nil, fault.Value("%q and %q may be the ends of an edge or of a period; choose the source, the target and any weight with {Columns}",
				header[source], header[known[targetRole]])
		}
		others = slices.DeleteFunc(others, func(position int) bool { return header[position] == "" || kinds[position] == TextColumn })
		if known[weightRole] >= 0 {
			return known[:], nil
		} else if len(others) > 0 {
			return nil, fault.Value("the column %q may or may not be the weight; choose with {Columns}", header[others[0]])
		}
	}
	for r := range known[:weightRole] {
		if known[r] < 0 && len(others) > 0 {
			known[r], others = others[0], others[1:]
		}
	}
	switch {
	case known[sourceRole] < 0 || known[targetRole] < 0:
		return nil, fault.Value("an edge needs a source and a target, but the columns are %.40q; see the options {Separator} and {SkipLines}", header)
	case len(others) > 0:
		return nil, fault.Value("there are %d columns; choose the source, the target and any weight with {Columns}", len(header))
	case known[weightRole] < 0:
		return known[:weightRole], nil
	}
	return known[:], nil
}

// Names with these words, such as to_account and sender, say which way an edge points.
var (
	sourceWord = regexp.MustCompile(`(?i:(^|[\W_])(from|src|source|sender|payer|caller|follower|citing))([\W_A-Z]|$)`)
	targetWord = regexp.MustCompile(`(?i:(^|[\W_])(to|dst|dest|destination|target|receiver|recipient|payee|callee|followee|cited))([\W_A-Z]|$)`)
)

// mayBeginPeriod reports whether the column that seems to be the source could be a time, as in
// caller,callee,start,end. Two of the other columns would then have to be the ids.
func mayBeginPeriod(name string, position int, others []int) bool {
	return len(others) >= 2 && (strings.EqualFold(name, "start") || strings.EqualFold(name, "from") && others[1] < position)
}

// pandas, R, Spark, Polars and pyarrow give such names to columns that have none.
var numberedName = regexp.MustCompile(`^((V|X|_c|f|[Cc]olumn_?)?\d+)?$`)

// checkUnknownColumns decides whether three columns with none of the usual names can be taken for the
// source, the target and the weight. They can if they have no names, or if the third can be no id.
func checkUnknownColumns(header []string, kinds []ColumnKind, columns [3]int) error {
	hasNames := slices.ContainsFunc(columns[:], func(position int) bool { return !numberedName.MatchString(header[position]) })
	source, target, third := kinds[columns[0]], kinds[columns[1]], kinds[columns[2]]
	if !hasNames || source != RealColumn && target != RealColumn && third == RealColumn || source == TextColumn && target == TextColumn && third == IntegerColumn {
		return nil
	}
	return fault.Value("the names %.40q do not say which are the source and the target; choose them, and any weight, with {Columns}", header)
}

var rowLabel = regexp.MustCompile(`^(|Unnamed: \d+(\.\d+)?|__index_level_\d+__|__null_dask_index__)$`)

// isRowLabel holds for the names under which pandas, Dask and R write their row numbers.
func isRowLabel(name string) bool { return rowLabel.MatchString(name) }

func findColumns(header []string, wanted []Column) ([]int, error) {
	var positions []int
	for _, column := range wanted {
		position := column.Position
		if column.Name != "" {
			if position = slices.Index(header, column.Name); position < 0 {
				position = slices.IndexFunc(header, func(name string) bool { return strings.EqualFold(name, column.Name) })
			}
			if position < 0 {
				return nil, fault.Value("there is no column %q among %.40q", column.Name, header)
			} else if slices.Contains(header[position+1:], header[position]) {
				return nil, fault.Value("two columns are named %q; give {Columns} the index of one", column.Name)
			}
		}
		if position < 0 || position >= len(header) {
			return nil, fault.Value("{Columns} asks for column %d, but there are %d columns, counted from 0", position, len(header))
		} else if slices.Contains(positions, position) {
			return nil, fault.Value("{Columns} asks for column %d twice", position)
		}
		positions = append(positions, position)
	}
	return positions, nil
}
