package table

import (
	"bytes"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// part is what one thread makes of a piece of the text.
type part struct {
	text      []byte
	ends      []int32 // of the cells in text
	rowLines  []int32 // counted from the piece's first line
	lines     int
	err       error
	errOffset int
}

// split returns the rows from the file's Start on, and the number of the last line that it has read.
func (s *Splitter) split(f *text.File) (Rows, int, error) {
	pieces := f.Pieces(f.Start)
	parts := make([]part, len(pieces))
	f.Call.For(len(pieces), 1, func(_, i, _ int) { parts[i] = s.splitPiece(f.Data[:pieces[i].Limit], pieces[i].First) })
	if err := f.Call.Err(); err != nil {
		return Rows{}, 0, err
	}
	size, rowCount := 0, 0
	for _, p := range parts {
		if p.err != nil {
			return Rows{}, 0, f.FailAt(p.errOffset, "%v", p.err)
		}
		size, rowCount = size+len(p.text), rowCount+len(p.rowLines)
	}

	d, line := s.dialect, f.LineNumber(f.Start)
	rows := Rows{
		Cells: Cells{engine.Make[int64](f.Call, rowCount*d.Width+1)[:1], engine.Make[uint8](f.Call, size)[:0]},
		Width: d.Width, Lines: engine.Make[int64](f.Call, rowCount)[:0],
		Names: slices.Clone(d.Names), DecimalComma: d.DecimalComma, Replaced: s.replaced,
	}
	for _, p := range parts {
		for _, end := range p.ends {
			rows.Cells.Offsets = append(rows.Cells.Offsets, int64(len(rows.Cells.Text))+int64(end))
		}
		for _, rowLine := range p.rowLines {
			rows.Lines = append(rows.Lines, int64(line)+int64(rowLine))
		}
		rows.Cells.Text, line = append(rows.Cells.Text, p.text...), line+p.lines
	}
	return rows, line - 1, nil
}

func (s *Splitter) splitPiece(data []byte, first int) (p part) {
	rows := bytes.Count(data[first:], []byte{'\n'}) + 1
	cells := min(rows*s.dialect.Width, len(data)-first+1)
	p.text, p.ends, p.rowLines = make([]byte, 0, len(data)-first), make([]int32, 0, cells), make([]int32, 0, rows)
	var fields [][]byte
	for at := first; at < len(data); p.lines++ {
		l := text.LineAt(data, at)
		if !s.options.Ragged {
			fields, p.err = s.dialect.Row(fields[:0], l.Text)
		} else if fields = fields[:0]; !text.IsEmpty(l.Text) && !text.HasCommentMark(l.Text) {
			fields = append(fields, text.Trim(l.Text))
		}
		if p.err != nil {
			p.errOffset = at
			return p
		}
		for _, field := range fields {
			p.text = append(p.text, field...)
			p.ends = append(p.ends, int32(len(p.text)))
		}
		if at = l.Next; len(fields) > 0 {
			p.rowLines = append(p.rowLines, int32(p.lines))
		}
	}
	return p
}
