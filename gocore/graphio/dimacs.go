package graphio

import "bytes"

func isDIMACSComment(text []byte) bool {
	text = trim(text)
	return len(text) > 0 && text[0]|0x20 == 'c' || isComment(text)
}

// parseDIMACS reads the format of the ninth challenge: "p sp n m", then m lines "a from to weight".
func (f *file) parseDIMACS(options Options) (Contents, error) {
	for l := range f.lines(f.start) {
		fields := words(bytes.ToLower(l.text))
		switch {
		case isDIMACSComment(l.text) || len(fields) == 0:
			continue
		case isNumber(fields[0]) || len(fields) > 1 && string(fields[0]) == "a" && isNumber(fields[1]):
			return Contents{}, f.failAt(l.offset, `an edge comes before the line "p sp VERTICES ARCS"; for an edge list, pass format="edges"`)
		case string(fields[0]) != "p":
			continue // A title.
		case len(fields) != 4 || string(fields[1]) != "sp":
			return Contents{}, f.failAt(l.offset, `%s should read "p sp VERTICES ARCS"`, show(l.text))
		}
		counts, err := f.parseCounts(l, fields[2:])
		if err != nil {
			return Contents{}, err
		}
		t := &table{
			file: f, model: l.offset, roles: []role{tagRole, sourceRole, targetRole, weightRole},
			decimal: options.Decimal, isComment: isDIMACSComment,
		}
		return t.parseNumbered(l, counts[0], counts[1])
	}
	return Contents{}, f.failAt(len(f.data), `the file ends before the line "p sp VERTICES ARCS"`)
}
