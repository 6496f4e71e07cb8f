package array_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	arrowarray "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
)

func ExampleValues() {
	a := array.Of([]float32{0.5, 0.25})
	values, err := array.Values[float32](a)
	fmt.Println(a.Type(), values, err)
	// Output: float32 [0.5 0.25] <nil>
}

func parse(t *testing.T, kind arrow.DataType, text string) arrow.Array {
	t.Helper()
	values, _, err := arrowarray.FromJSON(memory.DefaultAllocator, kind, strings.NewReader(text))
	require.NoError(t, err)
	return values
}

func TestASlicedArrowArrayIsViewedInPlace(t *testing.T) {
	whole := parse(t, arrow.PrimitiveTypes.Int64, "[null, 2, 3, 4]")
	a, err := array.FromArrow(arrowarray.NewSlice(whole, 1, 3))
	require.NoError(t, err)
	values := devicetest.Values[int64](t, a)
	assert.Equal(t, []int64{2, 3}, values)
	assert.Same(t, &whole.(*arrowarray.Int64).Int64Values()[1], &values[0])
}

func TestNullsAndOtherTypesAreRefused(t *testing.T) {
	_, err := array.FromArrow(parse(t, arrow.PrimitiveTypes.Int32, "[1, null]"))
	require.ErrorContains(t, err, "entry 1 of an Arrow array is null")
	_, err = array.FromArrow(parse(t, arrow.BinaryTypes.String, `["a"]`))
	require.ErrorIs(t, err, gocore.ErrInvalidType)
	_, err = array.Values[int64](array.Of([]int32{1}))
	assert.ErrorIs(t, err, gocore.ErrInvalidType)
}

func TestArrowKeepsAnAllocatorsMemoryAlive(t *testing.T) {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	a, err := array.Of([]int32{1, 2}).Copy(t.Context(), device.CPU().WithAllocator(allocator))
	require.NoError(t, err)
	exported, err := a.ToArrow()
	require.NoError(t, err)
	assert.Same(t, &devicetest.Values[int32](t, a)[0], &exported.(*arrowarray.Int32).Int32Values()[0])

	a.Close()
	a.Close()
	_, err = array.Values[int32](a)
	require.ErrorIs(t, err, gocore.ErrClosed)
	assert.Equal(t, 8, allocator.CurrentAlloc())
	exported.Release()
	allocator.AssertSize(t, 0)
}

func TestAStridedViewOfGPUMemory(t *testing.T) {
	a := devicetest.On(t, devicetest.GPU(t), []int32{0, 1, 2, 3, 4})
	backwards, err := array.FromGPU(array.Int32, a.Address()+16, 3, -8)
	require.NoError(t, err)
	assert.Equal(t, []int32{4, 2, 0}, devicetest.Values[int32](t, backwards))

	_, err = array.FromGPU(array.Int32, a.Address()+1, 3, 4)
	require.ErrorContains(t, err, "not aligned")
	_, err = array.FromGPU(array.Int32, a.Address(), 1<<40, 4)
	assert.ErrorContains(t, err, "shorter than")
}
