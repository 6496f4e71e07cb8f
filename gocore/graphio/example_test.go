package graphio_test

import (
	"context"
	"fmt"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graphio"
)

func ExampleRead() {
	g, vertices, err := graphio.Read(context.Background(), device.CPU(), "testdata/roads.csv", graphio.Options{Directed: graphio.No})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer g.Close()
	fmt.Println(g.NumEdges(), vertices.Names)
	// Output: 2 [Basel Bern Zürich]
}

func ExampleParse() {
	contents, err := graphio.Parse(context.Background(), device.CPU(), "testdata/roads.csv", graphio.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer contents.Close()
	fmt.Println(array.Values[int64](contents.Weights))
	// Output: [98 87] <nil>
}
