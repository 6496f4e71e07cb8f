package network_test

import (
	"context"
	"fmt"
	"log"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/network"
)

// This filter has one layer, which likes the edges that lead outwards. Real networks come from
// finder.Load, whose Parts holds them.
func ExampleScoreEdges() {
	ctx := context.Background()
	settings := network.Settings{Model: network.Filter, NodeFeatures: []string{"r"}, NodeScales: []float64{20}, HiddenActivation: "ReLU"}
	filter, err := network.New(ctx, settings, []network.Weight{
		{Name: "net.0.weight", Shape: []int{1, 2}, Values: []float32{-1, 1}},
		{Name: "net.0.bias", Shape: []int{1}, Values: []float32{0}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer filter.Close()

	hits := network.Hits{"x": array.Of([]float32{30, 0}), "y": array.Of([]float32{0, 70})}
	edges := hitgraph.Edges{Source: array.Of([]int32{0, 1}), Target: array.Of([]int32{1, 0})}
	scores, err := network.ScoreEdges(ctx, device.Auto(), filter, hits, edges, network.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	values, _ := array.Values[float32](scores)
	fmt.Printf("%.2f\n", values)
	// Output: [0.88 0.12]
}
