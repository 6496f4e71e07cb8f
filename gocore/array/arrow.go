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
	kind, err := elementType(values.DataType())
	if err != nil {
		return Array{}, err
	}
	if values.Len() == 0 {
		return Array(mem.OfBytes(kind, nil)), nil
	}
	if err := checkBuffers(values); err != nil {
		return Array{}, err
	}
	if err := refuseNulls(values); err != nil {
		return Array{}, err
	}
	if bits, ok := values.(*arrowarray.Boolean); ok {
		unpacked := make([]bool, bits.Len())
		for i := range unpacked {
			unpacked[i] = bits.Value(i)
		}
		return Of(unpacked), nil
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

func elementType(t arrow.DataType) (mem.Type, error) {
	if t.ID() == arrow.BOOL {
		return mem.Bool, nil
	}
	kind := mem.Type(slices.IndexFunc(arrowTypes[:], func(known arrow.DataType) bool {
		return known != nil && known.ID() == t.ID()
	}))
	if !kind.Valid() {
		return mem.Absent, fault.Type("an Arrow array of %s cannot be used as numbers", t)
	}
	return kind, nil
}

// checkBuffers refuses an array that claims more elements than it holds, as a damaged file's may.
func checkBuffers(values arrow.Array) error {
	data, room := values.Data(), 0
	if buffers := data.Buffers(); len(buffers) > 1 && buffers[1] != nil {
		room = 8 * buffers[1].Len() / data.DataType().(arrow.FixedWidthDataType).BitWidth()
	}
	if validity := values.NullBitmapBytes(); len(validity) > 0 {
		room = min(room, 8*len(validity))
	}
	if data.Offset() < 0 || data.Len() < 0 || data.Len() > room-data.Offset() {
		return fault.Value("an Arrow array has offset %d and length %d, but buffers for %d entries",
			data.Offset(), data.Len(), room)
	}
	return nil
}

func refuseNulls(values arrow.Array) error {
	count := values.Data().NullN() // negative if unknown
	if count == 0 {
		return nil
	}
	for position := range values.Len() {
		if values.IsNull(position) {
			return fault.Value("entry %d of an Arrow array is null", position)
		}
	}
	if count > 0 {
		return fault.Value("an Arrow array says that it has %d nulls, but it must have none", count)
	}
	return nil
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
