package trackbuild_test

import (
	"context"
	"fmt"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
)

func ExampleDWalk() {
	// Hit 1 has two ways out, and the better one wins.
	event := trackbuild.Event{
		Source: array.Of([]int32{0, 1, 1}),
		Target: array.Of([]int32{1, 2, 3}),
		Scores: array.Of([]float32{0.9, 0.7, 0.8}),
		Radius: array.Of([]float32{10, 20, 30, 30}),
	}
	tracks, err := trackbuild.DWalk(context.Background(), device.Auto(), event, trackbuild.DefaultDWalkOptions())
	if err != nil {
		fmt.Println(err)
		return
	}
	defer tracks.Close()
	fmt.Println(tracks.Lists())
	// Output: [[0 1 3]] <nil>
}
