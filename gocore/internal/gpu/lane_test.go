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
