package modulemap

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/text/transform"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// ReadText reads a map in the text form of acorn and ModuleMapGraph, onto the host.
//
// The form has no header, and each line has 24 numbers: three module ids, a count, and the ten cuts in
// the order of CutNames. Each cut is its maximum and then its minimum. Spaces, tabs, commas or
// semicolons may separate the numbers. Empty lines and comments are skipped, and the file may be
// compressed with gzip, bzip2 or zstd.
func ReadText(ctx context.Context, dev *device.Device, path string, options Options) (*Map, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*Map, error) {
		if err := options.check(); err != nil {
			return nil, err
		}
		r := &textReader{File: text.File{Call: c, Path: path}, tolerance: options.Tolerance}
		if err := r.readFile(); err != nil {
			return nil, err
		}
		if r.rows == 0 && options.Convention == "" {
			return nil, r.Fail("the file has no triplets")
		}
		m, err := mapOfBatches(c, r.batches, "", options)
		if err != nil {
			return nil, r.Fail("%v", err)
		}
		return m, nil
	})
}

// textReader holds one block of a file's lines at a time, and the rows of those before it.
type textReader struct {
	text.File
	tolerance float64
	batches   []batch
	rows      int
}

func (r *textReader) readFile() error {
	file, err := os.Open(r.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return r.Fail("this is a folder, not a file")
	}
	source := bufio.NewReader(file)
	opening, _ := source.Peek(4) // The reads that follow meet any error again.
	stream := io.NopCloser(source)
	if unpack := text.Unpacker(opening); unpack != nil {
		if stream, err = unpack(source); err != nil {
			return r.damaged(err)
		}
		defer stream.Close()
	}
	return r.readBlocks(decoded(stream), func() {
		if done, err := file.Seek(0, io.SeekCurrent); err == nil {
			gocore.ReportProgress(r.Call.Context(), int(done), int(info.Size()))
		}
	})
}

// decoded follows a byte-order mark. A stream without one is not copied through the decoder.
func decoded(stream io.Reader) io.Reader {
	buffered := bufio.NewReader(stream)
	if first, _ := buffered.Peek(1); len(first) == 0 || first[0] < 0x80 {
		return buffered
	}
	decoder, _ := text.Decoder("") // Only the name of an encoding can be wrong.
	return transform.NewReader(buffered, decoder)
}

func (r *textReader) damaged(err error) error {
	if _, isOfSystem := errors.AsType[*fs.PathError](err); isOfSystem {
		return err
	}
	return r.Fail("the compressed data is damaged or cut short: %v", err)
}

// readBlocks parses the whole lines of each block, and carries the rest over to the next.
func (r *textReader) readBlocks(stream io.Reader, afterBlock func()) error {
	block := engine.Temporary[byte](r.Call, 2*text.LongestLine*min(r.Call.Threads()+1, 12))
	for size, isFirst := 0, true; r.Call.Err() == nil; isFirst = false {
		var err error
		for count := 0; size < len(block) && err == nil; size += count {
			count, err = stream.Read(block[size:])
		}
		isLast := errors.Is(err, io.EOF)
		if err != nil && !isLast {
			return r.damaged(err)
		}
		if r.Data = block[:size]; isFirst {
			if err := r.checkOpening(); err != nil {
				return err
			}
		}
		if !isLast {
			// A carriage return at the very end may be half of a line's end, so it waits.
			whole := bytes.LastIndexAny(bytes.TrimRight(r.Data, "\r"), "\r\n") + 1
			if r.Data = r.Data[:whole]; whole == 0 {
				return r.FailAt(0, "the line is longer than a megabyte")
			}
		}
		used := len(r.Data)
		r.MendLineEnds()
		if err := r.parseBlock(); err != nil || isLast {
			return err
		}
		size = copy(block, block[used:size])
		afterBlock()
	}
	return r.Call.Err()
}

func (r *textReader) checkOpening() error {
	if bytes.HasPrefix(r.Data, []byte("root\x00")) {
		return r.Fail("this is a ROOT file, and not the text form of a module map")
	}
	if at := r.FindBinary(); at >= 0 {
		return r.FailAt(at, "this is not the text form of a module map, since it has a zero byte")
	}
	return nil
}

func (r *textReader) parseBlock() error {
	pieces := r.Pieces(0)
	lines, failures := make([]int, len(pieces)), make([]error, len(pieces))
	r.Call.For(len(pieces), 1, func(_, i, _ int) { lines[i] = bytes.Count(r.Data[pieces[i].First:pieces[i].Limit], []byte{'\n'}) })
	batches := make([]batch, len(pieces))
	for i, piece := range pieces {
		const shortestLine = 2*columns - 1
		rows := min(lines[i], (piece.Limit-piece.First)/shortestLine) + 1
		r.Call.Afford(rows * int(unsafe.Sizeof(row{})))
		batches[i].rows = make([]row, 0, rows)
	}
	r.Call.For(len(pieces), 1, func(_, i, _ int) { failures[i] = r.parsePiece(pieces[i], &batches[i]) })
	for i := range pieces {
		r.LinesBefore, r.rows = r.LinesBefore+lines[i], r.rows+len(batches[i].rows)
	}
	r.batches = append(r.batches, batches...)
	return cmp.Or(r.Call.Err(), cmp.Or(failures...), checkTriplets(r.rows))
}

func (r *textReader) parsePiece(piece text.Piece, into *batch) error {
	var given givenRow
	for at := piece.First; at < piece.Limit; {
		line := text.LineAt(r.Data, at)
		isRow, err := given.parse(line.Text)
		if isRow && err == nil {
			err = into.add(&given, r.tolerance)
		}
		if err != nil {
			return r.FailAt(at, "%v", err)
		}
		at = line.Next
	}
	return nil
}
