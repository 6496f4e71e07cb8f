package graph

// Eigenvector centrality, Katz centrality and HITS multiply a vector by the graph's matrix until it
// stops changing. That is the power method, and its product is PageRank's.
//
// If each change is a share r of the one before, the error that is left is the change over 1-r. The
// iteration ends when that is below the tolerance, so slow progress is not mistaken for convergence.
// A large graph starts in float32, and goes on in float64 if float32 cannot get that far.

import (
	"context"
	"math"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// PowerOptions are the settings of EigenvectorCentrality, KatzCentrality and HITS. Each of those has
// a function that returns its defaults.
type PowerOptions struct {
	// Alpha is the weight of each step of a walk in KatzCentrality. The default is 0.1.
	Alpha float64
	// Tolerance ends the iteration once the estimated error, summed over the vertices, is below this
	// share of the summed values. The default is 1e-6. With 0, exactly MaxIterations are run.
	Tolerance float64
	// MaxIterations is 10,000 by default. It is an error to reach it before a positive Tolerance.
	MaxIterations int
	// Weighted uses the graph's weights, if it has any. As in NetworkX, it is true by default only
	// for HITS. Parallel edges add up in either case.
	Weighted bool
	// KeepZeros uses every field as it is. Otherwise a field that is zero or false gets its default.
	KeepZeros bool
}

// DefaultEigenvectorOptions ignores the weights.
func DefaultEigenvectorOptions() PowerOptions {
	return PowerOptions{Alpha: 0.1, Tolerance: 1e-6, MaxIterations: 10_000, KeepZeros: true}
}

// DefaultKatzOptions has an Alpha of 0.1, and ignores the weights.
func DefaultKatzOptions() PowerOptions { return DefaultEigenvectorOptions() }

// DefaultHITSOptions uses the weights.
func DefaultHITSOptions() PowerOptions {
	options := DefaultEigenvectorOptions()
	options.Weighted = true
	return options
}

// EigenvectorCentrality gives each vertex a value in proportion to the summed values of the vertices
// that point to it (Bonacich, 1987). Their squares sum to 1.
//
// Each step also keeps a fifth of the vector. That leaves the limit as it is, but stops the values
// of a bipartite graph from swinging back and forth, whatever the size of its weights.
func EigenvectorCentrality(ctx context.Context, dev *device.Device, g *Graph, options PowerOptions) (Centrality, error) {
	return g.powerCentrality(ctx, dev, cuda.SeriesEigenvector, defaults.Fill(options, DefaultEigenvectorOptions()))
}

// KatzCentrality counts the walks that end at each vertex, and weighs one of k steps by Alpha^k
// (Katz, 1953). The values are scaled so that their squares sum to 1. The count is finite only if
// Alpha is below 1 over the largest eigenvalue of the graph's matrix, and otherwise that is an error.
func KatzCentrality(ctx context.Context, dev *device.Device, g *Graph, options PowerOptions) (Centrality, error) {
	return g.powerCentrality(ctx, dev, cuda.SeriesKatz, defaults.Fill(options, DefaultKatzOptions()))
}

func (g *Graph) powerCentrality(ctx context.Context, dev *device.Device, series cuda.Series, options PowerOptions) (Centrality, error) {
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (Centrality, error) {
		if err := options.check(t, g, series); err != nil {
			return Centrality{}, err
		}
		s := &sequence{puller: g.newPuller(t, In, options.Weighted, options.MaxIterations)}
		if series == cuda.SeriesKatz {
			s.weightScale = 1 // Katz's values depend on the size of the weights.
		}
		m := newPowerMethod(t, g, series, options, s)
		m.solve()
		return Centrality{Centrality: m.normalized(s), Iterations: int(s.state.Steps), Device: t.Where(), Transfers: transfers(t)}, nil
	})
}

// HubsAndAuthorities is the result of HITS.
type HubsAndAuthorities struct {
	// Hub and Authority hold a float64 for each vertex. Each sums to 1, unless no edge has any weight.
	Hub, Authority array.Array
	Iterations     int
	// Device names where the call ran.
	Device string
	// Transfers says what was copied to the GPU. It is nil unless the graph is paged.
	Transfers *Transfers
}

// Close frees the arrays that hold GPU or allocator memory.
func (h HubsAndAuthorities) Close() {
	h.Hub.Close()
	h.Authority.Close()
}

