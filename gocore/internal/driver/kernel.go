package driver

import "unsafe"

var (
	moduleLoadData    = declare("cuModuleLoadData")
	moduleGetFunction = declare("cuModuleGetFunction")
	funcGetAttribute  = declare("cuFuncGetAttribute")
	funcSetAttribute  = declare("cuFuncSetAttribute")
	occupancy         = declare("cuOccupancyMaxActiveBlocksPerMultiprocessor")
	launchKernel      = declare("cuLaunchKernel")
	launchCooperative = declare("cuLaunchCooperativeKernel")
)

// Module is a CUmodule.
type Module uintptr

// Kernel is a loaded kernel with its launch bounds.
type Kernel struct {
	handle, sharedBytes     uintptr
	Threads                 int32
	BlocksPerMultiprocessor int32
}

// LoadModule loads machine code or PTX. The driver compiles PTX, unless its cache has the result.
func (c Context) LoadModule(code []byte) (Module, error) {
	text := append(code[:len(code):len(code)], 0)
	var m Module
	err := c.call(moduleLoadData, uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(&text[0])))
	return m, err
}

// Kernel finds a kernel in a module, whose blocks get some shared memory beyond what it declares.
func (c Context) Kernel(m Module, name string, sharedBytes int) (Kernel, error) {
	const maxThreadsPerBlock, maxDynamicSharedBytes = 0, 8
	text := []byte(name + "\x00")
	k := Kernel{sharedBytes: uintptr(sharedBytes)}
	if err := c.call(moduleGetFunction, uintptr(unsafe.Pointer(&k.handle)), uintptr(m), uintptr(unsafe.Pointer(&text[0]))); err != nil {
		return k, err
	}
	if err := c.call(funcGetAttribute, uintptr(unsafe.Pointer(&k.Threads)), maxThreadsPerBlock, k.handle); err != nil {
		return k, err
	}
	// The limit belongs to the function, so it is never lowered: other launches may still need it.
	var allowed int32
	if err := c.call(funcGetAttribute, uintptr(unsafe.Pointer(&allowed)), maxDynamicSharedBytes, k.handle); err != nil {
		return k, err
	}
	if sharedBytes > int(allowed) {
		if err := c.call(funcSetAttribute, k.handle, maxDynamicSharedBytes, k.sharedBytes); err != nil {
			return k, err
		}
	}
	err := c.call(occupancy, uintptr(unsafe.Pointer(&k.BlocksPerMultiprocessor)), k.handle, uintptr(k.Threads), k.sharedBytes)
	return k, err
}

// Launch queues a kernel whose only parameter is the struct at args.
func (c Context) Launch(k Kernel, cooperative bool, blocks int, s Stream, args unsafe.Pointer) error {
	launch := launchKernel
	if cooperative {
		launch = launchCooperative
	}
	return c.call(launch, k.handle, uintptr(blocks), 1, 1, uintptr(k.Threads), 1, 1, k.sharedBytes, uintptr(s),
		uintptr(unsafe.Pointer(&args)), 0)
}
