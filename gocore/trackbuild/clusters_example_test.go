package trackbuild_test

import (
	"context"
	"fmt"
	"log"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
)

// Two events lie on top of each other, and Batch keeps them apart.
func ExampleDBSCAN() {
	points := hitgraph.Points{
		Values: array.Of([]float32{0, 1, 2, 9, 0, 1, 2}), Dimensions: 1,
		Batch: array.Of([]int64{0, 0, 0, 0, 1, 1, 1}),
	}
	tracks, err := trackbuild.DBSCAN(context.Background(), device.Auto(), points, 1, trackbuild.DBSCANOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer tracks.Close()
	fmt.Println(tracks.Lists())
	fmt.Println(array.Values[int32](tracks.Labels))
	// Output:
	// [[0 1 2] [4 5 6]] <nil>
	// [0 0 0 -1 1 1 1] <nil>
}

// Point 3 has the highest beta, so it takes point 2 before point 1 can.
func ExampleCondense() {
	points := hitgraph.Points{Values: array.Of([]float32{0, 1, 2, 3, 4}), Dimensions: 1}
	beta := array.Of([]float32{0.05, 0.8, 0.3, 0.9, 0.05})
	options := trackbuild.CondenseOptions{MinHits: 2, Order: array.Of([]float32{70, 30, 110, 70, 30})}
	tracks, err := trackbuild.Condense(context.Background(), device.Auto(), points, beta, 1, options)
	if err != nil {
		log.Fatal(err)
	}
	defer tracks.Close()
	fmt.Println(tracks.Lists())
	// Output: [[1 0] [4 3 2]] <nil>
}
