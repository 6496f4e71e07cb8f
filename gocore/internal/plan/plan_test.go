package plan_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
	"github.com/trackgraph/trackgraph/gocore/internal/plan"
)

func randomNeeds(r *rand.Rand) plan.Needs {
	return plan.Needs{Arcs: r.IntN(1 << r.IntN(38)), ArcSize: 4 + 4*r.IntN(3), Fixed: r.IntN(1 << r.IntN(32)), Results: r.IntN(1 << 20)}
}

func TestSplitsKeepToTheLimitAndWasteLittle(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		needs := randomNeeds(r)
		_, fits := needs.Split(needs.Least() - 1)
		require.False(t, fits, needs)

		share := 0.0
		for limit := needs.Least(); share < 1; limit += 1 + r.IntN(needs.Arcs*needs.ArcSize/2+needs.Fixed/8+4096) {
			l, fits := needs.Split(limit)
			require.True(t, fits, needs)
			require.LessOrEqual(t, gpu.BlockSize(needs.Allocation(l))+needs.Results, limit)
			require.GreaterOrEqual(t, l.Share(), share)
			require.LessOrEqual(t, l.Fragments(), cuda.MaxFragments)
			require.GreaterOrEqual(t, 1<<l.Shift, cuda.PieceArcs)
			require.Equal(t, l.Complete(), l.BufferLen == 0)
			if share = l.Share(); !l.Complete() {
				l.StaticSlots += 2
				require.Greater(t, gpu.BlockSize(needs.Allocation(l))+needs.Results, limit)
			}
		}
	}
}

func TestTheLeastLimitHasLittleRoomForArcs(t *testing.T) {
	needs := plan.Needs{Arcs: 1<<36 + 1, ArcSize: 4}
	assert.Less(t, needs.Least(), 4*needs.Arcs/60)
}

func randomLayout(r *rand.Rand) plan.Layout {
	needs := randomNeeds(r)
	l, _ := needs.Split(needs.Least() + r.IntN(needs.Arcs*needs.ArcSize+1))
	return l
}

// randomDemand mixes fragments that are idle, sparsely wanted and densely wanted.
func randomDemand(r *rand.Rand, l plan.Layout) []cuda.Demand {
	demand, idle := make([]cuda.Demand, cuda.MaxFragments), r.Float64()
	for fragment := range l.Fragments() {
		if first, limit := l.Span(fragment); r.Float64() > idle {
			arcs := 1 + r.IntN(limit-first)>>r.IntN(12)
			demand[fragment] = cuda.Demand{Arcs: uint32(arcs), Pieces: uint32(1 + r.IntN(arcs)>>r.IntN(10))}
		}
	}
	return demand
}

func residents(region *plan.Region) map[int]int {
	bySlot := map[int]int{}
	for fragment := range region.Fragments() {
		if slot := region.SlotOf(fragment); slot != plan.None {
			bySlot[slot] = fragment
		}
	}
	return bySlot
}

// The simulation loads as early as the streams could: during the turn before.
func TestEveryWantedFragmentIsServedOnceAndNothingInUseIsOverwritten(t *testing.T) {
	r, replaced := rand.New(rand.NewPCG(2, 2)), 0
	for range 300 {
		policy := plan.Policy{Strategy: plan.Strategy(r.IntN(3)), Replace: r.IntN(2) == 0}
		region := plan.NewRegion(randomLayout(r), policy)
		memory := residents(region)
		for range 6 {
			demand, slotOf := randomDemand(r, region.Layout), map[int]int{}
			for slot, fragment := range residents(region) {
				slotOf[fragment] = slot
			}
			picking := plan.Picking{PieceCost: r.IntN(300), Reach: 1 + r.IntN(40)}
			it := region.Plan(demand, picking)
			load := func(turn plan.Turn) {
				require.LessOrEqual(t, len(turn.Loads), region.BufferLen)
				for _, l := range turn.Loads {
					require.NotContains(t, slotOf, l.Fragment)
					require.NotZero(t, demand[l.Fragment].Arcs)
					require.True(t, l.Slot < region.Slots() && (l.Slot >= region.StaticSlots || policy.Replace))
					if memory[l.Slot], slotOf[l.Fragment] = l.Fragment, l.Slot; l.Slot < region.StaticSlots {
						replaced++
					}
				}
			}
			served, picked := make([]int, cuda.MaxFragments), []int(nil)
			for i, turn := range it.Turns {
				if i == 0 {
					load(turn)
				}
				if i+1 < len(it.Turns) {
					load(it.Turns[i+1])
				}
				pickedBefore := len(picked)
				for fragment := turn.First; fragment < turn.Limit; fragment++ {
					if served[fragment]++; demand[fragment].Arcs == 0 {
						continue
					}
					if slot, onGPU := slotOf[fragment]; onGPU {
						require.Equal(t, fragment, memory[slot])
					} else {
						picked = append(picked, fragment)
					}
				}
				require.LessOrEqual(t, len(picked)-pickedBefore, picking.Reach)
			}
			for fragment, d := range demand {
				require.True(t, served[fragment] == 1 || served[fragment] == 0 && d.Arcs == 0)
			}
			require.Equal(t, picked, it.Picked)
			require.True(t, policy.Strategy != plan.Stream || len(picked) == 0)
			require.Len(t, residents(region), region.StaticSlots)
			for slot, fragment := range residents(region) {
				require.Equal(t, fragment, memory[slot])
			}
		}
	}
	assert.Greater(t, replaced, 100)
}

var picking = plan.Picking{PieceCost: 32, Reach: 8}

func TestSparseDemandIsPickedAndDenseIsStreamed(t *testing.T) {
	region := plan.NewRegion(plan.Layout{Arcs: 3 << 20, Shift: 20, BufferLen: 1}, plan.Policy{})
	it := region.Plan([]cuda.Demand{{Arcs: 1 << 18, Pieces: 600}, {Arcs: 1 << 18, Pieces: 1 << 17}, {Arcs: 1 << 20, Pieces: 1 << 11}}, picking)
	assert.Equal(t, []int{0}, it.Picked)
	assert.Len(t, it.Turns, 2)
}

func TestOnlyAFragmentThatIsMoreNearlySpentGivesWay(t *testing.T) {
	region := plan.NewRegion(plan.Layout{Arcs: 5 << 10, Shift: 10, StaticSlots: 2, BufferLen: 1}, plan.Policy{Strategy: plan.Stream, Replace: true})
	want := func(fragment, arcs int) map[int]int {
		demand := make([]cuda.Demand, 5)
		demand[fragment] = cuda.Demand{Arcs: uint32(arcs), Pieces: 1}
		region.Plan(demand, picking)
		return residents(region)
	}
	assert.Equal(t, map[int]int{0: 0, 1: 2}, want(1, 100))
	assert.Equal(t, map[int]int{0: 0, 1: 2}, want(2, 1024))
	assert.Equal(t, map[int]int{0: 0, 1: 1}, want(1, 100))
}
