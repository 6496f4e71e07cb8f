package driver

import (
	"errors"
	"unsafe"
)

var (
	memAlloc                = declare("cuMemAlloc_v2")
	memFree                 = declare("cuMemFree_v2")
	memGetInfo              = declare("cuMemGetInfo_v2")
	memHostAlloc            = declare("cuMemHostAlloc")
	memHostRegister         = declare("cuMemHostRegister_v2")
	memHostUnregister       = declare("cuMemHostUnregister")
	memHostGetDevicePointer = declare("cuMemHostGetDevicePointer_v2")
	memcpyAsync             = declare("cuMemcpyAsync")
	memsetAsync             = declare("cuMemsetD8Async")
	pointerGetAttribute     = declare("cuPointerGetAttribute")
)

// The flags of page-locked memory.
const portable, deviceMap, readOnly = 1, 2, 8

// Allocate returns the address of new GPU memory.
func (c Context) Allocate(bytes int) (uintptr, error) {
	var address uintptr
	err := c.call(memAlloc, uintptr(unsafe.Pointer(&address)), uintptr(bytes))
	return address, err
}

// Free returns GPU memory to the driver, after all work that may use it.
func (c Context) Free(address uintptr) error { return c.call(memFree, address) }

// FreeMemory returns the bytes that the driver has left.
func (c Context) FreeMemory() (int, error) {
	var free, total int
	err := c.call(memGetInfo, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, err
}

// AllocatePinned returns page-locked host memory, which kernels reach at the same address.
func (c Context) AllocatePinned(bytes int) (unsafe.Pointer, error) {
	var memory unsafe.Pointer
	err := c.call(memHostAlloc, uintptr(unsafe.Pointer(&memory)), uintptr(bytes), portable|deviceMap)
	return memory, err
}

// Register page-locks host memory where it is, and returns the address at which kernels read it.
func (c Context) Register(memory []byte) (uintptr, error) {
	// A mapped file can only be locked for reading, which not every platform offers.
	first, size := unsafe.Pointer(&memory[0]), uintptr(len(memory))
	err := c.call(memHostRegister, uintptr(first), size, portable|deviceMap|readOnly)
	if err != nil {
		err = c.call(memHostRegister, uintptr(first), size, portable|deviceMap)
	}
	if err != nil {
		return 0, err
	}
	var address uintptr
	if err := c.call(memHostGetDevicePointer, uintptr(unsafe.Pointer(&address)), uintptr(first), 0); err != nil {
		return 0, errors.Join(err, c.Unregister(first))
	}
	return address, nil
}

// Unregister undoes Register.
func (c Context) Unregister(first unsafe.Pointer) error {
	return c.call(memHostUnregister, uintptr(first))
}

// Upload queues a copy to the GPU. Pageable memory has been read by the time it returns.
func (c Context) Upload(to uintptr, from []byte, s Stream) error {
	return c.call(memcpyAsync, to, uintptr(unsafe.Pointer(unsafe.SliceData(from))), uintptr(len(from)), uintptr(s))
}

// Download queues a copy to the host. Pageable memory has been written by the time it returns.
func (c Context) Download(to []byte, from uintptr, s Stream) error {
	return c.call(memcpyAsync, uintptr(unsafe.Pointer(unsafe.SliceData(to))), from, uintptr(len(to)), uintptr(s))
}

// Fill queues setting bytes of GPU memory to one value.
func (c Context) Fill(address uintptr, value byte, bytes int, s Stream) error {
	return c.call(memsetAsync, address, uintptr(value), uintptr(bytes), uintptr(s))
}

// DeviceOf returns the ordinal of the GPU that an address belongs to.
func DeviceOf(address uintptr) (int, error) {
	const deviceOrdinal = 9
	var ordinal int32
	err := Context(0).call(pointerGetAttribute, uintptr(unsafe.Pointer(&ordinal)), deviceOrdinal, address)
	return int(ordinal), err
}
