package graph

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/community"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// CommunityOptions are the settings of Leiden, Louvain and Modularity.
type CommunityOptions struct {
	// Resolution scales the number of edges that a random graph would have inside communities. A higher
	// one gives smaller communities. The default is 1.
	Resolution float64
	// Weighted uses the graph's weights, if it has any. It is true by default.
	Weighted bool
	// Seed decides the order in which Leiden and Louvain visit the vertices.
	Seed uint64
	// KeepZeros uses every field as it is. Otherwise a field that is zero or false gets its default.
	KeepZeros bool
}

// DefaultCommunityOptions returns the usual resolution of 1, with the graph's weights.
func DefaultCommunityOptions() CommunityOptions {
	return CommunityOptions{Resolution: 1, Weighted: true, KeepZeros: true}
}

// Communities is the result of Leiden, Louvain and LabelPropagation.
type Communities struct {
	// Labels holds an int32 index for each vertex, which is equal within a community.
	Labels array.Array
	// Modularity is that of the labels. LabelPropagation leaves it nil.
	Modularity *float64
	// Converged is false if LabelPropagation reached MaxIterations while labels were still changing.
	Converged bool
	// Device names where the call ran.
	Device string
	// Transfers says what was copied to the GPU. It is nil unless the graph is paged.
	Transfers *Transfers
}

// Close frees the labels, if they hold GPU or allocator memory.
func (c Communities) Close() { c.Labels.Close() }

// Values returns the labels on the host.
func (c Communities) Values() ([]int32, error) { return array.Values[int32](c.Labels) }

// Leiden finds connected communities of high modularity (Traag, Waltman and van Eck, 2019). In a
// directed graph that is the directed modularity, and the communities are weakly connected. A label
// is its community's smallest index. One seed gives one answer, on any device and number of threads.
// For a paged graph it runs on the CPU.
func Leiden(ctx context.Context, dev *device.Device, g *Graph, options CommunityOptions) (Communities, error) {
	return g.communities(ctx, dev, options, community.Leiden)
}

// Louvain is Leiden without its refinement (Blondel, Guillaume, Lambiotte and Lefebvre, 2008). It is
// faster, but its modularity is usually a little lower, and a community may not be connected.
func Louvain(ctx context.Context, dev *device.Device, g *Graph, options CommunityOptions) (Communities, error) {
	return g.communities(ctx, dev, options, community.Louvain)
}

func (g *Graph) communities(ctx context.Context, dev *device.Device, options CommunityOptions, method community.Method) (Communities, error) {
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Communities, error) {
		t.NeedWholeGraph()
		objective, err := g.objective(t, options)
		if err != nil {
			return Communities{}, err
		}
		labels, modularity := objective.Maximize(method, options.Seed)
		return Communities{result(t.Call, labels), &modularity, true, t.Where(), transfers(t)}, nil
	})
}

// Modularity is the share of the edges that lie within communities, less the share that chance
// would put there (Newman, 2006; Leicht and Newman, 2008). It is 0 for a graph without edges. There
// is a label for each vertex, and every label must be an index.
func Modularity(ctx context.Context, dev *device.Device, g *Graph, labels array.Array, options CommunityOptions) (float64, error) {
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (float64, error) {
		t.Admit(mem.Array(labels))
		t.Require("labels", mem.Array(labels))
		t.CheckMatch("labels", mem.Array(labels), g.NumVertices(), "vertices")
		given := t.Here(t.Input("labels", mem.Array(labels), mem.Int32))
		countLabels(t.Call, given)
		objective, err := g.objective(t, options)
		if err != nil {
			return 0, err
		}
		return objective.Of(given), nil
	})
}

func (g *Graph) objective(t *csr.Traversal, options CommunityOptions) (*community.Objective, error) {
	options = defaults.Fill(options, DefaultCommunityOptions())
	rows, resolution := g.rows.Out(), options.Resolution
	switch facts := g.rows.Facts(); {
	case t.Err() != nil:
		return nil, t.Err()
	case !(resolution >= 0) || math.IsInf(resolution, 0):
		return nil, fault.Value("{Resolution} must be finite and not negative, not %v", resolution)
	case !options.Weighted:
		rows = rows.Unweighted()
	case facts.BadWeight || facts.InfiniteWeight:
		return nil, g.checkSummable(t)
	}
	return community.NewObjective(t, rows, g.rows.Facts(), resolution), t.Err()
}