// HITS finds authorities, which good hubs point to, and hubs, which point to good authorities
// (Kleinberg, 1999).
func HITS(ctx context.Context, dev *device.Device, g *Graph, options PowerOptions) (HubsAndAuthorities, error) {
	options = defaults.Fill(options, DefaultHITSOptions())
	return csr.Traverse(ctx, dev, g.store(), func(t *csr.Traversal) (HubsAndAuthorities, error) {
		if err := options.check(t, g, cuda.SeriesHits); err != nil {
			return HubsAndAuthorities{}, err
		}
		// The two directions must number the vertices alike, so neither is renumbered.
		authority := &sequence{puller: g.newPuller(t, In, options.Weighted, 0)}
		hub := &sequence{puller: g.newPuller(t, Out, options.Weighted, 0)}
		authority.other, hub.other = hub, authority
		m := newPowerMethod(t, g, cuda.SeriesHits, options, authority, hub)
		m.solve()
		return HubsAndAuthorities{m.normalized(hub), m.normalized(authority), int(hub.state.Steps), t.Where(), transfers(t)}, nil
	})
}

func (o PowerOptions) check(t *csr.Traversal, g *Graph, series cuda.Series) error {
	switch {
	case series == cuda.SeriesKatz && (!(o.Alpha >= 0) || math.IsInf(o.Alpha, 1)):
		return fault.Value("{Alpha} is %v, but must be finite and not negative", o.Alpha)
	case !(o.Tolerance >= 0):
		return fault.Value("{Tolerance} is %v, but must not be negative", o.Tolerance)
	case o.MaxIterations < 0:
		return fault.Value("{PowerOptions.MaxIterations} is %d, but must not be negative", o.MaxIterations)
	case o.Weighted:
		return g.checkProportions(t)
	}
	return nil
}

// sequence is a vector that is multiplied again and again.
type sequence struct {
	puller
	other   *sequence // whose latest vector is multiplied, if that is not its own
	vectors mem.Array // the latest and the one before, which take turns
	state   cuda.PowerState
}

func (s *sequence) vector(step int32) mem.Array {
	n := s.vectors.Len() / 2
	return s.vectors.Sub(int(step%2)*n, int(step%2+1)*n)
}

func (s *sequence) latest() mem.Array { return s.vector(s.state.Steps) }

type powerMethod struct {
	*csr.Traversal
	rule      cuda.PowerRule
	lastStep  int32
	firstSum  float64 // of the vector that all start from, whose values are equal
	sequences []*sequence
}

func newPowerMethod(t *csr.Traversal, g *Graph, series cuda.Series, options PowerOptions, sequences ...*sequence) *powerMethod {
	m := &powerMethod{
		Traversal: t, rule: cuda.PowerRule{Series: series, Alpha: options.Alpha, Tolerance: options.Tolerance},
		lastStep: int32(min(options.MaxIterations, engine.MaxLength-1)), firstSum: 1, sequences: sequences,
	}
	if series == cuda.SeriesKatz {
		m.firstSum = float64(g.NumVertices())
	} else if facts := g.rows.Facts(); sequences[0].rows.Weights.Present() && facts.LightestPower <= facts.HeaviestPower {
		// The sum of a vector estimates the eigenvalue, which has the size of the heaviest weights.
		power := facts.HeaviestPower
		if sequences[0].weightScale != 1 || power > 32 {
			for _, s := range sequences {
				s.weightScale = math.Ldexp(1, min(-power, 1000))
			}
			power = 0
		}
		m.firstSum = math.Ldexp(1, power)
	}
	return m
}

