// Package driver calls the CUDA driver API, which it finds at run time. Nothing links against
// CUDA, so one binary serves machines with and without a GPU.
package driver

import (
	"fmt"
	"os"
	"sync"
	"unsafe"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// The embedded PTX comes from CUDA 12.4.
const minimumVersion = 12040

type status int32

const (
	statusOutOfMemory    status = 2
	statusNotInitialized status = 3
	statusNoDevice       status = 100
	statusNotReady       status = 600
	// These two bound the errors for what must not be done while a CUDA graph is being recorded.
	statusFirstOfCapture status = 900
	statusLastOfCapture  status = 908
)

type function struct {
	name     string
	address  uintptr
	optional bool
}

var functions []*function

func declare(name string) *function {
	f := &function{name: name}
	functions = append(functions, f)
	return f
}

// declareOptional is declare for a function that older drivers lack. Its address is then 0.
func declareOptional(name string) *function {
	f := declare(name)
	f.optional = true
	return f
}

var (
	initialize     = declare("cuInit")
	getVersion     = declare("cuDriverGetVersion")
	getErrorName   = declare("cuGetErrorName")
	getErrorString = declare("cuGetErrorString")
	ctxPush        = declare("cuCtxPushCurrent_v2")
	ctxPop         = declare("cuCtxPopCurrent_v2")
)

// Error is a driver call's failure.
type Error struct {
	function string
	status   status
}

func (e *Error) Error() string {
	if statusFirstOfCapture <= e.status && e.status <= statusLastOfCapture {
		return "trackgraph cannot use a GPU while a CUDA graph is being captured, as in torch.cuda.graph, " +
			"because it must wait for the sizes of its results; call it outside the capture"
	}
	var name, text unsafe.Pointer
	if Context(0).call(getErrorName, uintptr(e.status), uintptr(unsafe.Pointer(&name))) != nil ||
		Context(0).call(getErrorString, uintptr(e.status), uintptr(unsafe.Pointer(&text))) != nil {
		return fmt.Sprintf("%s: CUDA error %d", e.function, e.status)
	}
	return fmt.Sprintf("%s: %s (%s)", e.function, goString(name), goString(text))
}

func (e *Error) Unwrap() error {
	if e.status == statusOutOfMemory {
		return gocore.ErrOutOfMemory
	}
	return gocore.ErrDriver
}

func hasStatus(err error, s status) bool {
	failure, ok := err.(*Error) //nolint:errorlint // call never wraps.
	return ok && failure.status == s
}

// call runs a driver function with the context current, unless that is 0. The directive keeps Go
// memory that is passed as a uintptr alive and in place.
//
//go:uintptrescapes
func (c Context) call(f *function, args ...uintptr) error {
	if s := invoke(f.address, c, args); s != 0 {
		return &Error{f.name, s}
	}
	return nil
}

// Load starts the driver, once, or says why that is impossible. It must succeed before anything
// else here is used.
var Load = sync.OnceValue(func() error {
	if err := load(); err != nil {
		return fault.New(gocore.ErrNoGPU, "no usable GPU: %v", err)
	}
	return nil
})

func load() error {
	lookUp, err := openLibrary()
	if err != nil {
		return err
	}
	for _, f := range functions {
		f.address = lookUp(f.name)
	}
	var version int32
	if getVersion.address != 0 {
		if err := Context(0).call(getVersion, uintptr(unsafe.Pointer(&version))); err != nil {
			return err
		}
	}
	if version < minimumVersion {
		return fmt.Errorf("the NVIDIA driver is too old: it supports CUDA %d.%d, and 12.4 (driver 550) is needed",
			version/1000, version%1000/10)
	}
	for _, f := range functions {
		if f.address == 0 && !f.optional {
			return fmt.Errorf("the NVIDIA driver lacks %s", f.name)
		}
	}
	err = Context(0).call(initialize, 0)
	// The driver answers so in a child of a process in which any library has started it.
	if hasStatus(err, statusNotInitialized) {
		return fmt.Errorf("CUDA cannot start (%w). It does not work in a process that was forked after its parent "+
			"had used CUDA. Work on the CPU here, or start the workers with the 'spawn' method, as in "+
			"DataLoader(..., multiprocessing_context='spawn')", err)
	}
	if !hasStatus(err, statusNoDevice) {
		return err
	}
	if visible, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set {
		return fmt.Errorf("the NVIDIA driver sees no device, with CUDA_VISIBLE_DEVICES=%q", visible)
	}
	return fmt.Errorf("the NVIDIA driver sees no device (%w)", err)
}
