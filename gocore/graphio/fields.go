package graphio

import (
	"bytes"
	"errors"
	"slices"
)

var (
	errLongLine   = errors.New("the line is longer than a megabyte")
	errOpenQuote  = errors.New("a quotation mark is not closed on this line")
	errAfterQuote = errors.New("text follows a closing quotation mark")
)

// split appends a line's fields, without their padding and quotation marks, up to any " # remark".
func split(fields [][]byte, text []byte, separator byte) ([][]byte, error) {
	ends := func(b byte) bool { return b == separator || separator == blanks && b == '\t' }
	pads := func(b byte) bool { return isBlank(b) && (separator == blanks || b != separator) }
	for at := 0; ; at++ {
		for at < len(text) && pads(text[at]) {
			at++
		}
		if separator == blanks && (at >= len(text) || at > 0 && isRemark(text[at-1:])) {
			return fields, nil
		}
		first := at
		if at < len(text) && text[at] == '"' {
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
		} else {
			for at < len(text) && !ends(text[at]) {
				at++
			}
			fields = append(fields, trim(text[first:at]))
		}
		if at >= len(text) {
			return fields, nil
		}
	}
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

// filled leaves out the empty fields at the end.
func filled(fields [][]byte) [][]byte {
	for len(fields) > 0 && len(fields[len(fields)-1]) == 0 {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// fieldsOf is for looking at a line. Parsing it reports what is wrong with its quotation marks.
func fieldsOf(text []byte, separator byte) [][]byte {
	fields, _ := split(nil, text, separator)
	return filled(fields)
}

// separatorOf guesses from one line. A comma comes late, since names and numbers contain commas.
func separatorOf(text []byte) byte {
	parts := fieldsOf(text, blanks)
	if len(parts) >= 2 && (isNumber(parts[0]) && isNumber(parts[1]) && !bytes.ContainsRune(text, '\t') || allNumbers(parts)) {
		return blanks
	}
	for _, separator := range []byte("\t;,|") {
		if fields, err := split(nil, trim(text), separator); err == nil && len(fields) > 1 {
			return separator
		}
	}
	return blanks
}

func allNumbers(fields [][]byte) bool {
	return !slices.ContainsFunc(fields, func(field []byte) bool { return !isNumber(field) })
}
