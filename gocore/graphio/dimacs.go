package graphio

import (
	"bytes"

	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

func isDIMACSComment(line []byte) bool {
	line = text.Trim(line)
	return len(line) > 0 && line[0]|0x20 == 'c' || text.HasCommentMark(line)
}

// parseDIMACS reads the format of the ninth challenge: "p sp n m", then m lines "a from to weight".
func (f *file) parseDIMACS(options Options) (contents Contents, undirected bool, err error) {
	for l := range f.Lines(f.Start) {
		fields := text.Words(bytes.ToLower(l.Text))
		switch {
		case isDIMACSComment(l.Text) || len(fields) == 0:
			continue
		case text.IsNumber(fields[0]) || len(fields) > 1 && string(fields[0]) == "a" && text.IsNumber(fields[1]):
			return contents, false, f.FailAt(l.Offset, `an edge comes before the line "p sp VERTICES ARCS"; for an edge list, pass {Format: "edges"}`)
		case string(fields[0]) != "p":
			continue // A title.
		case len(fields) != 4 || string(fields[1]) != "sp":
			return contents, false, f.FailAt(l.Offset, `%s should read "p sp VERTICES ARCS", since other DIMACS problems are not read`, text.Show(l.Text))
		}
		counts, err := f.parseCounts(l, fields[2:])
		if err != nil {
			return contents, false, err
		}
		t := &table{
			file: f, Dialect: text.Dialect{ModelLine: f.LineNumber(l.Offset)}, roles: []role{tagRole, sourceRole, targetRole, weightRole},
			decimal: options.Decimal, isDIMACS: true,
		}
		contents, err = t.parseNumbered(l, counts[0], counts[1])
		return contents, false, err
	}
	return contents, false, f.FailAt(len(f.Data), `the file ends before the line "p sp VERTICES ARCS"`)
}
