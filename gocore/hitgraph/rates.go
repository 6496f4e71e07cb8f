package hitgraph

import (
	"context"
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// RateOptions are the settings of Evaluate. The zero value judges all edges against all true ones.
type RateOptions struct {
	// Scores optionally holds a number for each edge.
	Scores array.Array
	// Cuts lists score cuts in ascending order. Each cut is rounded to the type of the scores, and
	// keeps the edges whose scores are above it.
	Cuts []float64
	// Target optionally holds a bool for each hit. A true edge counts only if both its hits are
	// marked. Other true edges count as neither found nor wrong.
	Target array.Array
}

// Counts counts pairs of hits. A pair counts once, however often and in whichever direction it is listed.
type Counts struct {
	// True counts the true edges of targets, and Found those that are among the edges.
	True, Found int
	// Wrong counts the edges that are not true.
	Wrong int
}

// Efficiency returns the share of the true edges that were found, or NaN if there are none.
func (c Counts) Efficiency() float64 { return float64(c.Found) / float64(c.True) }

// Purity returns the share of the edges that are true, or NaN if there are none.
func (c Counts) Purity() float64 { return float64(c.Found) / float64(c.Found+c.Wrong) }

// Add returns the counts of two events together.
func (c Counts) Add(other Counts) Counts {
	return Counts{c.True + other.True, c.Found + other.Found, c.Wrong + other.Wrong}
}

// Evaluate compares edges with the true ones. It returns the counts for each of the Cuts, which it
// finds in a single pass. Without cuts, it returns one Counts for all edges.
func Evaluate(ctx context.Context, dev *device.Device, edges, truth Edges, options RateOptions) ([]Counts, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) ([]Counts, error) {
		t := prepareTally(c, edges, truth, options)
		// A pair's level is 0 if it is no edge, and otherwise 1 more than the cuts that it passes.
		levels := engine.Make[cuda.LevelCounts](c, len(t.cuts)+2)
		if c.OnGPU() {
			t.onGPU(c, levels)
		} else {
			t.onCPU(c, levels)
		}
		for i := len(levels) - 2; i >= 0; i-- {
			levels[i].Found += levels[i+1].Found
			levels[i].Wrong += levels[i+1].Wrong
		}
		var counts []Counts
		for _, kept := range levels[1+min(len(t.cuts), 1):] {
			counts = append(counts, Counts{int(levels[0].Found), int(kept.Found), int(kept.Wrong)})
		}
		return counts, nil
	})
}

type tally struct {
	comparison
	scores, target mem.Array
	cuts           []float64
}

func prepareTally(c *engine.Call, edges, truth Edges, options RateOptions) tally {
	scores, target, hitLimit := mem.Array(options.Scores), mem.Array(options.Target), engine.MaxLength
	if target.Present() {
		hitLimit = min(target.Len(), hitLimit)
	}
	c.Locate(scores, target)
	c.CheckMatch("Scores", scores, edges.Source.Len(), "edges")
	t := tally{
		compare(c, edges, truth, hitLimit), c.Input("Scores", scores, mem.Float64, mem.Float32),
		c.Mask("Target", target, target.Len(), "hits"), slices.Clone(options.Cuts),
	}
	if len(t.cuts) > 0 && !scores.Present() {
		c.Fail(fault.Value("a cut needs {Scores}"))
	}
	if !slices.IsSorted(t.cuts) || slices.ContainsFunc(t.cuts, math.IsNaN) {
		c.Fail(fault.Value("the cuts must be in ascending order, and none may be NaN"))
	}
	for i, cut := range t.cuts {
		if t.scores.Type() == mem.Float32 {
			t.cuts[i] = float64(float32(cut))
		}
	}
	return t
}

func (t tally) onCPU(c *engine.Call, counts []cuda.LevelCounts) {
	edges, pairs := t.onHost(c)
	scores, target, truths := c.Float64s(t.scores), c.ToHost(t.target).Bytes(), len(pairs.IDs)
	if i := slices.IndexFunc(scores, math.IsNaN); i >= 0 {
		c.Fail(fault.Value("{Scores}[%d] is NaN", i))
	}
	levels := engine.Temporary[int32](c, truths+len(edges))
	for i := 0; i < len(edges) && !c.Interrupted(i); i++ {
		passed := 0
		if len(scores) > 0 {
			passed, _ = slices.BinarySearch(t.cuts, scores[i])
		}
		pair, _ := pairs.Add(edges[i])
		levels[pair] = max(levels[pair], int32(passed)+1)
	}
	for pair, key := range pairs.IDs {
		if pair >= truths {
			counts[levels[pair]].Wrong++
		} else if len(target) == 0 || target[key>>32] != 0 && target[uint32(key)] != 0 {
			counts[levels[pair]].Found++
		}
	}
}

// onGPU runs cuda/hitgraph/edge_labels.cu.
func (t tally) onGPU(c *engine.Call, counts []cuda.LevelCounts) {
	table, summed := t.emptyTable(c, t.edges.Source.Len()+t.truth.Source.Len()), c.Filled(mem.Uint64, 2*len(counts), 0)
	slots := int(table.Mask) + 1
	engine.Launch(c, cuda.TallyEdges, slots, cuda.TallyArgs{
		Grid: c.Link(), Edges: t.edges.OnGPU(c), Truth: t.truth.OnGPU(c), Table: table, Scores: engine.Reals(c.ToGPU(t.scores)),
		Cuts: engine.Ptr[float64](c.ToGPU(mem.Of(t.cuts))), CutCount: int32(len(t.cuts)), Target: engine.Ptr[uint8](c.ToGPU(t.target)),
		Levels: engine.Scratch[uint32](c, slots), IsTrue: engine.Scratch[uint8](c, slots), Counts: engine.Ptr[cuda.LevelCounts](summed),
	})
	if !c.Wait() {
		t.onCPU(c, counts)
	}
	c.Download(mem.AsBytes(counts), summed.Address())
}
