package graphio

import (
	"bytes"
	"errors"
	"math"
	"regexp"

	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// weight is an int64, or the bits of a float64.
type weight struct {
	bits  int64
	float bool
}

func floatWeight(value float64) weight { return weight{int64(math.Float64bits(value)), true} }

func (w weight) asFloat() weight {
	if w.float {
		return w
	}
	return floatWeight(float64(w.bits))
}

// parseWeight returns an integer if the field is written as one.
func parseWeight(field []byte) (weight, error) {
	if !bytes.ContainsAny(field, ".,eEnN") {
		if value, err := text.ParseInteger(field); !errors.Is(err, text.ErrNotInteger) {
			return weight{bits: value}, err
		}
	}
	value, err := text.ParseReal(field)
	if math.IsNaN(value) {
		err = text.ErrNotNumber
	}
	return floatWeight(value), err
}

// attributePattern finds one attribute in a dictionary that NetworkX wrote. NumPy's numbers appear
// there as np.float64(0.5).
func attributePattern(name string) *regexp.Regexp {
	return regexp.MustCompile(`[{ ]'` + regexp.QuoteMeta(name) + `': (?:np\.\w+\()?'?([^,})']*)`)
}

var innerDictionary = regexp.MustCompile(`(.)\{[^{}]*\}`)

// outermost returns a dictionary without those within it, whose attributes are not the edge's.
func outermost(field []byte) []byte {
	for bytes.Count(field, []byte("{")) > 1 && innerDictionary.Match(field) {
		field = innerDictionary.ReplaceAll(field, []byte("$1"))
	}
	return field
}

// storeWeight sets a row of a column of integers, or of floats' bits, and returns which it is now.
// The first float turns the rows before it into floats too.
func storeWeight(column []int64, row int, w weight, floats bool) bool {
	if w.float != floats {
		if w = w.asFloat(); !floats {
			turnToFloats(column[:row])
		}
	}
	column[row] = w.bits
	return w.float
}

func turnToFloats(integers []int64) {
	for i, value := range integers {
		integers[i] = floatWeight(float64(value)).bits
	}
}
