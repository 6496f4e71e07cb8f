package text

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// NotText is the cause to give for a value that IsText refuses.
const NotText = `is not UTF-8; name the file's encoding, as in encoding="cp1252"`

var replacement = []byte(string(utf8.RuneError))

// Decoder returns what turns a file's bytes into UTF-8. A byte-order mark decides the encoding.
// Without one, the named encoding applies, or else the bytes pass as they are.
func Decoder(name string) (transform.Transformer, error) {
	if name == "" {
		return unicode.BOMOverride(encoding.Nop.NewDecoder()), nil
	}
	named, err := htmlindex.Get(name)
	if err != nil {
		return nil, fault.Value(`encoding is %q, but must be a name such as "cp1252", "latin1" or "utf-16le"`, name)
	}
	return unicode.BOMOverride(named.NewDecoder()), nil
}

// WasReplaced reports whether decoding has replaced bytes that were not text.
func WasReplaced(raw, decoded []byte) bool {
	// Only a file that is UTF-8 already holds the character as these bytes.
	return bytes.Contains(decoded, replacement) && !bytes.Contains(raw, replacement)
}

// IsText reports whether a value has come whole through decoding.
func (f *File) IsText(value []byte) bool {
	return utf8.Valid(value) && (!f.Replaced || !bytes.Contains(value, replacement))
}

// MendLineEnds turns each carriage return that ends a line by itself into a line feed. It also drops
// the Ctrl-Z with which DOS ends a file.
func (f *File) MendLineEnds() {
	f.Data = bytes.TrimRight(f.Data, "\x1a")
	pieces := f.Pieces(0)
	f.Call.For(len(pieces), 1, func(_, i, _ int) {
		for rest := f.Data[pieces[i].First:pieces[i].Limit]; ; {
			first := bytes.IndexByte(rest, '\r')
			if first < 0 {
				return
			}
			limit := first + 1
			for limit < len(rest) && rest[limit] == '\r' {
				limit++
			}
			for at := first; at < limit && (limit == len(rest) || rest[limit] != '\n'); at++ {
				rest[at] = '\n'
			}
			rest = rest[limit:]
		}
	})
}

// FindBinary returns the offset of a zero byte near the start, which no text has, or -1.
func (f *File) FindBinary() int { return bytes.IndexByte(f.Data[:min(len(f.Data), 1<<16)], 0) }
