package graphio

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// binaryByContents returns the one binary format in which the data is a valid graph, if there is one.
// Text has no zero byte so near its beginning, unless it is UTF-16, whose size would fit no header.
func (f *file) binaryByContents() (found Format) {
	if bytes.IndexByte(f.Data[:min(len(f.Data), 16)], 0) < 0 {
		return ""
	}
	fitting := slices.DeleteFunc([]Format{BCSR, BWCSR, BCSC}, func(format Format) bool { return widthOfCounts(format, f.Data) == 0 })
	if len(fitting) == 1 {
		return fitting[0]
	}
	for _, format := range fitting {
		contents, err := f.parseBinary(format)
		if err == nil && found != "" && contents.Target.Len() > 0 {
			return ""
		} else if err == nil && found == "" {
			found = format
		}
	}
	return found
}

var (
	// An LGL file has a line "# vertex" above each list of neighbours, which may have weights.
	lglOpening = regexp.MustCompile(`^(# \S+\r?\n)+([^#\s]\S*( [-+.\deE]+)?\r?\n)+# \S+\r?\n`)
	lglSign    = regexp.MustCompile(`(?m)^([^#\s]+|[^#\s\d]\S* \S+|[^#\s]+ \S*\.\S*|# \d+)\r?$`)
	gdfOpening = regexp.MustCompile(`(?i)^\s*nodedef>`)
)

// refuseLookalikes names the graph formats that we do not read, and whose lines would pass for edges.
func (f *file) refuseLookalikes() error {
	_, extension := splitExtension(f.Path)
	opening, name := f.Data[f.Start:min(len(f.Data), f.Start+4096)], ""
	switch {
	case extension == ".lgl" || lglSign.Match(lglOpening.Find(opening)):
		name = "LGL"
	case extension == ".tgf" || f.hasShapeOfTGF():
		name = "TGF"
	case extension == ".gdf" || gdfOpening.Match(opening):
		name = "GDF"
	case extension == ".sif":
		name = "Cytoscape's SIF"
	case extension == ".adjlist":
		name = "an adjacency list"
	default:
		return nil
	}
	return f.Fail(`this is %s, which is not read; export it as an edge list, or if it is one, pass {Format: "edges"}`, name)
}

// hasShapeOfTGF reports whether a line with a lone # has a line for each vertex above it, and below
// it an edge between two of those.
func (f *file) hasShapeOfTGF() bool {
	mark := f.Start + bytes.IndexByte(f.Data[f.Start:], '#')
	if mark <= f.Start || f.Data[mark-1] != '\n' || len(text.Trim(text.LineAt(f.Data, mark).Text)) > 1 {
		return false
	}
	listed := map[string]bool{}
	for l := range f.Lines(f.Start) {
		switch fields := bytes.Fields(l.Text); {
		case l.Offset > mark:
			return len(fields) >= 2 && listed[string(fields[0])] && listed[string(fields[1])]
		case len(fields) == 0 || listed[string(fields[0])]:
			return false
		default:
			listed[text.View(fields[0])] = true
		}
	}
	return false
}

// announcedFormat returns the format that the first lines show, or else the one presumed.
func (f *file) announcedFormat(presumed Format) Format {
	const mostBytesOfComments = 1 << 16
	for l := range f.Lines(f.Start) {
		fields := text.Words(bytes.ToLower(l.Text))
		switch isProblem := len(fields) == 4 && string(fields[0]) == "p" && text.IsNumber(fields[2]) && text.IsNumber(fields[3]); {
		case isBanner(l.Text):
			return MatrixMarket
		case len(fields) == 4 && string(fields[0]) == "p" && string(fields[1]) == "sp":
			return DIMACS
		case isProblem && slices.Contains([]string{"edge", "edges", "col", "max", "min"}, string(fields[1])):
			return DIMACS // Its reader says that this kind of problem is not read.
		case isDIMACSComment(l.Text) && l.Offset <= f.Start+mostBytesOfComments:
			continue
		}
		break
	}
	if _, extension := splitExtension(f.Path); presumed == METIS && extension != ".metis" && !f.hasShapeOfMETIS() {
		return EdgeList
	}
	return presumed
}
