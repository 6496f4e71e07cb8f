// Package handles gives Python numbers for Go values. Numbers are never reused, so a stale one is
// an error and not another object.
package handles

import (
	"fmt"
	"sync"

	"github.com/trackgraph/trackgraph/gocore"
)

// Closer is something that holds memory.
type Closer interface{ Close() }

var (
	mu     sync.Mutex
	last   int64
	values = map[int64]Closer{}
)

// NumberFrom sets the number of the next handle.
func NumberFrom(first int64) {
	mu.Lock()
	defer mu.Unlock()
	last = first - 1
}

// New registers a value.
func New(value Closer) int64 {
	mu.Lock()
	defer mu.Unlock()
	last++
	values[last] = value
	return last
}

// Get returns a handle's value.
func Get[T Closer](handle int64) (T, error) {
	mu.Lock()
	defer mu.Unlock()
	value, ok := values[handle].(T)
	if !ok {
		return value, fmt.Errorf("handle %d: %w", handle, gocore.ErrClosed)
	}
	return value, nil
}

// Count returns the number of handles that have not been released.
func Count() int {
	mu.Lock()
	defer mu.Unlock()
	return len(values)
}

// Release closes a handle's value, and reports whether it had one.
func Release(handle int64) bool {
	mu.Lock()
	value := values[handle]
	delete(values, handle)
	mu.Unlock()
	if value != nil {
		value.Close()
	}
	return value != nil
}
