package array_test

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	arrowarray "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

var (
	acceptedTypes = []arrow.DataType{
		arrow.FixedWidthTypes.Boolean, arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Float64,
		arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Int16, arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Int64,
		arrow.PrimitiveTypes.Uint8, arrow.PrimitiveTypes.Uint16, arrow.PrimitiveTypes.Uint32, arrow.PrimitiveTypes.Uint64,
	}
	fuzzedTypes = append(slices.Clip(acceptedTypes), arrow.FixedWidthTypes.Float16, arrow.PrimitiveTypes.Date32)
)

func bufferOf(bytes []byte) *memory.Buffer {
	if len(bytes) == 0 {
		return nil
	}
	return memory.NewBufferBytes(slices.Clip(bytes))
}

// described returns what arrow-go makes of a description, which it hardly checks, or nil.
func described(data *arrowarray.Data) (values arrow.Array) {
	defer func() { _ = recover() }()
	return arrowarray.MakeFromData(data)
}

// FuzzFromArrow describes arrays at will, with buffers that may be missing, short or unaligned.
// Each must give its own elements or an error.
func FuzzFromArrow(f *testing.F) {
	bytes := []byte("sixty-four bytes, which is room for eight of the widest elements")
	for kind := range uint8(len(fuzzedTypes)) {
		f.Add(kind, bytes, []byte(nil), uint8(0), 4, 0, 0)
		f.Add(kind, bytes, []byte{0b0111_1100}, uint8(1), 4, 2, -1)
		f.Add(kind, bytes, []byte{0b1111_0111}, uint8(0), 8, 0, 1)
		f.Add(kind, []byte(nil), []byte(nil), uint8(0), 0, 0, 0)
		f.Add(kind, []byte(nil), []byte(nil), uint8(0), 3, 0, 0)
		f.Add(kind, bytes, []byte{0xFF}, uint8(0), 16, 0, -1)
		f.Add(kind, bytes, []byte(nil), uint8(0), 1<<60, 0, 0)
		f.Add(kind, bytes, []byte(nil), uint8(0), -1, -1, 0)
	}
	f.Fuzz(func(t *testing.T, choice uint8, content, validity []byte, skew uint8, length, offset, nulls int) {
		kind := fuzzedTypes[int(choice)%len(fuzzedTypes)]
		content = content[min(int(skew%8), len(content)):]
		buffers := []*memory.Buffer{bufferOf(validity), bufferOf(content)}
		values := described(arrowarray.NewData(kind, length, buffers, nil, nulls, offset))
		if values == nil {
			return
		}
		a, err := array.FromArrow(values)

		bits := kind.(arrow.FixedWidthDataType).BitWidth()
		within := func(room int) bool { return offset >= 0 && length >= 0 && offset <= room && length <= room-offset }
		sound := length == 0 || within(8*len(content)/bits) && (len(validity) == 0 || within(8*len(validity)))
		switch {
		case !slices.Contains(acceptedTypes, kind):
			require.ErrorIs(t, err, gocore.ErrInvalidType)
		case !sound || length > 0 && hasNulls(validity, length, offset, nulls):
			require.ErrorIs(t, err, gocore.ErrInvalidValue)
		default:
			require.NoError(t, err)
			require.Equal(t, kind.Name(), a.Type().String())
			require.Equal(t, string(elements(content, bits, length, offset)), string(mem.Array(a).Bytes()))
		}
	})
}

// hasNulls trusts a count that is not negative, as Arrow does.
func hasNulls(validity []byte, length, offset, count int) bool {
	if count >= 0 || len(validity) == 0 {
		return count > 0
	}
	return slices.Contains(elements(validity, 1, length, offset), 0)
}

// elements returns a buffer's part, with a byte for each element if those are bits.
func elements(buffer []byte, bits, length, offset int) []byte {
	if length > 0 && bits > 1 {
		return buffer[offset*bits/8:][:length*bits/8]
	}
	unpacked := make([]byte, length)
	for i := range unpacked {
		if bitutil.BitIsSet(buffer, offset+i) {
			unpacked[i] = 1
		}
	}
	return unpacked
}
