package text

import (
	"fmt"
	"regexp"
)

// graphFormats are those that NetworkX reads and we do not, by what their first lines look like. The
// first that matches counts.
var graphFormats = []struct {
	name, reader, arguments string
	opening                 *regexp.Regexp
}{
	{"GraphML", "read_graphml", "", regexp.MustCompile(`(?s)^\s*(<[?!].*)?<graphml\b`)},
	{"GEXF", "read_gexf", "", regexp.MustCompile(`(?s)^\s*(<[?!].*)?<gexf\b`)},
	{"GML", "read_gml", "", regexp.MustCompile(gmlOpening + `(?s:.*?)\bnode\s*\[[^\[\]]*\blabel\s`)},
	{"GML", "read_gml", `, label="id"`, regexp.MustCompile(gmlOpening)},
	{"Pajek", "read_pajek", "", regexp.MustCompile(`(?i)^(\s*(%|\*network\b).*\n)*\s*\*vertices\s+\d`)},
	{"DOT", "nx_pydot.read_dot", "", regexp.MustCompile(`^(\s*(//|#|/\*).*\n)*\s*(strict\s+)?(di)?graph\b[^\n,;]*\s*\{`)},
	{adjacencyList, "read_multiline_adjlist", asDirected, regexp.MustCompile(adjacencyOpening + `(?s:.*)\n\S+ \{`)},
	{adjacencyList, "read_adjlist", asDirected, regexp.MustCompile(adjacencyOpening)},
	{"LEDA", "read_leda", "", regexp.MustCompile(`^(\s*#.*\n)*\s*LEDA\.GRAPH`)},
}

const (
	gmlOpening       = `^(\s*(#|Creator\b|Version\b).*\n)*\s*graph\s*\[\s`
	adjacencyOpening = `^#.*\n# GMT \w{3} \w{3} .*\n#`
	// An adjacency list does not say whether it is directed, and NetworkX would drop the directions.
	adjacencyList = "an adjacency list (leave out the Di below if it is undirected)"
	asDirected    = ", create_using=networkx.MultiDiGraph"
)

var (
	markup = regexp.MustCompile(`^\s*(<\?xml|<!(?i:doctype)|<html)`)
	json   = regexp.MustCompile(`^\s*(\{\s*"[^"]*"\s*:|\[\s*[\[{])`)
)

// containers are binary files, by the bytes that they have at an offset.
var containers = []struct {
	offset      int
	magic, what string
}{
	{0, "PK\x03\x04", "a ZIP archive or a spreadsheet; unpack it, or save it as CSV"},
	{257, "ustar", "a tar archive; unpack it, and read the file within"},
	{0, "7z\xbc\xaf", "a 7z archive; unpack it, and read the file within"},
	{0, "\xfd7zXZ", "compressed with xz; unpack it, or use gzip, bzip2 or zstd"},
	{0, "\x89HDF", "an HDF5 file; read it with h5py, and pass the arrays"},
	{0, "\x93NUMPY", "a NumPy file; read it with numpy.load, and pass the arrays"},
	{0, "root\x00", "a ROOT file; read it with uproot, and pass the arrays"},
}

// RefuseOtherFormats names a format that is not delimited text, and that could pass for it.
func (f *File) RefuseOtherFormats() error {
	opening := f.Data[:min(len(f.Data), 4096)]
	for _, c := range containers {
		if rest := opening[min(c.offset, len(opening)):]; len(rest) >= len(c.magic) && View(rest[:len(c.magic)]) == c.magic && f.FindBinary() >= 0 {
			return f.Fail("this is %s", c.what)
		}
	}
	for _, format := range graphFormats {
		if format.opening.Match(opening) {
			lines := fmt.Sprintf("    g = networkx.%s(%q%s)\n    graph = trackgraph.Graph.from_networkx(g)", format.reader, f.Path, format.arguments)
			return f.Fail("this is %s, which NetworkX can bring here:\n%s", format.name, lines)
		}
	}
	switch {
	case markup.Match(opening):
		return f.Fail("this is XML or a web page, and not a table")
	case json.Match(opening):
		return f.Fail("this is JSON; read it with pandas.read_json or networkx.node_link_graph, and pass the result")
	}
	return nil
}
