package graphio

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// bytesOfEntry is the most that a name takes in a growing map or list, apart from its text.
const bytesOfEntry = 96

// localNames numbers the string ids of one piece, in order of appearance. They view the file.
type localNames struct {
	numbers map[string]int64
	list    []string
}

func (n *localNames) number(field []byte) (int64, error) {
	number, ok := n.numbers[string(field)]
	if ok {
		return number, nil
	}
	if !utf8.Valid(field) {
		return 0, fmt.Errorf("the vertex %s is not UTF-8; save the file in that encoding", show(field))
	}
	if n.numbers == nil {
		n.numbers = map[string]int64{}
	}
	number = int64(len(n.list))
	n.numbers[view(field)], n.list = number, append(n.list, view(field))
	return number, nil
}

// affordNames checks that there is memory for a piece in which every name is new.
func (p *piece) affordNames() error {
	if !p.stringIDs {
		return nil
	}
	return mem.Afford(2 * p.room * bytesOfEntry)
}

// mergeNames returns all names, ascending, and turns the pieces' numbers into positions among them.
func (t *table) mergeNames(pieces []piece) []string {
	positions := map[string]int64{}
	for i := 0; i < len(pieces) && t.call.Err() == nil; i++ {
		t.call.Afford(len(pieces[i].names.list)*bytesOfEntry + pieces[i].limit - pieces[i].first)
		for _, name := range pieces[i].names.list {
			if _, ok := positions[name]; !ok {
				positions[strings.Clone(name)] = 0
			}
		}
	}
	names := slices.AppendSeq(engine.Make[string](t.call, len(positions))[:0], maps.Keys(positions))
	sortInterruptibly(t.call, names)
	for i := 0; i < len(names) && !t.call.Interrupted(i); i++ {
		positions[names[i]] = int64(i)
	}
	t.call.For(len(pieces), 1, func(_, first, _ int) {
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
