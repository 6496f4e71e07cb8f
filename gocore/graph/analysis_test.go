package graph_test

import (
	"context"
	"fmt"
	"log"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/graph"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// twoTriangles returns two cycles of three vertices, with an edge from vertex 2 to vertex 3.
func twoTriangles(options graph.EdgeOptions) *graph.Graph {
	edges := graph.Edges{Source: array.Of([]int32{0, 1, 2, 3, 4, 5, 2}), Target: array.Of([]int32{1, 2, 0, 4, 5, 3, 3})}
	return must(graph.FromEdges(context.Background(), nil, edges, options))
}

func ExampleLeiden() {
	ctx, g := context.Background(), twoTriangles(graph.EdgeOptions{Undirected: true})
	found := must(graph.Leiden(ctx, nil, g, graph.CommunityOptions{}))
	fmt.Printf("%v %.3f\n", must(found.Values()), *found.Modularity)

	together := array.Of(make([]int32, 6))
	fmt.Println(must(graph.Modularity(ctx, nil, g, together, graph.CommunityOptions{})))
	// Output:
	// [0 0 0 3 3 3] 0.357
	// 0
}

func ExampleLabelPropagation() {
	g := twoTriangles(graph.EdgeOptions{})
	found := must(graph.LabelPropagation(context.Background(), nil, g, graph.PropagationOptions{}))
	fmt.Println(must(found.Values()))
	// Output: [0 0 0 4 4 4]
}

func ExampleStronglyConnectedComponents() {
	ctx, g := context.Background(), twoTriangles(graph.EdgeOptions{})
	found := must(graph.StronglyConnectedComponents(ctx, nil, g, graph.ComponentOptions{}))
	second := must(g.Subgraph(ctx, nil, must(graph.Members(ctx, nil, found.Labels, 3))))
	fmt.Println(found.Count, second.NumEdges(), must(array.Values[int64](second.VertexIDs())))
	// Output: 2 3 [3 4 5]
}

func ExampleCountTriangles() {
	found := must(graph.CountTriangles(context.Background(), nil, twoTriangles(graph.EdgeOptions{}), graph.TriangleOptions{}))
	fmt.Println(found.Total, must(array.Values[int64](found.Triangles)))
	// Output: 2 [1 1 1 1 1 1]
}

func ExampleBetweenness() {
	var searched int
	ctx := gocore.WithProgress(context.Background(), func(done, _ int) { searched = done })
	g := twoTriangles(graph.EdgeOptions{Undirected: true})
	found := must(graph.Betweenness(ctx, nil, g, graph.BetweennessOptions{Unnormalized: true}))
	brokers := must(graph.Top(ctx, nil, found.Centrality, 2))
	fmt.Println(brokers.Positions, brokers.Values, searched)
	// Output: [2 3] [6 6] 6
}

func ExampleSpread() {
	values := array.Of([]float64{1, 2, 3, 4, 5, 6})
	sums := must(graph.Spread(context.Background(), nil, twoTriangles(graph.EdgeOptions{}), values, graph.StepOptions{}))
	fmt.Println(must(array.Values[float64](sums)))
	// Output: [3 1 2 9 4 5]
}
