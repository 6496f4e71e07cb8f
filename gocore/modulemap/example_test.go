package modulemap_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/modulemap"
)

// One particle crosses the modules 10, 20 and 30. The last hit is noise on the module 20.
var exampleHits = modulemap.Hits{
	X:      array.Of([]float32{30, 70, 110, 70}),
	Y:      array.Of([]float32{1, 4, 9, -20}),
	Z:      array.Of([]float32{25, 45, 65, 45}),
	Module: array.Of([]uint64{10, 20, 30, 20}),
}

func ExampleLearner() {
	ctx, dev := context.Background(), device.Auto()
	learner, err := modulemap.NewLearner(modulemap.LearnOptions{})
	if err != nil {
		log.Fatal(err)
	}
	truth := modulemap.Truth{ParticleID: array.Of([]int64{7, 7, 7, 0}), Radius: exampleHits.X}
	if err := learner.Add(ctx, dev, exampleHits, truth); err != nil {
		log.Fatal(err)
	}
	learned, err := learner.Map(ctx, dev)
	if err != nil {
		log.Fatal(err)
	}

	index, err := modulemap.Graph(ctx, dev, learned, exampleHits)
	if err != nil {
		log.Fatal(err)
	}
	defer index.Close()
	fmt.Println(learned.Len(), "triplet in the convention", learned.Convention())
	fmt.Println(array.Values[int64](index.Ends))
	// Output:
	// 1 triplet in the convention mmg
	// [0 1 1 2] <nil>
}

func ExampleReadText() {
	ctx, dev := context.Background(), device.Auto()
	moduleMap, err := modulemap.ReadText(ctx, dev, "testdata/map.txt", modulemap.Options{})
	if err != nil {
		log.Fatal(err)
	}

	index, err := modulemap.Graph(ctx, dev, moduleMap, exampleHits)
	if err != nil {
		log.Fatal(err)
	}
	defer index.Close()
	fmt.Println(moduleMap.Convention())
	fmt.Println(array.Values[int64](index.Edges().Source))
	fmt.Println(array.Values[int64](index.Edges().Target))
	// Output:
	// mmg
	// [0 1] <nil>
	// [1 2] <nil>
}

func ExampleFromArrays() {
	ctx, dev := context.Background(), device.Auto()
	moduleMap, err := modulemap.FromArrays(ctx, dev, modulemap.Arrays{
		Modules: array.Of([]uint64{10, 20, 30}),
		Low:     array.Of([]float32{-8, -1, -1, -1, -8, -1, -1, -1, -2, -2}),
		High:    array.Of([]float32{8, 1, 1, 1, 8, 1, 1, 1, 2, 2}),
	}, modulemap.Options{Convention: modulemap.Acorn, Tolerance: 0.5})
	if err != nil {
		log.Fatal(err)
	}
	if err := moduleMap.WriteText(ctx, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 10 20 30 0 12 -12 1.5 -1.5 1.5 -1.5 1.5 -1.5 12 -12 1.5 -1.5 1.5 -1.5 1.5 -1.5 3 -3 3 -3
}
