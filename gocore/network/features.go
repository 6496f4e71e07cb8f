package network

import (
	"math"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/columns"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// This file is the CPU form of the first kernels in cuda/network/network_ends.cu. It also words the
// errors that those report.

type scaledColumn struct {
	values mem.Array
	scale  float64
}

func (s scaledColumn) isWide() bool { return s.values.Type() == mem.Float64 }

func (s scaledColumn) at(hit int) float64 {
	return rounded(columns.At(s.values, hit)/rounded(s.scale, s.isWide()), s.isWide())
}

// rounded lets features be computed in the precision of their columns, as acorn does. That matters,
// because phislope jumps with the last bit of r where two hits lie on one layer.
func rounded(value float64, isWide bool) float64 {
	if isWide {
		return value
	}
	return float64(float32(value))
}

// scaledColumns passes each column through place. An empty name gives an absent column.
func (j *job) scaledColumns(names []string, place func(mem.Array) mem.Array) []scaledColumn {
	scaled := make([]scaledColumn, len(names))
	for i, name := range names {
		if scaled[i].scale = j.settings.scale(name); name != "" {
			scaled[i].values = place(j.table.Get(name))
		}
	}
	return scaled
}

func (j *job) region() mem.Array {
	if !j.settings.readsRegion() {
		return mem.Array{}
	}
	return j.table.Get(regionColumn)
}

// edgeEnds holds each edge's source at sourceRow and its target at targetRow.
type edgeEnds [3][]int32

// edgesOnCPU checks the edges. For an undirected network, the reversed edges follow the given ones.
func (j *job) edgesOnCPU() edgeEnds {
	c, count := j.call, j.source.Len()
	ends := edgeEnds{sourceRow: engine.Temporary[int32](c, j.size.edges), targetRow: engine.Temporary[int32](c, j.size.edges)}
	sources, targets := c.Int64s(j.source), c.Int64s(j.target)
	for i := 0; i < count && !c.Interrupted(i); i++ {
		if hits := uint64(j.size.hits); uint64(sources[i]) >= hits || uint64(targets[i]) >= hits {
			j.checkEnd(sourceName, i, sources[i])
			j.checkEnd(targetName, i, targets[i])
			break
		}
		ends[sourceRow][i], ends[targetRow][i] = int32(sources[i]), int32(targets[i])
	}
	copy(ends[sourceRow][count:], ends[targetRow][:count])
	copy(ends[targetRow][count:], ends[sourceRow][:count])
	return ends
}

func (j *job) checkEnd(name fault.Field, edge int, hit int64) {
	if hit < 0 {
		j.call.Fail(fault.Value("%s[%d] is %d, but indices start at 0", name, edge, hit))
	} else if hit >= int64(j.size.hits) {
		j.call.Fail(fault.Value("%s[%d] is %d, but there are only %d hits", name, edge, hit, j.size.hits))
	}
}

// fillRows sets each row's features, and fails with the first one that is not finite. With no matrix
// to fill, it only checks them.
func (j *job) fillRows(values []float32, m *matrix, fill func(row int, features []float32), refuse func(row, feature int) error) {
	var hasFailed atomic.Bool
	j.call.For(j.size.rows(m), 1<<12, func(_, first, limit int) {
		features := make([]float32, m.width)
		for row := first; row < limit; row++ {
			if values != nil {
				features = values[row*m.stride():][:m.width]
			}
			if fill(row, features); firstNotFinite(features) >= 0 {
				hasFailed.Store(true)
			}
		}
	})
	features := make([]float32, m.width)
	for row := 0; hasFailed.Load() && !j.call.Interrupted(row); row++ {
		if fill(row, features); firstNotFinite(features) >= 0 {
			j.call.Fail(refuse(row, firstNotFinite(features)))
			return
		}
	}
}

func (j *job) hitFeaturesOnCPU(values []float32) {
	scaled, region := j.scaledColumns(j.settings.NodeFeatures, j.call.ToHost), j.call.ToHost(j.region())
	columnOf := func(hit, feature int) int {
		if code := columns.At(region, hit); code == 2 || code == 6 {
			return feature % 4
		}
		return feature
	}
	nanIsZero := j.settings.Model == MetricLearning
	j.fillRows(values, j.program.hitFeatures, func(hit int, features []float32) {
		for i := range features {
			if features[i] = float32(scaled[columnOf(hit, i)].at(hit)); nanIsZero && features[i] != features[i] {
				features[i] = 0
			}
		}
	}, func(hit, feature int) error {
		i := columnOf(hit, feature)
		return fault.Value("the column %s is %v at index %d, but a network's features must be finite in float32",
			j.settings.NodeFeatures[i], scaled[i].values.At(hit), hit)
	})
}

func (j *job) edgeFeaturesOnCPU(values []float32, ends edgeEnds) {
	names, kinds := j.settings.geometryColumns(), j.edgeFeatureKinds()
	scaled := (*[4]scaledColumn)(j.scaledColumns(names[:], j.call.ToHost))
	j.fillRows(values, j.program.edgeFeatures, func(edge int, features []float32) {
		all := edgeGeometry(scaled, int(ends[sourceRow][edge]), int(ends[targetRow][edge]))
		for i := range features {
			features[i] = float32(all[kinds[i]])
		}
	}, func(edge, feature int) error {
		return fault.Value("the feature %s is not finite for edge %d, which joins the hits %d and %d",
			j.settings.EdgeFeatures[feature], edge, ends[sourceRow][edge], ends[targetRow][edge])
	})
}

func (j *job) edgeFeatureKinds() (kinds [8]cuda.EdgeFeature) {
	for i, name := range j.settings.EdgeFeatures {
		kinds[i] = edgeFeatures[name]
	}
	return kinds
}

// edgeGeometry returns every feature of an edge, in the order of cuda.EdgeFeature.
func edgeGeometry(scaled *[4]scaledColumn, source, target int) [6]float64 {
	r, phi, z, eta := scaled[0], scaled[1], scaled[2], scaled[3]
	fromR, toR := r.at(source), r.at(target)
	dr := rounded(toR-fromR, r.isWide())
	dphi := wrapped(rounded(phi.at(target)-phi.at(source), phi.isWide()), phi.isWide())
	slope := min(max(rounded(dphi/dr, r.isWide() || phi.isWide()), -100), 100)
	if math.IsNaN(slope) {
		slope = 0
	}
	meanR := rounded(fromR+toR, r.isWide()) / 2
	return [6]float64{dr, dphi, z.at(target) - z.at(source), eta.at(target) - eta.at(source), slope, slope * meanR}
}

// wrapped wraps a change of phi as if phi had been divided by pi, whatever its scale was.
func wrapped(change float64, isWide bool) float64 {
	pi := rounded(math.Pi, isWide)
	angle := rounded(float64(change*pi), isWide)
	if math.Abs(angle) > pi {
		angle = rounded(angle-math.Copysign(2*pi, angle), isWide)
	}
	return rounded(angle/pi, isWide)
}
