package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	arrowarray "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/track"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
)

// decodeOptions reads a query such as "score_cut=0.01&th_add=0.7".
func decodeOptions(raw string) (trackbuild.DWalkOptions, error) {
	options := trackbuild.DefaultDWalkOptions()
	query, err := url.ParseQuery(raw)
	if err != nil {
		return options, fmt.Errorf("%w: the query is malformed: %w", gocore.ErrInvalidValue, err)
	}
	thresholds := map[string]*float32{"score_cut": &options.ScoreCut, "th_min": &options.ThMin, "th_add": &options.ThAdd}
	for name, values := range query {
		if len(values) > 1 {
			return options, fmt.Errorf("%w: the query gives %s twice", gocore.ErrInvalidValue, name)
		}
		value, err := strconv.ParseFloat(query.Get(name), 32)
		if err != nil || thresholds[name] == nil {
			return options, fmt.Errorf("%w: %s=%s, but the options are the numbers score_cut, th_min and th_add",
				gocore.ErrInvalidValue, name, query.Get(name))
		}
		*thresholds[name] = float32(value)
	}
	return options, nil
}

// decodeEvent reads a stream of one row, whose columns source, target, scores and radius are lists.
// The event views Arrow's buffers, which are garbage-collected, so nothing here is released.
func decodeEvent(stream []byte, maxBytes int64) (trackbuild.Event, error) {
	allocator := &budget{memory.NewGoAllocator(), int64(len(stream)) + maxBytes}
	row, err := readRow(stream, allocator)
	if allocator.left < 0 {
		return trackbuild.Event{}, &http.MaxBytesError{Limit: maxBytes}
	}
	if err != nil {
		return trackbuild.Event{}, fmt.Errorf("%w: %w", gocore.ErrInvalidValue, err)
	}
	var columns [4]array.Array
	for i, name := range []string{"source", "target", "scores", "radius"} {
		if columns[i], err = listIn(row, name); err != nil {
			return trackbuild.Event{}, fmt.Errorf("column %s: %w", name, err)
		}
	}
	return trackbuild.Event{Source: columns[0], Target: columns[1], Scores: columns[2], Radius: columns[3]}, nil
}

func readRow(stream []byte, allocator memory.Allocator) (arrow.RecordBatch, error) {
	if err := screen(stream); err != nil {
		return nil, err
	}
	reader, err := ipc.NewReader(bytes.NewReader(stream),
		ipc.WithAllocator(allocator), ipc.WithMetadataSizeLimit(mostMetadataBytes))
	if err != nil {
		return nil, err
	}
	var row arrow.RecordBatch
	var rows int64
	for reader.Next() {
		if batch := reader.RecordBatch(); batch.NumRows() > 0 {
			batch.Retain()
			row, rows = batch, rows+batch.NumRows()
		}
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	if rows != 1 {
		return nil, fmt.Errorf("the stream has %d rows, but an event is one row of lists", rows)
	}
	return row, arrowarray.ValidateRecordFull(row)
}

func listIn(row arrow.RecordBatch, name string) (array.Array, error) {
	found := row.Schema().FieldIndices(name)
	if len(found) != 1 {
		return array.Array{}, fmt.Errorf("%w: it occurs %d times", gocore.ErrInvalidValue, len(found))
	}
	list, ok := row.Column(found[0]).(arrowarray.ListLike)
	if !ok || list.IsNull(0) {
		return array.Array{}, fmt.Errorf("%w: it must hold a list", gocore.ErrInvalidType)
	}
	first, limit := list.ValueOffsets(0)
	return array.FromArrow(arrowarray.NewSlice(list.ListValues(), first, limit))
}

// budget keeps a small stream from claiming, or unpacking to, more than the size limit.
type budget struct {
	memory.Allocator
	left int64
}

func (b *budget) Allocate(size int) []byte { return b.Reallocate(size, nil) }

func (b *budget) Reallocate(size int, old []byte) []byte {
	if b.left -= int64(size); b.left < 0 {
		panic("over budget") // An allocator has no other way to fail. The reader recovers.
	}
	grown := b.Allocator.Allocate(size)
	copy(grown, old)
	return grown
}

// encodeTracks writes a row for each track, with its hits' row indices as the list column hits. The
// schema's metadata names the device that built them.
func encodeTracks(tracks track.Tracks) ([]byte, error) {
	offsets, offsetsErr := array.Values[int32](tracks.Offsets)
	hits, hitsErr := tracks.Hits.ToArrow()
	if err := errors.Join(offsetsErr, hitsErr); err != nil {
		return nil, err
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(offsets))}
	lists := arrowarray.NewListData(arrowarray.NewData(
		arrow.ListOf(hits.DataType()), tracks.Len(), buffers, []arrow.ArrayData{hits.Data()}, 0, 0))
	metadata := arrow.MetadataFrom(map[string]string{"format": "1", "device": tracks.Device})
	schema := arrow.NewSchema([]arrow.Field{{Name: "hits", Type: lists.DataType()}}, &metadata)

	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	table := arrowarray.NewRecordBatch(schema, []arrow.Array{lists}, int64(lists.Len()))
	err := errors.Join(writer.Write(table), writer.Close())
	return stream.Bytes(), err
}
