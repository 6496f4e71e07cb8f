package gpu

import (
	"errors"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/driver"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Memory is the part of the driver that a Pool draws on.
type Memory interface {
	Allocate(bytes int) (uintptr, error)
	Free(address uintptr) error
	FreeMemory() (int, error)
	Synchronize() error
	NewEvent() (driver.Event, error)
	RecordAll(driver.Event) error
	Finished(driver.Event) (bool, error)
}

// Pool keeps freed blocks for reuse, so that a repeated call allocates nothing from the driver.
type Pool struct {
	memory Memory

	mu       sync.Mutex
	cached   []*Block // ready for reuse, oldest first
	withheld withheld // not yet ready, but counted in usage.Cached too
	usage    Usage

	// Put has its own lock, because mu may be held while the driver waits for the GPU.
	returnedMu sync.Mutex
	returned   []*Block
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
func NewPool(memory Memory) *Pool { return &Pool{memory: memory, withheld: withheld{memory: memory}} }

// BlockSize rounds a request up, by at most an eighth and at most 2 MiB, so that similar calls
// share blocks.
func BlockSize(bytes int) int {
	step := min(max(1<<bits.Len(uint(bytes))/16, 512), 2<<20)
	return max((bytes+step-1)/step, 1) * step
}

// Get returns a block of at least the given size, with undefined contents.
func (p *Pool) Get(bytes int) (*Block, error) {
	size := BlockSize(bytes)
	p.lock()
	defer p.mu.Unlock()
	safe, err := p.withheld.advance()
	if err != nil {
		return nil, err
	}
	p.cached = append(p.cached, safe...)
	block := p.reuse(size)
	if block == nil && len(p.withheld.fences) > 0 {
		p.cached = append(p.cached, p.withheld.collect(size)...)
		block = p.reuse(size)
	}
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

// lock takes mu, and files the blocks that have come back since it was last taken.
func (p *Pool) lock() {
	p.mu.Lock()
	p.returnedMu.Lock()
	defer p.returnedMu.Unlock()
	for _, block := range p.returned {
		if block.lent.Swap(false) {
			p.withheld.add(block)
		} else {
			p.cached = append(p.cached, block)
		}
		p.usage.InUse -= block.Size
		p.usage.Cached += block.Size
	}
	p.returned = p.returned[:0]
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

// shrinkTo gives cached blocks back to the driver, which waits for the whole device to free them.
func (p *Pool) shrinkTo(bytes int) error {
	if p.usage.Cached <= bytes {
		return nil
	}
	safe, err := p.withheld.drain()
	if err != nil {
		return err
	}
	p.cached = append(p.cached, safe...)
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
	p.lock()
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
	p.lock()
	defer p.mu.Unlock()
	return p.usage
}

// Lend notes that another library knows the block's address. It may still be reading on a stream
// of its own when the block comes back, so the pool withholds the block until that work has ended.
func (b *Block) Lend() { b.lent.Store(true) }

// Put returns the block to its pool, without ever waiting. Our own work on it must have ended.
func (b *Block) Put() {
	b.pool.returnedMu.Lock()
	defer b.pool.returnedMu.Unlock()
	b.pool.returned = append(b.pool.returned, b)
}
