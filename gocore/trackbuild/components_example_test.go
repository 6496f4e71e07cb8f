package trackbuild_test

import (
	"context"
	"fmt"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
)

// In forkedEvent, hit 1 has two ways out.
var forkedEvent = trackbuild.Event{
	Source: array.Of([]int32{0, 1, 1}),
	Target: array.Of([]int32{1, 2, 3}),
	Scores: array.Of([]float32{0.9, 0.8, 0.7}),
	Radius: array.Of([]float32{10, 20, 40, 30}),
}

func ExampleComponents() {
	tracks, err := trackbuild.Components(context.Background(), device.Auto(), forkedEvent, trackbuild.DefaultComponentOptions())
	if err != nil {
		fmt.Println(err)
		return
	}
	defer tracks.Close()
	fmt.Println(tracks.Lists())
	// Output: [[0 1 3 2]] <nil>
}

func ExampleJunctionRemoval() {
	tracks, err := trackbuild.JunctionRemoval(context.Background(), device.Auto(), forkedEvent, trackbuild.DefaultComponentOptions())
	if err != nil {
		fmt.Println(err)
		return
	}
	defer tracks.Close()
	fmt.Println(tracks.Lists())
	// Output: [[0 1 2]] <nil>
}

func ExampleWalkthrough() {
	// Both ways out of hit 1 are equally long, so the earlier edge wins.
	tracks, err := trackbuild.Walkthrough(context.Background(), device.Auto(), forkedEvent, trackbuild.WalkthroughOptions{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer tracks.Close()
	fmt.Println(tracks.Lists())
	// Output: [[0 1 2]] <nil>
}
