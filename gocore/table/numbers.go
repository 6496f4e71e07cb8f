package table

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// NumberOptions say how to read a column. The zero value reads real numbers.
type NumberOptions struct {
	// IDs asks for exact integers. They may be written as 3.0 or 3e0, if no digit has been lost.
	IDs bool
	// Decimal is "." or ",", or empty if the numbers are to show it.
	Decimal string
	// DecimalComma is Rows.DecimalComma, which says that other columns have decimal commas.
	DecimalComma bool
}

// CellError says which cell is not a number of the kind that was asked for. It is an ErrInvalidValue.
type CellError struct {
	Cell int
	// Cause completes a sentence that begins with the cell, as "is not a number" does.
	Cause error
}

func (e *CellError) Error() string { return fmt.Sprintf("cell %d %v", e.Cell, e.Cause) }

func (e *CellError) Unwrap() error { return gocore.ErrInvalidValue }

// reading is what one thread has found in a run of cells.
type reading struct {
	marks          text.Marks
	negative, huge text.Sighting
	failure        *CellError
}

// Numbers returns the cells as float64, or ids as int64. Ids are uint64 if one of them needs that. A
// number such as 1,020 is an error, unless other numbers show whether the comma marks thousands or a
// fraction.
func Numbers(ctx context.Context, dev *device.Device, cells Cells, options NumberOptions) (array.Array, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (array.Array, error) {
		const grain = 1 << 14
		c.Fail(text.CheckOptions("", options.Decimal, "", 0))
		c.Fail(cells.check())
		values := c.NewHost(mem.Int64, cells.Len())
		readings := make([]reading, (cells.Len()+grain-1)/grain)
		c.For(values.Len(), grain, func(_, first, limit int) {
			readings[first/grain].read(cells, first, mem.Slice[int64](values)[first:limit], options.IDs)
		})
		var all reading
		for i := range readings {
			r := &readings[i]
			if r.failure != nil {
				return array.Array{}, r.failure
			}
			all.marks.Add(&r.marks)
			all.negative.Note(r.negative.Text, r.negative.Place)
			all.huge.Note(r.huge.Text, r.huge.Place)
		}
		switch doubted, err := all.marks.Check(options.Decimal, options.DecimalComma); {
		case err != nil:
			return array.Array{}, &CellError{doubted.Place, err}
		case all.huge.Text != nil && all.negative.Text != nil:
			return array.Array{}, &CellError{all.huge.Place, fault.Value("does not fit 64 bits beside negative ids")}
		case all.huge.Text != nil:
			values = values.As(mem.Uint64)
		case !options.IDs:
			values = values.As(mem.Float64)
		}
		return array.Array(c.Keep(values)), nil
	})
}

func (c Cells) check() error {
	if n := len(c.Offsets); n > 0 && (c.Offsets[0] < 0 || c.Offsets[n-1] > int64(len(c.Text)) || !slices.IsSorted(c.Offsets)) {
		return fault.Value("the offsets of the cells must rise, and stay within their text")
	}
	return nil
}

// read fills values with integers, or with the bits of floats.
func (r *reading) read(cells Cells, first int, values []int64, ids bool) {
	for i := range values {
		var err error
		if field := text.Trim(cells.at(first + i)); ids {
			var isHuge bool
			if values[i], isHuge, err = text.ParseID(field); isHuge {
				r.huge.Note(field, first+i)
			} else if values[i] < 0 {
				r.negative.Note(field, first+i)
			}
			r.marks.NoteID(field, first+i)
		} else {
			var value float64
			value, err = text.ParseReal(field)
			values[i] = int64(math.Float64bits(value))
			r.marks.NoteReal(field, first+i)
		}
		if err != nil {
			r.failure = &CellError{first + i, err}
			return
		}
	}
}
