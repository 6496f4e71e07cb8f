package trackfit

import "math"

// A track's departures from the reference helix, and last the constant 1.
const (
	offset = iota // to the left
	angle         // in φ
	height        // in z
	tilt          // of the slope
	bend          // of the curvature
	unit
	terms
)

type linear [terms]float64

// misfit is the χ² of the hits so far, as a quadratic form in the departures.
type misfit [terms]linear

func (m *misfit) addSquare(f linear, weight float64) {
	for i := range m {
		for j := range f {
			m[i][j] += weight * f[i] * f[j]
		}
	}
}

// allowKink lets the track kink along a direction, by whatever amount fits best at that variance.
func (m *misfit) allowKink(direction linear, variance float64) {
	var pull linear
	stiffness := 0.0
	for i := range m {
		for j := angle; j <= bend; j++ {
			pull[i] += m[i][j] * direction[j]
		}
		stiffness += pull[i] * direction[i]
	}
	m.addSquare(pull, -variance/(1+variance*stiffness))
}

// stepBack rewrites the form in terms of the departures that far back along the helix. An offset
// oscillates as the helix turns, and a track that runs inside it gets ahead, which lifts it.
func (m *misfit) stepBack(h helix, arc float64) {
	k, half, sinc, lag := h.curvature, h.curvature*arc/2, 1.0, 0.0
	if half != 0 {
		sinc = math.Sin(half) / half
	}
	// These are sin(k arc) / k and (1 - cos(k arc)) / k².
	sine, versine := arc*sinc*math.Cos(half), arc*arc*sinc*sinc/2
	if k != 0 {
		lag = (arc - sine) / k
	}
	cosine := 1 - k*k*versine
	// The rows are carried back, and then by a transpose the columns.
	for range 2 {
		var turned misfit
		for i := range m {
			f, rise := &m[i], m[i][height]*h.slope
			turned[offset][i] = f[offset]*cosine - f[angle]*k*k*sine - rise*k*sine
			turned[angle][i] = f[offset]*sine + f[angle]*cosine - rise*k*versine
			turned[height][i], turned[tilt][i] = f[height], f[height]*arc+f[tilt]
			turned[bend][i], turned[unit][i] = f[offset]*versine+f[angle]*sine-rise*lag+f[bend], f[unit]
		}
		*m = turned
	}
}

// solve returns the best departures, with the least χ² in the place of the constant. All are NaN if
// the hits leave a departure open.
func (m *misfit) solve() (best linear) {
	var eliminated [unit]linear
	for i := range eliminated {
		weight := math.NaN()
		if eliminated[i] = m[i]; m[i][i] > 0 {
			weight = -1 / m[i][i]
		}
		m.addSquare(eliminated[i], weight)
	}
	best[unit] = 1
	for i := unit - 1; i >= 0; i-- {
		for j := i + 1; j < terms; j++ {
			best[i] -= eliminated[i][j] * best[j]
		}
		best[i] /= eliminated[i][i]
	}
	best[unit] = m[unit][unit]
	return best
}
