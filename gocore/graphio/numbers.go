package graphio

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"unsafe"
)

var (
	errNotInteger = errors.New("is not an integer")
	errNotNumber  = errors.New("is not a number")
	errTooLarge   = errors.New("does not fit 64 bits")
	errRounded    = errors.New("has lost digits to scientific notation")
)

const (
	exactFloats = 1 << 53
	safeDigits  = 18 // always fit int64
)

var powersOfTen = [safeDigits + 1]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func isDigit(b byte) bool { return b-'0' <= 9 }

// digits extends a value by the digits at an offset, and returns where they end.
func digits(data []byte, at int, value int64) (int64, int) {
	for ; uint(at) < uint(len(data)) && isDigit(data[at]); at++ {
		value = value*10 + int64(data[at]-'0')
	}
	return value, at
}

func withDecimalPoint(field []byte) []byte {
	if bytes.IndexByte(field, ',') < 0 {
		return field
	}
	return bytes.Replace(field, []byte{','}, []byte{'.'}, 1)
}

// isNumber takes either decimal mark, but not words such as "inf", which may be names.
func isNumber(field []byte) bool {
	if len(field) == 0 || !isDigit(field[len(field)-1]) && field[len(field)-1] != '.' {
		return false
	}
	_, err := strconv.ParseFloat(view(withDecimalPoint(field)), 64)
	return err == nil
}

// mayBeThousands reports whether a mark could be grouping digits, as in 1,234.
func mayBeThousands(field []byte, mark byte) bool {
	field = bytes.TrimLeft(field, "+-")
	_, at := digits(field, 0, 0)
	_, end := digits(field, at+1, 0)
	return 1 <= at && at <= 3 && field[0] != '0' && end == len(field) && end == at+4 && field[at] == mark
}

// parseInteger also takes 3.0 and 3e0. Only the second passes through a float.
func parseInteger(field []byte) (int64, error) {
	if mayBeThousands(field, ',') {
		return 0, errNotInteger
	}
	field = withDecimalPoint(field)
	whole, fraction, _ := bytes.Cut(field, []byte{'.'})
	if len(bytes.Trim(fraction, "0")) == 0 {
		value, err := strconv.ParseInt(view(whole), 10, 64)
		if err == nil {
			return value, nil
		} else if errors.Is(err, strconv.ErrRange) {
			return 0, errTooLarge
		}
	}
	exponent := bytes.IndexAny(field, "eE")
	value, err := strconv.ParseFloat(view(field), 64)
	if exponent < 0 || err != nil || value != math.Trunc(value) {
		return 0, errNotInteger
	}
	// Spreadsheets round integers of twelve digits or more to six.
	if size := math.Abs(value); size >= exactFloats || size >= 1e11 && math.Log10(size) >= float64(exponent-1) {
		return 0, errRounded
	}
	return int64(value), nil
}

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

func parseWeight(field []byte) (weight, error) {
	if !bytes.ContainsAny(field, ".,eEnN") {
		value, err := parseInteger(field)
		if errors.Is(err, errNotInteger) {
			err = errNotNumber
		}
		return weight{bits: value}, err
	}
	value, err := strconv.ParseFloat(view(withDecimalPoint(field)), 64)
	if errors.Is(err, strconv.ErrRange) {
		return weight{}, errTooLarge
	} else if err != nil || math.IsNaN(value) {
		return weight{}, errNotNumber
	}
	return floatWeight(value), nil
}

// scanFraction reads the rest of a float that begins at first and has a point at an offset.
func scanFraction(data []byte, first, point int, whole int64) (w weight, end int, ok bool) {
	mantissa, end := digits(data, point+1, whole)
	plain := end == len(data) || data[end]|0x20 != 'e'
	if plain && end-first <= safeDigits && mantissa <= exactFloats {
		// Both numbers are exact, so the quotient is rounded correctly.
		return floatWeight(float64(mantissa) / powersOfTen[end-point-1]), end, true
	}
	if !plain {
		_, end = digits(data, min(end+2, len(data)), 0)
	}
	value, err := strconv.ParseFloat(view(data[first:end]), 64)
	return floatWeight(value), end, err == nil
}
