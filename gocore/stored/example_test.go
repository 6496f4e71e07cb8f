package stored_test

import (
	"context"
	"fmt"

	"github.com/trackgraph/trackgraph/gocore/stored"
)

func ExampleReadGraph() {
	g, vertices, err := stored.ReadGraph(context.Background(), nil, "testdata/accounts.parquet")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer g.Close()
	fmt.Println(vertices.IDs, g.NumEdges(), g.Weighted())
	// Output: [17 99 520 1099511627776] 3 true
}

func ExampleReadTracks() {
	tracks, err := stored.ReadTracks(context.Background(), "../../python/tests/stored/0.2.0/tracks.parquet")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(tracks.Lists())
	// Output: [[0 1 2] [3 4 5 7]] <nil>
}
