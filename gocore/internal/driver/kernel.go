package driver

import "unsafe"

var (
	moduleLoadData    = declare("cuModuleLoadData")
	moduleGetFunction = declare("cuModuleGetFunction")
	funcGetAttribute  = declare("cuFuncGetAttribute")
	occupancy         = declare("cuOccupancyMaxActiveBlocksPerMultiprocessor")
	launchKernel      = declare("cuLaunchKernel")
	launchCooperative = declare("cuLaunchCooperativeKernel")
)

// Module is a CUmodule.
type Module uintptr

// Kernel is a loaded kernel with its launch bounds.
type Kernel struct {
	handle                  uintptr
	Threads                 int32
	BlocksPerMultiprocessor int32
}

// LoadModule compiles PTX, or finds it in the driver's cache.
func (c Context) LoadModule(ptx []byte) (Module, error) {
	text := append(ptx[:len(ptx):len(ptx)], 0)
	var m Module
	err := c.call(moduleLoadData, uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(&text[0])))
	return m, err
}

// Kernel finds a kernel in a module.
func (c Context) Kernel(m Module, name string) (Kernel, error) {
	const maxThreadsPerBlock = 0
	text := []byte(name + "\x00")
	var k Kernel
	if err := c.call(moduleGetFunction, uintptr(unsafe.Pointer(&k.handle)), uintptr(m), uintptr(unsafe.Pointer(&text[0]))); err != nil {
		return k, err
	}
	if err := c.call(funcGetAttribute, uintptr(unsafe.Pointer(&k.Threads)), maxThreadsPerBlock, k.handle); err != nil {
		return k, err
	}
	err := c.call(occupancy, uintptr(unsafe.Pointer(&k.BlocksPerMultiprocessor)), k.handle, uintptr(k.Threads), 0)
	return k, err
}

// Launch queues a kernel whose only parameter is the struct at args.
func (c Context) Launch(k Kernel, cooperative bool, blocks int, s Stream, args unsafe.Pointer) error {
	launch := launchKernel
	if cooperative {
		launch = launchCooperative
	}
	return c.call(launch, k.handle, uintptr(blocks), 1, 1, uintptr(k.Threads), 1, 1, 0, uintptr(s),
		uintptr(unsafe.Pointer(&args)), 0)
}
