package trackbuild_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/internal/devicetest"
	"github.com/trackgraph/trackgraph/gocore/track"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
)

func labelsOf(t *testing.T) func(track.Tracks, error) []int32 {
	return func(tracks track.Tracks, err error) []int32 {
		require.NoError(t, err)
		defer tracks.Close()
		return devicetest.Values[int32](t, tracks.Labels)
	}
}

func TestEachEventOfABatchGetsTheClustersThatItWouldAlone(t *testing.T) {
	const count = 300
	random := rand.New(rand.NewPCG(1, 2))
	values, beta, batch := make([]float32, 2*count), make([]float32, 2*count), make([]int32, 2*count)
	for i := range count {
		values[i], beta[i] = float32(random.IntN(count)), random.Float32()
		values[count+i], beta[count+i], batch[count+i] = values[i], beta[i], 1
	}
	alone := hitgraph.Points{Values: array.Of(values[:count]), Dimensions: 1}
	twice := hitgraph.Points{Values: array.Of(values), Dimensions: 1, Batch: array.Of(batch)}

	devicetest.Each(t, func(t *testing.T, dev *device.Device) {
		ctx, labels := t.Context(), labelsOf(t)
		check := func(ofOne, ofBoth []int32) {
			assert.Equal(t, ofOne, ofBoth[:count])
			shift := int32(0)
			for _, label := range ofOne {
				shift = max(shift, label+1)
			}
			require.Greater(t, shift, int32(10))
			for i, label := range ofOne {
				if label >= 0 {
					label += shift
				}
				assert.Equal(t, label, ofBoth[count+i])
			}
		}
		dense := trackbuild.DBSCANOptions{MinSamples: 4}
		check(labels(trackbuild.DBSCAN(ctx, nil, alone, 1, dense)), labels(trackbuild.DBSCAN(ctx, dev, twice, 1, dense)))
		usual := trackbuild.CondenseOptions{}
		check(labels(trackbuild.Condense(ctx, nil, alone, array.Of(beta[:count]), 2, usual)),
			labels(trackbuild.Condense(ctx, dev, twice, array.Of(beta), 2, usual)))
	})
}

func TestAZeroInTheOptionsOfClusteringIsLeftOutUnlessItIsKept(t *testing.T) {
	points, beta := hitgraph.Points{Values: array.Of([]float32{0}), Dimensions: 1}, array.Of([]float32{0.05})
	ctx, labels := t.Context(), labelsOf(t)
	assert.Equal(t, []int32{-1}, labels(trackbuild.Condense(ctx, nil, points, beta, 1, trackbuild.CondenseOptions{MinHits: 1})))
	assert.Equal(t, []int32{0}, labels(trackbuild.Condense(ctx, nil, points, beta, 1, trackbuild.CondenseOptions{MinHits: 1, KeepZeros: true})))

	assert.Equal(t, []int32{0}, labels(trackbuild.DBSCAN(ctx, nil, points, 1, trackbuild.DBSCANOptions{MinHits: 1})))
	_, err := trackbuild.DBSCAN(ctx, nil, points, 1, trackbuild.DBSCANOptions{MinHits: 1, KeepZeros: true})
	require.ErrorIs(t, err, gocore.ErrInvalidValue)
}
