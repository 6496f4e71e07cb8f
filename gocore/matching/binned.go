package matching

import (
	"context"
	"sort"

	"gonum.org/v1/gonum/mathext"

	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Binned is an efficiency in bins of some variable, with a row for each bin.
type Binned struct {
	Targets, Reconstructed []int64
	// Efficiency and its Clopper-Pearson interval, Lower to Upper, are NaN in an empty bin.
	Efficiency, Lower, Upper []float64
}

// BinEfficiency bins targets by their values. A bin includes its lower edge, and the last one also
// its upper edge. Values outside the edges and NaN are in no bin.
func BinEfficiency(ctx context.Context, values []float64, reconstructed []bool, edges []float64, confidence float64) (Binned, error) {
	switch {
	case len(reconstructed) != len(values):
		return Binned{}, fault.Value("reconstructed has %d entries, but there are %d values", len(reconstructed), len(values))
	case len(edges) < 2:
		return Binned{}, fault.Value("bins has %d edges, but needs at least 2", len(edges))
	case !(confidence > 0 && confidence < 1):
		return Binned{}, fault.Value("confidence is %v, but must be between 0 and 1", confidence)
	}
	bins := len(edges) - 1
	for i, edge := range edges[1:] {
		if !(edge > edges[i]) {
			return Binned{}, fault.Value("bins[%d] is %v, which is not above the %v before it", i+1, edge, edges[i])
		}
	}

	if err := mem.Afford(5 * 8 * bins); err != nil {
		return Binned{}, err
	}
	b := Binned{make([]int64, bins), make([]int64, bins), make([]float64, bins), make([]float64, bins), make([]float64, bins)}
	for i, value := range values {
		if uint16(i) == 0 && ctx.Err() != nil {
			return Binned{}, ctx.Err()
		}
		if value >= edges[0] && value <= edges[bins] {
			bin := sort.Search(bins-1, func(bin int) bool { return value < edges[bin+1] })
			b.Targets[bin]++
			if reconstructed[i] {
				b.Reconstructed[bin]++
			}
		}
	}
	tail := (1 - confidence) / 2
	for bin, targets := range b.Targets {
		if err := ctx.Err(); err != nil {
			return Binned{}, err
		}
		k, n := float64(b.Reconstructed[bin]), float64(targets)
		b.Efficiency[bin], b.Lower[bin], b.Upper[bin] = k/n, lowerLimit(k, n, tail), 1-lowerLimit(n-k, n, tail)
	}
	return b, nil
}

// lowerLimit returns the efficiency at which k or more successes in n have the chance tail.
func lowerLimit(k, n, tail float64) float64 {
	if k == 0 {
		return k / n
	}
	return mathext.InvRegIncBeta(k, n-k+1, tail)
}
