package text

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"
)

// Blanks is the separator that stands for any run of spaces and tabs.
const Blanks = ' '

var (
	errLongLine   = errors.New("the line is longer than a megabyte")
	errOpenQuote  = errors.New("a quotation mark is not closed on this line")
	errAfterQuote = errors.New("text follows a closing quotation mark")
)

// Split appends a line's fields, without their padding and quotation marks, up to any " # remark".
// A last field in braces stays whole, because NetworkX writes an edge's attributes so.
func Split(fields [][]byte, text []byte, separator byte) ([][]byte, error) {
	ends := func(b byte) bool { return b == separator || separator == Blanks && b == '\t' }
	pads := func(b byte) bool { return isBlank(b) && (separator == Blanks || b != separator) }
	for at := 0; ; at++ {
		for at < len(text) && pads(text[at]) {
			at++
		}
		if separator == Blanks && (at >= len(text) || at > 0 && isRemark(text[at-1:])) {
			return fields, nil
		}
		switch first := at; {
		case at < len(text) && text[at] == '"':
			field, length := unquote(text[at:])
			if length == 0 {
				return fields, errOpenQuote
			}
			for at += length; at < len(text) && !ends(text[at]); at++ {
				if !pads(text[at]) {
					return fields, errAfterQuote
				}
			}
			fields = append(fields, field)
		case at > 0 && IsDictionary(text[at:]):
			return append(fields, Trim(text[at:])), nil
		default:
			for at < len(text) && !ends(text[at]) {
				at++
			}
			fields = append(fields, Trim(text[first:at]))
		}
		if at >= len(text) {
			return fields, nil
		}
	}
}

// IsDictionary reports whether text is a Python dictionary with strings for keys.
func IsDictionary(text []byte) bool {
	return len(text) > 1 && text[0] == '{' && (text[1] == '}' || text[1] == '\'') && bytes.HasSuffix(Trim(text), []byte("}"))
}

func isRemark(text []byte) bool {
	return len(text) >= 2 && isBlank(text[0]) && text[1] == '#' && (len(text) == 2 || isBlank(text[2]))
}

// unquote returns the quoted field that text begins with, and the bytes that it takes, or 0.
func unquote(text []byte) (field []byte, length int) {
	doubled := false
	for at := 1; at < len(text); at++ {
		switch {
		case text[at] != '"':
		case at+1 < len(text) && text[at+1] == '"':
			doubled = true
			at++
		case doubled:
			return bytes.ReplaceAll(text[1:at], []byte(`""`), []byte(`"`)), at + 1
		default:
			return text[1:at], at + 1
		}
	}
	return nil, 0
}

// Filled leaves out the empty fields at the end.
func Filled(fields [][]byte) [][]byte {
	for len(fields) > 0 && len(fields[len(fields)-1]) == 0 {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// FieldsOf is for a look at a line. It ignores what is wrong with the line's quotation marks.
func FieldsOf(text []byte, separator byte) [][]byte {
	fields, _ := Split(nil, text, separator)
	return Filled(fields)
}

// Words splits a line of a header at any of the usual separators.
func Words(text []byte) [][]byte {
	return bytes.FieldsFunc(Trim(text), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) })
}

// Trim takes off blanks, and the byte-order mark that a file has within if it was joined to another.
func Trim(text []byte) []byte {
	if last := len(text) - 1; last >= 0 && text[0]-'!' <= '~'-'!' && text[last]-'!' <= '~'-'!' {
		return text // Nearly every field begins and ends with visible ASCII.
	}
	return bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
}

// IsEmpty also holds for a spreadsheet's empty row.
func IsEmpty(text []byte) bool {
	for _, b := range text {
		if !isBlank(b) && b != ',' && b != ';' && b != '"' && b != '|' {
			return false
		}
	}
	return true
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

func allNumbers(fields [][]byte) bool {
	return !slices.ContainsFunc(fields, func(field []byte) bool { return !IsNumber(field) })
}
