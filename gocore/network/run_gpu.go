package network

import (
	"math/bits"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

func (n *Network) runOnGPU(j *job, precision Precision) mem.Array {
	c, v := j.call, n.variant(j.call, precision)
	// The inputs are moved before the mark, so that they outlive a failed attempt.
	needed, _ := n.Columns()
	j.scaledColumns(needed, c.ToGPU)
	j.region()
	j.source, j.target = c.ToGPU(j.source), c.ToGPU(j.target)
	for mark := c.Mark(); ; v.sharedBytes = 0 {
		p := n.onGPU(c, v)
		if c.Err() != nil {
			return mem.Array{}
		}
		if result, isInRange := (&gpuRun{job: j, gpuProgram: p}).run(); isInRange || c.Err() != nil {
			return result
		}
		c.FreeSince(mark)
		j.explainBadInput()
		// The input is sound, so a value has overflowed. The tensor cores have float16's range even for
		// float32, and the plain kernels then get their turn.
		if v.isHalf {
			c.Fail(errHalfOverflow)
		} else if v.sharedBytes == 0 {
			c.Fail(errFloat32Overflow)
		}
	}
}

// explainBadInput fails with the CPU's words if an edge or a feature is bad.
func (j *job) explainBadInput() {
	ends := j.edgesOnCPU()
	if j.hitFeaturesOnCPU(nil); j.program.edgeFeatures != nil {
		j.edgeFeaturesOnCPU(nil, ends)
	}
}

// gpuRun is one attempt at a job on a GPU.
type gpuRun struct {
	*job
	*gpuProgram
	mailbox   cuda.Ptr[cuda.Mailbox]
	addresses []cuda.Ptr[byte]   // of the buffers
	ends      [3]cuda.Ptr[int32] // as in edgeEnds
	groups    cuda.EdgeGroups
	summaries cuda.Ptr[cuda.RunSummary]
	moments   cuda.Ptr[cuda.ColumnMoments]
}

// run queues all the kernels, and reports whether none of them met a bad or an overflowing value.
func (r *gpuRun) run() (mem.Array, bool) {
	// A long job waits now and then, so that it notices an interrupt.
	const workBetweenWaits = 5e11
	c := r.call
	r.mailbox = c.Link().Mailbox
	r.allocate()
	r.prepareInputs()
	queued := 0.0
	for i, stage := range r.stages {
		if queued > workBetweenWaits {
			if queued = 0; !c.Wait() {
				return mem.Array{}, false
			}
			gocore.ReportProgress(c.Context(), i, len(r.stages))
		}
		queued += r.size.work(stage)
		switch stage[0].kind {
		case layerStep:
			r.launchLayers(stage)
		case statisticsStep:
			r.launchStatistics(stage[0])
		case messageStep:
			r.launchMessages(stage[0])
		}
	}
	return r.launchResult(), c.Wait()
}

// statisticsThreads is enough threads to keep the memory busy while they sum the bands of a matrix.
const statisticsThreads = 1 << 16

func (r *gpuRun) allocate() {
	c, widestMessage, mostMoments := r.call, 0, 0
	for _, m := range r.buffers {
		bytes := 4 * r.size.rows(m) * m.stride()
		if r.holdsHalves(m) {
			bytes /= 2
		}
		// The pool reuses a block only for the same size, so events of similar sizes are rounded to one.
		bytes = roundUp(bytes, max(1, 1<<bits.Len(uint(bytes))/16))
		r.addresses = append(r.addresses, engine.Scratch[byte](c, bytes))
	}
	for _, s := range r.program.steps {
		switch s.kind {
		case messageStep:
			widestMessage = max(widestMessage, s.input.stride())
		case statisticsStep:
			bands, _ := r.bands(s.input)
			mostMoments = max(mostMoments, bands*s.input.stride())
		}
	}
	r.summaries = engine.Scratch[cuda.RunSummary](c, r.runs()*widestMessage/8)
	r.moments = engine.Scratch[cuda.ColumnMoments](c, mostMoments)
}

func (r *gpuRun) holdsHalves(m *matrix) bool { return r.isHalf && m.rows != ofStatistics }

func (r *gpuRun) matrix(m *matrix) cuda.NetworkMatrix {
	return cuda.NetworkMatrix{Data: r.addresses[r.bufferOf[m]], Stride: int32(m.stride()), Half: r.holdsHalves(m)}
}

// vectors is the number of runs of eight columns in a matrix, each of which is work for a thread.
func (r *gpuRun) vectors(m *matrix) int { return r.size.rows(m) * m.stride() / 8 }

func (r *gpuRun) runs() int { return 2 * r.size.edges / cuda.MessageRunLength }

func (r *gpuRun) columnsOnGPU(names []string) (onGPU []cuda.ScaledColumn) {
	for _, column := range r.scaledColumns(names, r.call.ToGPU) {
		onGPU = append(onGPU, cuda.ScaledColumn{Values: engine.Reals(column.values), Scale: column.scale})
	}
	return onGPU
}

func (r *gpuRun) prepareInputs() {
	c, p := r.call, r.program
	columns := c.ToGPU(mem.OfBytes(mem.Uint8, mem.AsBytes(r.columnsOnGPU(r.settings.NodeFeatures))))
	engine.Launch(c, cuda.MakeHitFeatures, r.vectors(p.hitFeatures), cuda.HitFeatureArgs{
		Columns: engine.Ptr[cuda.ScaledColumn](columns), ColumnCount: int32(p.hitFeatures.width),
		NanIsZero: r.settings.Model == MetricLearning, Region: engine.Reals(r.region()), Hits: int64(r.size.hits),
		Output: r.matrix(p.hitFeatures), Mailbox: r.mailbox,
	})
	if !r.source.Present() {
		return
	}
	sources, targets := engine.Scratch[int32](c, r.size.edges), engine.Scratch[int32](c, r.size.edges)
	r.ends[sourceRow], r.ends[targetRow] = sources, targets
	engine.Launch(c, cuda.ListNetworkEdges, r.source.Len(), cuda.NetworkEdgesArgs{
		GivenSources: engine.Integers(r.source), GivenTargets: engine.Integers(r.target), Edges: int64(r.source.Len()),
		Hits: int64(r.size.hits), BothWays: r.settings.ways() == 2, Sources: sources, Targets: targets, Mailbox: r.mailbox,
	})
	if p.edgeFeatures != nil {
		names := r.settings.geometryColumns()
		engine.Launch(c, cuda.MakeEdgeFeatures, r.size.edges, cuda.EdgeFeatureArgs{
			Columns: [4]cuda.ScaledColumn(r.columnsOnGPU(names[:])), Features: r.edgeFeatureKinds(), FeatureCount: int32(p.edgeFeatures.width),
			Sources: sources, Targets: targets, Edges: int64(r.size.edges), Output: r.matrix(p.edgeFeatures), Mailbox: r.mailbox,
		})
	}
	if p.passesMessages() {
		// Each of the sort's warps has bins that must be scanned, so a thread is given several keys.
		const keysOfThread = 8
		keys := 2 * r.size.edges
		r.groups = cuda.EdgeGroups{
			Starts: engine.Scratch[int64](c, 2*r.size.hits+1), Edges: engine.Scratch[int32](c, keys),
			RunIsInOneGroup: engine.Scratch[bool](c, r.runs()), Count: int64(2 * r.size.hits), Runs: int64(r.runs()),
		}
		engine.Launch(c, cuda.GroupEdges, keys/keysOfThread, cuda.GroupEdgesArgs{
			Grid: c.Link(), Sources: sources, Targets: targets, Sortable: engine.Sortable(c, keys, false), Groups: r.groups,
		})
	}
}

func (r *gpuRun) launchMessages(s *step) {
	args := cuda.MessageArgs{Groups: r.groups, Input: r.matrix(s.input), Output: r.matrix(s.output), Summaries: r.summaries, Mailbox: r.mailbox}
	args.KindCount = int32(copy(args.Kinds[:], r.program.aggregations))
	args.Output.Stride /= 2 // The kernel sees a row for each of a hit's two groups.
	combine, vectorsInRow := cuda.CombineMessages, s.input.stride()/8
	if r.program.onlySums() {
		combine = cuda.SumMessages
	}
	engine.Launch(r.call, cuda.SummariseRuns, r.runs()*vectorsInRow, args)
	engine.Launch(r.call, combine, 2*r.size.hits*vectorsInRow, args)
}

// bands cuts the rows of a matrix into bands for its statistics.
func (r *gpuRun) bands(m *matrix) (bands, rowsInBand int) {
	rows, most := r.size.rows(m), statisticsThreads/(m.stride()/8)
	rowsInBand = roundUp((rows+most-1)/most, 32)
	return (rows + rowsInBand - 1) / rowsInBand, rowsInBand
}

func (r *gpuRun) launchStatistics(s *step) {
	const threadsOfColumn = 256
	bands, rowsInBand := r.bands(s.input)
	args := cuda.BatchStatisticsArgs{
		Input: r.matrix(s.input), Rows: int64(r.size.rows(s.input)), BandRows: int64(rowsInBand), Bands: int32(bands),
		Moments: r.moments, Learned: r.floatsAt(r.placed[s].affine), Affine: cuda.Ptr[float32](r.matrix(s.output).Data), Mailbox: r.mailbox,
	}
	engine.Launch(r.call, cuda.SumColumnBands, bands*s.input.stride()/8, args)
	engine.Launch(r.call, cuda.FinishBatchStatistics, s.input.stride()*threadsOfColumn, args)
}

func (r *gpuRun) launchResult() mem.Array {
	output, write := r.program.output, cuda.WriteScores
	if r.settings.Model == MetricLearning {
		write = cuda.WritePoints
	}
	result, count := r.call.NewGPU(mem.Float32, r.resultLength()), r.resultLength()/output.width
	engine.Launch(r.call, write, count, cuda.NetworkResultArgs{
		Input: r.matrix(output), Count: int64(count), Width: int32(output.width), BothWays: r.settings.ways() == 2,
		Output: engine.Ptr[float32](result),
	})
	return result
}
