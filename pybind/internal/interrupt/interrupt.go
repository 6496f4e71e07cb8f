// Package interrupt turns Ctrl-C into a cancelled context.
//
// Python runs its signal handlers only when asked to, on the main thread. The engine polls its
// context on the calling goroutine, which cgo locks to the calling thread, so the context asks from
// there. A short call never does, and a long one needs no second thread.
package interrupt

/*
#include <pthread.h>
#include <stdint.h>

// Weak, so that the package also links where there is no Python.
extern int PyGILState_Ensure(void) __attribute__((weak));
extern void PyGILState_Release(int) __attribute__((weak));
extern int PyErr_CheckSignals(void) __attribute__((weak));

static uintptr_t current_thread(void) { return (uintptr_t)pthread_self(); }

// A handler's exception stays set, and the binding raises it when the call returns.
static int handler_raised(void) {
	if (!PyErr_CheckSignals) return 0;
	int state = PyGILState_Ensure();
	int raised = PyErr_CheckSignals();
	PyGILState_Release(state);
	return raised;
}
*/
import "C"

import (
	"context"
	"sync/atomic"
	"time"
)

const interval = 40 * time.Millisecond

// Context is cancelled once a Python signal handler has raised an exception. Only Err tells: the
// engine never waits on Done.
type Context struct {
	context.Context
	thread   C.uintptr_t
	start    time.Time
	nextPoll atomic.Int64
	raised   atomic.Bool
}

// New returns a context for a call from Python's main thread.
func New() *Context {
	c := &Context{Context: context.Background(), thread: C.current_thread(), start: time.Now()}
	c.nextPoll.Store(int64(interval))
	return c
}

// Err runs the pending signal handlers now and then.
func (c *Context) Err() error {
	if c.raised.Load() {
		return context.Canceled
	}
	now := time.Since(c.start)
	if int64(now) < c.nextPoll.Load() || C.current_thread() != c.thread {
		return nil
	}
	c.nextPoll.Store(int64(now + interval))
	if C.handler_raised() == 0 {
		return nil
	}
	c.raised.Store(true)
	return context.Canceled
}
