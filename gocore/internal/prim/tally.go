package prim

import "math/bits"

// Vote is some weight for a label.
type Vote struct {
	Label  int32
	Weight uint64
}

// Tally sums votes by label, for one thread. Its zero value is ready.
type Tally struct {
	votes []Vote
	table []int32  // one more than the place of each label's sum
	_     [80]byte // keeps the tallies of two threads in different cache lines
}

// Ballots returns room for some votes.
func (t *Tally) Ballots(count int) []Vote {
	if count > len(t.votes) {
		t.votes = make([]Vote, 2*count)
	}
	return t.votes[:count]
}

// Sum leaves one vote for each label, in place. Votes without weight are dropped.
func (t *Tally) Sum(votes []Vote) []Vote {
	// Collisions cost mispredicted branches, so a short row gets a roomy table.
	power := bits.Len(uint(len(votes))) + 1
	if power < 10 {
		power += 2
	}
	if len(t.table) < 1<<power {
		t.table = make([]int32, 1<<power)
	}
	table, distinct := t.table[:1<<power], int32(0)
	for _, vote := range votes {
		if vote.Weight == 0 {
			continue
		}
		slot := int(uint64(vote.Label) * 0x9E3779B97F4A7C15 >> (64 - power))
		for table[slot] != 0 && votes[table[slot]-1].Label != vote.Label {
			slot = (slot + 1) & (len(table) - 1)
		}
		if table[slot] == 0 {
			votes[distinct] = vote
			distinct++
			table[slot] = distinct
		} else {
			votes[table[slot]-1].Weight += vote.Weight
		}
	}
	clear(table)
	return votes[:distinct]
}
