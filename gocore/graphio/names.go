package graphio

import (
	"maps"
	"slices"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// bytesOfEntry is the most that a name takes in a growing map or list, apart from its text.
const bytesOfEntry = 96

// localNames numbers the string ids of one piece, in order of appearance. They view the file.
type localNames struct {
	numbers map[string]int64
	list    []string
}

func (p *piece) numberName(field []byte) (int64, error) {
	n := &p.names
	number, ok := n.numbers[string(field)]
	if ok {
		return number, nil
	}
	if !p.IsText(field) {
		return 0, fault.Value("the vertex %s %s", text.Show(field), text.NotText)
	}
	if !p.anyTextIsID && text.IsSpreadsheetError(field) {
		return 0, fault.Value("the vertex %s is a spreadsheet's mark of a lost value; if it is an id, pass {StringIDs: Yes}", text.Show(field))
	}
	if n.numbers == nil {
		n.numbers = map[string]int64{}
	}
	number = int64(len(n.list))
	name := text.View(field)
	if n.numbers[name] = number; p.escapesIDs {
		name = strings.TrimPrefix(name, "'")
	}
	n.list = append(n.list, name)
	return number, nil
}

// affordNames checks that there is memory for a piece in which every name is new.
func (p *piece) affordNames() error {
	if !p.stringIDs {
		return nil
	}
	return mem.Afford(2 * p.room * bytesOfEntry)
}

// mergeNames returns all names, ascending, and turns the pieces' numbers into indices among them.
func (t *table) mergeNames(pieces []piece) []string {
	positions := map[string]int64{}
	for i := 0; i < len(pieces) && t.Call.Err() == nil; i++ {
		t.Call.Afford(len(pieces[i].names.list)*bytesOfEntry + pieces[i].Limit - pieces[i].First)
		for _, name := range pieces[i].names.list {
			if _, ok := positions[name]; !ok {
				positions[strings.Clone(name)] = 0
			}
		}
	}
	names := slices.AppendSeq(engine.Make[string](t.Call, len(positions))[:0], maps.Keys(positions))
	prim.Sort(t.Call, names)
	for i := 0; i < len(names) && !t.Call.Interrupted(i); i++ {
		positions[names[i]] = int64(i)
	}
	t.Call.For(len(pieces), 1, func(_, first, _ int) {
		p := &pieces[first]
		byNumber := make([]int64, len(p.names.list))
		for number, name := range p.names.list {
			byNumber[number] = positions[name]
		}
		for _, column := range p.columns[:weightRole] {
			for i, number := range column[:p.rows] {
				column[i] = byNumber[number]
			}
		}
	})
	return names
}
