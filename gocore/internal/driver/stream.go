package driver

import (
	"errors"
	"unsafe"
)

var (
	streamCreate      = declare("cuStreamCreate")
	streamWaitEvent   = declare("cuStreamWaitEvent")
	streamIsCapturing = declare("cuStreamIsCapturing")
	eventCreate       = declare("cuEventCreate")
	eventRecord       = declare("cuEventRecord")
	eventQuery        = declare("cuEventQuery")
	ctxRecordEvent    = declareOptional("cuCtxRecordEvent")
)

// Stream is a CUstream.
type Stream uintptr

// Event is a CUevent.
type Event uintptr

// NewStream returns a stream that does not synchronise with the default one.
func (c Context) NewStream() (Stream, error) {
	const nonBlocking = 1
	var s Stream
	err := c.call(streamCreate, uintptr(unsafe.Pointer(&s)), nonBlocking)
	return s, err
}

// NewEvent returns an event for ordering only.
func (c Context) NewEvent() (Event, error) {
	const disableTiming = 2
	var e Event
	err := c.call(eventCreate, uintptr(unsafe.Pointer(&e)), disableTiming)
	return e, err
}

// Record makes the event stand for the work queued on the stream so far.
func (c Context) Record(e Event, s Stream) error { return c.call(eventRecord, uintptr(e), uintptr(s)) }

// RecordAll makes the event stand for the work queued so far on all streams, whoever owns them. It
// needs a driver for CUDA 12.5, and returns errors.ErrUnsupported with an older one.
func (c Context) RecordAll(e Event) error {
	if ctxRecordEvent.address == 0 {
		return errors.ErrUnsupported
	}
	return c.call(ctxRecordEvent, uintptr(c), uintptr(e))
}

// Await makes the stream's later work wait for what the event now stands for.
func (c Context) Await(s Stream, e Event) error {
	return c.call(streamWaitEvent, uintptr(s), uintptr(e), 0)
}

// Finished reports whether the event's work has ended.
func (c Context) Finished(e Event) (bool, error) {
	err := c.call(eventQuery, uintptr(e))
	if hasStatus(err, statusNotReady) {
		return false, nil
	}
	return true, err
}

// RefuseCapture returns an error if a CUDA graph is being recorded on the stream.
func (c Context) RefuseCapture(s Stream) error {
	var capturing int32
	if err := c.call(streamIsCapturing, uintptr(s), uintptr(unsafe.Pointer(&capturing))); err != nil || capturing == 0 {
		return err
	}
	return &Error{streamIsCapturing.name, statusFirstOfCapture}
}
