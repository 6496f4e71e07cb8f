package prim_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

func TestSortAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 1 << 16, 1<<16 + 1, 3 << 16, 5<<16 + 7} {
		for name, valueAt := range map[string]func(int) int{
			"random":     func(int) int { return random.Int() },
			"repeated":   func(int) int { return random.IntN(3) },
			"ascending":  func(i int) int { return i },
			"descending": func(i int) int { return -i },
		} {
			values := make([]int, count)
			for i := range values {
				values[i] = valueAt(i)
			}
			expected := slices.Sorted(slices.Values(values))
			_, err := engine.Run(t.Context(), nil, func(c *engine.Call) (bool, error) {
				prim.Sort(c, values)
				return true, nil
			})
			require.NoError(t, err)
			require.True(t, slices.Equal(expected, values), "%d %s values", count, name)
		}
	}
}
