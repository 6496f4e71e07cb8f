package matching_test

import (
	"context"
	"fmt"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/matching"
	"github.com/trackgraph/trackgraph/gocore/track"
)

func ExampleEvaluate() {
	// The first track finds particle 7. The second is mostly noise.
	tracks := track.FromLists([][]int32{{0, 1, 2}, {3, 6, 7}})
	truth := matching.Truth{ParticleID: array.Of([]int64{7, 7, 7, 9, 9, 9, 0, 0})}
	report, err := matching.Evaluate(context.Background(), device.CPU(), tracks, truth, matching.DefaultOptions())
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(report.Counts.Efficiency(), report.Counts.FakeRate(), report.Counts.DuplicateRate())
	// Output: 0.5 0.5 0
}

func ExampleBinEfficiency() {
	pt, reconstructed := []float64{0.5, 0.7, 1.5, 2}, []bool{false, true, true, true}
	binned, err := matching.BinEfficiency(context.Background(), pt, reconstructed, []float64{0, 1, 2}, 0.5)
	fmt.Printf("%v from %.3f to %.3f, %v", binned.Efficiency, binned.Lower, binned.Upper, err)
	// Output: [0.5 1] from [0.134 0.500] to [0.866 1.000], <nil>
}

func ExampleCounting() {
	// Particle 7 is found three times over, and particle 5 left no hit.
	tracks := track.FromLists([][]int32{{0, 1, 2}, {0, 1, 2}, {0, 1, 2}})
	truth := matching.Truth{
		ParticleID: array.Of([]int64{7, 7, 7}),
		Particles:  matching.ParticleList{ID: array.Of([]int64{5, 7})},
	}
	var mixed matching.Counts
	for _, counting := range []matching.Counting{matching.CountTrackgraph, matching.CountACTS} {
		report, err := matching.Evaluate(context.Background(), nil, tracks, truth, counting.Options())
		fmt.Printf("%.2f %.2f %v\n", report.Counts.Efficiency(), report.Counts.DuplicateRate(), err)
		mixed = mixed.Add(report.Counts)
	}
	fmt.Println(mixed.Efficiency())
	// Output:
	// 1.00 2.00 <nil>
	// 0.50 0.67 <nil>
	// NaN
}
