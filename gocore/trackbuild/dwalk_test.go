package trackbuild_test

import (
	"context"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
	"github.com/trackgraph/trackgraph/gocore/simulate"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
)

// shape is a graph whose hits have their positions as radii.
type shape struct {
	source, target []int32
	scores         []float32
}

func (s *shape) add(a, b int, score float32) {
	s.source, s.target, s.scores = append(s.source, int32(a)), append(s.target, int32(b)), append(s.scores, score)
}

func (s *shape) event(hits int) trackbuild.Event {
	radius := make([]float32, hits)
	for i := range radius {
		radius[i] = float32(i)
	}
	return trackbuild.Event{
		Source: array.Of(s.source), Target: array.Of(s.target), Scores: array.Of(s.scores), Radius: array.Of(radius),
	}
}

// Each of these would take hours if it turned quadratic.
func TestAwkwardShapes(t *testing.T) {
	n := 1_000_000
	if testing.Short() {
		n = 10_000
	}
	rising := func(i int) float32 { return 0.7 + 0.2*float32(i)/float32(n) }
	cases := map[string]struct {
		edges           func(s *shape, i int)
		tracks, entries int
	}{
		"chain": {func(s *shape, i int) { s.add(i, i+1, 0.5) }, 1, n + 1},
		"chain with a branch": {func(s *shape, i int) {
			if s.add(i, i+1, 0.9); i == n/2 {
				s.add(i, n+1, 0.9)
			}
		}, 1, n + 1},
		"ladder": {func(s *shape, i int) {
			if s.add(i, i+2, 1); i%2 == 0 {
				s.add(i, i+1, 1)
			}
		}, 2, n + 1}, // the best path ends on the last rung, which strands one hit
		"hub": {func(s *shape, i int) {
			if i != n/2 {
				s.add(i, n/2, rising(i))
			}
		}, 1, 3},
		"one short path a round": {func(s *shape, i int) {
			if i%3 == 0 {
				s.add(i, i+1, rising(i))
				s.add(i+1, i+2, rising(i))
				s.add(i+2, i+5, 0.001)
				s.add(i+1, i+5, 0.61)
			}
		}, n/3 + 1, n + 2},
		"hub that loses its successors one by one": {func(s *shape, i int) {
			if i%4 == 1 {
				s.add(i, i+1, 0.7001)
				s.add(0, i+1, 0.7)
				s.add(i+1, i+2, rising(i))
			}
		}, n / 4, 3 * n / 4},
	}
	for name, c := range cases {
		var s shape
		for i := range n {
			c.edges(&s, i)
		}
		event := s.event(n + 6)
		t.Run(name, func(t *testing.T) {
			var first [][]int64
			devicetest.Each(t, func(t *testing.T, dev *device.Device) {
				lists := build(t, dev, event)
				entries := 0
				for _, list := range lists {
					entries += len(list)
				}
				require.Equal(t, []int{c.tracks, c.entries}, []int{len(lists), entries})
				if first == nil {
					first = lists
				}
				assert.True(t, assert.ObjectsAreEqual(first, lists), "the devices disagree")
			})
		})
	}
}

func build(t *testing.T, dev *device.Device, event trackbuild.Event) [][]int64 {
	t.Helper()
	tracks, err := trackbuild.DWalk(t.Context(), dev, event, trackbuild.DefaultDWalkOptions())
	require.NoError(t, err)
	defer tracks.Close()
	lists, err := tracks.Lists()
	require.NoError(t, err)
	return lists
}

func simulated(t *testing.T, particles int, falseEdges float64) trackbuild.Event {
	t.Helper()
	event, err := simulate.Run(t.Context(), simulate.Options{Seed: 3, Particles: particles, FalseEdges: falseEdges})
	require.NoError(t, err)
	return event.BuilderInput()
}

func TestLargeTanglesStayOnTheGPU(t *testing.T) {
	dev, event := devicetest.GPU(t), simulated(t, 2000, 1)
	options := trackbuild.DefaultDWalkOptions()
	options.ThAdd = 0.015
	want, err := trackbuild.DWalk(t.Context(), device.CPU(), event, options)
	require.NoError(t, err)
	got, err := trackbuild.DWalk(t.Context(), dev, event, options)
	require.NoError(t, err)
	assert.Equal(t, dev.String(), got.Device)
	assert.Equal(t, devicetest.Values[int32](t, want.Labels), devicetest.Values[int32](t, got.Labels))
}

func TestGoroutinesShareADevice(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		var group sync.WaitGroup
		for i := range 64 {
			event := simulated(t, 50+10*i, 1)
			want := build(t, device.CPU(), event)
			group.Go(func() {
				for range 4 {
					tracks, err := trackbuild.DWalk(t.Context(), dev, event, trackbuild.DefaultDWalkOptions())
					got, _ := tracks.Lists()
					assert.Equal(t, want, got, err)
				}
			})
		}
		group.Wait()
	})
}

func TestErrorsWrapSentinelsAndLeakNothing(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
		dev = dev.WithAllocator(allocator)
		event, options := simulated(t, 20, 1), trackbuild.DefaultDWalkOptions()
		assert.NotEmpty(t, build(t, dev, event))

		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := trackbuild.DWalk(cancelled, dev, event, options)
		require.ErrorIs(t, err, context.Canceled)
		_, err = trackbuild.DWalk(t.Context(), dev, event, trackbuild.DWalkOptions{MinHits: 1})
		require.ErrorIs(t, err, gocore.ErrInvalidValue)
		_, err = trackbuild.DWalk(t.Context(), dev, trackbuild.Event{}, options)
		require.ErrorIs(t, err, gocore.ErrInvalidValue)
		event.Radius = devicetest.On(t, dev.WithAllocator(nil), []float64{1})
		_, err = trackbuild.DWalk(t.Context(), dev, event, options)
		require.ErrorContains(t, err, "there are only 1 hits")
		allocator.AssertSize(t, 0)
	})
}
