package graph

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// TriangleOptions are the settings of CountTriangles, of which there are none so far.
type TriangleOptions struct{}

// Triangles is the result of CountTriangles.
type Triangles struct {
	// Triangles holds the int64 number of triangles that each vertex is part of.
	Triangles array.Array
	// Clustering holds the float64 clustering coefficient. That is the share of the possible arcs among
	// each vertex's neighbours that exist, and 0 below two neighbours. An undirected edge is two arcs.
	Clustering array.Array
	Total      int
	// Device names where the call ran.
	Device string
}

// Close frees the arrays that hold GPU or allocator memory.
func (t Triangles) Close() {
	t.Triangles.Close()
	t.Clustering.Close()
}

// Values returns each vertex's triangles on the host.
func (t Triangles) Values() ([]int64, error) { return array.Values[int64](t.Triangles) }

// CountTriangles counts the triangles at each vertex, and computes clustering coefficients. It
// ignores directions, loops, repeats and weights. For a paged graph it runs on the CPU.
//
// Each edge is kept only at its end of lower degree, which leaves no row longer than the square root
// of the number of arcs (Schank and Wagner, 2005). A triangle is then found once: at its first corner,
// as a vertex that is both in the corner's row and in the row of one of its targets.
func CountTriangles(ctx context.Context, dev *device.Device, g *Graph, _ TriangleOptions) (Triangles, error) {
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Triangles, error) {
		t.NeedWholeGraph()
		k, count := corners{Traversal: t, rows: g.rows.Neighbours(t.Call)}, corners.onCPU
		k.triangles, k.clustering = t.Filled(mem.Int64, g.NumVertices(), 0), t.New(mem.Float64, g.NumVertices())
		if k.twoWay = k.triangles; g.Directed() {
			k.twoWay = t.Filled(mem.Int64, g.NumVertices(), 0)
		}
		if t.OnGPU() {
			count = corners.onGPU
		}
		if t.Err() != nil {
			return Triangles{}, t.Err()
		}
		total := count(k) / 3
		return Triangles{result(t.Call, k.triangles), result(t.Call, k.clustering), total, t.Where()}, nil
	})
}

// corners is the work of CountTriangles. Its two forms return the sum of the vertices' triangles.
type corners struct {
	*csr.Traversal
	rows                  csr.Rows
	triangles, clustering mem.Array
	// twoWay counts the triangles in which the side opposite a vertex has both directions. In an
	// undirected graph it is the same array as triangles.
	twoWay mem.Array
}

// stageSize cuts the vertices into stages of some tens of milliseconds each.
func (k corners) stageSize(arcsInStage int) int {
	return k.rows.Vertices()/(k.rows.Arcs()/arcsInStage+1) + 1
}
