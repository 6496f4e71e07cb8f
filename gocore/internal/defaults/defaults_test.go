package defaults_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trackgraph/trackgraph/gocore/internal/defaults"
)

type options struct {
	Alpha     float64
	Rounds    int
	KeepZeros bool
}

var usual = options{Alpha: 0.85, Rounds: 100, KeepZeros: true}

func TestAFieldThatIsLeftOutGetsItsDefault(t *testing.T) {
	assert.Equal(t, usual, defaults.Fill(options{}, usual))
	assert.Equal(t, options{0.9, 100, true}, defaults.Fill(options{Alpha: 0.9}, usual))
}

func TestAZeroIsKeptInOptionsThatStartFromTheDefaults(t *testing.T) {
	given := usual
	given.Rounds = 0
	assert.Equal(t, options{0.85, 0, true}, defaults.Fill(given, usual))
}
