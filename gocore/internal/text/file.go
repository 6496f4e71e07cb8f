// Package text detects the dialect of delimited text (its separator, header, titles and comments),
// and parses its fields. Every reader of tables and of graph files goes through it, so they share
// one guess of a file's dialect and one rule for numbers.
package text

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

const (
	// LongestLine bounds the time and memory that one line can take.
	LongestLine = 1 << 20
	// pieceSize is the number of bytes that a thread takes at a time.
	pieceSize = 1 << 18
)

// File is a file's text, or a run of its lines, during one call.
type File struct {
	Call *engine.Call
	Path string
	Data []byte
	// Start is where reading begins, after any skipped lines.
	Start int
	// LinesBefore counts the lines of the file that come before Data.
	LinesBefore int
	// Replaced says that decoding has put U+FFFD in the place of bytes that were not text.
	Replaced bool
}

// Line is a line of text without its end. Offset and Next are where it and the next one begin.
type Line struct {
	Text         []byte
	Offset, Next int
}

// Fail returns an error that names the file.
func (f *File) Fail(format string, args ...any) error {
	return fault.Value("%s: %v", f.Path, fault.Value(format, args...))
}

// FailAt returns an error that names the file, and the line that holds a byte.
func (f *File) FailAt(offset int, format string, args ...any) error {
	return fault.Value("%s, line %d: %v", f.Path, f.LineNumber(offset), fault.Value(format, args...))
}

// LineNumber returns the number, from 1, of the line that holds a byte.
func (f *File) LineNumber(offset int) int {
	return f.LinesBefore + 1 + bytes.Count(f.Data[:offset], []byte{'\n'})
}

// Skip moves Start past the first lines.
func (f *File) Skip(lines int) error {
	f.Start = 0
	for skipped := 0; skipped < lines && !f.Call.Interrupted(skipped); skipped++ {
		if f.Start == len(f.Data) {
			return f.Fail("{SkipLines} is %d, but there are only %d lines", lines, skipped)
		}
		f.Start = LineAt(f.Data, f.Start).Next
	}
	return f.Call.Err()
}

// LineAt returns the rest of the line that holds a byte.
func LineAt(data []byte, offset int) Line {
	text, next := data[offset:], len(data)
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		text, next = text[:end], offset+end+1
	}
	return Line{bytes.TrimRight(text, "\r"), offset, next}
}

// Lines yields the lines that are not empty, from an offset on. The call fails at one that is too long.
func (f *File) Lines(offset int) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for step := 0; offset < len(f.Data) && !f.Call.Interrupted(step); step++ {
			l := LineAt(f.Data, offset)
			if len(l.Text) > LongestLine {
				f.Call.Fail(f.FailAt(offset, "%v", errLongLine))
				return
			}
			if !IsEmpty(l.Text) && !yield(l) {
				return
			}
			offset = l.Next
		}
	}
}

// Piece is a run of whole lines that one thread parses, from the byte First up to Limit.
type Piece struct{ First, Limit int }

// Pieces divides the text from an offset on.
func (f *File) Pieces(first int) (pieces []Piece) {
	for first < len(f.Data) && f.Call.Err() == nil {
		limit := LineAt(f.Data, min(first+pieceSize, len(f.Data))).Next
		pieces, first = append(pieces, Piece{first, limit}), limit
	}
	return pieces
}

// Show quotes text for an error.
func Show(text []byte) string {
	const most = 40
	if len(text) > most {
		return fmt.Sprintf("%q...", text[:most])
	}
	return fmt.Sprintf("%q", text)
}
