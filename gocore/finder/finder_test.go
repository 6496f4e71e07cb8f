package finder_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/finder"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
)

var twoTracks = [][]int64{{1, 3, 5}, {2, 4, 0}}

func newFinder(t *testing.T, options finder.Options) *finder.Finder {
	t.Helper()
	parts, err := straightLines(t.Context())
	require.NoError(t, err)
	f, err := finder.New(t.Context(), parts, options)
	require.NoError(t, err)
	parts.Embedding.Close() // The finder has its own handles.
	parts.Classifier.Close()
	t.Cleanup(f.Close)
	return f
}

func assertFinds(t *testing.T, f *finder.Finder, dev *device.Device) {
	t.Helper()
	tracks, err := f.Find(t.Context(), dev, twoParticles)
	assert.NoError(t, err) //nolint:testifylint // This also runs on other goroutines.
	defer tracks.Close()
	lists, _ := tracks.Lists()
	assert.Equal(t, twoTracks, lists)
}

func TestGoroutinesShareAFinder(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		f := newFinder(t, finder.Options{Radius: 0.1, ScoreCut: 0.5})
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() { assertFinds(t, f, dev) })
		}
		group.Wait()
	})
}

func TestAnAutomaticDeviceFollowsAMovedFinder(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		moved, err := newFinder(t, finder.Options{Radius: 0.1, ScoreCut: 0.5}).To(t.Context(), dev)
		require.NoError(t, err)
		defer moved.Close()
		batch, err := moved.FindBatch(t.Context(), device.Auto(), []finder.Event{twoParticles, twoParticles})
		require.NoError(t, err)
		assert.Equal(t, dev.String(), batch[1].Device)
		assert.Equal(t, []int32{1, 3, 5, 2, 4, 0}, devicetest.Values[int32](t, batch[1].Hits))
	})
}

func TestOptionsThatAreLeftOutGetTheBuildersDefaultsAndSurviveSaving(t *testing.T) {
	f := newFinder(t, finder.Options{Radius: 0.1, Builder: finder.Components})
	want := finder.DefaultOptions(finder.Components)
	want.Radius = 0.1
	assert.Equal(t, want, f.Options())

	folder := t.TempDir()
	require.NoError(t, f.Save(t.Context(), filepath.Join(folder, "finder.safetensors")))
	files, _ := os.ReadDir(folder)
	assert.Len(t, files, 1)
	loaded, err := finder.Load(t.Context(), filepath.Join(folder, "finder.safetensors"))
	require.NoError(t, err)
	assert.Equal(t, want, loaded.Options())
	assertFinds(t, loaded, nil)
}

func TestEveryChangedByteIsRefused(t *testing.T) {
	contents, err := newFinder(t, finder.Options{Radius: 0.1}).Encode(t.Context())
	require.NoError(t, err)
	for i := range contents {
		contents[i] ^= 1 << (i % 8)
		_, err := finder.Decode(t.Context(), contents)
		require.ErrorIs(t, err, gocore.ErrInvalidValue, "byte %d", i)
		contents[i] ^= 1 << (i % 8)
	}
}

func TestACancelledContextAndAClosedFinderAreErrors(t *testing.T) {
	f := newFinder(t, finder.Options{Radius: 0.1})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := f.Find(ctx, nil, twoParticles)
	require.ErrorIs(t, err, context.Canceled)
	f.Close()
	_, err = f.Find(t.Context(), nil, twoParticles)
	require.ErrorIs(t, err, gocore.ErrClosed)
}
