package heap_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/heap"
)

func TestQueueYieldsEntriesInOrder(t *testing.T) {
	_, err := engine.Run(t.Context(), nil, func(c *engine.Call) (any, error) {
		checkOrders(t, c)
		return nil, nil
	})
	require.NoError(t, err)
}

func checkOrders(t *testing.T, c *engine.Call) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 1))
	for _, count := range []int{0, 1, 50, 5000} {
		for _, mask := range []uint64{0, 3, 1<<63 | 1<<20, 1<<64 - 1} {
			entries := make([]heap.Entry, count)
			for i := range entries {
				entries[i] = heap.Entry{Key: random.Uint64() & mask, Tie: random.Uint64() & mask, Item: int32(i)}
			}
			queue := heap.NewQueue(c, slices.Clone(entries[:count/2]))
			for _, entry := range entries[count/2:] {
				queue.Push(entry)
			}
			slices.SortFunc(entries, func(a, b heap.Entry) int {
				return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Tie, b.Tie), cmp.Compare(a.Item, b.Item))
			})
			for _, want := range entries {
				require.Equal(t, want, queue.Pop())
			}
			require.Zero(t, queue.Len())
		}
	}
}
