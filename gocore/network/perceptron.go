package network

import (
	"fmt"
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// acorn's epsilons.
const layerNormEpsilon, batchNormEpsilon = 1e-5, 6e-5

// compiler turns a checkpoint into a program. After an error it returns placeholders.
type compiler struct {
	call     *engine.Call
	settings Settings
	state    stateDict
	program  *program
	weights  int // in the program so far
}

func (b *compiler) add(s *step) *matrix {
	b.program.steps = append(b.program.steps, s)
	return s.output
}

// perceptron adds the layers that acorn's make_mlp has stored under a name. The last one ends with
// the given activation, which may be empty.
func (b *compiler) perceptron(name, lastActivation string, inputs ...[]piece) *matrix {
	places, pieces := b.state.places[name], slices.Concat(inputs...)
	if len(places) == 0 {
		b.call.Fail(fault.Value("the weight %s.0.weight is missing, which %s with these settings needs", name, b.settings.Model))
	}
	for i, place := range places {
		isHidden := i+1 < len(places)
		f, normPlace := finish{activation: activations[lastActivation]}, place+1
		if isHidden {
			f = finish{layerNorm: b.settings.LayerNorm, activation: activations[b.settings.HiddenActivation]}
		}
		if f.layerNorm {
			// A layer norm has no weights, but takes a place in the Sequential, as the activation does.
			if normPlace++; places[i+1] <= normPlace {
				b.call.Fail(fault.Value("layernorm is set, but there is no room for a layer norm between %s.%d and %s.%d",
					name, place, name, places[i+1]))
			}
		}
		layer := b.linear(fmt.Sprintf("%s.%d", name, place), pieces, f.layerNorm)
		if b.call.Err() != nil {
			break
		}
		layer.finish = f
		pieces = whole(sameRow, b.addWithBatchNorm(layer, fmt.Sprintf("%s.%d", name, normPlace)))
	}
	return pieces[0].matrix
}

// linear returns a layer with no finish. It adds the steps on hits that the layer gathers from.
func (b *compiler) linear(name string, pieces []piece, isCentred bool) *step {
	output, inputs := &matrix{rows: pieces[0].matrix.rows}, 0
	for _, p := range pieces {
		if inputs += p.width; p.route != sameRow {
			output.rows = ofEdges
		}
	}
	if shape := b.state.byName[name+".weight"].Shape; len(shape) > 0 {
		output.width = shape[0]
	}
	weights, bias := b.state.take(name+".weight", output.width, inputs), b.state.take(name+".bias", output.width)
	if output.width < 1 || output.width > MaxWidth {
		b.call.Fail(fault.Value("the layer %s has %d outputs, but must have 1 to %d", name, output.width, MaxWidth))
	}
	if b.weights += roundUp(len(weights), 1<<10); b.weights > MaxWeights {
		b.call.Fail(fault.Value("the network has more than %d weights, counting shared ones once for each step", MaxWeights))
	}
	if b.call.Err() != nil {
		return nil
	}
	if isCentred {
		weights, bias = centred(weights, inputs), centred(bias, 1)
	}
	layer := &step{output: output, parts: b.parts(pieces, weights, output), bias: padded(output, bias)}
	b.projectOnHits(layer, sourceRow)
	b.projectOnHits(layer, targetRow)
	return layer
}

// centred subtracts from each column of a matrix its mean.
func centred(values []float32, columns int) []float32 {
	means, result := make([]float64, columns), make([]float32, len(values))
	for i, value := range values {
		means[i%columns] += float64(value) / float64(len(values)/columns)
	}
	for i, value := range values {
		result[i] = float32(float64(value) - means[i%columns])
	}
	return result
}

// padded joins rows of a matrix's width, each with its padding.
func padded(m *matrix, rows ...[]float32) []float32 {
	joined := make([]float32, len(rows)*m.stride())
	for i, row := range rows {
		copy(joined[i*m.stride():], row)
	}
	return joined
}

// parts deals a layer's weights out to its terms. A term that occurs twice gets the sum.
func (b *compiler) parts(pieces []piece, weights []float32, output *matrix) (parts []part) {
	inputs, first := len(weights)/output.width, 0
	for _, from := range pieces {
		i := slices.IndexFunc(parts, func(p part) bool { return p.term == from.term })
		if i < 0 {
			size := from.matrix.width * roundUp(output.width, panelWidth)
			i, parts = len(parts), append(parts, part{from.term, engine.Make[float32](b.call, size)})
		}
		for _, offset := range from.offsets {
			for out := range output.width {
				for in, weight := range weights[out*inputs+first:][:from.width] {
					parts[i].weights[parts[i].index(offset+in, out)] += weight
				}
			}
		}
		first += from.width
	}
	return parts
}

// projectOnHits moves the products with one end of the edges into a layer on the hits, whose result
// the edges gather. One matrix that is narrower than that result is cheaper to gather as it is.
func (b *compiler) projectOnHits(layer *step, end route) {
	projection := &step{output: &matrix{ofHits, layer.output.width}, bias: make([]float32, layer.output.stride())}
	for _, p := range layer.parts {
		if p.route == end {
			projection.parts = append(projection.parts, part{term{p.matrix, sameRow}, p.weights})
		}
	}
	if len(projection.parts) > 1 || projection.depth() >= layer.output.stride() {
		layer.parts = slices.DeleteFunc(layer.parts, func(p part) bool { return p.route == end })
		layer.addends = append(layer.addends, term{b.add(projection), end})
	}
}

// addWithBatchNorm adds a layer, with the batch normalisation of that name if the checkpoint has one.
func (b *compiler) addWithBatchNorm(layer *step, name string) *matrix {
	output := layer.output
	if len(b.state.byName[name+".weight"].Shape) != 1 {
		return b.add(layer)
	}
	gains, shifts := b.state.take(name+".weight", output.width), b.state.take(name+".bias", output.width)
	affine := padded(output, gains, shifts)
	if !b.state.has(name + ".running_mean") {
		// The event's own statistics need all rows, so the layer is cut in two around them.
		activation := layer.finish.activation
		layer.finish = finish{layerNorm: layer.finish.layerNorm}
		statistics := b.add(&step{kind: statisticsStep, input: b.add(layer), output: &matrix{ofStatistics, output.width}, learned: affine})
		return b.add(finishing(output, new(*output), finish{statistics: statistics, activation: activation}))
	}
	delete(b.state.unused, name+".num_batches_tracked")
	means, variances := b.state.take(name+".running_mean", output.width), b.state.take(name+".running_var", output.width)
	for i := 0; i < output.width && b.call.Err() == nil; i++ {
		if variances[i] < 0 {
			b.call.Fail(fault.Value("the weight %s.running_var holds %v, but must not be negative", name, variances[i]))
		}
		standardise(affine, i, float64(means[i]), float64(variances[i]))
	}
	layer.finish.affine = affine
	return b.add(layer)
}

// standardise turns one column's gain and shift into the scale and shift that also normalise it.
func standardise(affine []float32, column int, mean, variance float64) {
	scale, shift := float64(affine[column])/math.Sqrt(variance+batchNormEpsilon), &affine[len(affine)/2+column]
	affine[column], *shift = float32(scale), float32(float64(*shift)-mean*scale)
}
