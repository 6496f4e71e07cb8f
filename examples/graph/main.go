// Command graph reads a graph file, and prints its components, its highest ranks and a shortest path.
//
//	go run ./examples/graph roads.txt FROM_ID TO_ID
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/gocore/graphio"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: graph FILE FROM_ID TO_ID")
	}
	if err := describe(context.Background(), os.Stdout, os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func describe(ctx context.Context, out io.Writer, path, from, to string) error {
	dev := device.Auto() // To use a GPU, open "cuda" and move the graph there with g.To.
	defer dev.Close()
	g, _, err := graphio.Read(ctx, dev, path, graphio.Options{StringIDs: graphio.No})
	if err != nil {
		return err
	}
	defer g.Close()

	components, err := graph.ConnectedComponents(ctx, dev, g, graph.ComponentOptions{})
	if err != nil {
		return err
	}
	defer components.Close()
	fmt.Fprintf(out, "%d vertices, %d edges, %d components\n", g.NumVertices(), g.NumEdges(), components.Count)

	highest, err := highestRanked(ctx, dev, g, 3)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "highest ranks:", ids(g, highest))

	route, err := shortestPath(ctx, dev, g, from, to)
	if err == nil {
		fmt.Fprintln(out, "shortest path:", ids(g, route))
	}
	return err
}

func highestRanked(ctx context.Context, dev *device.Device, g *graph.Graph, count int) ([]int32, error) {
	ranks, err := graph.PageRank(ctx, dev, g, graph.PageRankOptions{})
	if err != nil {
		return nil, err
	}
	defer ranks.Close()
	leaders, err := graph.Top(ctx, dev, ranks.Ranks, count)
	return leaders.Positions, err
}

func shortestPath(ctx context.Context, dev *device.Device, g *graph.Graph, from, to string) ([]int, error) {
	source, badSource := indexOf(g, from)
	target, badTarget := indexOf(g, to)
	if err := errors.Join(badSource, badTarget); err != nil {
		return nil, err
	}
	paths, err := graph.SSSP(ctx, dev, g, source, graph.SSSPOptions{Predecessors: true})
	if err != nil {
		return nil, err
	}
	defer paths.Close()
	return paths.PathTo(target)
}

func indexOf(g *graph.Graph, text string) (int, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if index, found := g.Position(id); found && err == nil {
		return index, nil
	}
	return 0, fmt.Errorf("%q is not a vertex", text)
}

func ids[Index int | int32](g *graph.Graph, indices []Index) (found []int64) {
	for _, index := range indices {
		found = append(found, g.ID(int(index)))
	}
	return found
}
