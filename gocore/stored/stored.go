// Package stored reads the Parquet files of graphs and tracks that trackgraph's Python package
// writes, in every release. It verifies their checksums, so a damaged file is an error.
//
// It is separate from graphio because the Parquet library is large. Only programs that import this
// package link it.
package stored

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// newestFormat is the highest value of trackgraph.format in a file's metadata that we can read.
const newestFormat = 1

// withFile verifies a file and passes it to use. It adds the path to any error.
func withFile(path string, use func(*file.Reader) error) (err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil { // The Parquet library panics on some kinds of damage.
			err = damaged(cause)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	if err := verifyFile(data); err != nil {
		return err
	}
	reader, err := file.NewParquetReader(bytes.NewReader(data))
	if err != nil {
		return damaged(err)
	}
	defer reader.Close()
	format := reader.MetaData().KeyValueMetadata().FindValue("trackgraph.format")
	if format == nil {
		return fault.Value("this Parquet file was not written by trackgraph")
	} else if number, err := strconv.Atoi(*format); err != nil || number > newestFormat {
		return fault.Value("the file is in format %s, but this version of trackgraph reads only up to %d; upgrade trackgraph", *format, newestFormat)
	}
	if err := verifyPages(reader, data); err != nil {
		return err
	}
	return use(reader)
}

func damaged(cause any) error {
	return fault.Value("the file is damaged, cut short or not Parquet: %v", cause)
}

// column is a whole Parquet column. Its values leave out nulls, and are in either numbers or text.
type column struct {
	numbers mem.Array
	text    []parquet.ByteArray
	// Parquet's definition and repetition levels, which say where the nulls are and where lists begin.
	definition, repetition []int16
}

// readColumn returns the column at a path in the schema, or nil if there is none.
func readColumn(ctx context.Context, reader *file.Reader, path string) (c *column, err error) {
	index := reader.MetaData().Schema.ColumnIndexByName(path)
	if index < 0 {
		return nil, nil
	}
	c, described := &column{}, reader.MetaData().Schema.Column(index)
	switch described.PhysicalType() {
	case parquet.Types.ByteArray:
		c.text, err = readValues[parquet.ByteArray](ctx, reader, index, c)
	case parquet.Types.Int32:
		c.numbers, err = asArray(readValues[int32](ctx, reader, index, c))
	case parquet.Types.Int64:
		c.numbers, err = asArray(readValues[int64](ctx, reader, index, c))
	case parquet.Types.Float:
		c.numbers, err = asArray(readValues[float32](ctx, reader, index, c))
	case parquet.Types.Double:
		c.numbers, err = asArray(readValues[float64](ctx, reader, index, c))
	default:
		return nil, fault.Type("the column %s holds %v, but must hold numbers or strings", path, described.PhysicalType())
	}
	// Parquet stores an unsigned integer in the bits of a signed one.
	if integer, ok := described.LogicalType().(schema.IntLogicalType); ok && !integer.IsSigned() {
		c.numbers = c.numbers.As(map[mem.Type]mem.Type{mem.Int32: mem.Uint32, mem.Int64: mem.Uint64}[c.numbers.Type()])
	}
	return c, err
}

func asArray[T mem.Element](values []T, err error) (mem.Array, error) { return mem.Of(values), err }

// readValues returns a column's values from all row groups, and appends their levels to c.
func readValues[T any](ctx context.Context, reader *file.Reader, index int, c *column) (all []T, err error) {
	const batch = 1 << 14
	values, definition, repetition := make([]T, batch), make([]int16, batch), make([]int16, batch)
	for group := range reader.NumRowGroups() {
		chunk, err := reader.RowGroup(group).Column(index)
		for err == nil && chunk.HasNext() {
			const mostBytesForValue = 64 // with its levels, in slices that grow by copying
			if err := cmp.Or(ctx.Err(), mem.Afford(mostBytesForValue*batch)); err != nil {
				return nil, err
			}
			var levels int64
			var count int
			levels, count, err = chunk.(batchReader[T]).ReadBatch(batch, values, definition, repetition)
			all = append(all, values[:count]...)
			c.definition, c.repetition = append(c.definition, definition[:levels]...), append(c.repetition, repetition[:levels]...)
		}
		if err != nil || chunk.Err() != nil {
			return nil, damaged(cmp.Or(err, chunk.Err()))
		}
	}
	return all, nil
}

type batchReader[T any] interface {
	ReadBatch(size int64, values []T, definition, repetition []int16) (levels int64, count int, err error)
}
