// Package graphio reads graph files: edge lists, Graphalytics' .v and .e pairs, Matrix Market
// coordinate files, DIMACS .gr, METIS .graph, and the binary .bcsr, .bwcsr and .bcsc. Any may be
// compressed with gzip, bzip2 or zstd.
//
// A text file's first lines determine its layout. The rest is cut into pieces at line ends, and the
// pieces are parsed in parallel, straight into the result. A line of plain numbers takes one pass
// over its bytes. Any other line goes to a slower, general parser, which also reports errors, with
// the file's name, the line, the cause and the option that settles it.
package graphio

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Contents is what a file holds, on the host, with its edges in the file's order.
type Contents struct {
	// A text file gives Source and Target, as int64. A binary file gives int64 Offsets, one more
	// than there are vertices, and int32 Target.
	Source, Offsets, Target array.Array
	// Weights are absent, int64 if all are written as integers, float64, or a .bwcsr's uint32.
	Weights array.Array
	// VertexIDs holds the vertices, ascending, if the file declares them, and Names does if they
	// are strings. With either, Source and Target hold indices in it. Otherwise they hold ids.
	VertexIDs array.Array
	Names     []string
	Directed  bool
	// ParallelEdges says that every row is an edge of its own, because the format defines it so or a
	// comment in the file says so.
	ParallelEdges bool
}

// Close frees arrays that came from an allocator or map a file. It may be called more than once.
func (c Contents) Close() {
	for _, a := range []array.Array{c.Source, c.Offsets, c.Target, c.Weights, c.VertexIDs} {
		a.Close()
	}
}

// Parse reads a file's arrays. It runs on the CPU, with the device's number of threads and its
// allocator.
func Parse(ctx context.Context, dev *device.Device, path string, options Options) (Contents, error) {
	var f *file
	contents, err := engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (contents Contents, err error) {
		if err = options.check(); err != nil {
			return contents, err
		}
		if f, err = load(c, path, options.MemoryMap); err != nil {
			return contents, err
		}
		return f.parse(options)
	})
	if f != nil && f.buffer.Owner() != mem.Array(contents.Target).Owner() {
		f.buffer.Close() // The call does not free a mapping.
	}
	if errors.Is(err, gocore.ErrOutOfMemory) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return contents, err
}

func (f *file) parse(options Options) (contents Contents, err error) {
	format := cmp.Or(options.Format, formatOf(f.Path))
	if options.Format == "" && !format.binary() {
		format = cmp.Or(f.binaryByContents(), format)
	}
	if !format.binary() {
		if err = f.decode(options.Encoding); err != nil {
			return contents, err
		}
	}
	if !format.binary() && format != Graphalytics {
		if err = f.Skip(options.SkipLines); err != nil {
			return contents, err
		}
		if options.Format == "" {
			format = f.announcedFormat(format)
		}
		if options.Format == "" && format == EdgeList {
			if err = f.refuseLookalikes(); err != nil {
				return contents, err
			}
		}
	}
	if name := options.unusedBy(format); name != "" {
		return contents, f.Fail("%s does not apply to the format %q", fault.Field(name), format)
	}
	contents, undirected, err := format.reader().parse(f, options)
	if err != nil {
		return Contents{}, err
	}
	contents.Directed = options.Directed == Yes || options.Directed == Detect && !undirected
	for _, a := range []array.Array{contents.Source, contents.Offsets, contents.Target, contents.Weights, contents.VertexIDs} {
		f.Call.Keep(mem.Array(a))
	}
	return contents, f.Call.Err()
}
