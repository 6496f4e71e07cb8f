// Package devicetest runs tests on every device.
package devicetest

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
)

// GPU opens the first GPU. Without one it skips the test, or fails it if TRACKGRAPH_REQUIRE_GPU is
// set. The test also fails if it leaves GPU memory in use.
func GPU(t *testing.T) *device.Device {
	t.Helper()
	dev, err := device.Open("cuda")
	if err != nil && os.Getenv("TRACKGRAPH_REQUIRE_GPU") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	before := dev.MemoryUsage().InUse
	t.Cleanup(func() { require.Equal(t, before, dev.MemoryUsage().InUse, "GPU memory in use") })
	return dev
}

// Each runs a test on the CPU and on a GPU.
func Each(t *testing.T, test func(t *testing.T, dev *device.Device)) {
	t.Helper()
	t.Run("cpu", func(t *testing.T) { test(t, device.CPU()) })
	t.Run("gpu", func(t *testing.T) { test(t, GPU(t)) })
}

// Values returns an array's elements on the host.
func Values[T array.Element](t *testing.T, a array.Array) []T {
	t.Helper()
	values, err := array.Values[T](a)
	require.NoError(t, err)
	return values
}

// On copies a slice to a device for the rest of the test.
func On[T array.Element](t *testing.T, dev *device.Device, values []T) array.Array {
	t.Helper()
	a, err := array.Of(values).Copy(t.Context(), dev)
	require.NoError(t, err)
	t.Cleanup(a.Close)
	return a
}
