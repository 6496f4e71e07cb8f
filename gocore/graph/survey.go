package graph

import (
	"math"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// facts is what one pass over a graph's kept arcs tells.
type facts struct {
	edges, loops          int
	totalWeight           float64 // of the arcs whose weights are finite
	badWeight, asymmetric bool
}

// survey checks a new graph's rows, and notes its facts and its loops. Only rows that a user has
// given can lack the symmetry of an undirected graph.
func (g *Graph) survey(c *engine.Call, given bool) {
	if c.Err() != nil {
		return
	}
	var loops mem.Array
	found := false
	if c.OnGPU() {
		g.facts, loops, found = surveyOnGPU(c, g.out)
	}
	if !found {
		g.facts, loops = surveyOnCPU(c, g.out.onHost(c), given && !g.directed)
	}
	g.facts.edges = g.out.keptArcs(c)
	if g.directed {
		return
	}
	if g.facts.asymmetric {
		c.Fail(fault.Value("an undirected graph's rows must list both directions of every edge, with equal weights"))
	}
	if g.facts.edges = (g.facts.edges + g.facts.loops) / 2; g.facts.loops > 0 {
		g.out.loops = c.Result(loops)
	}
}

func (r rows) keptArcs(c *engine.Call) int {
	if !r.mask.Present() {
		return r.arcs()
	}
	if last := mem.Slice[int64](c.ToHost(r.ranks.Sub(r.ranks.Len()-1, r.ranks.Len()))); c.Err() == nil {
		return int(last[0])
	}
	return 0
}

func surveyOnGPU(c *engine.Call, r rows) (f facts, loops mem.Array, valid bool) {
	loops = c.Filled(mem.Int32, r.vertices(), 0)
	engine.Launch(c, cuda.Survey, r.threads(), cuda.SurveyArgs{
		Grid: c.Link(), Rows: r.onGPU(c), Hubs: r.hubList(c), Loops: engine.Ptr[int32](loops),
	})
	report, err := c.Wait()
	return facts{
		loops: int(report.Counts[0]), totalWeight: math.Float64frombits(uint64(report.Counts[1])),
		badWeight: report.Counts[2]&1 != 0, asymmetric: report.Counts[2]&2 != 0,
	}, loops, err == nil && report.Outcome == cuda.OutcomeDone
}

func surveyOnCPU(c *engine.Call, r *hostRows, checkSymmetry bool) (total facts, loops mem.Array) {
	if checkOffsets(c, r); c.Err() != nil {
		return total, loops
	}
	type findings struct {
		facts
		asymmetry uint64 // a sum of hashes, in which an arc cancels its reverse
		badTarget bool
	}
	counts, pieces := engine.Make[int32](c, r.vertices()), make([]findings, r.vertices()/vertexGrain+1)
	c.For(r.vertices(), vertexGrain, func(_, first, limit int) {
		var f findings
		for vertex := uint32(first); vertex < uint32(limit); vertex++ {
			for arc := r.offsets[vertex]; arc < r.offsets[vertex+1]; arc++ {
				if !r.keeps(arc) {
					continue
				}
				target, weight := uint32(r.targets[arc]), r.weights.at(arc)
				f.badTarget = f.badTarget || target >= uint32(len(counts))
				f.badWeight = f.badWeight || !(weight >= 0)
				if weight <= math.MaxFloat64 {
					f.totalWeight += weight
				}
				if target == vertex {
					f.loops++
					counts[vertex]++
				} else if checkSymmetry {
					f.asymmetry += arcHash(vertex, target, weight)
				}
			}
		}
		pieces[first/vertexGrain] = f
	})
	asymmetry := uint64(0)
	for _, f := range pieces {
		if f.badTarget {
			c.Fail(badTarget(r))
			break
		}
		total.loops, total.totalWeight = total.loops+f.loops, total.totalWeight+f.totalWeight
		total.badWeight, asymmetry = total.badWeight || f.badWeight, asymmetry+f.asymmetry
	}
	total.asymmetric = asymmetry != 0
	return total, mem.Of(counts)
}

func checkOffsets(c *engine.Call, r *hostRows) {
	if c.Err() != nil {
		return
	}
	for i, offset := range r.offsets {
		if i == 0 && offset != 0 || i > 0 && offset < r.offsets[i-1] || i == r.vertices() && offset != int64(len(r.targets)) {
			c.Fail(fault.Value("offsets[%d] is %d, but offsets must rise from 0 to the %d targets", i, offset, len(r.targets)))
			return
		}
	}
}

func badTarget(r *hostRows) error {
	for i, target := range r.targets {
		if target < 0 || int(target) >= r.vertices() {
			return fault.Value("targets[%d] is %d, but there are only %d vertices", i, target, r.vertices())
		}
	}
	return nil
}

// arcHash is the negative of that of the arc's reverse.
func arcHash(source, target uint32, weight float64) uint64 {
	hash := scramble(scramble(uint64(min(source, target))<<32|uint64(max(source, target))) + math.Float64bits(weight+0))
	if target < source {
		return -hash
	}
	return hash
}

// scramble is the finaliser of SplitMix64.
func scramble(z uint64) uint64 {
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}
