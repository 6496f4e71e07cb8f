package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/transform"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

const readSize = 1 << 22

// file is a file's bytes, unpacked, during one call.
type file struct {
	text.File
	buffer mem.Array // what holds the data, which may be mapped
	// words is the data as int32, if it has the size of a binary graph. The targets can then stay in place.
	words mem.Array
}

func load(c *engine.Call, path string, memoryMap bool) (*file, error) {
	f := &file{File: text.File{Call: c, Path: path}}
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
		return nil, f.Fail("this is a folder, not a file")
	}
	size := int(info.Size())
	if memoryMap && size > 0 && size%4 == 0 {
		f.buffer = mapFile(opened, size)
	}
	switch {
	case f.buffer.Present():
		f.Data = f.buffer.Bytes()
	case info.Mode().IsRegular() && size > 0:
		err = f.readInParallel(opened, size)
	default:
		err = f.readStream(opened, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// A binary file's vertex count can begin like a compressed file.
	if !fitsBinaryLayout(f.Data) {
		return f, f.unpack()
	}
	if f.buffer.Type() == mem.Int32 {
		f.words = f.buffer
	}
	return f, nil
}

func (f *file) readInParallel(from io.ReaderAt, size int) error {
	if f.buffer = f.Call.NewHost(mem.Int32, (size+3)/4); f.Call.Err() != nil {
		return f.Call.Err()
	}
	f.Data = f.buffer.Bytes()[:size]
	failures := make([]error, f.Call.Threads())
	f.Call.For(size, readSize, func(worker, first, limit int) {
		if _, err := from.ReadAt(f.Data[first:limit], int64(first)); err != nil {
			failures[worker] = err
		}
	})
	return errors.Join(f.Call.Err(), errors.Join(failures...))
}

func (f *file) readStream(from io.Reader, expectedSize int) error {
	var buffer mem.Array
	for size := 0; f.Call.Err() == nil; {
		if size == buffer.Len() {
			larger := f.Call.NewHost(mem.Uint8, max(size+size/2, expectedSize, 1<<12))
			f.Call.For(size, readSize, func(_, first, limit int) {
				copy(larger.Bytes()[first:limit], buffer.Bytes()[first:limit])
			})
			buffer.Close()
			buffer = larger
			continue
		}
		count, err := from.Read(buffer.Bytes()[size:min(size+readSize, buffer.Len())])
		size += count
		f.buffer, f.Data = buffer, buffer.Bytes()[:size]
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return f.Call.Err()
}

func (f *file) unpack() error {
	const usualRatio = 4
	if open := text.Unpacker(f.Data); open != nil {
		defer f.buffer.Close()
		stream, err := open(bytes.NewReader(f.Data))
		if err == nil {
			defer stream.Close()
			err = f.readStream(stream, usualRatio*len(f.Data))
		}
		if err != nil && f.Call.Err() == nil {
			return f.Fail("the compressed data is damaged or cut short: %v", err)
		}
	}
	return f.Call.Err()
}

// decode makes the data UTF-8 with line feeds.
func (f *file) decode(encoding string) error {
	decoder, err := text.Decoder(encoding)
	if err != nil {
		return err
	}
	raw, rawBuffer := f.Data, f.buffer
	defer rawBuffer.Close()
	if f.buffer = f.Call.NewHost(mem.Uint8, len(raw)); f.Call.Err() != nil {
		return f.Call.Err()
	}
	if f.Data, _, err = transform.Append(decoder, f.buffer.Bytes()[:0], raw); err != nil {
		return f.Fail("%v", err)
	}
	f.Replaced = len(f.Data) != len(raw) && text.WasReplaced(raw, f.Data)
	if err := f.RefuseOtherFormats(); err != nil {
		return err
	}
	if at := f.FindBinary(); at >= 0 {
		return f.FailAt(at, "this is not text, since it has a zero byte; for a binary graph give its format, and for UTF-16 its encoding")
	}
	f.MendLineEnds()
	return f.Call.Err()
}

// loadText loads and decodes a file that belongs with f.
func (f *file) loadText(path string, options Options) (*file, error) {
	other, err := load(f.Call, path, false)
	if err != nil {
		return nil, err
	}
	return other, other.decode(options.Encoding)
}
