package array

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	arrowarray "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

var arrowTypes = [...]arrow.DataType{
	Int8: arrow.PrimitiveTypes.Int8, Int16: arrow.PrimitiveTypes.Int16,
	Int32: arrow.PrimitiveTypes.Int32, Int64: arrow.PrimitiveTypes.Int64,
	Uint8: arrow.PrimitiveTypes.Uint8, Uint16: arrow.PrimitiveTypes.Uint16,
	Uint32: arrow.PrimitiveTypes.Uint32, Uint64: arrow.PrimitiveTypes.Uint64,
	Float32: arrow.PrimitiveTypes.Float32, Float64: arrow.PrimitiveTypes.Float64,
}

// FromArrow views an Arrow array of integers or floats that has no nulls. It must outlive the
// calls that use the view. Booleans, which Arrow packs into bits, are copied.
func FromArrow(values arrow.Array) (Array, error) {
	if values == nil {
		return Array{}, nil
	}
	if values.NullN() > 0 {
		position := 0
		for position < values.Len()-1 && values.IsValid(position) {
			position++
		}
		return Array{}, fault.Value("entry %d of an Arrow array is null", position)
	}
	if bits, ok := values.(*arrowarray.Boolean); ok {
		unpacked := make([]bool, bits.Len())
		for i := range unpacked {
			unpacked[i] = bits.Value(i)
		}
		return Of(unpacked), nil
	}
	kind := mem.Type(slices.IndexFunc(arrowTypes[:], func(t arrow.DataType) bool {
		return t != nil && t.ID() == values.DataType().ID()
	}))
	if !kind.Valid() {
		return Array{}, fault.Type("an Arrow array of %s cannot be used as numbers", values.DataType())
	}
	if values.Len() == 0 {
		return Array(mem.OfBytes(kind, nil)), nil
	}
	data := values.Data()
	bytes := data.Buffers()[1].Bytes()[data.Offset()*kind.Size():][:data.Len()*kind.Size()]
	if uintptr(unsafe.Pointer(&bytes[0]))%uintptr(kind.Size()) != 0 {
		aligned, err := mem.NewHost(nil, kind, data.Len())
		copy(aligned.Bytes(), bytes)
		return Array(aligned), err
	}
	return Array(mem.OfBytes(kind, bytes)), nil
}

// ToArrow returns an Arrow array over a host array's memory, which stays valid after Close until
// the Arrow array is released. Booleans come as uint8, since Arrow would pack them.
func (a Array) ToArrow() (arrow.Array, error) {
	raw := mem.Array(a)
	switch {
	case raw.Closed():
		return nil, fault.New(gocore.ErrClosed, "the array is closed")
	case raw.GPU() != nil || !raw.Present():
		return nil, fault.Value("only an array on the host can be given to Arrow")
	}
	kind := a.Type()
	if kind == Bool {
		kind = Uint8
	}
	buffer := raw.Buffer()
	defer buffer.Release()
	data := arrowarray.NewData(arrowTypes[kind], a.Len(), []*memory.Buffer{nil, buffer}, nil, 0, 0)
	defer data.Release()
	return arrowarray.MakeFromData(data), nil
}
