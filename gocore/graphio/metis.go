package graphio

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// metisLayout says what a vertex's line holds: so many numbers about the vertex itself, and then
// each neighbour, with the edge's weight if there are any.
type metisLayout struct {
	header          text.Line
	vertices, edges int64
	ownNumbers      int
	weighted        bool
}

// hasShapeOfMETIS tells METIS from the edge lists that people also call .graph. The lines of an edge
// list are all equally long, and the first does not count the others. In METIS an empty line counts
// too, as a vertex without neighbours.
func (f *file) hasShapeOfMETIS() bool {
	var first [][]byte
	var filled, empty int64
	for at := f.Start; at < len(f.Data) && !f.Call.Interrupted(int(filled+empty)); {
		l := text.LineAt(f.Data, at)
		at = l.Next
		switch fields := bytes.Fields(l.Text); {
		case text.HasCommentMark(l.Text):
		case len(fields) == 0:
			empty += int64(engine.One(first != nil))
		case first == nil:
			if first = fields; len(first) < 2 || !text.IsNumber(first[0]) || !text.IsNumber(first[1]) {
				return false
			}
		case len(fields) != len(first):
			return true
		default:
			filled++
		}
	}
	if first == nil {
		return false
	}
	vertices, _ := text.ParseInteger(first[0])
	if vertices <= filled {
		return vertices == filled
	}
	// Editors drop empty lines at the end, and edge lists have some too, so only parsing can tell.
	_, _, err := f.parseMETIS(Options{})
	return err == nil || vertices == filled+empty && !bytes.HasSuffix(bytes.TrimRight(f.Data, " \t"), []byte("\n\n"))
}

// parseMETIS reads a line "n m [layout]", and then a line of neighbours for each vertex from 1 to n.
// Each edge is listed at both its ends. The weights of vertices are passed over.
func (f *file) parseMETIS(options Options) (contents Contents, undirected bool, err error) {
	layout, err := f.parseMETISHeader()
	if err != nil {
		return contents, true, err
	}
	// An entry takes two bytes at least, which bounds the memory whatever the header claims.
	room := int(min(2*layout.edges, int64(len(f.Data))))
	arcs := metisArcs{file: f, layout: layout, bothWays: options.Directed == Yes}
	columns := [...]mem.Array{f.Call.NewHost(mem.Int64, room), f.Call.NewHost(mem.Int64, room), {}}
	if layout.weighted {
		columns[weightRole] = f.Call.NewHost(mem.Int64, room)
	}
	for r, column := range columns {
		arcs.columns[r] = mem.Slice[int64](column)
	}
	if err := arcs.readAll(); err != nil {
		return contents, true, err
	}
	if arcs.floats {
		columns[weightRole] = columns[weightRole].As(mem.Float64)
	}
	kept := func(r role) array.Array { return array.Array(f.Call.Shrink(columns[r], arcs.kept)) }
	contents = Contents{Source: kept(sourceRole), Target: kept(targetRole), Weights: kept(weightRole)}
	contents.VertexIDs = f.countFromOne(layout.vertices)
	return contents, true, f.Call.Err()
}

func (f *file) parseMETISHeader() (metisLayout, error) {
	for l := range f.Lines(f.Start) {
		if text.HasCommentMark(l.Text) {
			continue
		}
		counts, err := f.parseCounts(l, text.Words(l.Text))
		if err != nil {
			return metisLayout{}, err
		}
		// The layout's digits stand for vertex sizes, vertex weights and edge weights.
		counts = append(counts, []int64{0, 1}[min(max(len(counts)-2, 0), 2):]...)
		if len(counts) != 4 || !slices.Contains([]int64{0, 1, 10, 11, 100, 101, 110, 111}, counts[2]) || counts[3] > text.LongestLine {
			return metisLayout{}, f.FailAt(l.Offset, `%s is not a METIS header, "VERTICES EDGES [LAYOUT]"; for an edge list, pass {Format: "edges"}`, text.Show(l.Text))
		}
		own := counts[2]/100 + counts[2]/10%10*max(counts[3], 1)
		return metisLayout{l, counts[0], min(counts[1], 1<<61), int(own), counts[2]%10 == 1}, f.checkVertexCount(l, counts[0])
	}
	return metisLayout{}, f.FailAt(len(f.Data), "the file ends before a METIS header")
}

