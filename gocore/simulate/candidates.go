package simulate

import "math"

const (
	holeRate = 0.08
	swapRate = 0.05
)

func (s *simulation) proposeCandidates() {
	c, copies := &s.event.Candidates, int(math.Ceil(s.Candidates))
	c.Offsets = []int32{0}
	reserve(s, copies*s.particleHits, &c.Hits)
	reserve(s, copies*s.Particles, &c.Offsets, &c.NDF)
	reserve(s, copies*s.Particles, &c.PValue, &c.Chi2)
	for _, trajectory := range s.trajectories {
		if s.call.Err() != nil {
			return
		}
		for range s.round(s.Candidates) {
			s.addCandidate(trajectory)
		}
	}
}

// addCandidate copies a trajectory with holes and wrong hits. Each wrong hit worsens the fit.
func (s *simulation) addCandidate(trajectory []int32) {
	c := &s.event.Candidates
	first, penalty := len(c.Hits), 0.0
	for _, hit := range trajectory {
		switch draw := s.random.Float64(); {
		case draw < swapRate:
			c.Hits = append(c.Hits, s.neighbour(hit))
			penalty += 8 * s.random.ExpFloat64()
		case draw > swapRate+holeRate:
			c.Hits = append(c.Hits, hit)
		}
	}
	// Each hit measures two coordinates, and a helix has five parameters.
	ndf := 2*(len(c.Hits)-first) - 5
	if ndf < 1 {
		c.Hits = c.Hits[:first]
		return
	}
	// The cube root of chi2/ndf is nearly normal (Wilson and Hilferty).
	variance := 2 / (9 * float64(ndf))
	mean, sigma := 1-variance, math.Sqrt(variance)
	chi2 := float64(ndf)*math.Pow(math.Abs(mean+sigma*s.random.NormFloat64()), 3) + penalty
	pvalue := math.Erfc((math.Cbrt(chi2/float64(ndf))-mean)/(sigma*math.Sqrt2)) / 2

	c.Offsets = append(c.Offsets, int32(len(c.Hits)))
	c.PValue, c.Chi2, c.NDF = append(c.PValue, float32(pvalue)), append(c.Chi2, float32(chi2)), append(c.NDF, int32(ndf))
}
