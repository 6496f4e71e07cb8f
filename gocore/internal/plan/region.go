package plan

import (
	"cmp"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
)

// None stands for no slot.
const None = -1

// Picking describes the way in which single rows are fetched.
type Picking struct {
	// PieceCost is what a row costs beyond its length, in streamed arcs.
	PieceCost int
	// Reach is the most fragments that one turn should pick from.
	Reach int
}

// LongestTurn bounds the cost of a turn, in streamed arcs, since a call is cancelled between turns.
const LongestTurn = 1 << 26

// Strategy is how arcs outside the static region reach the GPU.
type Strategy int

// The strategies.
const (
	// Cheaper chooses for each fragment, in each iteration.
	Cheaper Strategy = iota
	// Pick fetches only the wanted arcs, by direct reads or by gathering.
	Pick
	// Stream copies whole fragments.
	Stream
)

// Policy is how a Region plans.
type Policy struct {
	Strategy Strategy
	// Replace lets streamed fragments take the slots of those that are more nearly spent.
	Replace bool
}

// Region knows which fragments are resident.
type Region struct {
	Layout
	policy Policy
	slotOf []int
	visits []int // arcs of each fragment, in this call
}

// NewRegion spreads the resident fragments evenly, so that every turn has work to do on them while
// the next turn's fragments arrive.
func NewRegion(l Layout, policy Policy) *Region {
	r := &Region{l, policy, slices.Repeat([]int{None}, l.Fragments()), make([]int, l.Fragments())}
	candidates := l.Fragments()
	if !l.Complete() {
		candidates-- // The last is short, and would waste its slot.
	}
	for slot := range l.StaticSlots {
		r.slotOf[slot*candidates/l.StaticSlots] = slot
	}
	return r
}

// SlotOf returns a fragment's slot in the static region, or None.
func (r *Region) SlotOf(fragment int) int { return r.slotOf[fragment] }

// ForgetVisits begins a new traversal.
func (r *Region) ForgetVisits() { clear(r.visits) }

// Load is the copy of a fragment into a slot.
type Load struct{ Fragment, Slot int }

// Turn is one launch, over a range of fragments. Its loads come first, and may run during the turn
// before.
type Turn struct {
	First, Limit int
	Loads        []Load
	// Cost is the time that its transfers take, in streamed arcs.
	Cost int
}

// Iteration says how one iteration gets its arcs.
type Iteration struct {
	Turns []Turn
	// Picked lists the wanted fragments that are neither resident nor loaded.
	Picked []int
}

// Plan decides an iteration from its demand on each fragment, and notes its replacements.
func (r *Region) Plan(demand []cuda.Demand, picking Picking) Iteration {
	for fragment := range r.visits {
		r.visits[fragment] += int(demand[fragment].Arcs)
	}
	var it Iteration
	victims, picked := r.victims(demand), 0
	var turn *Turn
	for fragment := range r.slotOf {
		if demand[fragment].Arcs == 0 {
			continue
		}
		cost, way := r.route(fragment, demand[fragment], picking)
		if turn == nil || turn.Cost >= LongestTurn || way == streamed && len(turn.Loads) == r.BufferLen || way == pickedOut && picked == picking.Reach {
			it.Turns, picked = append(it.Turns, Turn{First: fragment}), 0
			turn = &it.Turns[len(it.Turns)-1]
		}
		turn.Limit, turn.Cost = fragment+1, turn.Cost+cost
		switch way {
		case pickedOut:
			it.Picked, picked = append(it.Picked, fragment), picked+1
		case streamed:
			slot := r.StaticSlots + len(it.Turns)%2*r.BufferLen + len(turn.Loads)
			if len(victims) > 0 && r.unvisited(victims[0]) < r.unvisited(fragment) {
				slot, r.slotOf[victims[0]], victims = r.slotOf[victims[0]], None, victims[1:]
				r.slotOf[fragment] = slot
			}
			turn.Loads = append(turn.Loads, Load{fragment, slot})
		}
	}
	return it
}

type way int

const (
	resident way = iota
	pickedOut
	streamed
)

// route chooses how a fragment serves a demand, and returns what that takes in streamed arcs.
func (r *Region) route(fragment int, demand cuda.Demand, picking Picking) (int, way) {
	first, limit := r.Span(fragment)
	picked := int(demand.Arcs) + picking.PieceCost*int(demand.Pieces)
	switch {
	case r.slotOf[fragment] != None:
		return 0, resident
	case r.policy.Strategy == Stream || r.policy.Strategy == Cheaper && picked > limit-first:
		return limit - first, streamed
	default:
		return picked, pickedOut
	}
}

// unvisited is how many of a fragment's arcs a search may still want. At 0 it is spent.
func (r *Region) unvisited(fragment int) int {
	first, limit := r.Span(fragment)
	return max(limit-first-r.visits[fragment], 0)
}

// victims lists the resident fragments that an iteration leaves alone, the most nearly spent first.
func (r *Region) victims(demand []cuda.Demand) (idle []int) {
	for fragment, slot := range r.slotOf {
		if r.policy.Replace && slot != None && demand[fragment].Arcs == 0 {
			idle = append(idle, fragment)
		}
	}
	slices.SortStableFunc(idle, func(a, b int) int { return cmp.Compare(r.unvisited(a), r.unvisited(b)) })
	return idle
}
