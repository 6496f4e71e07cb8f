package stored

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/graph"
	"github.com/trackgraph/trackgraph/gocore/graphio"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// ReadGraph reads a Parquet file that Python's write_graph wrote, onto the host. The graph has the
// stored direction, weights, parallel edges and isolated vertices. As with graphio.Read, the second
// result lists the vertex ids or names. Ids that are numbers must be integers that fit an int64.
func ReadGraph(ctx context.Context, dev *device.Device, path string) (g *graph.Graph, vertices graphio.Vertices, err error) {
	err = withFile(path, func(reader *file.Reader) error {
		var facts struct {
			Directed    bool `json:"directed"`
			NumVertices *int `json:"num_vertices"` // It is null if the vertices have ids.
		}
		source, sourceErr := readColumn(ctx, reader, "source")
		target, targetErr := readColumn(ctx, reader, "target")
		weights, weightsErr := readColumn(ctx, reader, "weight")
		if err := cmp.Or(sourceErr, targetErr, weightsErr); err != nil {
			return err
		}
		described := reader.MetaData().KeyValueMetadata().FindValue("trackgraph.graph")
		if described == nil || source == nil || target == nil || json.Unmarshal([]byte(*described), &facts) != nil {
			return fault.Value("the file holds no graph that write_graph stored")
		}
		if len(source.text) > 0 {
			vertices.Names = numberNames(source, target)
		}
		// The edges are followed by a row without a target for each isolated vertex.
		count := target.numbers.Len()
		if count > source.numbers.Len() || slices.Contains(target.definition[:count], 0) || slices.Contains(source.definition, 0) {
			return fault.Value("an edge lacks its source or its target")
		}
		edges := graph.Edges{Source: array.Array(source.numbers.Sub(0, count)), Target: array.Array(target.numbers)}
		if weights != nil {
			edges.Weights = array.Array(weights.numbers)
		}
		options := graph.EdgeOptions{Undirected: !facts.Directed, Repeats: graph.KeepAll, NumVertices: len(vertices.Names)}
		if facts.NumVertices != nil {
			options.NumVertices = *facts.NumVertices
		} else if vertices.Names == nil {
			options.Vertices = array.Array(mem.OfBytes(source.numbers.Type(), slices.Concat(source.numbers.Bytes(), target.numbers.Bytes())))
		}
		if g, err = graph.FromEdges(ctx, dev, edges, options); err == nil && options.Vertices.Len() > 0 {
			vertices.IDs, err = array.Values[int64](g.VertexIDs())
			vertices.IDs = slices.Clone(vertices.IDs)
		}
		return err
	})
	return g, vertices, err
}

// numberNames returns the distinct strings in ascending order, and gives each column their indices.
func numberNames(columns ...*column) []string {
	indexOf := map[string]int32{}
	for _, c := range columns {
		for _, name := range c.text {
			indexOf[string(name)] = 0
		}
	}
	names := slices.Sorted(maps.Keys(indexOf))
	for index, name := range names {
		indexOf[name] = int32(index)
	}
	for _, c := range columns {
		indices := make([]int32, len(c.text))
		for row, name := range c.text {
			indices[row] = indexOf[string(name)]
		}
		c.numbers = mem.Of(indices)
	}
	return names
}
