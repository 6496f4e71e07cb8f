package finder_test

import (
	"context"
	"fmt"
	"log"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/finder"
	"github.com/trackgraph/trackgraph/gocore/network"
)

// straightLines are parts for particles that fly straight from the origin. The embedding is a hit's
// direction, and the classifier accepts the edges that are shorter than 45 mm in r.
func straightLines(ctx context.Context) (parts finder.Parts, err error) {
	settings := network.Settings{Model: network.MetricLearning, NodeFeatures: []string{"x", "y"}, HiddenActivation: "Tanh", Undirected: true}
	parts.Embedding, err = network.New(ctx, settings, []network.Weight{
		{Name: "network.0.weight", Shape: []int{2, 2}, Values: []float32{1, 0, 0, 1}},
		{Name: "network.0.bias", Shape: []int{2}, Values: []float32{0, 0}},
	})
	if err != nil {
		return parts, err
	}
	settings = network.Settings{Model: network.Filter, NodeFeatures: []string{"r"}, HiddenActivation: "ReLU"}
	parts.Classifier, err = network.New(ctx, settings, []network.Weight{
		{Name: "net.0.weight", Shape: []int{1, 2}, Values: []float32{1, -1}},
		{Name: "net.0.bias", Shape: []int{1}, Values: []float32{45}},
	})
	return parts, err
}

var twoParticles = finder.Event{Columns: network.Hits{
	"x": array.Of([]float32{90, 0, 30, 0, 60, 0}),
	"y": array.Of([]float32{0, 30, 0, 60, 0, 90}),
	"z": array.Of([]float32{9, 0, 3, 0, 6, 0}),
}}

// A program would usually get its finder from Load, with a file that Python has saved.
func ExampleFinder_Find() {
	ctx := context.Background()
	parts, err := straightLines(ctx)
	if err != nil {
		log.Fatal(err)
	}
	f, err := finder.New(ctx, parts, finder.Options{Radius: 0.1, ScoreCut: 0.5})
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()

	tracks, err := f.Find(ctx, device.Auto(), twoParticles)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer tracks.Close()
	lists, _ := tracks.Lists()
	fmt.Println(lists)
	// Output: [[1 3 5] [2 4 0]]
}
