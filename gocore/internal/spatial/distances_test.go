package spatial

import (
	"math/rand/v2"
	"testing"
)

func TestVectorDistancesEqualThePortableOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for dimensions := 1; dimensions <= MaxDimensions; dimensions++ {
		tile, group, from := make([]row, dimensions), make([]extent, dimensions), make([]float32, dimensions)
		for d := range from {
			from[d] = random.Float32()
			for i := range width {
				tile[d][i] = random.Float32()
				group[d].low[i], group[d].high[i] = tile[d][i], tile[d][i]+random.Float32()/4
			}
		}
		var got, want row
		portableToPoints(tile, from, 0, &want)
		if bound := want[5]; toPoints(tile, from, bound, &got) != want.within(bound) || got != want {
			t.Errorf("points in %d dimensions: got %v, want %v", dimensions, got, want)
		}
		portableToBoxes(group, from, 0, &want)
		if bound := want[5]; toBoxes(group, from, bound, &got) != want.within(bound) || got != want {
			t.Errorf("boxes in %d dimensions: got %v, want %v", dimensions, got, want)
		}
	}
}
