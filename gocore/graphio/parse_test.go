package graphio

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

func write(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func values[T array.Element](t *testing.T, a array.Array) []T {
	elements, err := array.Values[T](a)
	require.NoError(t, err)
	return elements
}

func compressed(data []byte) []byte {
	var buffer bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&buffer, gzip.BestSpeed)
	_, _ = writer.Write(data)
	writer.Close()
	return buffer.Bytes()
}

func binaryFile(n, m uint64, parts ...[]byte) []byte {
	return slices.Concat(append([][]byte{mem.AsBytes([]uint64{n, m})}, parts...)...)
}

func TestManyPiecesGiveTheRowsInOrder(t *testing.T) {
	const rows = 100_000
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	var source, target []int64
	var weights []float64
	for row := range rows {
		// Whole pieces have only integer weights, which must turn into floats with the rest.
		written := strconv.Itoa(random.IntN(1000))
		if row > rows/2 {
			written = strconv.FormatFloat(random.ExpFloat64()*100, "fe"[row%2], random.IntN(20), 64)
		}
		weight, err := strconv.ParseFloat(written, 64)
		require.NoError(t, err)
		source, target = append(source, random.Int64N(1<<40)-1<<30), append(target, random.Int64()>>random.IntN(63))
		weights = append(weights, weight)
		text = fmt.Appendf(text, "%d %d\t%s\n", source[row], target[row], written)
		if random.IntN(1000) == 0 {
			text = append(text, "# a comment\n\n"...)
		}
	}
	for threads, data := range map[int][]byte{1: text, 4: text, 3: compressed(text)} {
		contents, err := Parse(t.Context(), device.CPU().WithThreads(threads), write(t, "g.txt", data), Options{})
		require.NoError(t, err)
		assert.True(t, slices.Equal(source, values[int64](t, contents.Source)))
		assert.True(t, slices.Equal(target, values[int64](t, contents.Target)))
		assert.True(t, slices.Equal(weights, values[float64](t, contents.Weights)))
	}
}

func TestIntegerWeightsNeverPassThroughFloats(t *testing.T) {
	contents, err := Parse(t.Context(), nil, write(t, "g.txt", []byte("1 2 9007199254740993\n2 3 -9223372036854775807\n")), Options{})
	require.NoError(t, err)
	assert.Equal(t, []int64{1<<53 + 1, 1 - 1<<63}, values[int64](t, contents.Weights))
}

func TestNineteenDigitsAreReadWhole(t *testing.T) {
	contents, err := Parse(t.Context(), nil, write(t, "g.txt", []byte("9223372036854775807 1 1000000000000000001.5\n")), Options{})
	require.NoError(t, err)
	assert.Equal(t, []int64{1<<63 - 1}, values[int64](t, contents.Source))
	assert.Equal(t, []float64{1e18}, values[float64](t, contents.Weights))
}

func TestNamesAscendAcrossPieces(t *testing.T) {
	const rows = 150_000
	var text []byte
	for row := range rows {
		text = fmt.Appendf(text, "n%d,n%d\n", row*7919%rows, row/2)
	}
	contents, err := Parse(t.Context(), device.CPU().WithThreads(3), write(t, "g.csv", text), Options{})
	require.NoError(t, err)
	require.Len(t, contents.Names, rows)
	assert.True(t, slices.IsSorted(contents.Names))
	var again []byte
	target := values[int64](t, contents.Target)
	for row, source := range values[int64](t, contents.Source) {
		again = fmt.Appendf(again, "%s,%s\n", contents.Names[source], contents.Names[target[row]])
	}
	assert.True(t, bytes.Equal(text, again))
}

func TestTheFirstDamagedLineIsReportedAndNothingLeaks(t *testing.T) {
	good := bytes.Repeat([]byte("10 20\n"), 100_000)
	path := write(t, "g.txt", slices.Concat(good, []byte("1 x\n"), good, []byte("y 2\n")))
	allocator := memory.NewCheckedAllocator(memory.DefaultAllocator)
	_, err := Parse(t.Context(), device.CPU().WithThreads(4).WithAllocator(allocator), path, Options{})
	require.ErrorIs(t, err, gocore.ErrInvalidValue)
	require.ErrorContains(t, err, `g.txt, line 100001: the vertex "x" is not an integer`)
	allocator.AssertSize(t, 0)
}

func TestCloseFreesEverything(t *testing.T) {
	path := write(t, "g.mtx.gz", compressed([]byte("%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 5\n3 3 1\n")))
	allocator := memory.NewCheckedAllocator(memory.DefaultAllocator)
	contents, err := Parse(t.Context(), device.CPU().WithAllocator(allocator), path, Options{Directed: Yes})
	require.NoError(t, err)
	assert.Equal(t, []int64{1, 2, 0}, values[int64](t, contents.Source))
	assert.Equal(t, []float64{5, 1, 5}, values[float64](t, contents.Weights))
	contents.Close()
	contents.Close()
	allocator.AssertSize(t, 0)
}

