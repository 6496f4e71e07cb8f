package pybind

import (
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
)

// CheckHostMemory fails if the process has no room for so many more bytes.
func CheckHostMemory(address int64, deviceName string, bytes int64) string {
	return frame.Serve(address, deviceName, func(*frame.Call) error { return device.CheckHostMemory(int(bytes)) })
}