// solve iterates until the sequences have converged, and fails the call if they do not.
func (m *powerMethod) solve() {
	const leastForFloat32 = 1 << 17 // vertices; a smaller vector fits the cache in any case
	first := m.sequences[0]
	if m.Err() != nil || first.rows.Vertices() == 0 {
		return
	}
	if first.allowsFloat32 && first.rows.Vertices() > leastForFloat32 && !m.IsPaged() {
		m.start(mem.Float32)
		if m.iterate(0x1p-21); !m.hasOverflowed() && (m.all(hasConverged) || first.state.Steps == m.lastStep && m.rule.Tolerance == 0) {
			return
		}
	}
	if !first.vectors.Present() || m.hasOverflowed() {
		m.start(mem.Float64)
	}
	for _, s := range m.sequences {
		s.vectors = m.Input("", s.vectors, mem.Float64)
	}
	switch m.iterate(0x1p-50); {
	case m.Err() != nil:
	case m.hasOverflowed():
		m.Fail(fault.Value("the Katz centralities grow without bound; {Alpha} is %v, but must be below 1 over the graph's "+
			"largest eigenvalue. Any value below 1 over its highest degree will do", m.rule.Alpha))
	case m.rule.Tolerance > 0 && !m.all(hasEnded):
		advice := ""
		if m.rule.Series == cuda.SeriesKatz {
			advice = ", or lower {Alpha}"
		}
		m.Fail(fault.Value("the values did not converge to a {Tolerance} of %v in %d iterations; "+
			"raise {PowerOptions.MaxIterations} or {Tolerance}"+advice, m.rule.Tolerance, first.state.Steps))
	}
}

func (m *powerMethod) start(precision mem.Type) {
	for _, s := range m.sequences {
		s.vectors = m.Scratch(precision, 2*s.rows.Vertices())
		s.state = cuda.PowerState{Sum: m.firstSum, EarlierSum: m.firstSum, Change: math.NaN(), EarlierChange: math.NaN()}
		m.advance(s, m.firstSum/float64(s.rows.Vertices()), 0)
	}
}

// iterate goes on until the changes are small enough, or no larger than some rounding noise.
func (m *powerMethod) iterate(noise float64) {
	if m.rule.Noise = noise; m.rule.Tolerance == 0 {
		m.rule.Noise = 0
	}
	mark := m.Mark()
	for m.Err() == nil && m.sequences[0].state.Steps < m.lastStep && !m.hasOverflowed() && !m.all(hasEnded) {
		for _, s := range m.sequences {
			// A single sequence stays on the GPU for all its steps.
			if s.other == nil && m.OnGPU() {
				m.advance(s, 0, m.lastStep)
			} else {
				m.advance(s, 0, s.state.Steps+1)
			}
		}
		m.FreeSince(mark)
	}
}

// advance fills the vectors with a start if that is positive, and makes steps up to the last.
func (m *powerMethod) advance(s *sequence, start float64, lastStep int32) {
	switch {
	case m.Err() != nil:
	case m.OnGPU():
		m.advanceOnGPU(s, start, lastStep)
	case s.vectors.Type() == mem.Float32:
		advanceOnCPU[float32](m, s, start)
	default:
		advanceOnCPU[float64](m, s, start)
	}
}

func (m *powerMethod) all(test func(cuda.PowerRule, cuda.PowerState) bool) bool {
	for _, s := range m.sequences {
		if !test(m.rule, s.state) {
			return false
		}
	}
	return true
}

func (m *powerMethod) hasOverflowed() bool {
	return !m.all(func(_ cuda.PowerRule, s cuda.PowerState) bool { return s.Sum < math.Inf(1) })
}

// hasConverged and hasStalled are also in cuda/graph/power.cu. A change that is NaN passes neither.
func hasConverged(rule cuda.PowerRule, s cuda.PowerState) bool {
	return s.Change*s.EarlierChange < rule.Tolerance*(s.EarlierChange-s.Change)
}

// hasStalled reports whether only rounding is left of the changes.
func hasStalled(rule cuda.PowerRule, s cuda.PowerState) bool {
	return s.Change < rule.Noise || s.Change < 1024*rule.Noise && s.Change >= s.EarlierChange
}

func hasEnded(rule cuda.PowerRule, s cuda.PowerState) bool {
	return hasConverged(rule, s) || hasStalled(rule, s) || s.Sum == 0
}

// normalized returns a sequence's latest vector as a result.
func (m *powerMethod) normalized(s *sequence) array.Array {
	values, byLength := m.New(mem.Float64, max(s.rows.Vertices(), 0)), m.rule.Series != cuda.SeriesHits
	switch {
	case m.Err() != nil || values.Len() == 0:
	case m.OnGPU():
		m.normalizeOnGPU(s, values, byLength)
	default:
		m.normalizeOnCPU(s, mem.Slice[float64](values), byLength)
	}
	return result(m.Call, s.renumbering.ByPosition(m.Call, values))
}
