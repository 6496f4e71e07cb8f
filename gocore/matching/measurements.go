package matching

import (
	"slices"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/hitid"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

const noMeasurement = -1

// measurements leads from hits to their measurements, and from those to the particles that made them.
type measurements struct {
	// ofHit is nil if each hit is one measurement, which its own particle made. Then byNumber is nil
	// too, and makers holds each hit's particle or noParticle.
	ofHit    [][2]int32
	byNumber []measurement
	makers   []int32 // rows of the census
}

// measurement keeps together all that a track needs, because tracks reach them in random order.
type measurement struct {
	firstMaker, makerCount int32
	// onlyMaker repeats the maker of a measurement that has just one.
	onlyMaker [1]int32
	// broughtBy is the hit, plus one, that first put the measurement on the track in hand.
	broughtBy int32
}

// measurementsOf checks what the caller gave, and adds to the census the particles that own no hit.
func measurementsOf(c *engine.Call, in input, census census, given Measurements) measurements {
	hits := len(in.particleID)
	first, second := mem.Array(given.First), mem.Array(given.Second)
	made, madeBy := mem.Array(given.ID), mem.Array(given.ParticleID)
	hasContributions := made.Present() || madeBy.Present()
	if !first.Present() && !second.Present() && !hasContributions {
		return measurements{makers: census.owners}
	}
	c.CheckMatch("Measurements.First", first, hits, "hits")
	c.CheckMatch("Measurements.Second", second, hits, "hits")
	firstIDs, secondIDs := hitid.OnHost(c, "Measurements.First", first), hitid.OnHost(c, "Measurements.Second", second)
	if hasContributions {
		c.Require("Measurements.ID", made)
		c.Require("Measurements.ParticleID", madeBy)
		c.CheckMatch("Measurements.ParticleID", madeBy, made.Len(), "contributions")
	}
	madeIDs, makerIDs := hitid.OnHost(c, "Measurements.ID", made), hitid.OnHost(c, "Measurements.ParticleID", madeBy)
	if c.Err() != nil {
		return measurements{}
	}

	ids := engine.Temporary[int64](c, hits+len(secondIDs)+len(madeIDs))[:hits]
	for hit := copy(ids, firstIDs); hit < hits; hit++ {
		ids[hit] = int64(hit)
	}
	numbers, count := prim.Compact(c, append(append(ids, secondIDs...), madeIDs...))
	m := measurements{ofHit: engine.Temporary[[2]int32](c, hits), byNumber: engine.Temporary[measurement](c, count)}
	for hit := range m.ofHit {
		if m.ofHit[hit] = [2]int32{numbers[hit], noMeasurement}; second.Present() && secondIDs[hit] != noMeasurement {
			m.ofHit[hit][1] = numbers[hits+hit]
		}
	}
	if hasContributions {
		m.group(c, numbers[hits+len(secondIDs):], census.rowsOf(c, in, makerIDs))
	} else {
		m.group(c, numbers[:hits], census.owners)
	}
	return m
}

// group sorts the contributions by measurement, and keeps their order within each. Contribution i
// is to the measurement made[i], and from the particle makers[i]. Those of noise are left out.
func (m *measurements) group(c *engine.Call, made, makers []int32) {
	for i, number := range made {
		m.byNumber[number].makerCount += int32(engine.One(makers[i] != noParticle))
	}
	total := int32(0)
	for i := range m.byNumber {
		total += m.byNumber[i].makerCount
		m.byNumber[i].firstMaker = total
	}
	m.makers = engine.Temporary[int32](c, int(total))
	for i, maker := range slices.Backward(makers) {
		if maker != noParticle {
			to := &m.byNumber[made[i]]
			to.firstMaker--
			m.makers[to.firstMaker], to.onlyMaker[0] = maker, maker
		}
	}
}

func (m *measurements) makersOf(number int32) []int32 {
	if m.ofHit == nil {
		return m.makers[number:][:engine.One(m.makers[number] != noParticle)]
	}
	made := &m.byNumber[number]
	if made.makerCount == 1 {
		return made.onlyMaker[:]
	}
	return m.makers[made.firstMaker:][:made.makerCount]
}

// prefetch brings the measurements of some hits into the cache, so that their misses overlap.
func (m *measurements) prefetch(hits []int32) {
	if m.ofHit == nil {
		for _, hit := range hits {
			engine.Touch(&m.makers[hit])
		}
		return
	}
	for _, hit := range hits {
		engine.Touch(&m.byNumber[m.ofHit[hit][0]])
	}
}

// along appends a track's measurements to an empty list. One that two different hits share is
// listed once.
func (m *measurements) along(list, hits []int32) []int32 {
	if m.ofHit == nil {
		return append(list, hits...)
	}
	for _, hit := range hits {
		for _, number := range m.ofHit[hit] {
			if number == noMeasurement {
				continue
			}
			if by := &m.byNumber[number].broughtBy; *by == 0 || *by == hit+1 {
				*by, list = hit+1, append(list, number)
			}
		}
	}
	for _, number := range list {
		m.byNumber[number].broughtBy = 0
	}
	return list
}
