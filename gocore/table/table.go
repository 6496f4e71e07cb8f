// Package table reads CSV files and other delimited text, including files with titles, comments,
// decimal commas or a byte-order mark.
//
// It guesses a file's dialect as graphio does. A Splitter cuts the text into cells, and Numbers
// reads a column of cells. Neither needs the whole file in memory.
package table

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/transform"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// Options say how to read a file, where that cannot be detected. The zero value detects everything.
type Options struct {
	// Expected lists names that the header may have. They distinguish the header from a title above it.
	// Letter case, spaces, hyphens and underscores are ignored.
	Expected []string
	// Separator is one character. A space stands for any run of spaces and tabs.
	Separator string
	// Encoding names the encoding of a file that is not UTF-8 and has no byte-order mark.
	Encoding string
	// SkipLines is the number of lines to skip at the top.
	SkipLines int
	// Ragged makes each whole line one cell, for files whose lines are lists of any length. Such a file
	// has no header.
	Ragged bool
}

// Cells is a list of strings, laid out as in Arrow: cell i is Text[Offsets[i]:Offsets[i+1]].
type Cells struct {
	Offsets []int64
	Text    []uint8
}

// Len returns the number of cells.
func (c Cells) Len() int { return max(len(c.Offsets)-1, 0) }

func (c Cells) at(i int) []byte { return c.Text[c.Offsets[i]:c.Offsets[i+1]] }

// Rows is a run of a table's rows.
type Rows struct {
	// Cells holds Width cells for each row, one row after the other.
	Cells Cells
	Width int
	// Lines holds each row's line in the file, counted from 1.
	Lines []int64
	// Names is nil if there is no header. A column of row labels has the name "".
	Names []string
	// DecimalComma says that some number in the file clearly has a decimal comma.
	DecimalComma bool
	// Replaced says that decoding has put U+FFFD in the place of bytes that were not text.
	Replaced bool
}

// Splitter cuts one file into cells, as its bytes arrive. It belongs to one goroutine at a time.
type Splitter struct {
	name    string
	options Options
	decoder *transform.Writer
	pending bytes.Buffer // the decoded text that has not been split yet
	dialect *text.Dialect

	linesDone int
	replaced  bool
}

// NewSplitter returns a splitter for a file. The name is used only in errors.
func NewSplitter(name string, options Options) (*Splitter, error) {
	if err := text.CheckOptions(options.Separator, "", options.Encoding, options.SkipLines); err != nil {
		return nil, err
	}
	decoder, err := text.Decoder(options.Encoding)
	s := &Splitter{name: name, options: options}
	s.decoder = transform.NewWriter(&s.pending, decoder)
	return s, err
}

// Close drops any text that has not been split.
func (s *Splitter) Close() { s.pending = bytes.Buffer{} }

// Split takes the file's next bytes, and returns the rows that they complete. The dialect is guessed
// from the first call's bytes, which should be a megabyte or the whole file.
func (s *Splitter) Split(ctx context.Context, dev *device.Device, data []byte, isLast bool) (Rows, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (Rows, error) {
		const bytesHeldForOne = 12 // the text, its cells, and an offset for every other byte
		c.Afford(bytesHeldForOne * (len(data) + s.pending.Len()))
		f, err := s.wholeLines(c, data, isLast)
		if err != nil {
			return Rows{}, err
		}
		if s.dialect == nil {
			if s.dialect, err = s.guess(f); err != nil {
				return Rows{}, err
			}
			f.Start = s.dialect.Body
		}
		rows, lines, err := s.split(f)
		s.linesDone = lines
		return rows, err
	})
}

// wholeLines decodes the bytes, and keeps an unfinished last line for the next call.
func (s *Splitter) wholeLines(c *engine.Call, data []byte, isLast bool) (*text.File, error) {
	if _, err := s.decoder.Write(data); err != nil {
		return nil, err
	}
	if isLast {
		c.Fail(s.decoder.Close())
	}
	decoded := s.pending.Bytes()
	s.replaced = s.replaced || text.WasReplaced(data, decoded[max(0, len(decoded)-3*len(data)):])
	length := len(decoded)
	if !isLast {
		// A carriage return at the very end may be half of a line end.
		length = bytes.LastIndexAny(bytes.TrimRight(decoded, "\r"), "\r\n") + 1
	}
	f := &text.File{Call: c, Path: s.name, Data: s.pending.Next(length), LinesBefore: s.linesDone, Replaced: s.replaced}
	if f.MendLineEnds(); s.pending.Len() > text.LongestLine {
		return nil, f.FailAt(len(f.Data), "the line is longer than a megabyte")
	}
	return f, c.Err()
}

func (s *Splitter) guess(f *text.File) (*text.Dialect, error) {
	if err := f.RefuseOtherFormats(); err != nil {
		return nil, err
	}
	if f.FindBinary() >= 0 {
		return nil, f.Fail("this is not text, Parquet or Arrow IPC; for UTF-16 without a byte-order mark, name the encoding")
	}
	if err := f.Skip(s.options.SkipLines); err != nil || s.options.Ragged {
		return &text.Dialect{Width: 1, Separator: '\n', Body: f.Start}, err
	}
	sample, err := text.Guess(f, text.Hints{Separator: s.options.Separator, TextIDs: text.No, Expects: s.expects})
	if err != nil {
		return nil, err
	}
	return &sample.Dialect, nil
}

// expects holds for two of the expected names, or for one among nothing but single words.
func (s *Splitter) expects(names []string) bool {
	known := 0
	for _, name := range names {
		if text.IsNumber([]byte(name)) {
			return false
		}
		if slices.ContainsFunc(s.options.Expected, func(expected string) bool { return plain(expected) == plain(name) }) {
			known++
		}
	}
	return known >= 2 || known == 1 && !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, " ") })
}

// plain returns what hit_id, Hit ID and hitId have in common.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