func TestABCSRFileIsMappedOnRequest(t *testing.T) {
	targets := slices.Repeat([]int32{1, 0}, 1<<12)
	path := write(t, "g.bcsr", binaryFile(2, uint64(len(targets)), mem.AsBytes([]uint64{0, 5}), mem.AsBytes(targets)))
	allocator := memory.NewCheckedAllocator(memory.DefaultAllocator)
	contents, err := Parse(t.Context(), device.CPU().WithAllocator(allocator), path, Options{MemoryMap: true})
	require.NoError(t, err)
	defer contents.Close()
	assert.True(t, slices.Equal(targets, values[int32](t, contents.Target)))
	assert.Equal(t, 3*8, allocator.CurrentAlloc(), "only the offsets are allocated")
}

func TestAVertexCountMayLookLikeGzip(t *testing.T) {
	const n = 0x088b1f
	contents, err := Parse(t.Context(), nil, write(t, "g.bcsr", binaryFile(n, 0, make([]byte, 8*n))), Options{})
	require.NoError(t, err)
	assert.Equal(t, n+1, contents.Offsets.Len())
}

// patientContext is cancelled once it has been asked often enough.
type patientContext struct {
	context.Context
	patience *int
}

func (c patientContext) Err() error {
	if *c.patience--; *c.patience < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingAtAnyPointIsClean(t *testing.T) {
	for name, data := range map[string][]byte{
		"g.txt.gz": compressed(bytes.Repeat([]byte("ann bob 1.5\n"), 1000)),
		"g.mtx":    []byte("%%MatrixMarket matrix coordinate real symmetric\n3 3 1\n2 1 5\n"),
		"g.bcsc":   binaryFile(1, 1, mem.AsBytes([]uint32{1, 0, 0, 0})),
	} {
		path := write(t, name, data)
		for polls := 0; ; polls++ {
			allocator, patience := memory.NewCheckedAllocator(memory.DefaultAllocator), polls
			dev := device.CPU().WithThreads(1).WithAllocator(allocator)
			contents, err := Parse(patientContext{t.Context(), &patience}, dev, path, Options{Directed: Yes})
			contents.Close()
			allocator.AssertSize(t, 0)
			if err == nil {
				assert.Greater(t, polls, 3)
				break
			}
			require.ErrorIs(t, err, context.Canceled, "%s after %d polls", name, polls)
		}
	}
}

func TestReadLabelsThePositions(t *testing.T) {
	for name, c := range map[string]struct {
		data     []byte
		vertices int
		ids      []int64
	}{
		"g.txt":  {[]byte("70 -4\n70 -4\n"), 2, []int64{-4, 70}},
		"g.gr":   {[]byte("p sp 3 1\na 1 2 5\n"), 3, []int64{1, 2, 3}},
		"g.bcsr": {binaryFile(1, 1, make([]byte, 12)), 1, nil},
	} {
		allocator := memory.NewCheckedAllocator(memory.DefaultAllocator)
		g, listed, err := Read(t.Context(), device.CPU().WithAllocator(allocator), write(t, name, c.data), Options{})
		require.NoError(t, err)
		assert.Equal(t, []int{c.vertices, 1}, []int{g.NumVertices(), g.NumEdges()}, name)
		g.Close()
		assert.Equal(t, c.ids, listed.IDs, name)
		allocator.AssertSize(t, 0)
	}
}

func TestReadFollowsTheRulesForRepeatsAndOrder(t *testing.T) {
	targetsOf := func(name string, data []byte, options Options) []int32 {
		g, _, err := Read(t.Context(), nil, write(t, name, data), options)
		require.NoError(t, err)
		edges, err := g.Edges(t.Context(), nil)
		require.NoError(t, err)
		return values[int32](t, edges.Target)
	}
	assert.Equal(t, []int32{2, 1, 2}, targetsOf("g.txt", []byte("5 7 3\n5 6 1\n5 7 4\n"), Options{}))
	assert.Equal(t, []int32{2, 1}, targetsOf("g.txt", []byte("5 7\n5 6\n5 7\n"), Options{}))
	assert.Equal(t, []int32{1, 2}, targetsOf("g.txt", []byte("5 7\n5 6\n5 7\n"), Options{SortEdges: true}))
	binary := binaryFile(2, 3, mem.AsBytes([]uint64{0, 3}), mem.AsBytes([]int32{1, 0, 1}))
	assert.Equal(t, []int32{1, 0, 1}, targetsOf("g.bcsr", binary, Options{}))
	assert.Equal(t, []int32{1, 0}, targetsOf("g.bcsr", binary, Options{Repeats: graph.MinWeight}))
}
