package text

import (
	"bytes"
	"compress/bzip2"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Unpacker returns the library that unpacks a file with these first bytes, or nil if the file is not
// compressed.
func Unpacker(opening []byte) func(io.Reader) (io.ReadCloser, error) {
	switch {
	case bytes.HasPrefix(opening, []byte("\x1f\x8b\x08")):
		return func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }
	case bytes.HasPrefix(opening, []byte("\x28\xb5\x2f\xfd")):
		return func(r io.Reader) (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(r)
			return decoder.IOReadCloser(), err
		}
	case bytes.HasPrefix(opening, []byte("BZh")):
		return func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }
	}
	return nil
}
