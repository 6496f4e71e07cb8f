package mem

import (
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// checkEvery is the bytes between two looks at the system, which cost far less than those pages do.
const checkEvery = 32 << 20

var unchecked atomic.Int64

// Afford returns gocore.ErrOutOfMemory if the process cannot have so many more bytes. It has to be
// asked first: Go aborts when its heap cannot grow, and Linux grants memory that it does not have
// and kills the process that uses it.
func Afford(bytes int) error {
	if bytes < checkEvery && unchecked.Add(int64(max(bytes, 0))) < checkEvery {
		return nil
	}
	unchecked.Store(0)
	if bytes <= roomFor(bytes).bytes {
		return nil
	}
	// The second collection empties the pools of scratch.
	debug.FreeOSMemory()
	debug.FreeOSMemory()
	if left := roomFor(bytes); bytes > left.bytes {
		unchecked.Store(checkEvery) // The next request must not slip through.
		return fault.New(gocore.ErrOutOfMemory, "out of host memory: %d more bytes are needed, but %s leaves %d",
			bytes, left.limit, max(left.bytes, 0))
	}
	return nil
}

// room is what the tightest limit leaves.
type room struct {
	bytes int
	limit string
}

func (r *room) lower(bytes int, limit string) {
	if bytes < r.bytes {
		*r = room{bytes, limit}
	}
}

// Make returns count zero values from Go's heap, if the process can afford them.
func Make[T any](count int) ([]T, error) {
	bytes := count * int(unsafe.Sizeof(*new(T)))
	if err := Afford(bytes); err != nil {
		return nil, err
	}
	values := make([]T, count)
	if bytes >= checkEvery {
		first := weak.Make(&values[0])
		promise(AsBytes(values), func() bool { return first.Value() == nil })
	}
	return values, nil
}

// promised holds the large blocks that are not yet written in full. The system counts a page only
// from then on, so it would offer the same memory again.
var promised struct {
	sync.Mutex
	blocks []block
}

type block struct {
	address uintptr
	size    int
	freed   func() bool
}

func promise(memory []byte, freed func() bool) {
	promised.Lock()
	defer promised.Unlock()
	promised.blocks = append(promised.blocks, block{uintptr(unsafe.Pointer(&memory[0])), len(memory), freed})
}

// unwritten estimates the promised bytes that the system does not count yet.
func unwritten() (total int) {
	const samples = 64
	promised.Lock()
	defer promised.Unlock()
	promised.blocks = slices.DeleteFunc(promised.blocks, func(b block) bool {
		if b.freed() {
			return true
		}
		before, step := total, b.size/samples
		for i := range samples {
			if !resident(b.address + uintptr(i*step+step/2)) {
				total += step
			}
		}
		return total == before
	})
	return total
}
