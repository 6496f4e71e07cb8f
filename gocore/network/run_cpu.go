package network

import (
	"math"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// tileRows is the number of rows that pass through a chain of layers together, and stay in the cache.
const tileRows = 16 * bandRows

// cpuRun is a job on the CPU.
type cpuRun struct {
	*job
	ends    edgeEnds
	groups  edgeGroups
	buffers [][]float32
	tiles   [][]float32 // each worker's scratch
}

func (r *cpuRun) values(m *matrix) []float32 { return r.buffers[r.cpuPlan.bufferOf[m]] }

func (j *job) runOnCPU() mem.Array {
	c, p := j.call, j.program
	r := &cpuRun{job: j, tiles: make([][]float32, c.Threads())}
	r.allocate()
	r.ends = j.edgesOnCPU()
	if j.hitFeaturesOnCPU(r.values(p.hitFeatures)); p.edgeFeatures != nil {
		j.edgeFeaturesOnCPU(r.values(p.edgeFeatures), r.ends)
	}
	if p.passesMessages() {
		r.groups = groupEdges(c, r.ends, j.size.hits)
	}
	for i, stage := range j.cpuPlan.stages {
		if c.Err() != nil {
			return mem.Array{}
		}
		switch stage[0].kind {
		case layerStep:
			r.runLayers(stage)
		case statisticsStep:
			r.findStatistics(stage[0])
		case messageStep:
			r.combineMessages(stage[0])
		}
		gocore.ReportProgress(c.Context(), i+1, len(j.cpuPlan.stages))
	}
	return r.result()
}

// allocate rounds the rows up, because a product reads whole bands.
func (r *cpuRun) allocate() {
	length := func(m *matrix) int { return roundUp(r.size.rows(m), bandRows) * m.stride() }
	bytes := 0
	for _, m := range r.cpuPlan.buffers {
		bytes += 4 * length(m)
	}
	r.call.Afford(bytes)
	for _, m := range r.cpuPlan.buffers {
		r.buffers = append(r.buffers, engine.Temporary[float32](r.call, length(m)))
	}
}

func (r *cpuRun) runLayers(layers []*step) {
	const workOfPiece = 1 << 24
	output, widest := outputOf(layers), 0
	for _, layer := range layers {
		widest = max(widest, layer.output.stride())
	}
	tilesInPiece := 1 + int(workOfPiece/graphSize{tileRows, tileRows}.work(layers))
	r.call.For(r.size.rows(output), tileRows*min(tilesInPiece, 64), func(worker, first, limit int) {
		size := tileRows * widest
		if len(r.tiles[worker]) < 2*size {
			r.tiles[worker] = make([]float32, 2*size)
		}
		sums, spare := r.tiles[worker][:size], r.tiles[worker][size:][:size]
		for ; first < limit; first += tileRows {
			t := r.firstSums(layers[0], first, min(tileRows, limit-first), sums, spare)
			r.finish(t, layers[0])
			for _, layer := range layers[1:] {
				sums, spare = spare, sums
				next := biased(sums, t.rows, layer.bias)
				next.addProduct(t, layer.parts[0])
				r.finish(next, layer)
				t = next
			}
			copy(r.values(output)[first*t.stride:], t.values[:t.rows*t.stride])
		}
	})
}

// firstSums computes the sums of a stage's first layer, which reads stored matrices.
func (r *cpuRun) firstSums(layer *step, first, rows int, room, spare []float32) tile {
	t := biased(room, rows, layer.bias)
	for _, addend := range layer.addends {
		if values := r.values(addend.matrix); addend.route == sameRow {
			vector.addRows(t.values, t.stride, values[first*t.stride:], t.stride, ascending[:rows])
		} else {
			vector.addRows(t.values, t.stride, values, t.stride, r.ends[addend.route][first:][:rows])
		}
	}
	for _, p := range layer.parts {
		values, inputs := r.values(p.matrix), tile{spare, rows, p.matrix.stride()}
		if p.route == sameRow {
			inputs.values = values[first*inputs.stride:]
		} else { // Only a part that is narrower than the layer is gathered, so it fits.
			for i, hit := range r.ends[p.route][first:][:rows] {
				copy(inputs.row(i), values[int(hit)*inputs.stride:])
			}
		}
		t.addProduct(inputs, p)
	}
	return t
}

var ascending = func() (indices [tileRows]int32) {
	for i := range indices {
		indices[i] = int32(i)
	}
	return indices
}()

func (r *cpuRun) finish(t tile, layer *step) {
	values, f := t.values[:t.rows*t.stride], layer.finish
	if f.layerNorm {
		vector.normalise(values, t.stride, 1/float32(layer.output.width))
	}
	if f.statistics != nil {
		f.affine = r.values(f.statistics)[:2*t.stride]
	}
	if f.affine != nil {
		vector.scaleAndShift(values, f.affine)
	}
	vector.activate(values, f.activation)
}

// findStatistics sums bands of a fixed size, so the number of threads cannot change the result.
func (r *cpuRun) findStatistics(s *step) {
	const band = 1 << 12
	rows, width := r.size.rows(s.input), s.input.width
	input := tile{r.values(s.input), rows, s.input.stride()}
	type moments struct{ sum, squares float64 }
	bands := engine.Make[moments](r.call, (rows+band-1)/band*width)
	r.call.For(rows, band, func(_, first, limit int) {
		own := bands[first/band*width:][:width]
		for row := first; row < limit; row++ {
			for i, value := range input.row(row)[:width] {
				own[i].sum += float64(value)
				own[i].squares += float64(value) * float64(value)
			}
		}
	})
	affine := r.values(s.output)[:len(s.learned)]
	copy(affine, s.learned)
	for column := range width {
		var mean, meanSquare float64
		for i := column; i < len(bands); i += width {
			mean, meanSquare = mean+bands[i].sum/float64(rows), meanSquare+bands[i].squares/float64(rows)
		}
		standardise(affine, column, mean, max(meanSquare-mean*mean, 0))
	}
}

// result also finds any overflow, because every step passes a NaN on.
func (r *cpuRun) result() mem.Array {
	c, m := r.call, r.program.output
	output, result := tile{r.values(m), r.size.rows(m), m.stride()}, c.NewHost(mem.Float32, r.resultLength())
	values, write := mem.Slice[float32](result), writeScore
	if r.settings.Model == MetricLearning {
		write = writePoint
	}
	count := len(values) / m.width
	c.For(count, 1<<13, func(_, first, limit int) {
		for i := first; i < limit; i++ {
			// For an undirected network, the second row is the reversed edge. Otherwise it is the same row.
			write(values[i*m.width:][:m.width], output.row(i), output.row(output.rows-count+i))
		}
	})
	if firstNotFinite(values) >= 0 {
		c.Fail(errFloat32Overflow)
	}
	return result
}

func writeScore(score, forward, backward []float32) {
	logit := (float64(forward[0]) + float64(backward[0])) / 2
	score[0] = float32(1/(1+math.Exp(-logit)) + 0*logit) // An infinite logit gives NaN.
}

func writePoint(point, row, _ []float32) {
	squares := 0.0
	for _, value := range row[:len(point)] {
		squares += float64(value) * float64(value)
	}
	for i := range point {
		point[i] = float32(float64(row[i]) / max(math.Sqrt(squares), 1e-12))
	}
}
