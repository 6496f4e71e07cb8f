//go:build !cgo || !linux

package driver

import (
	"errors"
	"unsafe"
)

func openLibrary() (func(symbol string) uintptr, error) {
	return nil, errors.New("GPUs need Linux and a build with cgo")
}

func invoke(uintptr, Context, []uintptr) status { return statusNotInitialized }

func goString(unsafe.Pointer) string { return "" }
