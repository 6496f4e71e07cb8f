package stored

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// ReadTracks reads a Parquet file that Python's write_tracks or process_folder wrote, onto the host.
//
// Hits holds the row indices, and HitIDs holds the ids if the file has them. If the file has only
// ids, Hits and HitIDs are the same array, and Tracks.ByIndex finds the row indices in an event.
func ReadTracks(ctx context.Context, path string) (tracks track.Tracks, err error) {
	err = withFile(path, func(reader *file.Reader) error {
		indices, indicesErr := readColumn(ctx, reader, "hits.list.element")
		ids, idsErr := readColumn(ctx, reader, "hit_ids.list.element")
		hits := cmp.Or(indices, ids)
		switch {
		case indicesErr != nil || idsErr != nil:
			return cmp.Or(indicesErr, idsErr)
		case hits == nil:
			return fault.Value("the file holds no tracks, because it has no column of lists named hits or hit_ids")
		case ids != nil && (!slices.Equal(ids.repetition, hits.repetition) || !slices.Equal(ids.definition, hits.definition)):
			return fault.Value("the lists in hits and in hit_ids have different lengths")
		}
		offsets, err := hits.offsets()
		if err == nil {
			tracks, err = track.FromOffsets(ctx, nil, array.Of(offsets), array.Array(hits.numbers))
		}
		if tracks.Holds = track.Rows; indices == nil {
			tracks.Holds = track.IDs
		}
		if err == nil && ids != nil {
			tracks.HitIDs = array.Array(ids.numbers)
		}
		return err
	})
	return tracks, err
}

// offsets returns where each list of a column begins among its values, and where the last one ends.
func (c *column) offsets() (offsets []int64, err error) {
	const emptyList, entry = 1, 3 // The other definition levels are nulls.
	entries := int64(0)
	for i, level := range c.definition {
		if c.repetition[i] == 0 {
			offsets = append(offsets, entries)
		}
		if level == entry {
			entries++
		} else if level != emptyList {
			return nil, fault.Value("track %d is null, or has a null among its hits", len(offsets)-1)
		}
	}
	return append(offsets, entries), nil
}
