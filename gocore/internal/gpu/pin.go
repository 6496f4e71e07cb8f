package gpu

import (
	"runtime"
	"sync"
	"unsafe"
)

type hostRange struct {
	gpu   *GPU
	first unsafe.Pointer
	size  int
}

// Pin keeps host memory page-locked where it is, so that a GPU can read it.
type Pin struct {
	// Address is where kernels find the memory.
	Address uintptr

	pinned hostRange
	pinner runtime.Pinner
	users  int
}

// The driver refuses to lock a range twice, so those who want the same one share it.
var (
	pinMu sync.Mutex
	pins  = map[hostRange]*Pin{}
)

// Pin page-locks memory, which must not be empty and must outlive the pin.
func (g *GPU) Pin(memory []byte) (*Pin, error) {
	pinMu.Lock()
	defer pinMu.Unlock()
	wanted := hostRange{g, unsafe.Pointer(&memory[0]), len(memory)}
	pin := pins[wanted]
	if pin == nil {
		address, err := g.context.Register(memory)
		if err != nil {
			return nil, err
		}
		pin = &Pin{Address: address, pinned: wanted}
		pin.pinner.Pin(wanted.first)
		pins[wanted] = pin
	}
	pin.users++
	return pin, nil
}

// Release ends one use of the pin. All GPU work on the memory must have ended.
func (p *Pin) Release() {
	pinMu.Lock()
	defer pinMu.Unlock()
	if p.users--; p.users == 0 {
		_ = p.pinned.gpu.context.Unregister(p.pinned.first) // It fails only once the context is gone.
		p.pinner.Unpin()
		delete(pins, p.pinned)
	}
}
