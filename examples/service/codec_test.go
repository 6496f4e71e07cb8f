package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	arrowarray "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore/device"
)

func request(t testing.TB, options ...ipc.Option) []byte {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "source", Type: arrow.ListOf(arrow.PrimitiveTypes.Int64)},
		{Name: "target", Type: arrow.LargeListOf(arrow.PrimitiveTypes.Int32)},
		{Name: "scores", Type: arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Float32)},
		{Name: "radius", Type: arrow.ListOf(arrow.PrimitiveTypes.Float64)},
	}, nil)
	row, _, err := arrowarray.RecordFromJSON(memory.DefaultAllocator, schema,
		strings.NewReader(`[{"source": [0, 1], "target": [1, 2], "scores": [0.9, 0.8], "radius": [1, 2, 3]}]`))
	require.NoError(t, err)
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, append(options, ipc.WithSchema(schema))...)
	require.NoError(t, writer.Write(row))
	require.NoError(t, writer.Close())
	return stream.Bytes()
}

func TestNoClaimInTheMetadataIsTakenOnTrust(t *testing.T) {
	whole, refused := request(t), 0
	for at := 0; at < len(whole); at += 4 {
		damaged := bytes.Clone(whole)
		binary.LittleEndian.PutUint32(damaged[at:], math.MaxInt32)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := decodeEvent(damaged, 1<<20)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20), "at byte %d", at)
		if errors.Is(err, errMetadata) {
			refused++
		}
	}
	require.Positive(t, refused)
}

// FuzzRequest checks that a request gets tracks, or else the blame.
func FuzzRequest(f *testing.F) {
	h := newHandler(device.CPU(), limits{bytes: 1 << 20, requests: 1})
	for _, body := range [][]byte{request(f), request(f, ipc.WithLZ4()), request(f, ipc.WithZstd())} {
		_, err := h.answer(f.Context(), "", bytes.NewReader(body))
		require.NoError(f, err)
		f.Add("", body)
		f.Add("th_add=0.7&score_cut=nan", body[:len(body)/2])
	}
	f.Fuzz(func(t *testing.T, query string, body []byte) {
		reply, err := h.answer(t.Context(), query, bytes.NewReader(body))
		if err != nil {
			require.Contains(t, []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge}, status(err), err)
			return
		}
		reader, err := ipc.NewReader(bytes.NewReader(reply))
		require.NoError(t, err)
		require.True(t, reader.Next())
		require.NoError(t, arrowarray.ValidateRecordFull(reader.RecordBatch()))
	})
}
