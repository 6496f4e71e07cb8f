package graphio

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// Graphalytics describes a graph in lines such as "graph.NAME.directed = false".
var property = regexp.MustCompile(`(?m)^\s*graph\.\S*\.(directed|vertex-file|edge-file)\s*[=:]\s*(\S+)`)

// parseGraphalytics reads a .v file, a .e file and any .properties beside them. f may be any of them.
func (f *file) parseGraphalytics(options Options) (contents Contents, undirected bool, err error) {
	stem, extension := splitExtension(f.Path)
	if extension != ".v" && extension != ".properties" {
		extension = ".e"
	}
	files, stems := map[string]*file{extension: f}, map[string]string{".v": stem, ".e": stem}
	if path, found := findSibling(stem, ".properties"); found && extension != ".properties" {
		if files[".properties"], err = f.loadText(path, options); err != nil {
			return contents, false, err
		}
	}
	if settings := files[".properties"]; settings != nil {
		undirected = settings.readProperties(stems, settings == f)
	}
	for _, wanted := range []string{".v", ".e"} {
		path, found := findSibling(stems[wanted], wanted)
		if files[wanted] != nil || !found && wanted == ".v" && extension == ".e" && options.Format == "" {
			continue
		}
		if files[wanted], err = f.loadText(path, options); err != nil {
			return contents, false, err
		}
	}

	var listed Contents
	var declared *vertices
	if files[".v"] != nil {
		if listed, declared, err = files[".v"].parseVertices(); err != nil {
			return contents, false, err
		}
	}
	// The options describe the file of edges.
	if err := files[".e"].Skip(options.SkipLines); err != nil {
		return contents, false, err
	}
	contents, saysSo, err := files[".e"].parseEdgeList(options, declared)
	if declared != nil {
		contents.VertexIDs = listed.Source
	}
	return contents, undirected || saysSo, err
}

// readProperties reports whether the graph is undirected. With follow, it also sets the stems of the
// files that the properties name, which are sought in the same folder.
func (f *file) readProperties(stems map[string]string, follow bool) (undirected bool) {
	for _, match := range property.FindAllSubmatch(f.Data, -1) {
		if string(match[1]) == "directed" {
			undirected = bytes.EqualFold(match[2], []byte("false"))
		} else if follow {
			stem, extension := splitExtension(filepath.Join(filepath.Dir(f.Path), filepath.Base(string(match[2]))))
			stems[extension] = stem
		}
	}
	return undirected
}

func findSibling(stem, extension string) (path string, found bool) {
	for _, packing := range append([]string{""}, packedEndings...) {
		for _, ending := range []string{extension + packing, strings.ToUpper(extension + packing)} {
			if _, err := os.Stat(stem + ending); err == nil {
				return stem + ending, true
			}
		}
	}
	return stem + extension, false
}

// parseVertices reads one id from each line, and returns them ascending as the sources.
func (f *file) parseVertices() (Contents, *vertices, error) {
	t := &table{file: f, roles: []role{sourceRole}}
	for l := range f.Lines(0) {
		if text.HasCommentMark(l.Text) {
			continue
		} else if slices.ContainsFunc(l.Text, text.IsDigit) {
			t.ModelLine = f.LineNumber(l.Offset)
			break
		}
		t.Body = l.Next // A title or a header.
	}
	t.fixLayout()
	listed, err := t.parse()
	if err != nil {
		return listed, nil, err
	}
	ids := mem.Slice[int64](mem.Array(listed.Source))
	f.Call.CheckLength("the list of vertices", mem.Array(listed.Source))
	prim.Sort(f.Call, ids)
	for i := 1; i < len(ids) && !f.Call.Interrupted(i); i++ {
		if ids[i] == ids[i-1] {
			return listed, nil, t.failRepeated(ids[i])
		}
	}
	declared := &vertices{count: int64(len(ids)), description: "those of " + f.Path}
	if len(ids) > 0 {
		if declared.first = ids[0]; ids[len(ids)-1]-ids[0] != declared.count-1 {
			declared.sparse = ids
		}
	}
	return listed, declared, f.Call.Err()
}

// failRepeated parses the ids again, since sorting has lost their lines.
func (t *table) failRepeated(id int64) error {
	listed, err := t.parse()
	if err != nil {
		return err
	}
	ids := mem.Slice[int64](mem.Array(listed.Source))
	first := slices.Index(ids, id)
	second := first + 1 + slices.Index(ids[first+1:], id)
	return t.FailAt(t.offsetOfRow(second), "the vertex %d is already in line %d", id, t.LineNumber(t.offsetOfRow(first)))
}
