package trackfit_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/track"
	"github.com/trackgraph/trackgraph/gocore/trackfit"
)

func ExampleFit() {
	ctx, dev := context.Background(), device.Auto()
	// Four hits on a circle with a radius of one metre, which turns left.
	var x, y, z []float64
	for _, angle := range []float64{0.1, 0.2, 0.4, 0.8} {
		x, y, z = append(x, 1000*math.Sin(angle)), append(y, 1000*(1-math.Cos(angle))), append(z, 0)
	}
	tracks, err := track.FromOffsets(ctx, dev, array.Of([]int32{0, 4}), array.Of([]int32{0, 1, 2, 3}))
	if err != nil {
		log.Fatal(err)
	}
	fits, err := trackfit.Fit(ctx, dev, tracks, trackfit.Hits{X: array.Of(x), Y: array.Of(y), Z: array.Of(z)}, trackfit.Options{Field: 2})
	if err != nil {
		log.Fatal(err)
	}
	defer fits.Close()
	pt, _ := array.Values[float32](fits.Pt)
	charge, _ := array.Values[float32](fits.Charge)
	fmt.Printf("%.4f GeV, charge %v\n", pt[0], charge[0])
	// Output: 0.5996 GeV, charge -1
}
