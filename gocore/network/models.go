package network

import (
	"slices"
	"strconv"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// models holds the forward pass of each of acorn's classes, which returns the program's output.
var models = map[Model]func(*compiler) *matrix{
	MetricLearning:  (*compiler).metricLearning,
	Filter:          (*compiler).filter,
	InteractionGNN:  (*compiler).interactionGNN,
	InteractionGNN2: (*compiler).interactionGNN2,
}

func compile(c *engine.Call, settings Settings, weights []Weight) *program {
	p := &program{hitFeatures: &matrix{ofHits, len(settings.NodeFeatures)}}
	for _, name := range settings.Aggregations {
		p.aggregations = append(p.aggregations, aggregations[name])
	}
	b := &compiler{call: c, settings: settings, state: newStateDict(c, weights), program: p}
	p.output = models[settings.Model](b)
	if settings.Model != MetricLearning && p.output.width != 1 {
		c.Fail(fault.Value("the last layer has %d outputs, but a classifier must have 1", p.output.width))
	}
	b.state.refuseUnused(settings.Model)
	p.dropUnneededSteps()
	return p
}

func (b *compiler) metricLearning() *matrix {
	b.settings.LayerNorm = true
	return b.perceptron("network", "", whole(sameRow, b.program.hitFeatures))
}

func (b *compiler) filter() *matrix {
	return b.perceptron("net", "", bothEnds(b.program.hitFeatures))
}

func (b *compiler) interactionGNN() *matrix {
	s := b.settings
	x := b.perceptron("node_encoder", s.OutputActivation, whole(sameRow, b.program.hitFeatures))
	e := b.perceptron("edge_encoder", s.OutputActivation, bothEnds(x))
	for i := range s.Steps {
		nodeNetwork := nameInStep(s.SharedNodeNetwork, "node_network", "node_networks", i)
		edgeNetwork := nameInStep(s.SharedEdgeNetwork, "edge_network", "edge_networks", i)
		x = b.perceptron(nodeNetwork, s.OutputActivation, whole(sameRow, x), b.messages(e, true))
		e = b.perceptron(edgeNetwork, s.OutputActivation, bothEnds(x), whole(sameRow, e))
	}
	return b.perceptron("output_edge_classifier", "", bothEnds(x), whole(sameRow, e))
}

func (b *compiler) interactionGNN2() *matrix {
	s := b.settings
	x := b.perceptron("node_encoder", s.OutputActivation, whole(sameRow, b.program.hitFeatures))
	edgeInputs := bothEnds(x)
	if len(s.EdgeFeatures) > 0 {
		b.program.edgeFeatures = &matrix{ofEdges, len(s.EdgeFeatures)}
		edgeInputs = whole(sameRow, b.program.edgeFeatures)
	}
	e := b.perceptron("edge_encoder", s.OutputActivation, edgeInputs)
	firstX, firstE := x, e
	for i := range s.Steps {
		xs, es := []*matrix{x}, []*matrix{e}
		if s.Concat {
			xs, es = append(xs, firstX), append(es, firstE)
		}
		nodeNetwork := nameInStep(s.SharedNodeNetwork, "node_network", "node_network", i)
		edgeNetwork := nameInStep(s.SharedEdgeNetwork, "edge_network", "edge_network", i)
		e = b.perceptron(edgeNetwork, s.OutputActivation, whole(sameRow, es...), bothEnds(xs...))
		x = b.perceptron(nodeNetwork, s.OutputActivation, b.messages(e, s.SeparateMessages), whole(sameRow, xs...))
	}
	e = b.perceptron("edge_decoder", s.OutputActivation, whole(sameRow, e))
	return b.perceptron("edge_output_transform", s.FinalActivation, whole(sameRow, e))
}

// nameInStep returns the name of the weights that one step of message passing uses.
func nameInStep(isShared bool, shared, list string, step int) string {
	if isShared {
		return shared
	}
	return list + "." + strconv.Itoa(step)
}

// piece is a run of the inputs that PyTorch would concatenate. It is the sum of the runs of a term's
// columns that begin at the offsets.
type piece struct {
	term
	width   int
	offsets []int
}

func whole(r route, matrices ...*matrix) (pieces []piece) {
	for _, m := range matrices {
		pieces = append(pieces, piece{term{m, r}, m.width, []int{0}})
	}
	return pieces
}

func bothEnds(matrices ...*matrix) []piece {
	return slices.Concat(whole(sourceRow, matrices...), whole(targetRow, matrices...))
}

// messages combines each hit's arriving edges and its leaving edges. Unless they are kept separate,
// the two are added.
func (b *compiler) messages(edges *matrix, separate bool) (pieces []piece) {
	half := len(b.program.aggregations) * edges.stride()
	combined := term{b.add(&step{kind: messageStep, input: edges, output: &matrix{ofHits, 2 * half}}), sameRow}
	for offset := 0; offset < 2*half; offset += edges.stride() {
		if separate {
			pieces = append(pieces, piece{combined, edges.width, []int{offset}})
		} else if offset < half {
			pieces = append(pieces, piece{combined, edges.width, []int{offset, half + offset}})
		}
	}
	return pieces
}
