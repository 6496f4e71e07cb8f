package network

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/internal/columns"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Hits maps the name of each column to its unscaled values, in mm and radians. If r, phi or eta is
// missing, it is derived from x, y and z. Columns that a network does not need are ignored.
type Hits map[string]array.Array

// Precision is the type in which a GPU keeps weights and activations. Sums are always float32, and
// the CPU computes in float32 either way.
type Precision string

const (
	// Float32 gives the results of PyTorch in float32, up to rounding.
	Float32 Precision = "float32"
	// Half is float16, which is faster and takes half the memory. A value beyond 65504 is an error.
	Half Precision = "half"
)

// Options are the settings of Embed and ScoreEdges.
type Options struct {
	// Precision is Float32 if it is left out.
	Precision Precision
}

func (o Options) check() error {
	if o.Precision != "" && o.Precision != Float32 && o.Precision != Half {
		return fault.Value("{Precision} is %q, but must be %q or %q", o.Precision, Float32, Half)
	}
	return nil
}

// Embed returns a float32 point of length 1 for each hit. The network must be a MetricLearning. As in
// acorn, a feature that is NaN counts as 0. Close the points' Values to free them.
func Embed(ctx context.Context, dev *device.Device, n *Network, hits Hits, options Options) (hitgraph.Points, error) {
	return use(ctx, dev, n, func(c *engine.Call) hitgraph.Points {
		if n.settings.Model != MetricLearning {
			c.Fail(fault.Value("the network is a classifier (%s), but only a MetricLearning network embeds hits", n.settings.Model))
		}
		return hitgraph.Points{Values: n.run(c, hits, mem.Array{}, mem.Array{}, options), Dimensions: n.Dimensions()}
	})
}

// ScoreEdges returns a float32 score between 0 and 1 for each edge. The network must be a classifier.
// A score depends on the direction of its edge, unless the network is an undirected InteractionGNN.
//
// All the edges must belong to one event. Batch normalisation without running statistics uses those of
// the hits and edges that are given, as acorn does. A feature that is not finite is an error.
func ScoreEdges(ctx context.Context, dev *device.Device, n *Network, hits Hits, edges hitgraph.Edges, options Options) (array.Array, error) {
	return use(ctx, dev, n, func(c *engine.Call) array.Array {
		if n.settings.Model == MetricLearning {
			c.Fail(fault.Value("the network is an embedding (MetricLearning), but only a classifier scores edges"))
		}
		source, target := mem.Array(edges.Source), mem.Array(edges.Target)
		c.Require(sourceName, source)
		c.Require(targetName, target)
		c.CheckMatch(targetName, target, source.Len(), "edges")
		if most := engine.MaxLength / n.settings.ways(); source.Len() > most {
			c.Fail(fault.Value("there are %d edges, and the limit for this network is %d", source.Len(), most))
		}
		return n.run(c, hits, source, target, options)
	})
}

const (
	sourceName, targetName = "edges.Source", "edges.Target"
	// workWorthAGPU is about a millisecond of one core, in multiplications.
	workWorthAGPU = 20_000_000
)

// job is one run of a network.
type job struct {
	*definition
	call           *engine.Call
	table          *columns.Table
	source, target mem.Array // int32 or int64, and absent for an embedding
	size           graphSize
}

func (n *Network) run(c *engine.Call, hits Hits, source, target mem.Array, options Options) array.Array {
	c.Fail(options.check())
	needed, optional := n.Columns()
	j := &job{definition: n.definition, call: c, table: columns.Open(c, hits, "the network", needed, optional)}
	c.Locate(source, target)
	j.source, j.target = c.Indices(sourceName, source), c.Indices(targetName, target)
	j.size = graphSize{j.table.Hits, source.Len() * n.settings.ways()}
	c.Offload(int(min(n.Work(j.table.Hits, source.Len()), math.MaxInt64/2)), workWorthAGPU)

	var result mem.Array
	switch {
	case c.Err() != nil:
	case j.size.hits == 0 || j.resultLength() == 0:
		j.edgesOnCPU()
		result = c.New(mem.Float32, 0)
	case c.OnGPU():
		result = n.runOnGPU(j, options.Precision)
	default:
		result = j.runOnCPU()
	}
	return array.Array(c.Result(result))
}

func (j *job) resultLength() int {
	if j.settings.Model == MetricLearning {
		return j.size.hits * j.program.output.width
	}
	return j.source.Len()
}

var (
	errFloat32Overflow = fault.Value("a value inside the network is too large for float32; check that the hits are in mm and radians")
	errHalfOverflow    = fault.Value(`a weight or a value inside the network is too large for half precision; use {Precision: "float32"}`)
)
