package spatial

const width = 16

// row holds one coordinate of 16 points, so that their distances are summed side by side.
type row [width]float32

// extent holds where 16 boxes begin and end in one dimension.
type extent struct{ low, high row }

// square is rounded by itself, which keeps a compiler from fusing it with the sum that follows.
func square(x float32) float32 { return float32(x * x) }

// squaredDistance measures from one of the queries to one of the targets.
func squaredDistance[Real float32 | float64](queries []Real, query int32, targets []Real, target int32, dimensions int) (squared Real) {
	from, to := queries[int(query)*dimensions:][:dimensions], targets[int(target)*dimensions:][:dimensions]
	for d, value := range from {
		squared += Real((to[d] - value) * (to[d] - value)) //nolint:unconvert // The conversion forbids fusing.
	}
	return squared
}

// within has a bit for each sum that is at most the bound.
func (sums *row) within(bound float32) (near uint32) {
	for i, sum := range sums {
		if sum <= bound {
			near |= 1 << i
		}
	}
	return near
}

// portableToPoints fills in the squared distances to a tile's points, and returns those within the bound.
func portableToPoints(tile []row, from []float32, bound float32, squared *row) uint32 {
	*squared = row{}
	for d, value := range from {
		for i, coordinate := range &tile[d] {
			squared[i] += square(coordinate - value)
		}
	}
	return squared.within(bound)
}

// portableToBoxes does the same for a group of boxes.
func portableToBoxes(group []extent, from []float32, bound float32, squared *row) uint32 {
	*squared = row{}
	for d, value := range from {
		e := &group[d]
		for i := range squared {
			squared[i] += square(max(e.low[i]-value, value-e.high[i], 0))
		}
	}
	return squared.within(bound)
}
