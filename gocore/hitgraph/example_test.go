package hitgraph_test

import (
	"context"
	"fmt"
	"log"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
)

func ExampleRadiusGraph() {
	ctx, dev := context.Background(), device.Auto()
	points := hitgraph.Points{Values: array.Of([]float32{0, 0, 0, 1, 5, 5, 1, 1}), Dimensions: 2}
	index, err := hitgraph.RadiusGraph(ctx, dev, points, 1, hitgraph.RadiusOptions{})
	if err != nil {
		log.Fatal(err)
	}

	truth := hitgraph.Edges{Source: array.Of([]int32{3}), Target: array.Of([]int32{1})}
	labels, err := hitgraph.Label(ctx, dev, index.Edges(), truth)
	if err != nil {
		log.Fatal(err)
	}
	defer labels.Close()
	fmt.Println(array.Values[int64](index.Ends))
	fmt.Println(array.Values[bool](labels))
	// Output:
	// [0 1 1 3] <nil>
	// [false true] <nil>
}
