package device_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
)

func ExampleOpen() {
	dev, err := device.Open("cpu") // or "cuda"
	if err != nil {
		fmt.Println(err)
		return
	}
	defer dev.Close()
	fmt.Println(dev.WithThreads(4))
	// Output: cpu
}

func TestOpenRefusesWhatIsNotThere(t *testing.T) {
	for _, name := range []string{"", "gpu", "cuda:", "cuda:-1", "cuda:one", "0"} {
		_, err := device.Open(name)
		require.ErrorIs(t, err, gocore.ErrInvalidValue, name)
	}
	_, err := device.Open("cuda:999")
	assert.ErrorIs(t, err, gocore.ErrNoGPU)
}

func TestCloseReachesDerivedHandlesOnly(t *testing.T) {
	dev, other := device.CPU(), device.CPU()
	derived := dev.WithThreads(1)
	require.NoError(t, dev.Close())
	require.NoError(t, dev.Close())

	_, err := array.Of([]int32{1}).Copy(t.Context(), derived)
	require.ErrorIs(t, err, gocore.ErrClosed)
	_, err = array.Of([]int32{1}).Copy(t.Context(), other)
	assert.NoError(t, err)
}

func TestClosingADerivedHandleLeavesItsParentOpen(t *testing.T) {
	use := func(dev *device.Device) error {
		_, err := array.Of([]int32{1}).Copy(t.Context(), dev)
		return err
	}
	for _, parent := range []*device.Device{device.CPU(), nil} {
		closed, sibling := parent.WithThreads(1), parent.WithThreads(2)
		child := closed.WithAllocator(nil)
		require.NoError(t, closed.Close())
		require.ErrorIs(t, use(closed), gocore.ErrClosed)
		require.ErrorIs(t, use(child), gocore.ErrClosed)
		require.NoError(t, use(parent))
		require.NoError(t, use(sibling))
	}
}
