package device

import (
	"fmt"
	"runtime"

	"github.com/trackgraph/trackgraph/gocore/internal/gpu"
)

// Info describes a device.
type Info struct {
	// Name is what Open takes.
	Name string
	// Description is text to show to a user, such as a GPU's model.
	Description string
	// Memory is a GPU's size in bytes, and 0 for the CPU.
	Memory int
}

// List returns the CPU and then every usable GPU. It takes no GPU memory.
func List() []Info {
	devices := []Info{{Name: "cpu", Description: fmt.Sprintf("%d threads", runtime.GOMAXPROCS(0))}}
	count, _ := gpu.Count() // Open tells why there is none.
	for ordinal := range count {
		if g, err := gpu.Describe(ordinal); err == nil {
			devices = append(devices, Info{fmt.Sprintf("cuda:%d", ordinal), g.Name, int(g.Memory)})
		}
	}
	return devices
}
