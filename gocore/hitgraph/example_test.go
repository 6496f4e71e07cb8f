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

func ExampleKNNGraph() {
	points := hitgraph.Points{Values: array.Of([]float32{0, 1, 3, 7}), Dimensions: 1}
	index, err := hitgraph.KNNGraph(context.Background(), device.Auto(), points, 2)
	if err != nil {
		log.Fatal(err)
	}
	defer index.Close()
	fmt.Println(array.Values[int64](index.Edges().Source))
	fmt.Println(array.Values[int64](index.Edges().Target))
	// Output:
	// [1 2 0 2 1 0 2 1] <nil>
	// [0 0 1 1 2 2 3 3] <nil>
}

// Both events have a particle with the id 7, and Batch keeps the two apart.
func ExampleTrueEdges() {
	hits := hitgraph.Hits{
		ParticleID: array.Of([]int64{7, 7, 7, 7}),
		Radius:     array.Of([]float32{30, 70, 70, 30}),
		Batch:      array.Of([]int64{0, 0, 1, 1}),
	}
	index, err := hitgraph.TrueEdges(context.Background(), device.Auto(), hits, hitgraph.TruthOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer index.Close()
	fmt.Println(array.Values[int64](index.Edges().Source))
	fmt.Println(array.Values[int64](index.Edges().Target))
	// Output:
	// [0 3] <nil>
	// [1 2] <nil>
}
