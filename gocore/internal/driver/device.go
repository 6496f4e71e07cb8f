package driver

import "unsafe"

var (
	deviceGetCount     = declare("cuDeviceGetCount")
	deviceGet          = declare("cuDeviceGet")
	deviceGetName      = declare("cuDeviceGetName")
	deviceGetAttribute = declare("cuDeviceGetAttribute")
	deviceTotalMem     = declare("cuDeviceTotalMem_v2")
	primaryCtxRetain   = declare("cuDevicePrimaryCtxRetain")
	ctxSynchronize     = declare("cuCtxSynchronize")
)

// Context is a CUcontext.
type Context uintptr

// Device describes a GPU.
type Device struct {
	handle          int32
	Name            string
	Memory          uint64
	Multiprocessors int32
	Major, Minor    int32
	// Cooperative is 0 where blocks cannot wait for each other.
	Cooperative int32
	// SharedMemory is the most bytes of it that a block may have.
	SharedMemory int32
}

// DeviceCount returns the number of visible GPUs.
func DeviceCount() (int, error) {
	var count int32
	err := Context(0).call(deviceGetCount, uintptr(unsafe.Pointer(&count)))
	return int(count), err
}

// Describe reads a GPU's properties, without creating a context on it.
func Describe(ordinal int) (Device, error) {
	var none Context
	var d Device
	if err := none.call(deviceGet, uintptr(unsafe.Pointer(&d.handle)), uintptr(ordinal)); err != nil {
		return d, err
	}
	var name [256]byte
	if err := none.call(deviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)-1), uintptr(d.handle)); err != nil {
		return d, err
	}
	d.Name = goString(unsafe.Pointer(&name))

	const multiprocessorCount, capabilityMajor, capabilityMinor, cooperativeLaunch, sharedMemoryOptIn = 16, 75, 76, 95, 97
	attributes := map[uintptr]*int32{
		multiprocessorCount: &d.Multiprocessors, capabilityMajor: &d.Major, capabilityMinor: &d.Minor, cooperativeLaunch: &d.Cooperative,
		sharedMemoryOptIn: &d.SharedMemory,
	}
	for attribute, value := range attributes {
		if err := none.call(deviceGetAttribute, uintptr(unsafe.Pointer(value)), attribute, uintptr(d.handle)); err != nil {
			return d, err
		}
	}
	err := none.call(deviceTotalMem, uintptr(unsafe.Pointer(&d.Memory)), uintptr(d.handle))
	return d, err
}

// PrimaryContext returns the context that PyTorch and CuPy also use.
func (d Device) PrimaryContext() (Context, error) {
	var context Context
	err := Context(0).call(primaryCtxRetain, uintptr(unsafe.Pointer(&context)), uintptr(d.handle))
	return context, err
}

// Synchronize waits for all work on all streams.
func (c Context) Synchronize() error { return c.call(ctxSynchronize) }
