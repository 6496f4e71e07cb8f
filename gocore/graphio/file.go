package graphio

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

const (
	readSize = 1 << 22
	// A smaller file is quick to copy, and is then free to change.
	leastMappedSize = 1 << 24
)

var gzipMagic = []byte{0x1f, 0x8b, 0x08}

// file is a file's bytes, uncompressed, during one call.
type file struct {
	call    *engine.Call
	path    string
	data    []byte
	start   int       // where the text begins, after any skipped lines
	mapping mem.Array // the data as int32, if it is mapped
}

func load(c *engine.Call, path string, binary bool) (*file, error) {
	f := &file{call: c, path: path}
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, f.fail("this is a folder, not a file")
	}
	size := int(info.Size())
	if binary && size >= leastMappedSize && size%4 == 0 {
		f.mapping = mapFile(opened, size)
	}
	switch {
	case f.mapping.Present():
		f.data = f.mapping.Bytes()
	case info.Mode().IsRegular() && size > 0:
		err = f.readInParallel(opened, size)
	default:
		err = f.readStream(opened, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// A binary file's vertex count can begin like gzip.
	if bytes.HasPrefix(f.data, gzipMagic) && (!binary || !fitsBinaryLayout(f.data)) {
		err = f.decompress()
	}
	return f, err
}

func (f *file) readInParallel(from io.ReaderAt, size int) error {
	f.data = f.call.NewHost(mem.Uint8, size).Bytes()
	failures := make([]error, f.call.Threads())
	f.call.For(size, readSize, func(worker, first, limit int) {
		if _, err := from.ReadAt(f.data[first:limit], int64(first)); err != nil {
			failures[worker] = err
		}
	})
	return errors.Join(f.call.Err(), errors.Join(failures...))
}

func (f *file) readStream(from io.Reader, expectedSize int) error {
	var buffer mem.Array
	for size := 0; f.call.Err() == nil; {
		if size == buffer.Len() {
			larger := f.call.NewHost(mem.Uint8, max(size+size/2, expectedSize, 1<<12))
			f.call.For(size, readSize, func(_, first, limit int) {
				copy(larger.Bytes()[first:limit], buffer.Bytes()[first:limit])
			})
			buffer.Close()
			buffer = larger
			continue
		}
		count, err := from.Read(buffer.Bytes()[size:min(size+readSize, buffer.Len())])
		size += count
		f.data = buffer.Bytes()[:size]
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return f.call.Err()
}

func (f *file) decompress() error {
	defer f.mapping.Close()
	f.mapping = mem.Array{}
	const usualRatio = 4
	stream, err := gzip.NewReader(bytes.NewReader(f.data))
	if err == nil {
		err = f.readStream(stream, usualRatio*len(f.data))
	}
	if err != nil && f.call.Err() == nil {
		return f.fail("the gzip data is damaged or cut short: %v", err)
	}
	return f.call.Err()
}

func (f *file) fail(format string, args ...any) error {
	return fault.Value("%s: %s", f.path, fmt.Sprintf(format, args...))
}

// failAt words an error in the line that holds a byte.
func (f *file) failAt(offset int, format string, args ...any) error {
	return fault.Value("%s, line %d: %s", f.path, f.lineNumber(offset), fmt.Sprintf(format, args...))
}

func (f *file) lineNumber(offset int) int { return 1 + bytes.Count(f.data[:offset], []byte{'\n'}) }
