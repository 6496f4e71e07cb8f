package text

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strconv"
	"unsafe"
)

// The causes for which a field is refused. Each completes a sentence that begins with the field.
var (
	ErrNotInteger = errors.New("is not an integer")
	ErrNotNumber  = errors.New("is not a number")
	ErrTooLarge   = errors.New("does not fit 64 bits")
	ErrRounded    = errors.New("has lost digits to scientific notation")
)

const (
	// SafeDigits is the number of digits that always fit an int64.
	SafeDigits  = 18
	exactFloats = 1 << 53
)

var powersOfTen = [SafeDigits + 1]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// View returns bytes as a string without copying them.
func View(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// IsDigit reports whether a byte is a decimal digit.
func IsDigit(b byte) bool { return b-'0' <= 9 }

// Digits extends a value by the digits at an offset, and returns where they end.
func Digits(data []byte, at int, value int64) (int64, int) {
	for ; uint(at) < uint(len(data)) && IsDigit(data[at]); at++ {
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

// A number whose thousands are grouped by one mark, and whose fraction has the other, is in no doubt.
var grouped = regexp.MustCompile(`^[-+]?\d{1,3}((,\d{3})+\.\d+|(\.\d{3})+,\d+|(['’\x{a0}\x{202f}]\d{3})+([.,]\d+)?)$`)

// plainly rewrites a number as a spreadsheet displays it, with a typeset minus or grouped thousands.
func plainly(field []byte) []byte {
	if rest, isNegative := bytes.CutPrefix(field, []byte("−")); isNegative {
		field = append([]byte{'-'}, rest...)
	}
	if len(field) < len("1'000") || !grouped.Match(field) {
		return field
	}
	decimalAt, plain := bytes.LastIndexAny(field, ".,"), []byte(nil)
	for i, b := range field {
		if IsDigit(b) || b == '-' || i == decimalAt {
			plain = append(plain, b)
		}
	}
	return plain
}

// IsNumber takes either decimal mark, but not words such as "inf", which may be names.
func IsNumber(field []byte) bool {
	if len(field) == 0 || !IsDigit(field[len(field)-1]) && field[len(field)-1] != '.' {
		return false
	}
	_, err := ParseReal(field)
	return err == nil
}

// mayBeThousands reports whether a mark could be grouping digits, as in 1,234.
func mayBeThousands(field []byte, mark byte) bool {
	if len(field) < 5 || field[len(field)-4] != mark {
		return false
	}
	field = bytes.TrimLeft(field, "+-")
	_, at := Digits(field, 0, 0)
	_, end := Digits(field, at+1, 0)
	return 1 <= at && at <= 3 && field[0] != '0' && end == len(field) && end == at+4
}

// ParseID reads an integer, also if it is written as 3.0 or 3e0 and no digit has been lost. One that
// only a uint64 can hold comes as its bits, with isHuge set.
func ParseID(field []byte) (id int64, isHuge bool, err error) {
	if id, end := Digits(field, 0, 0); end == len(field) && uint(end-1) < SafeDigits {
		return id, false, nil
	}
	if mayBeThousands(field, ',') {
		return 0, false, ErrThousandsComma
	}
	field = withDecimalPoint(field)
	whole, fraction, _ := bytes.Cut(field, []byte{'.'})
	if len(bytes.Trim(fraction, "0")) == 0 {
		if id, err = strconv.ParseInt(View(whole), 10, 64); err == nil {
			return id, false, nil
		} else if errors.Is(err, strconv.ErrRange) {
			if huge, err := strconv.ParseUint(View(whole), 10, 64); err == nil {
				return int64(huge), true, nil
			}
			return 0, false, ErrTooLarge
		}
	}
	exponent := bytes.IndexAny(field, "eE")
	value, err := strconv.ParseFloat(View(field), 64)
	if exponent < 0 || err != nil || value != math.Trunc(value) {
		return 0, false, ErrNotInteger
	}
	// Spreadsheets round integers of twelve digits or more to six, and floats those beyond 2⁵³.
	if size := math.Abs(value); size >= exactFloats || size >= 1e11 && math.Log10(size) >= float64(exponent-1) {
		return 0, false, ErrRounded
	}
	return int64(value), false, nil
}

// ParseInteger is ParseID for a value that must fit an int64.
func ParseInteger(field []byte) (int64, error) {
	id, isHuge, err := ParseID(field)
	if isHuge {
		return 0, ErrTooLarge
	}
	return id, err
}

// ParseReal reads a number with either decimal mark, or NaN or an infinity. Marks tells afterwards
// whether the mark can be trusted.
func ParseReal(field []byte) (float64, error) {
	first := 0
	if len(field) > 0 && field[0] == '-' {
		first = 1
	}
	if whole, point := Digits(field, first, 0); uint(point-first-1) < SafeDigits && point < len(field) && field[point] == '.' {
		if value, end, ok := ScanFraction(field, first, point, whole); ok && end == len(field) {
			return math.Copysign(value, float64(-first)), nil
		}
	}
	value, err := strconv.ParseFloat(View(withDecimalPoint(field)), 64)
	if errors.Is(err, strconv.ErrSyntax) {
		value, err = strconv.ParseFloat(View(withDecimalPoint(plainly(field))), 64)
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, ErrTooLarge
	case View(field) == "-nan": // C prints this.
		return math.NaN(), nil
	case err != nil || bytes.ContainsAny(field, "xX_"):
		return 0, ErrNotNumber
	}
	return value, nil
}

// ScanFraction reads the rest of an unsigned float that begins at first and has a point at an offset.
// The digits before the point have the value whole.
func ScanFraction(data []byte, first, point int, whole int64) (value float64, end int, ok bool) {
	mantissa, end := Digits(data, point+1, whole)
	plain := end == len(data) || data[end]|0x20 != 'e'
	if plain && end-first <= SafeDigits && mantissa <= exactFloats {
		// Both numbers are exact, so the quotient is rounded correctly.
		return float64(mantissa) / powersOfTen[end-point-1], end, true
	}
	if !plain {
		_, end = Digits(data, min(end+2, len(data)), 0)
	}
	value, err := strconv.ParseFloat(View(data[first:end]), 64)
	return value, end, err == nil
}
