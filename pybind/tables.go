package pybind

import (
	"context"
	"errors"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/table"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
)

// numbers holds a column's values, or says which cell is at fault. Python knows that cell's line.
type numbers struct {
	Values  array.Array
	Refusal *refusal
}

type refusal struct {
	Cell  int
	Cause string
}

func readNumbers(ctx context.Context, dev *device.Device, cells table.Cells, options table.NumberOptions) (numbers, error) {
	values, err := table.Numbers(ctx, dev, cells, options)
	if bad, ok := errors.AsType[*table.CellError](err); ok {
		return numbers{Refusal: &refusal{bad.Cell, frame.Message(bad.Cause)}}, nil
	}
	return numbers{Values: values}, err
}
