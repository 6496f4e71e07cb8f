package modulemap

import (
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/csr"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// bytesOfListed is what an edge takes each time that it is listed, until it is sorted and written out.
const bytesOfListed = 48

var askForFewer = fault.Value("use a map with tighter cuts, or pass fewer hits at a time")

// forecast is the size of a graph, judged from a sample of its middle hits.
type forecast struct {
	edges  int
	listed int // An edge is listed once or twice.
	// leastListed leaves out the sample's largest counts, which may be flukes.
	leastListed int
}

// admit refuses a graph whose list of edges has, or will have, at least so many entries and cannot be
// finished. The error gives the likely size of the whole graph.
func (b *builder) admit(listed int) {
	c := b.call
	if c.Err() != nil || listed <= engine.MaxLength && c.HasRoom(listed*bytesOfListed) {
		return
	}
	likely := b.predict()
	listed = max(listed, likely.listed)
	edges := max(likely.edges, (listed+1)/2)
	csr.AdmitEdges(c, edges, (listed*bytesOfListed+edges-1)/edges, askForFewer)
}

// predict samples on the CPU for either device, so that both refuse a graph in the same words.
func (b *builder) predict() forecast {
	if b.forecast != nil {
		return *b.forecast
	}
	const mostSamples = 256
	c, searchers := b.call, b.cpuSearchers()
	hits := len(searchers[0].points)
	samples := min(mostSamples, hits)
	listed, edges := make([]int, samples), make([]int, samples)
	c.For(samples, 1, func(worker, i, _ int) {
		listed[i], edges[i] = searchers[worker].sample((2*i + 1) * hits / (2 * samples))
	})
	b.forecast = &forecast{}
	slices.Sort(listed)
	for i := range samples {
		b.forecast.edges += edges[i] * hits / samples
		if b.forecast.listed += listed[i] * hits / samples; i < samples-samples/16 {
			b.forecast.leastListed = b.forecast.listed
		}
	}
	return *b.forecast
}

// sample returns how many edges a middle hit lists, and an estimate of how many of them it adds to the
// graph. Its outgoing edges all count. An incoming edge counts unless its source lists it too, and one
// that is picked at random answers that for all.
func (s *searcher) sample(place int) (listed, edges int) {
	s.search(place)
	var sources [][2]int32 // a module and a hit
	links := s.linksOf(int(s.points[place].Module))
	for link, run := range s.runs {
		for _, p := range s.partners[run.First:run.Limit] {
			if listed += engine.One(p.IsEdge); p.IsEdge && !p.IsOutgoing {
				sources = append(sources, [2]int32{links[link].Module, p.Index})
			}
		}
	}
	if len(sources) == 0 {
		return listed, listed
	}
	source := sources[prim.Scramble(uint64(place))%uint64(len(sources))]
	first := int(s.moduleStarts[source[0]])
	s.search(first + slices.IndexFunc(s.points[first:], func(p point) bool { return p.Index == source[1] }))
	if slices.ContainsFunc(s.partners, func(p cuda.Partner) bool { return p.IsEdge && p.IsOutgoing && p.Index == s.points[place].Index }) {
		return listed, listed - len(sources)
	}
	return listed, listed
}
