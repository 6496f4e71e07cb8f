package graphio

import (
	"cmp"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// Choice is Yes, No, or Detect to work the answer out from the file.
type Choice int

// The choices.
const (
	Detect Choice = iota
	Yes
	No
)

// Options say how to read a file, where that cannot be detected. The zero value detects everything.
type Options struct {
	// Format overrides the file's first line and its extension.
	Format Format
	// Directed by default is Yes, unless the file says that it is undirected or symmetric.
	Directed Choice
	// SkipLines is the number of lines to skip at the top of a text file.
	SkipLines int
	// Repeats and SortEdges are for Read, as in graph.EdgeOptions. DefaultRepeats keeps all edges of a
	// file that has ParallelEdges.
	Repeats   graph.Repeats
	SortEdges bool
	// MemoryMap makes Parse map the targets of a .bcsr file into memory instead of copying them.
	// Writing into that file before the contents are closed can crash the process.
	MemoryMap bool
	// Decimal is "." or ",".
	Decimal string

	// The rest apply to edge lists only.

	// Columns are those of the source, the target and, if there is a third, the weight.
	Columns []Column
	// Header says whether the first line that is not a comment names the columns.
	Header Choice
	// Separator is one character. A space stands for any run of spaces and tabs.
	Separator string
	// StringIDs says whether the vertex ids are strings and not integers.
	StringIDs Choice

	// Encoding names the encoding of any text file that is not UTF-8 and has no byte-order mark.
	Encoding string
}

func (o Options) check() error {
	switch formats := allFormats(); {
	case o.Format != "" && !slices.Contains(formats, o.Format):
		return fault.Value("{Format} is %q, but must be one of %q", o.Format, formats)
	case min(o.Directed, o.Header, o.StringIDs) < Detect || max(o.Directed, o.Header, o.StringIDs) > No:
		return fault.Value("Directed, Header and StringIDs must be Detect, Yes or No")
	}
	return cmp.Or(text.CheckOptions(o.Separator, o.Decimal, o.Encoding, o.SkipLines), checkColumnCount(o.Columns))
}

// unusedBy names an option that is set although the format has no use for it.
func (o Options) unusedBy(format Format) string {
	switch {
	case o.MemoryMap && format != BCSR:
		return "MemoryMap"
	case format == Graphalytics && o.StringIDs == Yes:
		return "StringIDs"
	case format == EdgeList || format == Graphalytics:
		return ""
	case o.Columns != nil:
		return "Columns"
	case o.Header != Detect:
		return "Header"
	case o.Separator != "":
		return "Separator"
	case o.StringIDs == Yes:
		return "StringIDs"
	case format.binary() && o.SkipLines != 0:
		return "SkipLines"
	case format.binary() && o.Decimal != "":
		return "Decimal"
	case format.binary() && o.Encoding != "":
		return "Encoding"
	}
	return ""
}
