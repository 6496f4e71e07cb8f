package network

import "slices"

// plan says how one kind of device runs a program.
type plan struct {
	// A stage is one step, or several layers through which a tile of rows passes without being stored.
	stages [][]*step
	// Matrices of the same shape share a buffer if they are not needed at the same time.
	buffers  []*matrix
	bufferOf map[*matrix]int
}

// plan groups the steps. canFuse says whether the device has one kernel for a chain of layers. A layer
// for which it has none is cut into its sums and its finish.
func (p *program) plan(canFuse func(layers []*step) bool) plan {
	var steps []*step
	for _, s := range p.steps {
		if s.kind != layerStep || s.finish.isEmpty() || s.onlyFinishes() || canFuse([]*step{s}) {
			steps = append(steps, s)
			continue
		}
		sums := &step{output: new(*s.output), parts: s.parts, addends: s.addends, bias: s.bias}
		steps = append(steps, sums, finishing(sums.output, s.output, s.finish))
	}
	uses := map[*matrix]int{p.output: 1}
	for _, s := range steps {
		for _, m := range s.reads() {
			uses[m]++
		}
	}

	result := plan{bufferOf: map[*matrix]int{}}
	for i, s := range steps {
		if last := len(result.stages) - 1; i > 0 && s.continues(steps[i-1]) && uses[steps[i-1].output] == 1 {
			if longer := append(slices.Clip(result.stages[last]), s); canFuse(longer) {
				result.stages[last] = longer
				continue
			}
		}
		result.stages = append(result.stages, []*step{s})
	}
	result.assignBuffers(p, uses, canFuse)
	return result
}

func (s *step) onlyFinishes() bool {
	return len(s.parts) == 0 && len(s.addends) == 1 && s.addends[0].route == sameRow
}

// continues reports whether a step is a layer whose only input is the layer before it.
func (s *step) continues(before *step) bool {
	return before.kind == layerStep && len(s.addends) == 0 && len(s.parts) == 1 && s.parts[0].term == term{before.output, sameRow}
}

func outputOf(stage []*step) *matrix { return stage[len(stage)-1].output }

// assignBuffers counts the uses of each matrix down, and frees its buffer after the last one.
func (result *plan) assignBuffers(p *program, uses map[*matrix]int, canFuse func([]*step) bool) {
	var free []int
	assign := func(m *matrix) {
		for i, buffer := range slices.Backward(free) {
			if other := result.buffers[buffer]; other.rows == m.rows && other.stride() == m.stride() {
				result.bufferOf[m], free = buffer, slices.Delete(free, i, i+1)
				return
			}
		}
		result.bufferOf[m], result.buffers = len(result.buffers), append(result.buffers, m)
	}
	release := func(s *step) {
		for _, m := range s.reads() {
			if uses[m]--; uses[m] == 0 {
				free = append(free, result.bufferOf[m])
			}
		}
	}
	if assign(p.hitFeatures); p.edgeFeatures != nil {
		assign(p.edgeFeatures)
	}
	for _, stage := range result.stages {
		// Most kernels read a row before they write it, and so may overwrite an input. A gathered input
		// is safe too, because a matrix of hits never shares a buffer with one of edges.
		if first := stage[0]; first.kind == layerStep && (first.onlyFinishes() || canFuse(stage)) {
			release(first)
			assign(outputOf(stage))
		} else {
			assign(outputOf(stage))
			release(first)
		}
	}
}
