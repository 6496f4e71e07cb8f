package graphio

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/trackgraph/trackgraph/gocore/internal/mem"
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
func (k *konectHeader) columns(wanted []Column, width int) []Column {
	if k == nil || wanted != nil || width != 4 {
		return wanted
	}
	if k.weights == "unweighted" {
		return []Column{{Position: 0}, {Position: 1}}
	}
	return []Column{{Position: 0}, {Position: 1}, {Position: 2}}
}

// apply checks the edges against the header. Both sides of a bipartite graph count from 1 in the
// file, so the right side's ids are moved up to follow the left side's.
func (k *konectHeader) apply(f *file, contents Contents) (_ Contents, undirected bool, err error) {
	undirected = k.shape != "asym"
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
	if k.left == 0 || !isNumbered || left > k.left || right > k.right {
		return contents, undirected, nil // The vertices are those that occur.
	}
	if err := f.checkVertexCount(k.counts, vertices); err != nil {
		return contents, false, err
	}
	for i := range source {
		source[i], target[i] = source[i]-1, target[i]-1
	}
	contents.VertexIDs = f.countFromOne(vertices)
	return contents, undirected, f.Call.Err()
}
