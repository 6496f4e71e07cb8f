package gpu

import (
	"errors"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Memory is the part of the driver that a Pool draws on.
type Memory interface {
	Allocate(bytes int) (uintptr, error)
	Free(address uintptr) error
	FreeMemory() (int, error)
	Synchronize() error
}

// Pool keeps freed blocks for reuse, so that a repeated call allocates nothing from the driver.
type Pool struct {
	memory Memory

	mu     sync.Mutex
	cached []*Block // oldest first
	usage  Usage
}

// Usage counts a pool's bytes.
type Usage struct {
	InUse, Cached, Peak int
	// Allocations is the number of blocks that were ever taken from the driver.
	Allocations int
}

// Block is one allocation.
type Block struct {
	Address uintptr
	Size    int
	pool    *Pool
	lent    atomic.Bool
}

// NewPool returns an empty pool.
func NewPool(memory Memory) *Pool { return &Pool{memory: memory} }

// BlockSize rounds a request up, by at most an eighth and at most 2 MiB, so that similar calls
// share blocks.
func BlockSize(bytes int) int {
	step := min(max(1<<bits.Len(uint(bytes))/16, 512), 2<<20)
	return max((bytes+step-1)/step, 1) * step
}

// Get returns a block of at least the given size, with undefined contents.
func (p *Pool) Get(bytes int) (*Block, error) {
	size := BlockSize(bytes)
	block, err := p.take(size)
	if err != nil {
		return nil, err
	}
	if block.lent.Swap(false) {
		if err := p.memory.Synchronize(); err != nil {
			block.Put()
			return nil, err
		}
	}
	return block, nil
}

func (p *Pool) take(size int) (*Block, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	block := p.reuse(size)
	if block == nil {
		address, err := p.allocate(size)
		if err != nil {
			return nil, err
		}
		block = &Block{Address: address, Size: size, pool: p}
		p.usage.Allocations++
	}
	p.usage.InUse += size
	p.usage.Peak = max(p.usage.Peak, p.usage.InUse)
	return block, nil
}

func (p *Pool) reuse(size int) *Block {
	for i, block := range slices.Backward(p.cached) {
		if block.Size == size {
			p.cached = slices.Delete(p.cached, i, i+1)
			p.usage.Cached -= size
			return block
		}
	}
	return nil
}

func (p *Pool) allocate(size int) (uintptr, error) {
	// Calls of ever new sizes must not fill a GPU that is shared with other libraries.
	const slack = 256 << 20
	if err := p.shrinkTo(p.usage.Peak + slack); err != nil {
		return 0, err
	}
	address, err := p.memory.Allocate(size)
	if errors.Is(err, gocore.ErrOutOfMemory) && p.usage.Cached > 0 {
		if err := p.shrinkTo(0); err != nil {
			return 0, err
		}
		address, err = p.memory.Allocate(size)
	}
	if errors.Is(err, gocore.ErrOutOfMemory) {
		free, _ := p.memory.FreeMemory() // It only adds detail to the message.
		return 0, fault.New(gocore.ErrOutOfMemory,
			"out of GPU memory: %d more bytes are needed, %d are free, and trackgraph holds %d",
			size, free, p.usage.InUse)
	}
	return address, err
}

func (p *Pool) shrinkTo(bytes int) error {
	for p.usage.Cached > bytes {
		block := p.cached[0]
		p.cached = p.cached[1:]
		p.usage.Cached -= block.Size
		if err := p.memory.Free(block.Address); err != nil {
			return err
		}
	}
	return nil
}

// Trim gives the cached blocks back to the driver and starts a new peak.
func (p *Pool) Trim() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.usage.Peak = p.usage.InUse
	return p.shrinkTo(0)
}

// Available returns the bytes that the pool could still hand out.
func (p *Pool) Available() (int, error) {
	free, err := p.memory.FreeMemory()
	return free + p.Usage().Cached, err
}

// Usage returns the present counts.
func (p *Pool) Usage() Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.usage
}

// Lend notes that another library knows the block's address. It may still be reading on a stream
// of its own when the block comes back, so the block's next use waits for the whole device.
func (b *Block) Lend() { b.lent.Store(true) }

// Put returns the block to its pool. Our own work on it must have ended.
func (b *Block) Put() {
	p := b.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cached = append(p.cached, b)
	p.usage.InUse -= b.Size
	p.usage.Cached += b.Size
}
