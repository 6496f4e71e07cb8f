package network

import (
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
)

// program is a model as a list of steps on matrices. Every device runs the same program.
//
// It differs from the PyTorch model in three ways, which save work and change only the rounding:
//
//   - Nothing is concatenated. A layer sums the products of several parts with their own weights.
//   - The product of an edge's hit with some weights is computed once for each hit, and then gathered.
//   - The weights before a layer norm are centred, so the norm need not subtract a mean.
type program struct {
	hitFeatures  *matrix
	edgeFeatures *matrix // or nil
	steps        []*step
	output       *matrix // logits in the first column, or points that are not yet normalised
	aggregations []cuda.Aggregation
}

// domain says what the rows of a matrix stand for.
type domain int

const (
	ofHits domain = iota
	ofEdges
	// ofStatistics is two rows of float32: the scale and the shift of a batch normalisation.
	ofStatistics
)

// matrix stands for the values that one step computes. Its address is its identity.
type matrix struct {
	rows  domain
	width int
}

// stride is the width with its padding, which always holds finite numbers that meet zero weights.
func (m *matrix) stride() int { return roundUp(m.width, cuda.GroupColumns) }

func roundUp(count, unit int) int { return (count + unit - 1) / unit * unit }

// route says which row of a matrix a layer reads for one of its own rows.
type route int

const (
	sameRow route = iota
	sourceRow
	targetRow
)

type term struct {
	matrix *matrix
	route  route
}

// part is a term with its weights. Those are kept as the CPU reads them: in panels of 16 outputs, each
// with a row for every column of the term.
type part struct {
	term
	weights []float32
}

const panelWidth = 16

func (p part) index(input, output int) int {
	return (output/panelWidth*p.matrix.width+input)*panelWidth + output%panelWidth
}

// weight returns 0 for the padding of the inputs or of the outputs.
func (p part) weight(input, output int) float32 {
	if i := p.index(input, output); input < p.matrix.width && i < len(p.weights) {
		return p.weights[i]
	}
	return 0
}

type stepKind int

const (
	// layerStep sums a bias, the parts times their weights, and the addends. It then applies the finish.
	layerStep stepKind = iota
	// statisticsStep finds the scale and shift that normalise the columns of its input.
	statisticsStep
	// messageStep combines each hit's edges. A row of its output has a padded block for each
	// aggregation of the arriving edges, and then one for each aggregation of the leaving edges.
	messageStep
)

type step struct {
	kind   stepKind
	output *matrix

	parts   []part
	addends []term
	bias    []float32 // padded
	finish  finish

	input   *matrix   // of the other two kinds
	learned []float32 // a padded row of a statisticsStep's gains, and then one of its shifts
}

// finish is what follows a layer's sums, in the order of the fields.
type finish struct {
	layerNorm bool
	// At most one of the next two is set. Each has a padded row of scales, and then one of shifts.
	affine     []float32
	statistics *matrix
	activation cuda.Activation
}

func (f finish) isEmpty() bool {
	return !f.layerNorm && f.affine == nil && f.statistics == nil && f.activation == cuda.ActivationIdentity
}

// finishing returns a layer that only finishes the sums that another one has stored.
func finishing(sums, output *matrix, f finish) *step {
	return &step{output: output, addends: []term{{sums, sameRow}}, bias: make([]float32, sums.stride()), finish: f}
}

func (s *step) terms() []term {
	terms := slices.Clone(s.addends)
	for _, p := range s.parts {
		terms = append(terms, p.term)
	}
	return terms
}

// reads lists a matrix once for each use that the step makes of it.
func (s *step) reads() []*matrix {
	matrices := []*matrix{s.input, s.finish.statistics}
	for _, t := range s.terms() {
		matrices = append(matrices, t.matrix)
	}
	return slices.DeleteFunc(matrices, func(m *matrix) bool { return m == nil })
}

// depth is the number of a layer's inputs, with their padding.
func (s *step) depth() (depth int) {
	for _, p := range s.parts {
		depth += p.matrix.stride()
	}
	return depth
}

// dropUnneededSteps removes the steps that the output does not depend on, such as InteractionGNN2's
// last update of the hits.
func (p *program) dropUnneededSteps() {
	needed := map[*matrix]bool{p.output: true}
	for _, s := range slices.Backward(p.steps) {
		for _, m := range s.reads() {
			needed[m] = needed[m] || needed[s.output]
		}
	}
	p.steps = slices.DeleteFunc(p.steps, func(s *step) bool { return !needed[s.output] })
}

func (p *program) passesMessages() bool {
	return slices.ContainsFunc(p.steps, func(s *step) bool { return s.kind == messageStep })
}

func (p *program) onlySums() bool {
	return !slices.ContainsFunc(p.aggregations, func(a cuda.Aggregation) bool {
		return a != cuda.AggregationSum && a != cuda.AggregationMean
	})
}

// graphSize counts an undirected network's edges in both directions.
type graphSize struct{ hits, edges int }

func (g graphSize) rows(m *matrix) int { return [...]int{g.hits, g.edges, 2}[m.rows] }

// work returns about how many multiplications some steps make.
func (g graphSize) work(steps []*step) (work float64) {
	for _, s := range steps {
		if s.kind == layerStep {
			work += float64(g.rows(s.output)) * float64((s.depth()+1)*s.output.stride())
		} else {
			work += float64(g.rows(s.input)) * float64(s.input.stride())
		}
	}
	return work
}
