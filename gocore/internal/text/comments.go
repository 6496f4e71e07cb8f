package text

import (
	"bytes"
	"regexp"
)

// A spreadsheet writes #N/A, #REF! and the like where a value was lost.
var spreadsheetError = regexp.MustCompile(`^#(N/A|NV\b|GETTING_DATA|[A-Z][A-Z/0]+[!?])`)

// IsSpreadsheetError reports whether text begins with a spreadsheet's mark of a lost value.
func IsSpreadsheetError(text []byte) bool {
	return len(text) > 0 && text[0] == '#' && spreadsheetError.Match(text)
}

// HasCommentMark reports whether a line begins as comments do. It may still be a row: see Dialect.
func HasCommentMark(text []byte) bool {
	if text = Trim(text); len(text) == 0 {
		return false
	}
	if text[0] == '"' {
		// A spreadsheet puts a comment in quotation marks if it has a separator in it.
		field, length := unquote(text)
		if length == 0 || !IsEmpty(text[length:]) {
			return false
		}
		text = field
	}
	return bytes.HasPrefix(text, []byte("#")) && !IsSpreadsheetError(text) ||
		bytes.HasPrefix(text, []byte("%")) || bytes.HasPrefix(text, []byte("//"))
}

// Uncommented returns a comment's text without its mark.
func Uncommented(text []byte) []byte { return bytes.TrimLeft(Trim(text), "#%/ \t") }

// isTagged reports whether a comment mark is joined to a word, as in a hashtag.
func isTagged(text []byte) bool {
	rest := bytes.TrimLeft(Trim(text), "#%/")
	return len(rest) > 0 && !isBlank(rest[0]) && rest[0] != '"'
}
