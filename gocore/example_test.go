package gocore_test

import (
	"errors"
	"fmt"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/device"
)

// The sentinels tell a request that is wrong from one that this machine cannot serve.
func Example() {
	for _, name := range []string{"gpu", "cuda:999"} {
		switch _, err := device.Open(name); {
		case errors.Is(err, gocore.ErrInvalidValue):
			fmt.Println(err)
		case errors.Is(err, gocore.ErrNoGPU):
			fmt.Println(name, "cannot be used here")
		}
	}
	// Output:
	// device is "gpu", but must be "auto", "cpu", "cuda" or "cuda:N"
	// cuda:999 cannot be used here
}
