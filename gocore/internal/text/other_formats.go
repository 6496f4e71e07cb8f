package text

import (
	"regexp"
	"strconv"
	"strings"
)

// otherText lists text formats that are not tables, by their first lines. The first that matches counts.
var otherText = []struct {
	what    string
	opening *regexp.Regexp
}{
	{viaNetworkX("GraphML", "read_graphml(PATH)"), regexp.MustCompile(`(?s)^\s*(<[?!].*)?<graphml\b`)},
	{viaNetworkX("GEXF", "read_gexf(PATH)"), regexp.MustCompile(`(?s)^\s*(<[?!].*)?<gexf\b`)},
	{viaNetworkX("GML", "read_gml(PATH)"), regexp.MustCompile(gmlOpening + `(?s:.*?)\bnode\s*\[[^\[\]]*\blabel\s`)},
	{viaNetworkX("GML", `read_gml(PATH, label="id")`), regexp.MustCompile(gmlOpening)},
	{viaNetworkX("Pajek", "read_pajek(PATH)"), regexp.MustCompile(`(?i)^(\s*(%|\*network\b).*\n)*\s*\*vertices\s+\d`)},
	{viaNetworkX("DOT", "nx_pydot.read_dot(PATH)"), regexp.MustCompile(`^(\s*(//|#|/\*).*\n)*\s*(strict\s+)?(di)?graph\b[^\n,;]*\s*\{`)},
	{viaNetworkX(adjacencyList, "read_multiline_adjlist"+asDirected), regexp.MustCompile(adjacencyOpening + `(?s:.*)\n\S+ \{`)},
	{viaNetworkX(adjacencyList, "read_adjlist"+asDirected), regexp.MustCompile(adjacencyOpening)},
	{viaNetworkX("LEDA", "read_leda(PATH)"), regexp.MustCompile(`^(\s*#.*\n)*\s*LEDA\.GRAPH`)},
	{"XML or a web page, and not a table", regexp.MustCompile(`^\s*(<\?xml|<!(?i:doctype)|<html)`)},
	{"JSON; read it with pandas.read_json or networkx.node_link_graph, and pass the result", regexp.MustCompile(`^\s*(\{\s*"[^"]*"\s*:|\[\s*[\[{])`)},
}

const (
	gmlOpening       = `^(\s*(#|Creator\b|Version\b).*\n)*\s*graph\s*\[\s`
	adjacencyOpening = `^#.*\n# GMT \w{3} \w{3} .*\n#`
	// An adjacency list does not say whether it is directed, and NetworkX would drop the directions.
	adjacencyList = "an adjacency list (leave out the Di below if it is undirected)"
	asDirected    = "(PATH, create_using=networkx.MultiDiGraph)"
)

func viaNetworkX(name, call string) string {
	return name + ", which you can read through NetworkX:\n    g = networkx." + call + "\n    graph = trackgraph.Graph.from_networkx(g)"
}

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

// RefuseOtherFormats returns an error that names the file's format, if it is a known one that we do
// not read. Such a file could otherwise be misread as delimited text.
func (f *File) RefuseOtherFormats() error {
	opening := f.Data[:min(len(f.Data), 4096)]
	for _, c := range containers {
		if rest := opening[min(c.offset, len(opening)):]; len(rest) >= len(c.magic) && View(rest[:len(c.magic)]) == c.magic && f.FindBinary() >= 0 {
			return f.Fail("this is %s", c.what)
		}
	}
	for _, format := range otherText {
		if format.opening.Match(opening) {
			return f.Fail("this is %s", strings.Replace(format.what, "PATH", strconv.Quote(f.Path), 1))
		}
	}
	return nil
}
