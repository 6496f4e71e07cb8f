package prim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

func TestRanksFollowTheOrderOfTheIDs(t *testing.T) {
	spreads := map[string]func(int64) int64{
		"dense":        func(id int64) int64 { return id },
		"around zero":  func(id int64) int64 { return 3*id - 100 },
		"at the top":   func(id int64) int64 { return math.MaxInt64 - id },
		"at the floor": func(id int64) int64 { return math.MinInt64 + id },
		"hashed":       func(id int64) int64 { return int64(Scramble(uint64(id))) },
	}
	random := rand.New(rand.NewPCG(1, 2))
	for name, spread := range spreads {
		// The largest has three runs to merge.
		for _, edges := range []int{0, 1, 200, idGrain + idGrain/2} {
			var ends [2][]int64
			for i := range 2 * edges {
				ends[i%2] = append(ends[i%2], spread(random.Int64N(int64(4*edges))))
			}
			ranks := [2][]int32{make([]int32, edges), make([]int32, edges)}
			ids, err := engine.Run(t.Context(), nil, func(c *engine.Call) ([]int64, error) {
				return slices.Clone(RankIDs(c, ends, ranks)), nil
			})
			require.NoError(t, err)
			given := slices.Concat(ends[0], ends[1])
			require.True(t, slices.Equal(slices.Compact(slices.Sorted(slices.Values(given))), ids), "%s, %d edges", name, edges)
			require.True(t, slices.EqualFunc(slices.Concat(ranks[0], ranks[1]), given, func(rank int32, id int64) bool {
				return ids[rank] == id
			}), "%s, %d edges", name, edges)
		}
	}
}
