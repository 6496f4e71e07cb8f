//go:build !unix

package graphio

import (
	"os"

	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// mapFile returns an absent array, so that the file is read.
func mapFile(*os.File, int) mem.Array { return mem.Array{} }
