package simulate_test

import (
	"context"
	"fmt"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/simulate"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
)

func ExampleRun() {
	ctx, options := context.Background(), simulate.DefaultOptions()
	options.Particles = 100
	event, _ := simulate.Run(ctx, options)
	tracks, err := trackbuild.DWalk(ctx, device.CPU(), event.BuilderInput(), trackbuild.DefaultDWalkOptions())
	fmt.Println(tracks.Len() > 80, err)
	// Output: true <nil>
}
