package gpu_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/driver"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
)

type fakeMemory struct {
	free, syncs int
	next        uintptr
	sizes       map[uintptr]int

	// Another library has queued so many kernels, of which the first ones have ended.
	queued, ended int
	// Each event stands for the kernels that were queued when it was recorded.
	events    []int
	oldDriver bool
}

func (m *fakeMemory) NewEvent() (driver.Event, error) {
	m.events = append(m.events, 0)
	return driver.Event(len(m.events) - 1), nil
}

func (m *fakeMemory) RecordAll(event driver.Event) error {
	if m.oldDriver {
		return errors.ErrUnsupported
	}
	m.events[event] = m.queued
	return nil
}

func (m *fakeMemory) Finished(event driver.Event) (bool, error) {
	return m.events[event] <= m.ended, nil
}

func newPool(bytes int) (*gpu.Pool, *fakeMemory) {
	memory := &fakeMemory{free: bytes, sizes: map[uintptr]int{}}
	return gpu.NewPool(memory), memory
}

func (m *fakeMemory) Allocate(bytes int) (uintptr, error) {
	if bytes > m.free {
		return 0, gocore.ErrOutOfMemory
	}
	m.next++
	m.free, m.sizes[m.next] = m.free-bytes, bytes
	return m.next, nil
}

func (m *fakeMemory) Free(address uintptr) error {
	m.free += m.sizes[address]
	return nil
}

func (m *fakeMemory) FreeMemory() (int, error) { return m.free, nil }

func (m *fakeMemory) Synchronize() error {
	m.syncs, m.ended = m.syncs+1, m.queued
	return nil
}

func get(t *testing.T, pool *gpu.Pool, bytes int) *gpu.Block {
	t.Helper()
	block, err := pool.Get(bytes)
	require.NoError(t, err)
	require.GreaterOrEqual(t, block.Size, bytes)
	return block
}

func TestSimilarRequestsShareABlock(t *testing.T) {
	pool, memory := newPool(1 << 30)
	get(t, pool, 1_000_000).Put()
	get(t, pool, 1_000_100).Put()
	assert.Equal(t, gpu.Usage{Cached: 1 << 20, Peak: 1 << 20, Allocations: 1}, pool.Usage())
	require.NoError(t, pool.Trim())
	assert.Equal(t, 1<<30, memory.free)
}

func TestTheCacheGivesWayBeforeMemoryRunsOut(t *testing.T) {
	pool, _ := newPool(10 << 20)
	get(t, pool, 6<<20).Put()
	block := get(t, pool, 8<<20)

	_, err := pool.Get(4 << 20)
	require.ErrorIs(t, err, gocore.ErrOutOfMemory)
	require.ErrorContains(t, err, "4194304 more bytes are needed, 2097152 are free")
	block.Put()
	get(t, pool, 4<<20)
}

func TestEverNewSizesDoNotFillTheGPU(t *testing.T) {
	pool, _ := newPool(1 << 40)
	for size := 100 << 20; size < 1<<30; size += 8 << 20 {
		get(t, pool, size).Put()
	}
	assert.Less(t, pool.Usage().Cached, 3<<30)
}

// lend frees a block that the other library reads in a kernel that it has just queued.
func lend(block *gpu.Block, memory *fakeMemory) {
	memory.queued++
	block.Lend()
	block.Put()
}

func TestALentBlockIsNotReusedBeforeItsReaderEnds(t *testing.T) {
	for _, oldDriver := range []bool{false, true} {
		pool, memory := newPool(1 << 30)
		memory.oldDriver = oldDriver
		random, readUntil := rand.New(rand.NewPCG(1, 2)), map[uintptr]int{}
		for range 3000 {
			block := get(t, pool, 1000*random.IntN(4))
			require.LessOrEqual(t, readUntil[block.Address], memory.ended)
			lend(block, memory)
			readUntil[block.Address] = memory.queued
			memory.ended = max(memory.ended, memory.queued-random.IntN(200))
		}
		if oldDriver {
			assert.Less(t, memory.syncs, 10)
			assert.Less(t, pool.Usage().Allocations, 1000)
		} else {
			assert.Zero(t, memory.syncs)
			assert.Less(t, pool.Usage().Allocations, 200)
		}
	}
}

func TestOnAnIdleGPUFewBlocksAreWithheld(t *testing.T) {
	for size, blocks := range map[int]int{100: 16, 10 << 20: 1} {
		pool, memory := newPool(1 << 30)
		for range 500 {
			lend(get(t, pool, size), memory)
			memory.ended = memory.queued
		}
		assert.Equal(t, []int{blocks, 0, 1}, []int{pool.Usage().Allocations, memory.syncs, len(memory.events)})
	}
}

func TestLentBlocksAreAwaitedBeforeMemoryRunsOut(t *testing.T) {
	pool, memory := newPool(10 << 20)
	lend(get(t, pool, 6<<20), memory)
	assert.Equal(t, 6<<20, pool.Usage().Cached)
	lend(get(t, pool, 6<<20), memory)
	assert.Equal(t, 1, memory.syncs)
	require.NoError(t, pool.Trim())
	assert.Equal(t, []int{2, 10 << 20}, []int{memory.ended, memory.free})
}

func TestLentBlocksDoNotFillABusyGPU(t *testing.T) {
	pool, memory := newPool(1 << 40)
	for range 1000 {
		lend(get(t, pool, 10<<20), memory)
	}
	assert.Less(t, pool.Usage().Cached, 300<<20)
}
