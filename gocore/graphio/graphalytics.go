package graphio

import (
	"os"
	"slices"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// parseGraphalytics reads a .v file and a .e file, of which f may be either.
func (f *file) parseGraphalytics(options Options) (Contents, error) {
	stem, extension := splitExtension(f.path)
	otherExtension := ".v"
	if extension == ".v" {
		otherExtension = ".e"
	}
	path, found := findSibling(stem, otherExtension)
	if !found && extension == ".e" && options.Format == "" {
		if err := f.skip(options.SkipLines); err != nil {
			return Contents{}, err
		}
		return f.parseEdgeList(options, nil)
	}
	other, err := load(f.call, path, false)
	if err != nil {
		return Contents{}, err
	}
	vertexFile, edgeFile := other, f
	if extension == ".v" {
		vertexFile, edgeFile = f, other
	}
	if err := other.prepareText(); err != nil {
		return Contents{}, err
	}
	// The options describe the file of edges.
	if err := edgeFile.skip(options.SkipLines); err != nil {
		return Contents{}, err
	}
	listed, declared, err := vertexFile.parseVertices()
	if err != nil {
		return Contents{}, err
	}
	contents, err := edgeFile.parseEdgeList(options, declared)
	contents.VertexIDs = listed.Source
	return contents, err
}

func findSibling(stem, extension string) (path string, found bool) {
	for _, ending := range []string{extension, extension + ".gz", strings.ToUpper(extension)} {
		if _, err := os.Stat(stem + ending); err == nil {
			return stem + ending, true
		}
	}
	return stem + extension, false
}

// parseVertices reads one id from each line, and returns them ascending as the sources.
func (f *file) parseVertices() (Contents, *vertices, error) {
	t := &table{file: f, separator: blanks, roles: []role{sourceRole}, isComment: isComment}
	for l := range f.lines(0) {
		if t.model = l.offset; isComment(l.text) {
			continue
		} else if slices.ContainsFunc(l.text, isDigit) {
			break
		}
		t.body = l.next // A title or a header.
	}
	t.separator = t.fixedSeparator()
	listed, err := t.parse()
	if err != nil {
		return listed, nil, err
	}
	ids := mem.Slice[int64](mem.Array(listed.Source))
	f.call.CheckLength(f.path, mem.Array(listed.Source))
	sortInterruptibly(f.call, ids)
	for i := 1; i < len(ids) && !f.call.Interrupted(i); i++ {
		if ids[i] == ids[i-1] {
			return listed, nil, t.failRepeated(ids[i])
		}
	}
	declared := &vertices{count: int64(len(ids)), description: "those of " + f.path}
	if len(ids) > 0 {
		if declared.first = ids[0]; ids[len(ids)-1]-ids[0] != declared.count-1 {
			declared.sparse = ids
		}
	}
	return listed, declared, f.call.Err()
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
	return t.failAt(t.offsetOfRow(second), "the vertex %d is already in line %d", id, t.lineNumber(t.offsetOfRow(first)))
}