// metisArcs collects the entries of the vertices' lines.
type metisArcs struct {
	*file
	layout   metisLayout
	bothWays bool

	columns [weightRole + 1][]int64
	floats  bool
	kept    int
	listed  int64 // the entries, with a loop counted twice
	// Each entry adds a hash of its edge at one end and takes it off at the other, which leaves 0 if
	// both ends agree on every edge.
	imbalance uint64
}

func (a *metisArcs) readAll() error {
	vertex := int64(0)
	for at := a.layout.header.Next; at < len(a.Data) && !a.Call.Interrupted(int(vertex)); {
		l := text.LineAt(a.Data, at)
		if at = l.Next; text.HasCommentMark(l.Text) || vertex == a.layout.vertices && text.IsEmpty(l.Text) {
			continue
		}
		if vertex == a.layout.vertices {
			return a.FailAt(l.Offset, `the METIS header announces only %d vertices; for an edge list, pass {Format: "edges"}`, vertex)
		}
		if err := a.readLine(l, vertex); err != nil {
			return err
		}
		vertex++
	}
	switch header := a.layout.header.Offset; {
	case a.Call.Err() != nil:
		return a.Call.Err()
	case a.listed != 2*a.layout.edges:
		return a.FailAt(header, `the METIS header announces %d edges, each listed at both ends, but there are %d entries; `+
			`for an edge list, pass {Format: "edges"}`, a.layout.edges, a.listed)
	case a.imbalance != 0:
		return a.FailAt(header, `METIS lists each edge at both its ends, but this file does not; for an edge list, pass {Format: "edges"}`)
	}
	return nil
}

func (a *metisArcs) readLine(l text.Line, vertex int64) error {
	fields, step := bytes.Fields(l.Text), 1+engine.One(a.layout.weighted)
	if len(fields) < a.layout.ownNumbers || (len(fields)-a.layout.ownNumbers)%step != 0 {
		return a.FailAt(l.Offset, "%s does not fit the layout of the METIS header", text.Show(l.Text))
	}
	for entry := range slices.Chunk(fields[a.layout.ownNumbers:], step) {
		id, err := text.ParseInteger(entry[0])
		if err != nil || id < 1 || id > a.layout.vertices {
			return a.FailAt(l.Offset, `%s is not among the METIS vertices 1 to %d; for an edge list, pass {Format: "edges"}`, text.Show(entry[0]), a.layout.vertices)
		}
		var w weight
		if a.layout.weighted {
			if w, err = parseWeight(entry[1]); err != nil || bytes.ContainsRune(entry[1], ',') {
				return a.FailAt(l.Offset, "the weight %s %v", text.Show(entry[1]), text.ErrNotNumber)
			}
		}
		a.add(vertex, id-1, w)
	}
	return nil
}

func (a *metisArcs) add(from, to int64, w weight) {
	hash := (uint64(min(from, to))<<32 | uint64(max(from, to))) * 0x9E3779B97F4A7C15
	hash = (hash ^ hash>>29 ^ uint64(w.asFloat().bits)) * 0xBF58476D1CE4E5B9
	a.imbalance += (hash ^ hash>>32) * uint64(cmp.Compare(from, to))
	a.listed += 1 + int64(engine.One(from == to))
	// Entries beyond those announced are only counted, for the error.
	if from > to && !a.bothWays || a.kept == len(a.columns[sourceRole]) {
		return
	}
	a.columns[sourceRole][a.kept], a.columns[targetRole][a.kept] = from, to
	if a.layout.weighted {
		a.floats = storeWeight(a.columns[weightRole], a.kept, w, a.floats)
	}
	a.kept++
}
