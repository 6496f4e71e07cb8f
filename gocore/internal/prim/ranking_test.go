package prim

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

func TestDistinctMergesAnyNumberOfRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, edges := range []int{0, 3, idGrain, 2*idGrain + 1} {
		var ends [2][]int64
		for i := range 2 * edges {
			ends[i%2] = append(ends[i%2], (random.Int64N(int64(4*edges))-5)<<30)
		}
		got, err := engine.Run(t.Context(), nil, func(c *engine.Call) ([]int64, error) {
			return slices.Clone(distinct(c, ends)), nil
		})
		require.NoError(t, err)
		want := slices.Concat(ends[0], ends[1])
		slices.Sort(want)
		require.True(t, slices.Equal(slices.Compact(want), got), "%d edges", edges)
	}
}
