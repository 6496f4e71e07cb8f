package gpu

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trackgraph/trackgraph/gocore/internal/driver"
)

func TestOnlyAStreamThatAllThreadsShareIsUsed(t *testing.T) {
	for named, used := range map[uintptr]driver.Stream{1: 1, 2: 1, 0x7F00: 0x7F00} {
		assert.Equal(t, used, streamOf(named))
	}
}

func TestLaunchesLeaveRoomForOtherStreams(t *testing.T) {
	kernel := driver.Kernel{BlocksPerMultiprocessor: 2}
	assert.Equal(t, 264, residentBlocks(kernel, false, 132, 1))
	assert.Equal(t, 262, residentBlocks(kernel, true, 132, 1))
	assert.Equal(t, 64, residentBlocks(kernel, true, 132, 4))
	assert.Equal(t, 2, residentBlocks(kernel, true, 2, 4))
}
