package engine

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
)

func onThreads(ctx context.Context, threads int, work func(*Call)) error {
	_, err := Run(ctx, NewDevice(Target{Threads: threads}), func(c *Call) (bool, error) {
		work(c)
		return true, nil
	})
	return err
}

func TestCallsThatShareHelpersRunEachPieceOnce(t *testing.T) {
	const loops, count = 200, 1000
	var group sync.WaitGroup
	for _, threads := range []int{2, 3, 8, len(seats) + 2} {
		group.Go(func() {
			visits, byWorker := make([]int, count), make([]int, threads)
			err := onThreads(t.Context(), threads, func(c *Call) {
				for range loops {
					c.For(count, 7, func(worker, first, limit int) {
						for i := first; i < limit; i++ {
							visits[i]++
							byWorker[worker]++ // a race, if two goroutines had one number
						}
					})
				}
			})
			assert.Equal(t, slices.Repeat([]int{loops}, count), visits, err)
		})
	}
	group.Wait()
}

func TestALoopReportsPanicsAndCancellation(t *testing.T) {
	run := func(ctx context.Context, midway func()) error {
		return onThreads(ctx, 4, func(c *Call) {
			c.For(1000, 1, func(_, first, _ int) {
				if first == 500 {
					midway()
				}
			})
		})
	}
	require.ErrorIs(t, run(t.Context(), func() { panic("broken") }), gocore.ErrInternal)
	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, run(ctx, cancel), context.Canceled)
}
