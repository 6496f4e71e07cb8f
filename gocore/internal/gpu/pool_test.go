package gpu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
)

type fakeMemory struct {
	free, syncs int
	next        uintptr
	sizes       map[uintptr]int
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
	m.syncs++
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

func TestOnlyALentBlockWaitsForTheDevice(t *testing.T) {
	pool, memory := newPool(1 << 20)
	get(t, pool, 100).Put()
	block := get(t, pool, 100)
	assert.Equal(t, 0, memory.syncs)
	block.Lend()
	block.Put()
	get(t, pool, 100).Put()
	get(t, pool, 100)
	assert.Equal(t, 1, memory.syncs)
}
