package table_test

import (
	"context"
	"fmt"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/table"
)

func ExampleSplitter() {
	ctx := context.Background()
	splitter, err := table.NewSplitter("hits.csv", table.Options{Expected: []string{"r"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	rows, err := splitter.Split(ctx, nil, []byte("# in mm\nr\n30,5\n\n1,125\n"), true)
	fmt.Println(rows.Names, rows.Lines, err)

	radii, err := table.Numbers(ctx, nil, rows.Cells, table.NumberOptions{})
	if err == nil {
		fmt.Println(array.Values[float64](radii))
	}
	// Output:
	// [r] [3 5] <nil>
	// [30.5 1.125] <nil>
}
