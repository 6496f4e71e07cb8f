package graphio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const (
	// blanks is the separator that stands for any run of spaces and tabs.
	blanks = ' '
	// probeSize is how much of a file is searched for its line ends and for binary data.
	probeSize = 1 << 16
	// longestLine bounds the time and memory that one line can take.
	longestLine = 1 << 20
)

var byteOrderMark = []byte("\ufeff")

// spreadsheetErrors look like comments, but stand where a value was lost.
var spreadsheetErrors = []string{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}

// line is a line of text without its end.
type line struct {
	text         []byte
	offset, next int
}

// prepareText makes the data UTF-8 with line feeds.
func (f *file) prepareText() error {
	if bytes.HasPrefix(f.data, []byte{0xff, 0xfe}) {
		f.decodeUTF16(binary.LittleEndian)
	} else if bytes.HasPrefix(f.data, []byte{0xfe, 0xff}) {
		f.decodeUTF16(binary.BigEndian)
	}
	f.data = bytes.TrimPrefix(f.data, byteOrderMark)
	probe := f.data[:min(len(f.data), probeSize)]
	if at := bytes.IndexByte(probe, 0); at >= 0 {
		return f.failAt(at, "this is not text, since it has a zero byte; for a binary graph, give its format")
	}
	if bytes.IndexByte(bytes.TrimRight(probe, "\n"), '\n') < 0 && bytes.IndexByte(bytes.TrimRight(probe, "\r\n"), '\r') >= 0 {
		f.call.For(len(f.data), readSize, func(_, first, limit int) {
			for i := first; i < limit; i++ {
				if f.data[i] == '\r' {
					f.data[i] = '\n'
				}
			}
		})
	}
	return f.call.Err()
}

// skip starts the text after some lines.
func (f *file) skip(skipLines int) error {
	f.start = 0
	for skipped := 0; skipped < skipLines && !f.call.Interrupted(skipped); skipped++ {
		if f.start == len(f.data) {
			return f.fail("skip_lines is %d, but there are only %d lines", skipLines, skipped)
		}
		f.start = lineAt(f.data, f.start).next
	}
	return f.call.Err()
}

func (f *file) decodeUTF16(order binary.ByteOrder) {
	// Two bytes become three at most.
	decoded := f.call.NewHost(mem.Uint8, len(f.data)/2*3).Bytes()[:0]
	rest := f.data
	for step := 0; len(rest) >= 2 && !f.call.Interrupted(step); step++ {
		r := rune(order.Uint16(rest))
		if rest = rest[2:]; utf16.IsSurrogate(r) && len(rest) >= 2 {
			r, rest = utf16.DecodeRune(r, rune(order.Uint16(rest))), rest[2:]
		}
		decoded = utf8.AppendRune(decoded, r)
	}
	if f.data = decoded; len(rest) == 1 {
		f.call.Fail(f.failAt(len(decoded), "the UTF-16 text ends within a character"))
	}
}

func lineAt(data []byte, offset int) line {
	text, next := data[offset:], len(data)
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		text, next = text[:end], offset+end+1
	}
	return line{bytes.TrimRight(text, "\r"), offset, next}
}

// lines yields the lines that are not empty, from an offset on. The call fails at one that is too long.
func (f *file) lines(offset int) iter.Seq[line] {
	return func(yield func(line) bool) {
		for step := 0; offset < len(f.data) && !f.call.Interrupted(step); step++ {
			l := lineAt(f.data, offset)
			if len(l.text) > longestLine {
				f.call.Fail(f.failAt(offset, "%v", errLongLine))
				return
			}
			if !isEmpty(l.text) && !yield(l) {
				return
			}
			offset = l.next
		}
	}
}

// announcedFormat returns the format that the first lines declare, or else the one presumed.
func (f *file) announcedFormat(presumed Format) Format {
	for l := range f.lines(f.start) {
		fields := words(bytes.ToLower(l.text))
		switch {
		case isBanner(l.text):
			return MatrixMarket
		case len(fields) == 4 && string(fields[0]) == "p" && string(fields[1]) == "sp":
			return DIMACS
		case !isDIMACSComment(l.text) && !isComment(l.text), l.offset > f.start+probeSize:
			return presumed
		}
	}
	return presumed
}

// isEmpty also holds for a spreadsheet's empty row.
func isEmpty(text []byte) bool {
	for _, b := range text {
		if !isBlank(b) && b != ',' && b != ';' && b != '"' && b != '|' {
			return false
		}
	}
	return true
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

func isComment(text []byte) bool {
	text = trim(text)
	if len(text) > 0 && text[0] == '#' {
		return !slices.ContainsFunc(spreadsheetErrors, func(code string) bool { return strings.HasPrefix(view(text), code) })
	}
	return len(text) > 0 && text[0] == '%' || bytes.HasPrefix(text, []byte("//"))
}

func trim(text []byte) []byte {
	// Files that were joined have byte-order marks within.
	return bytes.TrimSpace(bytes.TrimPrefix(text, byteOrderMark))
}

// show quotes text for an error.
func show(text []byte) string {
	const most = 40
	if len(text) > most {
		return fmt.Sprintf("%q...", text[:most])
	}
	return fmt.Sprintf("%q", text)
}
