package modulemap

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
)

func readString(t *testing.T, contents string) (*Map, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "map.txt")
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	return ReadText(t.Context(), nil, path, Options{Convention: MMG})
}

func TestAFileOfSeveralBlocksComesBackWithEveryKindOfLineEnd(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]row, 100_000)
	for i := range rows {
		rows[i].modules = [3]uint64{random.Uint64N(50) << 58, random.Uint64N(50), random.Uint64N(50)}
		for cut := range NumCuts {
			rows[i].low[cut], rows[i].high[cut] = -random.Float32()/100, 1000*random.Float32()
		}
	}
	var written bytes.Buffer
	require.NoError(t, mapOf(t, MMG, rows...).WriteText(t.Context(), &written))
	for _, end := range []string{"\n", "\r\n", "\r"} {
		contents := strings.ReplaceAll(written.String(), "\n", end)
		m, err := readString(t, contents)
		require.NoError(t, err)
		require.Equal(t, len(rows), m.Len())
		for i := range rows {
			if m.row(i) != rows[i] {
				require.Equal(t, rows[i], m.row(i))
			}
		}
		_, err = readString(t, contents+"1 2 3")
		assert.ErrorContains(t, err, fmt.Sprintf("line %d: \"1 2 3\" has 3 columns", len(rows)+1))
	}
}

// FuzzLine checks that the quick way to read a line agrees with the general one.
func FuzzLine(f *testing.F) {
	for _, bound := range []string{"1.5", "-0", "1e-05", "-2.5E+3", "7.", "1.5e", "1.5e 5", "123456789012345678.5", "1.e999", "0.1234567890123456789012"} {
		f.Add("18446744073709551615 2 3 4" + strings.Repeat(" "+bound, 2*NumCuts))
		f.Add("9999999999999999999\t2 3 4" + strings.Repeat("\t"+bound, 2*NumCuts))
	}
	f.Fuzz(func(t *testing.T, line string) {
		var quick, general givenRow
		if quick.parsePlain([]byte(line)) {
			require.NoError(t, general.parseFields([]byte(line)))
			assert.Equal(t, general, quick)
		} else if _, err := general.parse([]byte(line)); err != nil {
			assert.ErrorIs(t, err, gocore.ErrInvalidValue)
		}
	})
}
