package text

import (
	"bytes"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// FuzzGuess checks that a guess either blames a line, or gives a dialect that loses no row.
func FuzzGuess(f *testing.F) {
	for _, seed := range []string{
		"", "# from to\n1\t2\r\n2 3.0 # why\n", "A title\nweight;to;from\n0,5;1;2\n;;\n", ",from,to\n0,1,2\n",
		"\"V1\" \"V2\"\n\"1\" 10 20\n", "from,to\n#tea,#cake\n", "a b {'weight': 3}\n", ",0,1\n0,5,6\n",
		"\"a \"\"b\",c,1e3\rc,d,-2\n", "2024 survey of roads\n1|2\n", "from\n1,5\n", "x\ty\tz\n1\t\t3\n",
	} {
		f.Add([]byte(seed), uint8(0), uint8(0))
	}
	f.Fuzz(func(t *testing.T, data []byte, header, textIDs uint8) {
		hints := Hints{
			Header: Choice(header % 3), TextIDs: Choice(textIDs % 3),
			Expects: func(names []string) bool { return slices.Contains(names, "from") },
		}
		_, err := engine.Run(t.Context(), nil, func(c *engine.Call) (bool, error) {
			file := &File{Call: c, Path: "fuzzed", Data: slices.Clone(data)}
			file.MendLineEnds()
			sample, err := Guess(file, hints)
			if err == nil {
				checkDialect(t, file, sample.Dialect)
			}
			return true, err
		})
		if err != nil {
			require.ErrorIs(t, err, gocore.ErrInvalidValue)
			require.ErrorContains(t, err, "fuzzed, line ")
		}
	})
}

func checkDialect(t *testing.T, f *File, d Dialect) {
	require.True(t, d.Names == nil || len(d.Names) == d.Width)
	require.True(t, d.Body == 0 || d.Body == len(f.Data) || f.Data[d.Body-1] == '\n')
	var above [][]byte
	for l := range f.Lines(0) {
		fields, err := d.Row(nil, l.Text)
		isBlank := len(FieldsOf(l.Text, d.Separator)) == 0
		if l.Offset >= d.Body {
			require.True(t, err != nil || len(fields) == d.Width || HasCommentMark(l.Text) || isBlank, "%q is lost", l.Text)
		} else if !HasCommentMark(l.Text) {
			above = append(above, l.Text)
		}
	}
	// Apart from the header, no line of numbers as wide as the rows may have passed for a title.
	for _, title := range above[:max(len(above)-1, 0)] {
		fields := FieldsOf(title, d.Separator)
		require.False(t, len(fields) == d.Width && d.Width > 0 && allNumbers(fields) && !bytes.ContainsAny(title, "eE"), "%q is lost", title)
	}
}

func FuzzRealsAreRoundedCorrectly(f *testing.F) {
	for _, seed := range []string{"0.1", "-9007199254740993.0", "1.", "123456789.123456789", "2.5e-3", "1.5e", "-0.0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := ParseReal([]byte(text)); err == nil && got == got {
			want, err := strconv.ParseFloat(string(withDecimalPoint(plainly([]byte(text)))), 64)
			require.NoError(t, err)
			require.Equal(t, strconv.FormatFloat(want, 'x', -1, 64), strconv.FormatFloat(got, 'x', -1, 64))
		}
	})
}
