package track_test

import (
	"context"
	"fmt"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/track"
)

func ExampleFromOffsets() {
	hits := array.Of([]int64{7, 8, 9, 2, 4})
	tracks, _ := track.FromOffsets(context.Background(), device.CPU(), array.Of([]int32{0, 3, 5}), hits)
	fmt.Println(tracks.Lists())

	_, err := track.FromOffsets(context.Background(), device.CPU(), array.Of([]int32{0, 3}), hits)
	fmt.Println(err)
	// Output:
	// [[7 8 9] [2 4]] <nil>
	// Offsets[1] is 3, but must end at the 5 hits
}

func ExampleTracks_ByIndex() {
	event := track.EventIDs{HitIDs: array.Of([]int64{30, 10, 20})}
	tracks, _ := track.FromLists([][]int64{{10, 20, 30}}).ByIndex(context.Background(), device.CPU(), event)
	fmt.Println(tracks.Lists())

	_, err := track.FromLists([][]int64{{10, 40}}).ByIndex(context.Background(), device.CPU(), event)
	fmt.Println(err)
	// Output:
	// [[1 2 0]] <nil>
	// the tracks are not of this event: Hits[1] is 40, which is not among its HitIDs
}
