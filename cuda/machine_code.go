package cuda

import (
	"fmt"
	"io/fs"
)

// MachineCode holds the modules as ptxas has compiled them, in files such as dwalk.sm_90.cubin.
// Loading those saves the seconds that the driver takes to compile PTX when its cache is empty.
//
// The Python wheel ships such files and sets this variable before its first call. They must have
// been made from the embedded PTX. If it is nil, the driver compiles the PTX.
var MachineCode fs.FS

// Cubin returns a module's machine code for a compute capability, or nil if there is none. A GPU
// also runs the code for a lower minor version of its own major version.
func Cubin(module string, major, minor int) []byte {
	for ; MachineCode != nil && minor >= 0; minor-- {
		if code, err := fs.ReadFile(MachineCode, fmt.Sprintf("%s.sm_%d%d.cubin", module, major, minor)); err == nil {
			return code
		}
	}
	return nil
}
