package graphio

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// konectHeader is what the first comments of a KONECT file say: "% sym posweighted", and then
// perhaps "% EDGES ROWS COLUMNS".
type konectHeader struct {
	shape, weights     string // the shape is sym, asym or bip
	counts             text.Line
	edges, left, right int64 // all 0 without the second line
}

var (
	konectKind   = regexp.MustCompile(`^%\s*(sym|asym|bip)\s+(\w+)[\s,;]*$`)
	konectCounts = regexp.MustCompile(`^%\s*(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})[\s,;]*$`)
)

// konectHeaderOf returns nil for any other edge list.
func konectHeaderOf(comments []text.Line) *konectHeader {
	first := slices.IndexFunc(comments, func(l text.Line) bool { return konectKind.Match(text.Trim(l.Text)) })
	if first < 0 {
		return nil
	}
	kind := konectKind.FindSubmatch(text.Trim(comments[first].Text))
	k := &konectHeader{shape: string(kind[1]), weights: string(kind[2]), counts: comments[first]}
	if first+1 < len(comments) {
		if counts := konectCounts.FindSubmatch(text.Trim(comments[first+1].Text)); counts != nil {
			k.counts = comments[first+1]
			for i, count := range []*int64{&k.edges, &k.left, &k.right} {
				*count, _ = strconv.ParseInt(string(counts[i+1]), 10, 64) // The pattern admits only digits.
			}
		}
	}
	return k
}

// columns leaves out KONECT's fourth column, which is a time. Beside it, an unweighted file has ones.
func (k *konectHeader) columns(f *file, wanted []Column, width int) ([]Column, error) {
	switch {
	case k != nil && k.weights == "dynamic" && wanted != nil:
		return nil, f.FailAt(k.counts.Offset, "{Columns} does not apply to a dynamic KONECT file, whose rows add and remove edges; "+
			"to read the rows as a plain edge list, pass {SkipLines: %d}", f.LineNumber(k.counts.Offset))
	case k == nil || wanted != nil || width != 4:
		return wanted, nil
	case k.weights == "unweighted":
		return []Column{{Position: 0}, {Position: 1}}, nil
	}
	return []Column{{Position: 0}, {Position: 1}, {Position: 2}}, nil
}

// apply checks the edges against the header. Both sides of a bipartite graph count from 1 in the
// file, so the right side's ids are moved up to follow the left side's.
func (k *konectHeader) apply(f *file, contents Contents) (_ Contents, undirected bool, err error) {
	undirected = k.shape != "asym"
	// These kinds of network have multiple edges, and "positive" is the one without weights.
	contents.ParallelEdges = k.weights == "positive" || strings.HasPrefix(k.weights, "multi")
	if found := int64(contents.Source.Len()); found < k.edges {
		return contents, false, f.FailAt(k.counts.Offset, "%d edges are announced, but the file ends after %d; "+
			"to read it as a plain edge list, pass {SkipLines: %d}", k.edges, found, f.LineNumber(k.counts.Offset))
	}
	source, target := mem.Slice[int64](mem.Array(contents.Source)), mem.Slice[int64](mem.Array(contents.Target))
	if len(source) == 0 {
		return contents, undirected, nil
	}
	isNumbered := contents.Names == nil && min(slices.Min(source), slices.Min(target)) >= 1
	left, right := max(k.left, slices.Max(source)), max(k.right, slices.Max(target))
	vertices := max(left, right)
	if k.shape == "bip" {
		if vertices = left + right; !isNumbered || vertices < 0 {
			return contents, false, f.FailAt(k.counts.Offset, "the ids on each side of a bipartite file must count from 1")
		}
		for i := range target {
			target[i] += left
		}
	}
	// Without counts that fit, the vertices are those that occur.
	if k.left != 0 && isNumbered && left <= k.left && right <= k.right {
		if err := f.checkVertexCount(k.counts, vertices); err != nil {
			return contents, false, err
		}
		for i := range source {
			source[i], target[i] = source[i]-1, target[i]-1
		}
		contents.VertexIDs = f.countFromOne(vertices)
	}
	if k.weights == "dynamic" && contents.Weights.Type() != array.Absent {
		contents, err = k.replay(f, contents, undirected)
	}
	return contents, undirected, cmp.Or(err, f.Call.Err())
}

// replay turns the rows of a dynamic network, in which +1 adds an edge and -1 removes it, into the edges
// that are left at the end. A vertex stays when its edges are removed.
func (k *konectHeader) replay(f *file, events Contents, undirected bool) (Contents, error) {
	c := f.Call
	ends, changes := [2][]int64{mem.Slice[int64](mem.Array(events.Source)), mem.Slice[int64](mem.Array(events.Target))}, c.Float64s(mem.Array(events.Weights))
	positions := [2][]int32{engine.Temporary[int32](c, len(changes)), engine.Temporary[int32](c, len(changes))}
	ids := prim.RankIDs(c, ends, positions)
	if events.Names == nil && events.VertexIDs.Type() == array.Absent {
		events.VertexIDs = array.Array(c.Copy(mem.Of(ids)))
		for i := range changes {
			ends[0][i], ends[1][i] = int64(positions[0][i]), int64(positions[1][i])
		}
	}
	pairs, balance := prim.NewNumbering(c, len(changes)), engine.Temporary[float64](c, len(changes))
	pairOf := func(i int) int32 {
		from, to := positions[0][i], positions[1][i]
		if undirected {
			from, to = min(from, to), max(from, to)
		}
		pair, _ := pairs.Add(int64(from)<<32 | int64(to))
		return pair
	}
	for i := 0; i < len(changes) && !c.Interrupted(i); i++ {
		if changes[i] != 1 && changes[i] != -1 {
			return events, f.FailAt(k.counts.Offset, "in a dynamic network each row adds an edge with +1 or removes it with -1, but row %d has %v", i+1, changes[i])
		}
		balance[pairOf(i)] += changes[i]
	}
	left := 0
	for i := 0; i < len(changes) && !c.Interrupted(i); i++ {
		if pair := pairOf(i); balance[pair] > 0 {
			ends[0][left], ends[1][left], balance[pair] = ends[0][i], ends[1][i], 0
			left++
		}
	}
	events.Source, events.Target = array.Array(mem.Array(events.Source).Sub(0, left)), array.Array(mem.Array(events.Target).Sub(0, left))
	events.Weights = array.Array{}
	return events, nil
}
