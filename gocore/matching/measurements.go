package matching

import (
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/hitid"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

const noMeasurement = -1

// measurements leads from hits to their measurements, and from those to the particles that made them.
type measurements struct {
	ofHit [][2]int32
	// The particles of measurement m are makers[firstMaker[m]:firstMaker[m+1]], as rows of the census.
	firstMaker, makers []int32
	// broughtBy holds the hit, plus one, that first put a measurement on the track in hand.
	broughtBy []int32
}

// measurementsOf checks what the caller gave, and adds to the census the particles that own no hit.
func measurementsOf(c *engine.Call, in input, census census, given Measurements) measurements {
	hits := len(in.particleID)
	first, second := mem.Array(given.First), mem.Array(given.Second)
	c.CheckMatch("Measurements.First", first, hits, "hits")
	c.CheckMatch("Measurements.Second", second, hits, "hits")
	firstIDs, secondIDs := hitid.OnHost(c, "Measurements.First", first), hitid.OnHost(c, "Measurements.Second", second)
	if !first.Present() {
		firstIDs = engine.Temporary[int64](c, hits)
		for hit := range firstIDs {
			firstIDs[hit] = int64(hit)
		}
	}
	made, madeBy := firstIDs, in.particleID
	if id, particleID := mem.Array(given.ID), mem.Array(given.ParticleID); id.Present() || particleID.Present() {
		c.Require("Measurements.ID", id)
		c.Require("Measurements.ParticleID", particleID)
		c.CheckMatch("Measurements.ParticleID", particleID, id.Len(), "contributions")
		made, madeBy = hitid.OnHost(c, "Measurements.ID", id), hitid.OnHost(c, "Measurements.ParticleID", particleID)
	}
	if c.Err() != nil {
		return measurements{}
	}

	numbers, m := prim.NewNumbering(c, hits/2), measurements{ofHit: engine.Temporary[[2]int32](c, hits)}
	for hit := 0; hit < hits && !c.Interrupted(hit); hit++ {
		m.ofHit[hit][0], _ = numbers.Add(firstIDs[hit])
		if m.ofHit[hit][1] = noMeasurement; second.Present() && secondIDs[hit] != noMeasurement {
			m.ofHit[hit][1], _ = numbers.Add(secondIDs[hit])
		}
	}
	contributions := engine.Temporary[contribution](c, len(made))[:0]
	for i := 0; i < len(made) && !c.Interrupted(i); i++ {
		if !in.noise.Holds(madeBy[i]) {
			measurement, _ := numbers.Add(made[i])
			particle, _ := census.rows.Add(madeBy[i])
			contributions = append(contributions, contribution{measurement, particle})
		}
	}
	m.group(c, contributions, len(numbers.IDs))
	return m
}

type contribution struct{ measurement, particle int32 }

// group sorts the contributions by measurement, and keeps their order within each.
func (m *measurements) group(c *engine.Call, contributions []contribution, count int) {
	m.firstMaker, m.makers = engine.Temporary[int32](c, count+1), engine.Temporary[int32](c, len(contributions))
	m.broughtBy = engine.Temporary[int32](c, count)
	for _, made := range contributions {
		m.firstMaker[made.measurement]++
	}
	for i := range count {
		m.firstMaker[i+1] += m.firstMaker[i]
	}
	for i := len(contributions) - 1; i >= 0; i-- {
		place := &m.firstMaker[contributions[i].measurement]
		*place--
		m.makers[*place] = contributions[i].particle
	}
}

func (m *measurements) makersOf(measurement int32) []int32 {
	return m.makers[m.firstMaker[measurement]:m.firstMaker[measurement+1]]
}

// along appends a track's measurements to an empty list. One that two different hits share is
// listed once.
func (m *measurements) along(list, hits []int32) []int32 {
	for _, hit := range hits {
		for _, measurement := range m.ofHit[hit] {
			if measurement != noMeasurement && (m.broughtBy[measurement] == 0 || m.broughtBy[measurement] == hit+1) {
				m.broughtBy[measurement], list = hit+1, append(list, measurement)
			}
		}
	}
	for _, measurement := range list {
		m.broughtBy[measurement] = 0
	}
	return list
}
