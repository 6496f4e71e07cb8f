package modulemap

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
)

type testEvent struct {
	x, y, z []float32
	modules []uint64
}

func (e testEvent) hits() Hits {
	return Hits{array.Of(e.x), array.Of(e.y), array.Of(e.z), array.Of(e.modules)}
}

// scattered puts hits all around the axis, on modules that take turns.
func scattered(random *rand.Rand, hits, modules int) (e testEvent) {
	for i := range hits {
		r, phi := 30+100*random.Float64(), 2*math.Pi*random.Float64()
		e.x, e.y = append(e.x, float32(r*math.Cos(phi))), append(e.y, float32(r*math.Sin(phi)))
		e.z, e.modules = append(e.z, float32(100*random.NormFloat64())), append(e.modules, uint64(i%modules))
	}
	return e
}

func mapOf(t *testing.T, convention Convention, rows ...row) *Map {
	t.Helper()
	var modules []uint64
	var low, high []float32
	for _, r := range rows {
		modules, low, high = append(modules, r.modules[:]...), append(low, r.low[:]...), append(high, r.high[:]...)
	}
	m, err := FromArrays(t.Context(), nil, Arrays{Modules: array.Of(modules), Low: array.Of(low), High: array.Of(high), Convention: convention}, Options{})
	require.NoError(t, err)
	return m
}

func unbounded(modules ...uint64) row {
	r := row{modules: [3]uint64(modules)}
	for cut := range NumCuts {
		r.low[cut], r.high[cut] = float32(math.Inf(-1)), float32(math.Inf(1))
	}
	return r
}

func edgesOf(t *testing.T, dev *device.Device, m *Map, e testEvent) []int64 {
	t.Helper()
	index, err := Graph(t.Context(), dev, m, e.hits())
	require.NoError(t, err)
	defer index.Close()
	return devicetest.Values[int64](t, index.Ends)
}

// everyTriple tries all triples of hits against all rows.
func everyTriple(rows []row, e testEvent, sign float32) []int64 {
	onModule := map[uint64][]*point{}
	for i, module := range e.modules {
		p := pointOf(e.x[i], e.y[i], e.z[i], sign)
		p.Index, onModule[module] = int32(i), append(onModule[module], &p)
	}
	var edges [][2]int32
	for _, r := range rows {
		for _, a := range onModule[r.modules[0]] {
			for _, b := range onModule[r.modules[1]] {
				for _, c := range onModule[r.modules[2]] {
					passes := a != b && b != c
					for cut, value := range tripleValues(a, b, c, sign) {
						passes = passes && r.low[cut] <= value && value <= r.high[cut]
					}
					if passes {
						edges = append(edges, [2]int32{a.Index, b.Index}, [2]int32{b.Index, c.Index})
					}
				}
			}
		}
	}
	slices.SortFunc(edges, func(a, b [2]int32) int { return slices.Compare(a[:], b[:]) })
	edges = slices.Compact(edges)
	ends := make([]int64, 2*len(edges))
	for i, edge := range edges {
		ends[i], ends[len(edges)+i] = int64(edge[0]), int64(edge[1])
	}
	return ends
}

func TestPruningLosesNoTriple(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		for seed, convention := range []Convention{MMG, Acorn} {
			// Each row's bounds are the values of two real triples, so hits lie exactly on them.
			const modules = 24
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			e, rows := scattered(random, 12*modules, modules), make([]row, 1500)
			for i := range rows {
				on := [3]int{random.IntN(modules), random.IntN(modules), random.IntN(modules)}
				var values [2][NumCuts]float32
				for j := range values {
					var p [3]point
					for k := range p {
						hit := on[k] + modules*random.IntN(12)
						p[k], rows[i].modules[k] = pointOf(e.x[hit], e.y[hit], e.z[hit], convention.sign()), uint64(on[k])
					}
					values[j] = tripleValues(&p[0], &p[1], &p[2], convention.sign())
				}
				for cut := range NumCuts {
					rows[i].low[cut], rows[i].high[cut] = min(values[0][cut], values[1][cut]), max(values[0][cut], values[1][cut])
				}
			}
			want := everyTriple(rows, e, convention.sign())
			require.Greater(t, len(want), 5000)
			assert.Equal(t, want, edgesOf(t, dev, mapOf(t, convention, rows...), e))
		}
	})
}

func TestHitsWithManyPartnersAndManyEdgesAreAllListed(t *testing.T) {
	// The middle hits have more partners, and the event more edges, than a GPU has room for at first.
	e := scattered(rand.New(rand.NewPCG(3, 4)), 700, 1)
	for i := range 130 {
		e.modules[i+1] = 1
	}
	e.modules[0] = 2
	rows := []row{unbounded(0, 1, 2)}
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		assert.Equal(t, everyTriple(rows, e, 1), edgesOf(t, dev, mapOf(t, MMG, rows...), e))
	})
}

func TestAGraphBeyondTheLimitIsRefusedWithItsSize(t *testing.T) {
	_, err := Graph(t.Context(), nil, mapOf(t, MMG, unbounded(0, 1, 2)), scattered(rand.New(rand.NewPCG(5, 6)), 120_000, 3).hits())
	require.ErrorIs(t, err, gocore.ErrInvalidValue)
	var edges int
	_, err = fmt.Sscanf(err.Error(), "the graph would have about %d edges", &edges)
	require.NoError(t, err)
	assert.InEpsilon(t, 2*40_000*40_000, edges, 0.02)
}

func TestAMapServesManyGoroutinesUntilItIsClosed(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		e, onHost := scattered(rand.New(rand.NewPCG(7, 8)), 12, 3), mapOf(t, MMG, unbounded(0, 1, 2))
		moved, err := onHost.To(t.Context(), dev)
		require.NoError(t, err)
		onHost.Close()
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				index, err := Graph(t.Context(), device.Auto(), moved, e.hits())
				if assert.NoError(t, err) {
					assert.Equal(t, 32, index.Len())
					index.Close()
				}
			})
		}
		group.Wait()

		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = Graph(cancelled, dev, moved, e.hits())
		require.ErrorIs(t, err, context.Canceled)
		moved.Close()
		moved.Close()
		_, err = Graph(t.Context(), dev, moved, e.hits())
		require.ErrorIs(t, err, gocore.ErrClosed)
		_, err = Graph(t.Context(), dev, nil, e.hits())
		require.ErrorIs(t, err, gocore.ErrInvalidValue)
	})
}
