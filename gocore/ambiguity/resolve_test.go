package ambiguity_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore/ambiguity"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
	"github.com/trackgraph/trackgraph/gocore/track"
)

func ExampleResolve() {
	candidates := ambiguity.Candidates{
		Tracks: track.FromLists([][]int64{{1, 2, 3}, {3, 4, 5}, {6, 7, 8}}),
		PValue: array.Of([]float32{0.2, 0.9, 0.5}),
	}
	kept, err := ambiguity.Resolve(context.Background(), device.Auto(), candidates, ambiguity.DefaultOptions())
	if err != nil {
		fmt.Println(err)
		return
	}
	defer kept.Close()
	fmt.Println(array.Values[int32](kept.Accepted))
	// Output: [1 2] <nil>
}

func TestAwkwardShapes(t *testing.T) {
	n := int64(200_000)
	if testing.Short() {
		n = 5000
	}
	cases := map[string]struct {
		track       func(i int64) []int64
		survivors   int64
		needsTheCPU bool
	}{
		"chain":            {func(i int64) []int64 { return []int64{i, i + 1, -i - 1} }, n / 2, false},
		"one measurement":  {func(i int64) []int64 { return []int64{-1, 2 * i, 2*i + 1} }, 1, false},
		"ids that collide": {func(i int64) []int64 { return []int64{i << 40, i<<40 | 1<<39, i / 2} }, n / 2, false},
		"one long track": {func(i int64) []int64 {
			if i > 0 {
				return []int64{i, n + i, 2*n + i}
			}
			long := make([]int64, n)
			for j := range long {
				long[j] = int64(j)
			}
			return long
		}, n - 1, true},
	}
	for name, c := range cases {
		lists, pvalue := make([][]int64, n), make([]float64, n)
		for i := range lists {
			lists[i], pvalue[i] = c.track(int64(i)), float64(i)
		}
		candidates := ambiguity.Candidates{Tracks: track.FromLists(lists), PValue: array.Of(pvalue)}
		t.Run(name, func(t *testing.T) {
			devicetest.Each(t, func(t *testing.T, dev *device.Device) {
				kept, err := ambiguity.Resolve(t.Context(), dev, candidates, ambiguity.DefaultOptions())
				require.NoError(t, err)
				assert.Equal(t, c.survivors, int64(kept.Accepted.Len()))
				if c.needsTheCPU {
					assert.Equal(t, "cpu", kept.Tracks.Device)
				}
			})
		})
	}
}
