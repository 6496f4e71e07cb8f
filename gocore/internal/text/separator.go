package text

import (
	"bytes"
	"slices"
)

// findSeparator lets the rows vote, unless the header leaves no doubt.
func (s *Sample) findSeparator() byte {
	if s.hints.Separator != "" {
		return s.hints.Separator[0]
	}
	voters := s.Rows
	if len(voters) == 0 {
		voters = s.tagged
	}
	var votes [256]int
	leader := byte(Blanks)
	for _, row := range voters {
		if separator := separatorOf(row.Text); len(FieldsOf(row.Text, separator)) > 1 {
			if votes[separator]++; votes[separator] >= votes[leader] {
				leader = separator
			}
		}
	}
	// Tabs and blanks are left to the vote, since a file may mix them further down.
	isSpace := func(separator byte) bool { return separator == Blanks || separator == '\t' }
	if shown, ok := s.separatorOfHeader(); ok && (!isSpace(shown) || !isSpace(leader)) {
		return shown
	}
	return leader
}

// separatorOfHeader returns the separator of a line of expected names, if it also fits all rows below.
// The vote can go wrong when cells hold text with other separators in it.
func (s *Sample) separatorOfHeader() (byte, bool) {
	for i, line := range s.Rows[:min(len(s.Rows), mostTitleLines)] {
		separator := separatorOf(line.Text)
		names := namesIn(line.Text, separator)
		if !s.hints.Expects(names) {
			continue
		}
		if len(names) == 1 {
			separator = ';' // A lone column may have decimal commas, or lists.
		}
		plain, labelled := Dialect{Width: len(names)}, Dialect{Width: len(names) + 1}
		misfits := func(row Line) bool {
			fields, err := Split(nil, row.Text, separator)
			return err != nil || !plain.fits(fields) && (len(names) == 1 || !labelled.fits(fields))
		}
		return separator, !slices.ContainsFunc(s.Rows[i+1:], misfits)
	}
	return 0, false
}

// separatorOf guesses from one line. A comma comes late, since names and numbers contain commas.
func separatorOf(text []byte) byte {
	parts, err := Split(nil, text, Blanks)
	if len(parts) >= 2 && (IsNumber(parts[0]) && IsNumber(parts[1]) && !bytes.ContainsRune(text, '\t') || allNumbers(parts)) {
		return Blanks
	}
	bare := text
	if err == nil && len(parts) >= 2 {
		bare = outsideQuotes(text)
	}
	isWordWithComma := func(part []byte) bool { return bytes.IndexByte(part, ',') >= 0 && !IsNumber(part) }
	if err == nil && len(parts) >= 3 && !slices.ContainsFunc(bytes.Fields(bare), isWordWithComma) {
		bare = bytes.ReplaceAll(bare, []byte{','}, nil) // They are all decimal commas.
	}
	for _, separator := range []byte("\t;,|") {
		if fields, err := Split(nil, Trim(text), separator); err == nil && len(fields) > 1 && bytes.IndexByte(bare, separator) >= 0 {
			return separator
		}
	}
	return Blanks
}

// outsideQuotes leaves out what is in quotation marks, or in the braces of a dictionary at the end.
func outsideQuotes(text []byte) (bare []byte) {
	if brace := bytes.IndexByte(text, '{'); brace > 0 && IsDictionary(text[brace:]) {
		text = text[:brace]
	}
	for i, part := range bytes.Split(text, []byte{'"'}) {
		if i%2 == 0 {
			bare = append(bare, part...)
		}
	}
	return bare
}
