package graphio

import (
	"path/filepath"
	"slices"
	"strings"
)

// Format names a kind of file.
type Format string

// The formats. EdgeList includes the files of SNAP, KONECT, Gephi and NetworkX. Graphalytics is an
// edge list with a .v file of vertices beside it.
const (
	EdgeList     Format = "edges"
	Graphalytics Format = "graphalytics"
	MatrixMarket Format = "mtx"
	DIMACS       Format = "dimacs"
	METIS        Format = "metis"
	BCSR         Format = "bcsr"
	BWCSR        Format = "bwcsr"
	BCSC         Format = "bcsc"
)

// A reader parses the files of one format. It also reports whether the file says that its graph is
// undirected.
type reader struct {
	format     Format
	extensions []string
	parse      func(*file, Options) (contents Contents, undirected bool, err error)
}

// readers lists every format. docs/dev/new-format.md shows how to add one.
var readers = []reader{
	{EdgeList, nil, func(f *file, options Options) (Contents, bool, error) { return f.parseEdgeList(options, nil) }},
	{Graphalytics, []string{".v", ".e", ".properties"}, (*file).parseGraphalytics},
	{MatrixMarket, []string{".mtx", ".mm"}, (*file).parseMatrixMarket},
	{DIMACS, []string{".gr"}, (*file).parseDIMACS},
	{METIS, []string{".graph", ".metis"}, (*file).parseMETIS},
	binaryReader(BCSR),
	binaryReader(BWCSR),
	binaryReader(BCSC),
}

func allFormats() (formats []Format) {
	for _, r := range readers {
		formats = append(formats, r.format)
	}
	return formats
}

func (f Format) reader() reader { return readers[slices.Index(allFormats(), f)] }

func (f Format) binary() bool { return f == BCSR || f == BWCSR || f == BCSC }

// formatOf returns the format that a path's extension stands for.
func formatOf(path string) Format {
	_, extension := splitExtension(path)
	for _, r := range readers {
		if slices.Contains(r.extensions, extension) {
			return r.format
		}
	}
	return EdgeList
}

// packedEndings are the endings of compressed files.
var packedEndings = []string{".gz", ".bz2", ".zst"}

// splitExtension looks past the ending of a compression, and returns the extension in lower case.
func splitExtension(path string) (stem, extension string) {
	if ending := filepath.Ext(path); slices.Contains(packedEndings, strings.ToLower(ending)) {
		path = strings.TrimSuffix(path, ending)
	}
	extension = filepath.Ext(path)
	return strings.TrimSuffix(path, extension), strings.ToLower(extension)
}
